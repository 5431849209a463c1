"""The model proxy. It adds the key, allows only the model's routes, meters spend and classes errors."""

import asyncio
import json
import re
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp import web
from yarl import URL

from bot.core.loose_json import Loose
from bot.core.masking import Mask
from bot.engines.base import Failure
from bot.engines.metering import Meter
from bot.engines.monitor import CallMonitor
from bot.engines.online import goes_online, offline
from bot.engines.providers import ProviderAccount, Wire
from bot.engines.refusals import classify

ROUTES: dict[Wire, str] = {
    "messages": r"v1/messages(?P<free>/count_tokens)?",
    "responses": r"responses(/compact)?",
    "chat": r"chat/completions",
    "gemini": r"v1(beta|alpha)?/models/(?P<model>\w[\w.-]*)"
    r":(generateContent|streamGenerateContent|(?P<free>countTokens))",
}
LARGEST_REQUEST = 64 * 2**20
LARGEST_ERROR = 2**16
LARGEST_HEADER = 2**16
"""A header's limit, eight times aiohttp's default: Codex and its service keep state in headers."""
FINAL = ("bad_key", "no_credit", "usage_limit")
"""Failures that no retry by the program can clear."""
FAILURES_IN_A_ROW = 6

QUERY = ("beta", "alt")
_PER_CONNECTION = {"connection", "keep-alive", "transfer-encoding", "content-length", "content-encoding"}
NOT_SENT = _PER_CONNECTION | {"host", "upgrade", "te", "expect", "accept-encoding", "cookie"}
NOT_SENT |= {"authorization", "proxy-authorization", "x-api-key", "api-key", "x-goog-api-key"}
NOT_SENT |= {"x-http-method-override", "openai-organization", "openai-project"}
NOT_RETURNED = _PER_CONNECTION | {"set-cookie", "location"}

OVER_BUDGET = Failure(
    kind="over_budget",
    message="The budget ran out while the agent was working.",
    fix="Raise the cap under `limits`, then retry.",
)


