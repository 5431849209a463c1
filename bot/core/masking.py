"""Keeps the secret values that Ralph holds out of everything that it stores or shows."""

import base64
import json
import re
from collections.abc import Iterable
from functools import cache
from typing import Any, Literal, TypeVar, cast, get_origin
from urllib.parse import quote

from pydantic import BaseModel

MASK = "***"
SHORTEST_SECRET = 6
"""The shortest value that is masked. A shorter one would garble ordinary text, and is easily guessed."""

_REFERENCES = {"id", "depends_on", "builds_on", "change", "code", "reason_code"}

M = TypeVar("M", bound=BaseModel)


class Mask:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.secrets = frozenset(
            secret.strip() for secret in secrets if len(secret.strip()) >= SHORTEST_SECRET
        )
        self.spellings = frozenset(form for secret in self.secrets for form in _spellings(secret))
        longest_first = sorted(self.spellings, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)))

    def __call__(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self.secrets else text

    def model(self, value: M) -> M:
        """A copy with all its text masked."""
        return cast(M, self._masked(value)) if self.secrets else value

    def _masked(self, value: Any) -> Any:
        if type(value) is str:
            return self(value)
        if isinstance(value, BaseModel):
            masked = {name: self._masked(getattr(value, name)) for name in _text_fields(type(value))}
            return value.model_copy(
                update={name: new for name, new in masked.items() if new != getattr(value, name)}
            )
        if isinstance(value, dict):
            return {key: self._masked(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._masked(item) for item in value]
        return value


@cache
def _text_fields(model: type[BaseModel]) -> list[str]:
    """The fields of free text. A secret may be an ordinary word, and masking must not break a keyword."""
    fields = model.model_fields.items()
    return [
        name
        for name, field in fields
        if name not in _REFERENCES and get_origin(field.annotation) is not Literal
        if not any(getattr(rule, "pattern", None) for rule in field.metadata)
    ]


def _spellings(secret: str) -> set[str]:
    encoded = base64.b64encode(secret.encode()).decode().rstrip("=")
    return {secret, encoded, quote(secret, safe=""), json.dumps(secret)[1:-1]}
