"""Serving a REST request: faults, credentials, permissions, its handler, and a record of it."""

import json
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from aiohttp import web

from bot.demo.github.accounts import Token
from bot.demo.github.common import ErrorResponse, Json, first, not_found
from bot.demo.github.faults import Disconnect
from bot.demo.github.repository import FakeRepository

if TYPE_CHECKING:
    from bot.demo.github.standin import StandIn

API_PATH = "/api/v3"
API_VERSION = "2022-11-28"
T = TypeVar("T")


@dataclass(frozen=True)
class ApiReply:
    body: Any = None
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Exchange:
    """A request as it was received, and the status that it got (0 for none)."""

    method: str
    path: str
    query: dict[str, str]
    body: Any = field(repr=False)
    actor: str | None
    status: int
    took_effect: bool
    at: float = field(default_factory=time.monotonic, repr=False)

    @property
    def line(self) -> str:
        return f"{self.method} {self.path}"


class ApiCall:
    """One request, as its handler sees it. `token` and `repo` are set on the routes that have them."""

    token: Token
    repo: FakeRepository

    def __init__(self, github: "StandIn", request: web.Request) -> None:
        self.github = github
        self.request = request
        self.path = request.match_info
        self.query = request.query
        self.body: Any = None
        self.actor: str | None = None

    @property
    def by(self) -> str:
        return self.token.actor.login

    def number(self, name: str) -> int:
        if not self.path[name].isdecimal():
            raise not_found()
        return int(self.path[name])

    def required(self, name: str) -> Any:
        if name not in (self.body or {}):
            raise ErrorResponse(422, f'Invalid request.\n\n"{name}" wasn\'t supplied.')
        return self.body[name]

    def require(self, permission: str, level: str) -> None:
        if not self.token.allows(self.repo, permission, level):
            holder = "personal access token" if self.token.permissions is None else "integration"
            headers = {"X-Accepted-GitHub-Permissions": f"{permission}={level}"}
            raise ErrorResponse(403, f"Resource not accessible by {holder}", headers=headers)

    @property
    def page_size(self) -> int:
        return min(int(self.query.get("per_page", 30)), self.github.max_page_size)

    def page(self, items: Sequence[T], shape: Callable[[T], Json], key: str | None = None) -> ApiReply:
        size, number = self.page_size, int(self.query.get("page", 1))
        shown = [shape(item) for item in items[(number - 1) * size : number * size]]
        last = math.ceil(len(items) / size)
        pages = {"next": number + 1, "last": last} if number < last else {}
        links = [f'<{self.request.url.update_query(page=n)}>; rel="{rel}"' for rel, n in pages.items()]
        body = {"total_count": len(items), key: shown} if key else shown
        return ApiReply(body, headers={"Link": ", ".join(links)} if links else {})


Handler = Callable[[ApiCall], Any]


@dataclass(frozen=True)
class ApiRoute:
    method: str
    path: str
    needs: str
    handler: Handler


class Routes(list[ApiRoute]):
    def __call__(self, line: str, needs: str) -> Callable[[Handler], Handler]:
        """Declare a route, in which `~` stands for a repository.

        It needs `nothing`, `jwt`, a `token` (the handler checks the rest) or a right such as `issues:write`.
        """

        def declare(handler: Handler) -> Handler:
            method, path = line.split()
            prefixes = ("/repos/{owner}/{repo}", "/repositories/{repository_id}") if "~" in path else ("",)
            self.extend(ApiRoute(method, path.replace("~", prefix), needs, handler) for prefix in prefixes)
            return handler

        return declare


async def answer(github: "StandIn", route: ApiRoute, request: web.Request) -> web.Response:
    call, path = ApiCall(github, request), request.path.removeprefix(API_PATH)
    line, took_effect = f"{request.method} {path}", False
    try:
        call.body = await _read_json(request)
        await github.faults.strike(line, after=False)
        _admit(call, route.needs)
        result = _handle(call, route)
        reply, took_effect = result if isinstance(result, ApiReply) else ApiReply(result), True
        await github.faults.strike(line, after=True)
    except ErrorResponse as refusal:
        reply = ApiReply(refusal.body, refusal.status, refusal.headers)
    except Disconnect:
        reply = ApiReply(status=0)
    exchange = Exchange(
        request.method, path, dict(request.query), call.body, call.actor, reply.status, took_effect
    )
    github.requests.append(exchange)
    for observe in github.observers:
        observe(exchange, reply.body)
    if not reply.status and request.transport:
        request.transport.abort()
    return _response(request, reply) if reply.status else web.Response()


def _handle(call: ApiCall, route: ApiRoute) -> Any:
    if not hasattr(call, "repo"):
        return route.handler(call)
    request = call.request
    return call.github.lag.answer(call.repo.id, request.method, request.path_qs, lambda: route.handler(call))


async def _read_json(request: web.Request) -> Any:
    try:
        return json.loads(await request.read() or "null")
    except ValueError:
        raise ErrorResponse(400, "Problems parsing JSON") from None
    except ConnectionError:
        raise Disconnect from None


def _admit(call: ApiCall, needs: str) -> None:
    github, headers = call.github, call.request.headers
    if not headers.get("User-Agent"):
        raise ErrorResponse(
            403, "Request forbidden by administrative rules. Please send a User-Agent header."
        )
    if (version := headers.get("X-GitHub-Api-Version", API_VERSION)) != API_VERSION:
        raise ErrorResponse(400, f"API version {version} is not supported.")
    if needs == "nothing":
        return
    scheme, _, secret = headers.get("Authorization", "").partition(" ")
    if not secret:
        raise ErrorResponse(401, "Requires authentication")
    if needs == "jwt":
        github.app.check_jwt(secret if scheme.lower() == "bearer" else "")
    else:
        call.token = github.authenticate(secret)
        call.actor = call.by
    if "repo" in call.path or "repository_id" in call.path:
        call.repo = _repository(call)
        if needs != "jwt" and call.repo.private and not call.token.covers(call.repo):
            raise not_found()
    if ":" in needs:
        call.require(*needs.split(":"))


def _repository(call: ApiCall) -> FakeRepository:
    if "repository_id" in call.path:
        return first(repo for repo in call.github.repositories if repo.id == call.number("repository_id"))
    name = f"{call.path['owner']}/{call.path['repo']}"
    repo = call.github.repository(name)
    if repo.full_name.lower() != name.lower():
        location = str(call.request.url).replace(f"/repos/{name}", f"/repositories/{repo.id}", 1)
        status = 301 if call.request.method == "GET" else 307
        raise ErrorResponse(status, "Moved Permanently", headers={"Location": location})
    return repo


def _response(request: web.Request, reply: ApiReply) -> web.Response:
    headers = {
        "x-ratelimit-limit": "5000",
        "x-ratelimit-remaining": "4999",
        "x-ratelimit-reset": str(int(time.time()) + 3600),
        **reply.headers,
    }
    if reply.body is None:
        return web.Response(status=reply.status, headers=headers)
    return web.json_response(reply.body, status=reply.status, headers=headers)
