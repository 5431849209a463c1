"""What the set-up pages and the server proper share: the port and the health check."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from aiohttp import web
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError
from yarl import URL

from bot.core.errors import InputError
from bot.server.settings import HostSettings
from bot.store.database import Database

DRAIN_SECONDS = 5


@contextmanager
def bound(settings: HostSettings) -> Iterator[list[socket.socket]]:
    """One for each address of HOST. Callers queue there while no application accepts them."""
    with ExitStack() as stack:
        try:
            found = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)
            sockets = [
                stack.enter_context(socket.create_server(address, family=family))
                for family, address in dict.fromkeys((each[0], each[4]) for each in found)
            ]
        except OSError as error:
            place = f"{settings.host}:{settings.port}"
            raise InputError(f"Can't listen on {place}: {error.strerror}. Check HOST and PORT.") from None
        yield sockets


def url_of(sockets: Sequence[socket.socket]) -> str:
    host, port = sockets[0].getsockname()[:2]
    return str(URL.build(scheme="http", host=host, port=port))


async def accept(app: web.Application, sockets: Sequence[socket.socket]) -> web.AppRunner:
    """The runner's `cleanup` closes the sockets and lets open requests end."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=DRAIN_SECONDS)
    await runner.setup()
    for each in sockets:
        await web.SockSite(runner, each).start()
    return runner


def health_route(database: Database) -> web.RouteDef:
    async def health(_: web.Request) -> web.Response:
        try:
            await database.read(lambda db: db.scalar(select(1)))
        except SQLAlchemyError:
            raise web.HTTPServiceUnavailable(text="The database does not answer.") from None
        return web.Response(text="ok")

    return web.get("/healthz", health)
