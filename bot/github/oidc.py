"""Checks the OIDC token with which an Actions job proves what it is."""

import asyncio
import re
import time

import aiohttp
import jwt
from pydantic import ValidationError
from yarl import URL

from bot.core.model import Model
from bot.github.errors import Unavailable
from bot.github.transport import TIMEOUT

KEYS_GOOD_SECONDS = 3600
REFETCH_SECONDS = 10
"""The least time between two fetches of the keys, since anyone can send an unknown key id."""
LEEWAY_SECONDS = 60


class BadToken(Exception):
    """A token that is not accepted. The message says why, and holds nothing of the token."""


class JobClaims(Model):
    repository: str
    repository_id: int
    run_id: int
    run_attempt: int
    event_name: str
    ref: str
    workflow_ref: str
    """The workflow, as OWNER/REPOSITORY/PATH@REF."""


def issuer_for(server_url: str) -> str:
    """Who signs the tokens of github.com, of a ghe.com subdomain, or of an Enterprise Server."""
    host = URL(server_url).host or ""
    if host == "github.com":
        return "https://token.actions.githubusercontent.com"
    if host.endswith(".ghe.com"):
        return f"https://token.actions.{host}"
    return f"{server_url.rstrip('/')}/_services/token"


class OidcVerifier:
    def __init__(self, session: aiohttp.ClientSession, issuer: str) -> None:
        self._session = session
        self._issuer = issuer
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._fetched_at = 0.0
        self._fetching = asyncio.Lock()

    async def verify(self, token: str, audience: str) -> JobClaims:
        """Checks signature, issuer, audience and times. Raises BadToken, or Unavailable without the keys."""
        try:
            key = await self._key(jwt.get_unverified_header(token).get("kid"))
            claims = jwt.decode(
                token,
                key.key,
                algorithms=["RS256"],
                audience=audience,
                leeway=LEEWAY_SECONDS,
                options={"require": ["exp", "iat", "iss"]},
            )
            # An enterprise may have its slug appended. The keys stay the same.
            if not re.fullmatch(rf"{re.escape(self._issuer)}(/[\w-]+)?", str(claims["iss"])):
                raise jwt.InvalidIssuerError
            return JobClaims.model_validate(claims)
        except (jwt.InvalidTokenError, UnicodeError) as error:
            raise BadToken(f"The OIDC token is not valid ({type(error).__name__}).") from error
        except ValidationError as error:
            raise BadToken("The OIDC token is not that of an Actions job.") from error

    async def _key(self, key_id: str | None) -> jwt.PyJWK:
        async with self._fetching:
            age = time.time() - self._fetched_at
            if age > (KEYS_GOOD_SECONDS if key_id in self._keys else REFETCH_SECONDS):
                self._keys = {key.key_id: key for key in await self._fetch_keys()}
                self._fetched_at = time.time()
        if key_id not in self._keys:
            raise BadToken("The OIDC token was not signed with one of GitHub's keys.")
        return self._keys[key_id]

    async def _fetch_keys(self) -> list[jwt.PyJWK]:
        discovery = f"{self._issuer}/.well-known/openid-configuration"
        try:
            async with self._session.get(discovery, timeout=TIMEOUT, raise_for_status=True) as response:
                keys_url = (await response.json())["jwks_uri"]
            async with self._session.get(keys_url, timeout=TIMEOUT, raise_for_status=True) as response:
                return jwt.PyJWKSet.from_dict(await response.json()).keys
        except (aiohttp.ClientError, TimeoutError, KeyError, jwt.PyJWKSetError) as error:
            raise Unavailable(0, type(error).__name__, f"GET {discovery}") from error
