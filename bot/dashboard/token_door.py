"""Lets in whoever has the address that `ralph ui` printed."""

import hashlib
import hmac
import time

from aiohttp import web
from yarl import URL

from bot.dashboard.access import Problem, Viewer, is_same

TICKET_SECONDS = 120


class TokenDoor:
    def __init__(self, token: str) -> None:
        self._token = token
        self._used_tickets: set[str] = set()

    async def viewer(self, request: web.Request) -> Viewer:
        in_address, in_cookie = request.query.get("token", ""), request.cookies.get(_cookie(request), "")
        if self._takes_ticket(in_address) or any(
            is_same(each, self._token) for each in (in_address, in_cookie)
        ):
            return Viewer(self._token)
        text = "Open the address that `ralph ui` printed, with its token. `ralph ui status` shows it again."
        raise Problem(401, "This address needs its token", text)

    def remember(self, request: web.Request, response: web.StreamResponse) -> None:
        if "token" in request.query:
            response.set_cookie(_cookie(request), self._token, httponly=True, samesite="Lax")

    def _takes_ticket(self, given: str) -> bool:
        until = given.partition(".")[0]
        if not (until.isdecimal() and is_same(given, _ticket(self._token, until))):
            return False
        is_new = given not in self._used_tickets
        self._used_tickets.add(given)
        return is_new and time.time() < float(until) / 1e9


def for_one_visit(url: str) -> str:
    """The address to hand to a browser, whose command line every user of the machine can read."""
    until = str(time.time_ns() + TICKET_SECONDS * 10**9)
    return str(URL(url).with_query(token=_ticket(URL(url).query["token"], until)))


def _ticket(token: str, until: str) -> str:
    return f"{until}.{hmac.new(token.encode(), f'ticket {until}'.encode(), hashlib.sha256).hexdigest()}"


def _cookie(request: web.Request) -> str:
    # A browser keeps one set of cookies for all of a host's ports.
    return f"ralph_ui_{request.url.port}"
