"""Signing a person in through the App, and asking GitHub where they may write."""

import base64
import hashlib
from dataclasses import dataclass, field

import aiohttp
from yarl import URL

from bot.github.app import user_transport
from bot.github.errors import Refused, Unavailable
from bot.github.models import RepositoryInfo, User
from bot.github.transport import TIMEOUT, USER_AGENT, FixedCredential, Transport


@dataclass(frozen=True)
class Writable:
    installation_id: int
    id: int
    full_name: str


@dataclass(frozen=True)
class SignIn:
    session: aiohttp.ClientSession
    server_url: str
    api_url: str
    client_id: str
    client_secret: str = field(repr=False)

    def start_url(self, callback: str, state: str, verifier: str) -> URL:
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=")
        return URL(f"{self.server_url}/login/oauth/authorize").with_query(
            client_id=self.client_id,
            redirect_uri=callback,
            state=state,
            code_challenge=challenge.decode(),
            code_challenge_method="S256",
        )

    async def token(self, callback: str, code: str, verifier: str) -> str:
        """Trade the code that the browser brought back for the person's token."""
        form = {
            "client_id": self.client_id,
            "client_secret": self.client_secret,
            "redirect_uri": callback,
            "code": code,
            "code_verifier": verifier,
        }
        url = f"{self.server_url}/login/oauth/access_token"
        headers = {"Accept": "application/json", "User-Agent": USER_AGENT}
        try:
            async with self.session.post(url, data=form, headers=headers, timeout=TIMEOUT) as response:
                answer = await response.json()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(0, type(error).__name__, "POST /login/oauth/access_token") from error
        # A refusal has the status 200 too.
        if "access_token" not in answer:
            raise Refused(401, answer.get("error_description") or answer.get("error", ""))
        return str(answer["access_token"])

    async def revoke(self, token: str) -> None:
        credentials = base64.b64encode(f"{self.client_id}:{self.client_secret}".encode()).decode()
        api = Transport(self.session, self.api_url, FixedCredential(f"Basic {credentials}"))
        await api.write("DELETE", "/applications/{id}/token", {"access_token": token}, id=self.client_id)

    async def login(self, token: str) -> str:
        return User.model_validate(await user_transport(self.session, token, self.api_url).get("/user")).login

    async def writable(self, token: str) -> list[Writable]:
        """Where a person may write. It asks with their token, to spare the installations' rate limits."""
        api = user_transport(self.session, token, self.api_url)
        found = []
        async for installation in api.pages("/user/installations", key="installations"):
            if installation.get("suspended_at"):
                continue
            path = "/user/installations/{id}/repositories"
            try:
                listed = [each async for each in api.pages(path, key="repositories", id=installation["id"])]
            except Refused as error:
                if error.status == 401:
                    raise
                # One organisation's single sign-on or address list must not hide the others' runs.
                continue
            for repository in listed:
                if repository.get("permissions", {}).get("push"):
                    info = RepositoryInfo.model_validate(repository)
                    found.append(Writable(installation["id"], info.id, info.full_name))
        return found
