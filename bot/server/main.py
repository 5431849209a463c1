"""The server from start to end: set-up if it has no App, then its work, all on one port."""

import asyncio
from collections.abc import Callable

from bot.server import credentials
from bot.server.app import serving
from bot.server.listening import bound
from bot.server.logs import hide_secrets
from bot.server.settings import HostSettings, Timing
from bot.store.database import open_database


async def live(host: HostSettings, say: Callable[[str], None], timing: Timing | None = None) -> None:
    """Until it is cancelled, or a fault ends it."""
    host.check_disk()
    hide_secrets(host)
    with bound(host) as sockets:
        async with open_database(host.database_url, host.ralph_home) as database:
            if (settings := await credentials.load(database, host)) is None:
                # Most starts do without these pages.
                from bot.server.setup import set_up

                settings = await set_up(host, database, sockets, say)
        hide_secrets(settings)
        async with serving(settings, timing, sockets) as server:
            say(f"Ralph is listening on {server.url}")
            ended, _ = await asyncio.wait(server.loops, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*ended)
