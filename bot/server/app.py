"""Puts the server together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import aiohttp
from aiohttp import web
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError
from yarl import URL

from bot.core.errors import InputError
from bot.github.app import App
from bot.github.oidc import OidcVerifier, issuer_for
from bot.server import dashboard
from bot.server.inboxes import Inboxes
from bot.server.intake import MAX_WEBHOOK_BYTES, Intake
from bot.server.reconciler import Reconciler
from bot.server.runner_routes import RunnerRoutes
from bot.server.services import Services
from bot.server.settings import Settings, Timing
from bot.store.database import open_database

DRAIN_SECONDS = 5


@dataclass(frozen=True)
class Server:
    url: str
    """Where it listens."""
    services: Services
    loops: list[asyncio.Task[None]]
    """They end only through a fault, after which the server is of no use."""


@asynccontextmanager
async def serving(settings: Settings, timing: Timing | None = None) -> AsyncIterator[Server]:
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(open_database(settings.database_url, settings.ralph_home))
        session = await stack.enter_async_context(aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()))
        key = settings.github_private_key.get_secret_value()
        github = App(session, settings.github_app_id, key, settings.api_url)
        oidc = OidcVerifier(session, issuer_for(settings.server_url))
        services = Services(settings, timing or Timing(), database, github, oidc)
        inboxes = Inboxes(services)

        runner = web.AppRunner(_web_app(services, inboxes), access_log=None, shutdown_timeout=DRAIN_SECONDS)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            place = f"{settings.host}:{settings.port}"
            raise InputError(f"Can't listen on {place}: {error.strerror}. Check HOST and PORT.") from None

        loops = [asyncio.create_task(Reconciler(services).run()), asyncio.create_task(inboxes.watch())]
        stack.push_async_callback(_end, loops)
        host, port = runner.addresses[0][:2]
        yield Server(str(URL.build(scheme="http", host=host, port=port)), services, loops)


def _web_app(services: Services, inboxes: Inboxes) -> web.Application:
    async def health(_: web.Request) -> web.Response:
        try:
            await services.database.read(lambda db: db.scalar(select(1)))
        except SQLAlchemyError:
            raise web.HTTPServiceUnavailable(text="The database does not answer.") from None
        return web.Response(text="ok")

    app = web.Application(client_max_size=MAX_WEBHOOK_BYTES)
    app.add_routes([web.post("/webhook", Intake(services).receive), web.get("/healthz", health)])
    app.add_routes(RunnerRoutes(services, inboxes).routes())
    dashboard.mount(app, services)
    return app


async def _end(loops: list[asyncio.Task[None]]) -> None:
    for loop in loops:
        loop.cancel()
    await asyncio.wait(loops)
