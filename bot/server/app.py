"""Puts the server together."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from socket import socket

import aiohttp
from aiohttp import web

from bot.github.app import App
from bot.github.oidc import OidcVerifier, issuer_for
from bot.server import dashboard
from bot.server.accounts import Accounts
from bot.server.inboxes import Inboxes
from bot.server.intake import MAX_WEBHOOK_BYTES, Intake
from bot.server.labels import create_labels
from bot.server.listening import accept, bound, health_route, url_of
from bot.server.reconciler import Reconciler
from bot.server.runner_routes import RunnerRoutes
from bot.server.services import Services
from bot.server.settings import Settings, Timing
from bot.server.welcome import welcome_routes
from bot.store.database import open_database


@dataclass(frozen=True)
class Server:
    url: str
    """Where it listens."""
    services: Services
    loops: list[asyncio.Task[None]]
    """They end only through a fault, after which the server is of no use."""


@asynccontextmanager
async def serving(
    settings: Settings, timing: Timing | None = None, sockets: Sequence[socket] = ()
) -> AsyncIterator[Server]:
    """It listens on HOST and PORT, unless it takes over `sockets`."""
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(open_database(settings.database_url, settings.ralph_home))
        session = await stack.enter_async_context(aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()))
        key = settings.github_private_key.get_secret_value()
        github = App(session, settings.github_app_id, key, settings.api_url)
        oidc = OidcVerifier(session, issuer_for(settings.server_url))
        services = Services(settings, timing or Timing(), database, github, oidc, Accounts(github, settings))
        inboxes = Inboxes(services)

        sockets = sockets or stack.enter_context(bound(settings))
        stack.push_async_callback((await accept(_web_app(services, inboxes), sockets)).cleanup)

        loops = [asyncio.create_task(Reconciler(services).run()), asyncio.create_task(inboxes.watch())]
        loops.append(asyncio.create_task(create_labels(services)))
        stack.push_async_callback(_end, loops)
        yield Server(url_of(sockets), services, loops)


def _web_app(services: Services, inboxes: Inboxes) -> web.Application:
    app = web.Application(client_max_size=MAX_WEBHOOK_BYTES)
    app.add_routes([web.post("/webhook", Intake(services).receive), health_route(services.database)])
    app.add_routes(welcome_routes(services.settings))
    app.add_routes(RunnerRoutes(services, inboxes).routes())
    dashboard.mount(app, services)
    return app


async def _end(loops: list[asyncio.Task[None]]) -> None:
    for loop in loops:
        loop.cancel()
    await asyncio.wait(loops)