class ModelProxy:
    def __init__(
        self, account: ProviderAccount, monitor: CallMonitor, should_stop: Callable[[], bool]
    ) -> None:
        """`should_stop` is asked before each request."""
        self.account = account
        self.prefix = f"/{secrets.token_hex(16)}"
        """A secret start for every path: with the sandbox off, the port is open to the whole machine."""
        self.failure: Failure | None = None
        """Why the latest request failed, if it did."""
        self.stop = asyncio.Future[Failure | None]()
        """Done when the program must be stopped: with the failure, or with None for `should_stop`."""
        self._monitor = monitor
        self._should_stop = should_stop
        self._failures = 0
        self._cached_tokens = 0

    @asynccontextmanager
    async def serving(self, socket: Path) -> AsyncIterator[None]:
        app = web.Application(client_max_size=LARGEST_REQUEST)
        app.router.add_post(self.prefix + "/{route:.*}", self._handle)
        runner = web.AppRunner(
            app,
            access_log=None,
            handler_cancellation=True,
            shutdown_timeout=0.01,
            max_field_size=LARGEST_HEADER,
        )
        timeout = aiohttp.ClientTimeout(total=None, sock_connect=20)
        async with aiohttp.ClientSession(
            timeout=timeout, cookie_jar=aiohttp.DummyCookieJar(), max_field_size=LARGEST_HEADER
        ) as self._client:
            await runner.setup()
            try:
                await web.UnixSite(runner, socket).start()
                yield
            finally:
                await runner.cleanup()

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        # OpenAI's address ends with the version, and Qwen Code adds it to any that doesn't.
        route = re.sub("^v1/(?=responses|chat/)", "", request.match_info["route"])
        for wire in self.account.provider.wires:
            if match := re.fullmatch(ROUTES[wire], route, re.ASCII):
                break
        else:
            return _error(404, "Ralph's proxy passes on requests to the model only.")
        if self._monitor.over_budget():
            self._stop(OVER_BUDGET)
            return _error(402, OVER_BUDGET.message)
        if self.stop.done() or self._should_stop():
            self._stop(None)
            return await asyncio.Future[web.Response]()  # an error would become part of its conversation

        self._monitor.note_activity()
        body = await request.read()
        payload = Loose.parse(body)
        if not payload.fields:
            return _error(400, "The request must be a JSON object.")
        if goes_online(payload):
            return _error(400, "Ralph's proxy lets the provider fetch nothing. Send the file's content.")
        if (adjusted := _adjusted(payload, wire)) != payload.fields:
            body = json.dumps(adjusted).encode()
        try:
            async with self._send(request, route, body) as upstream:
                is_free = bool(match.groupdict().get("free"))
                if upstream.status >= 300 or is_free:
                    return await self._pass_whole(upstream, is_free)
                meter = Meter(
                    wire,
                    match.groupdict().get("model") or payload["model"].text,
                    self.account.provider.name,
                    streamed=upstream.content_type != "application/json",
                    request_bytes=len(body),
                    cached_tokens=self._cached_tokens,
                )
                return await self._pass_stream(request, upstream, meter)
        except (aiohttp.ClientError, TimeoutError) as error:
            self._unreachable(error)
            return _error(502, "Ralph's proxy could not reach the model provider.")

    def _send(
        self, request: web.Request, route: str, body: bytes
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        base = URL(self.account.base_url)
        # People write the address with and without the version that some formats put in the route.
        path = base.path.rstrip("/").removesuffix("/" + route.partition("/")[0])
        query = {**base.query, **{key: request.query[key] for key in QUERY if key in request.query}}
        headers = {
            key.lower(): value for key, value in request.headers.items() if key.lower() not in NOT_SENT
        }
        is_direct = base.host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(base.host or "")
        return self._client.post(
            base.with_path(f"{path}/{route}").with_query(query),
            data=body,
            headers={**headers, **self.account.headers()},
            allow_redirects=False,
            proxy=None if is_direct else getproxies().get(base.scheme),
        )

    async def _pass_whole(self, upstream: aiohttp.ClientResponse, is_free: bool) -> web.Response:
        body = b""
        while len(body) < LARGEST_ERROR and (chunk := await upstream.content.readany()):
            body += chunk
        text = Mask(self.account.secrets)(body.decode(errors="replace"))  # some errors quote the key
        if not is_free:
            error = Loose.parse(text) or Loose(text)
            self._failed(classify(upstream.status, upstream.headers, error, self.account.renewal))
        return web.Response(status=upstream.status, headers=_returned(upstream), body=text.encode())

    async def _pass_stream(
        self, request: web.Request, upstream: aiohttp.ClientResponse, meter: Meter
    ) -> web.StreamResponse:
        response = web.StreamResponse(status=upstream.status, headers=_returned(upstream))
        # Cleared first: a program may hang up as soon as it has read the last event.
        self.failure, failures, self._failures = None, self._failures, 0
        is_whole = False
        try:
            with suppress(ConnectionResetError):
                await response.prepare(request)
                async for chunk in upstream.content.iter_any():
                    self._monitor.note_activity()
                    meter.feed(chunk)
                    await response.write(chunk)
                is_whole = True
        except aiohttp.ClientError as error:
            self._failures = failures
            self._unreachable(error)
            if request.transport:  # the program must see that the answer is incomplete
                request.transport.abort()
        finally:
            spend = meter.close(is_whole)
            self._cached_tokens = spend.input_tokens or self._cached_tokens
            self._monitor.charge(spend)
            if meter.error:
                self._failures = failures
                self._failed(classify(200, {}, meter.error, self.account.renewal))
        return response

    def _unreachable(self, error: Exception) -> None:
        host = URL(self.account.base_url).host
        message = f"The connection to {host} failed ({str(error) or type(error).__name__})."
        self._failed(Failure(kind="unreachable", message=message, fix="Check the address, or retry later."))

    def _failed(self, failure: Failure) -> None:
        is_news, self.failure = failure != self.failure, failure
        self._failures += 1
        if failure.kind in FINAL or self._failures >= FAILURES_IN_A_ROW:
            self._stop(failure)
        elif is_news:
            self._monitor.say("status", failure.message)

    def _stop(self, why: Failure | None) -> None:
        if not self.stop.done():
            self.stop.set_result(why)


def _adjusted(payload: Loose, wire: Wire) -> dict[str, Any]:
    fields = offline(payload)
    if wire == "chat" and payload["stream"]:  # this format reports usage only on request
        fields["stream_options"] = {**payload["stream_options"].fields, "include_usage": True}
    return fields


def _returned(upstream: aiohttp.ClientResponse) -> list[tuple[str, str]]:
    return [(key, value) for key, value in upstream.headers.items() if key.lower() not in NOT_RETURNED]


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"type": "error", "error": {"type": "proxy", "message": message}}, status=status)
