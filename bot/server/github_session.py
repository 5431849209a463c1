"""The server's HTTP session with GitHub. It counts calls, and blocks writes under a lease that is ending.

The database can refuse a holder that has stalled, but GitHub can't. So the time is checked at the last
moment, as the request's body goes to the socket.
"""

import time
from contextvars import ContextVar
from dataclasses import dataclass

import aiohttp

from bot.github.transport import open_session
from bot.server.metrics import Metrics


class LeaseRunningOut(aiohttp.ClientError):
    pass


@dataclass
class Permit:
    """Until when the holder of a lease may write to GitHub."""

    until: float
    is_used: bool = False
    """Whether the step under way has sent a write."""


write_permit: ContextVar[Permit | None] = ContextVar("permit", default=None)


def github_session(api_url: str, metrics: Metrics) -> aiohttp.ClientSession:
    async def answered(_: object, __: object, end: aiohttp.TraceRequestEndParams) -> None:
        metrics.github_requests.labels(end.response.status).inc()

    async def unanswered(*_: object) -> None:
        metrics.github_requests.labels("0").inc()

    trace = aiohttp.TraceConfig()
    trace.on_request_chunk_sent.append(_check_permit)
    trace.on_request_end.append(answered)
    trace.on_request_exception.append(unanswered)
    # With a shared limit, one installation's hanging calls could take every connection.
    connector = aiohttp.TCPConnector(limit=0)
    return open_session(api_url, connector=connector, trace_configs=[trace])


async def _check_permit(_: object, __: object, sent: aiohttp.TraceRequestChunkSentParams) -> None:
    if sent.method != "GET" and (held := write_permit.get()):
        if time.time() >= held.until:
            raise LeaseRunningOut
        held.is_used = True
