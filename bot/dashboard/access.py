"""Who is looking, and how the dashboard finds out."""

import hashlib
import hmac
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from aiohttp import web

from bot.github.sign_in import Writable


class Problem(Exception):
    """Ends a request with a page that gives the cause and the way on."""

    def __init__(self, status: int, title: str, text: str, link: tuple[str, str] | None = None) -> None:
        super().__init__(text)
        self.status = status
        self.title = title
        self.text = text
        self.link = link
        """A label and an address."""


@dataclass(frozen=True)
class Viewer:
    secret: str = field(repr=False)
    """The person's GitHub token, or the token of `ralph ui`."""
    login: str | None = None
    repositories: Mapping[str, Writable] | None = None
    """Where they may write, by `Run.repository`. None for the owner of the store, who sees all of it."""

    @property
    def csrf(self) -> str:
        return hmac.new(self.secret.encode(), b"csrf", hashlib.sha256).hexdigest()

    @property
    def repository_names(self) -> dict[str, str] | None:
        if self.repositories is None:
            return None
        return {key: repository.full_name for key, repository in self.repositories.items()}

    def may_see(self, repository: str) -> bool:
        return self.repositories is None or repository in self.repositories


class Auth(Protocol):
    async def viewer(self, request: web.Request) -> Viewer:
        """Raises `Problem` for a stranger. An open socket asks again and again."""

    def remember(self, request: web.Request, response: web.StreamResponse) -> None:
        """Called with the answer to a request that was let in."""


def is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
