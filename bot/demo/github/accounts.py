"""People, the App, its installations and the tokens that act for them."""

import secrets
import time
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.demo.github.common import ErrorResponse, Json, identity, timestamp

if TYPE_CHECKING:
    from bot.demo.github.repository import FakeRepository
    from bot.demo.github.standin import StandIn

LEVELS = {"none": 0, "read": 1, "write": 2, "admin": 3}
PERMISSION_OF_ROLE = {
    "admin": "admin",
    "maintain": "write",
    "write": "write",
    "triage": "read",
    "read": "read",
    "none": "none",
}
USER_LINKS = (
    "events",
    "followers",
    "following",
    "gists",
    "received_events",
    "repos",
    "starred",
    "subscriptions",
)
MAX_JWT_SECONDS = 600


@cache
def signing_key(purpose: str) -> rsa.RSAPrivateKey:
    """An RSA key. There is one for each purpose and process, since making one is slow."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@dataclass(eq=False)
class FakeAccount:
    github: "StandIn" = field(repr=False)
    id: int
    login: str
    type: str

    @property
    def signature(self) -> Json:
        return {"name": self.login, "email": f"{self.id}+{self.login}@users.noreply.github.com"}

    def json(self) -> Json:
        url = f"{self.github.api_url}/users/{self.login}"
        return {
            **identity(self.type, self.id),
            **{f"{link}_url": f"{url}/{link}" for link in USER_LINKS},
            "login": self.login,
            "type": self.type,
            "url": url,
            "html_url": f"{self.github.url}/{self.login}",
            "avatar_url": f"{self.github.url}/avatars/u/{self.id}",
            "organizations_url": f"{url}/orgs",
            "gravatar_id": "",
            "site_admin": False,
        }


class FakeApp:
    def __init__(self, github: "StandIn", slug: str, permissions: dict[str, str], events: list[str]) -> None:
        self.github = github
        self.id = github.next_id()
        self.slug = slug
        self.client_id = f"Iv23li{secrets.token_hex(7)}"
        self.client_secret = secrets.token_hex(20)
        self.webhook_secret = secrets.token_hex(20)
        self.permissions = {"metadata": "read", **permissions}
        self.events = events
        self.owner = github.account("acme", "Organization")
        self.bot = github.account(f"{slug}[bot]")
        self.created_at = timestamp()

    @property
    def private_key(self) -> str:
        pem = signing_key("app").private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        return pem.decode()

    def check_jwt(self, token: str) -> None:
        try:
            claims = jwt.decode(
                token,
                signing_key("app").public_key(),
                algorithms=["RS256"],
                options={"require": ["iat", "exp", "iss"]},
            )
        except jwt.ExpiredSignatureError:
            message = "'Expiration time' claim ('exp') must be a numeric value representing the future time"
            raise ErrorResponse(401, f"{message} at which the assertion expires") from None
        except jwt.InvalidTokenError:
            raise ErrorResponse(401, "A JSON web token could not be decoded") from None
        if claims["exp"] > time.time() + MAX_JWT_SECONDS:
            raise ErrorResponse(401, "'Expiration time' claim ('exp') is too far in the future")
        if str(claims["iss"]) not in (str(self.id), self.client_id):
            raise ErrorResponse(401, "Bad credentials")

    def json(self) -> Json:
        page = f"{self.github.url}/apps/{self.slug}"
        return {
            **identity("Integration", self.id),
            "slug": self.slug,
            "name": self.slug.title(),
            "client_id": self.client_id,
            "owner": self.owner.json(),
            "description": None,
            "external_url": page,
            "html_url": page,
            "created_at": self.created_at,
            "updated_at": self.created_at,
            "permissions": self.permissions,
            "events": self.events,
        }


class FakeInstallation:
    def __init__(self, github: "StandIn", account: FakeAccount) -> None:
        self.github = github
        self.id = github.next_id()
        self.account = account
        self.permissions = dict(github.app.permissions)
        self.suspended_at: str | None = None
        self.created_at = timestamp()

    @property
    def repositories(self) -> list["FakeRepository"]:
        return [repo for repo in self.github.repositories if repo.installed and repo.owner is self.account]

    def suspend(self) -> None:
        self.suspended_at = timestamp()
        self.announce("installation", "suspend")

    def unsuspend(self) -> None:
        self.suspended_at = None
        self.announce("installation", "unsuspend")

    def remove(self) -> None:
        self.announce("installation", "deleted", repositories=[repo.brief() for repo in self.repositories])
        for repo in self.repositories:
            repo.installed = False
        del self.github.installations[self.account.login]
        self.github.tokens = {key: t for key, t in self.github.tokens.items() if t.installation is not self}

    def announce(self, event: str, action: str, **details: object) -> None:
        sender = self.github.account("maintainer").json()
        payload = {"action": action, "installation": self.json(), "sender": sender, **details}
        self.github.webhooks.send(event, payload)

    def json(self) -> Json:
        github = self.github
        return {
            "id": self.id,
            "app_id": github.app.id,
            "app_slug": github.app.slug,
            "account": self.account.json(),
            "target_id": self.account.id,
            "target_type": self.account.type,
            "repository_selection": "selected",
            "access_tokens_url": f"{github.api_url}/app/installations/{self.id}/access_tokens",
            "repositories_url": f"{github.api_url}/installation/repositories",
            "html_url": f"{github.url}/settings/installations/{self.id}",
            "permissions": self.permissions,
            "events": github.app.events,
            "single_file_name": None,
            "created_at": self.created_at,
            "updated_at": self.created_at,
            "suspended_at": self.suspended_at,
            "suspended_by": github.account("maintainer").json() if self.suspended_at else None,
        }


@dataclass(eq=False)
class Token:
    """An installation's or a job's token, or, with no `permissions`, a person's."""

    actor: FakeAccount
    expires_at: float = float("inf")
    permissions: dict[str, str] | None = None
    repositories: list["FakeRepository"] | None = None
    installation: FakeInstallation | None = None

    def covers(self, repo: "FakeRepository") -> bool:
        if self.installation and repo.installation_or_none is not self.installation:
            return False
        if self.permissions is None:
            return repo.role(self.actor) != "none"
        return self.repositories is None or repo in self.repositories

    def allows(self, repo: "FakeRepository", permission: str, level: str) -> bool:
        if not self.covers(repo):
            return level == "read" and not repo.private
        if self.permissions is not None:
            return LEVELS[self.permissions.get(permission, "none")] >= LEVELS[level]
        only_apps_may = (permission, level) == ("checks", "write")
        return not only_apps_may and LEVELS[PERMISSION_OF_ROLE[repo.role(self.actor)]] >= LEVELS[level]
