"""The runner's calls to the server. Each is safe to repeat, and is repeated until it has an answer."""

import asyncio
import io
import json
import random
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from http import HTTPStatus
from typing import TypeVar

import aiohttp
from pydantic import ValidationError
from yarl import URL

from bot.core import wire
from bot.core.model import Model
from bot.loop.goals import RUNNERS
from bot.runner.job import ActionsJob

CLAIM_PATIENCE_SECONDS = 180
"""How long a claim is retried: less than the five minutes for which an OIDC token is good."""
PATIENCE_SECONDS = 600
LONGEST_PAUSE_SECONDS = 2
"""The longest pause between tries. It is short, since a stop may be waiting on the server."""
TIMEOUT = aiohttp.ClientTimeout(total=300, sock_connect=10, sock_read=wire.INBOX_HOLD_SECONDS + 15)

T = TypeVar("T")


class ServerRefused(Exception):
    """The server has refused one call, and would again."""


class Disconnected(Exception):
    """Nothing more can be sent: the server has stayed away too long, or has fenced this runner."""


class Fenced(Disconnected):
    pass


class _NoAnswer(Exception):
    pass


def encode(value: Model) -> bytes:
    """A model as JSON. Agents can print half a surrogate pair, which pydantic's own encoder refuses."""
    return json.dumps(value.model_dump(), ensure_ascii=False).encode(errors="replace")


class Connection:
    def __init__(self, session: aiohttp.ClientSession, job: ActionsJob, say: Callable[[str], None]) -> None:
        self._session = session
        self._job = job
        self._say = say
        self._headers: dict[str, str] = {}
        self._patience = CLAIM_PATIENCE_SECONDS
        self._troubled = False
        self.lost: asyncio.Future[Disconnected] = asyncio.get_running_loop().create_future()

    async def claim(self) -> wire.Claim:
        oidc_token = await self._insist("GitHub's OIDC service", self._oidc_token)
        goals = [goal.model_fields["kind"].default for goal in RUNNERS]
        request = wire.ClaimRequest(oidc_token=oidc_token, nonce=secrets.token_urlsafe(32), goals=goals)
        answer = await self.call("POST", wire.CLAIM, request)
        try:
            claim = wire.Claim.model_validate_json(answer)
        except ValidationError as error:
            first = error.errors()[0]  # not the whole error, which would quote the token
            raise ServerRefused(
                f"This runner can't read the server's answer ({first['msg']}, at {first['loc']}). "
                "Check the workflow's `server`, and pin the action to the server's version."
            ) from None
        self._headers = {"Authorization": f"Bearer {claim.token}"}
        self._patience = PATIENCE_SECONDS
        return claim

    async def call(
        self,
        method: str,
        route: str,
        body: Model | bytes | None = None,
        after: int | None = None,
        **parts: str,
    ) -> bytes:
        url = URL(self._job.server_url) / route.format(launch=self._job.launch, **parts).lstrip("/")
        if after is not None:
            url = url.with_query(after=after)
        kind = "application/json" if isinstance(body, Model) else "application/octet-stream"
        data = encode(body) if isinstance(body, Model) else body

        async def once() -> bytes:
            async with self._session.request(
                method,
                url,
                data=None if data is None else io.BytesIO(data),
                headers={**self._headers, "Content-Type": kind},
                allow_redirects=False,
                timeout=TIMEOUT,
            ) as response:
                return _accepted(response.status, await response.read())

        try:
            return await self._insist(f"The server at {self._job.server_url}", once)
        except Disconnected as error:
            self.give_up(error)
            raise

    def give_up(self, why: Disconnected) -> None:
        if not self.lost.done():
            self.lost.set_result(why)

    async def _oidc_token(self) -> str:
        url = URL(self._job.oidc_url).update_query(audience=wire.audience(self._job.launch))
        headers = {"Authorization": f"Bearer {self._job.oidc_request_token}"}
        async with self._session.get(url, headers=headers, timeout=TIMEOUT) as response:
            if response.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                raise ServerRefused(
                    "GitHub gave no OIDC token. Give the job the permission `id-token: write`."
                )
            if not response.ok:
                raise _NoAnswer(f"HTTP {response.status}")
            return str((await response.json())["value"])

    async def _insist(self, peer: str, once: Callable[[], Awaitable[T]]) -> T:
        give_up_at: float | None = None
        pause = 0.1
        while not self.lost.done():
            try:
                answer = await once()
            except (_NoAnswer, aiohttp.ClientError, TimeoutError) as error:
                trouble = f"{peer} is not answering ({str(error) or type(error).__name__})."
            else:
                if give_up_at and self._troubled:
                    self._troubled = False
                    self._say(f"{peer} is answering again.")
                return answer
            give_up_at = give_up_at or time.monotonic() + self._patience
            if time.monotonic() >= give_up_at:
                raise Disconnected(f"{trouble} Check that it is up and that runners can reach it.")
            if not self._troubled:
                self._troubled = True
                self._say(f"{trouble} Trying again for {self._patience // 60} minutes.")
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
        raise self.lost.result()


def _accepted(status: int, body: bytes) -> bytes:
    if status < 300:
        return body
    if status < 400:
        raise ServerRefused(
            "The server's address redirects. Put its final address in the workflow's `server`."
        )
    if status < 500:
        with suppress(ValidationError):
            message = wire.Refusal.model_validate_json(body).message
            raise Fenced(message) if status == wire.FENCED else ServerRefused(message)
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        raise ServerRefused(
            "A proxy in front of the server refused the upload's size. Raise its limit on request bodies."
        )
    # A 4xx without a refusal is not the server's: tunnels and routers answer 404 while it restarts.
    raise _NoAnswer(f"HTTP {status}")
