"""What every part of the stand-in shares: ids, times and error responses."""

import base64
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

MAINTAINER = "maintainer"
MAX_BODY_CHARACTERS = 65_536


class ErrorResponse(Exception):
    """Ends a request with an error, in GitHub's shape."""

    def __init__(
        self,
        status: int,
        message: str,
        errors: list[Json] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers or {}
        self.body: Json = {
            "message": message,
            "documentation_url": "https://docs.github.com/rest",
            "status": str(status),
        }
        if errors:
            self.body["errors"] = errors


def not_found() -> ErrorResponse:
    return ErrorResponse(404, "Not Found")


def invalid(
    resource: str, message: str | None = None, *, code: str = "custom", **detail: str
) -> ErrorResponse:
    error = {"resource": resource, "code": code, **detail} | ({"message": message} if message else {})
    return ErrorResponse(422, "Validation Failed", [error])


def check_body(resource: str, body: str | None) -> None:
    if body and len(body) > MAX_BODY_CHARACTERS:
        raise invalid(
            resource, f"Body is too long (maximum is {MAX_BODY_CHARACTERS} characters)", field="body"
        )


def first(matches: Iterable[T]) -> T:
    for match in matches:
        return match
    raise not_found()


def timestamp(seconds: float | None = None) -> str:
    moment = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def identity(kind: str, number: int) -> Json:
    return {"id": number, "node_id": node_id(kind, number)}


def node_id(kind: str, key: int | str) -> str:
    return base64.b64encode(f"0{len(kind)}:{kind}{key}".encode()).decode()
