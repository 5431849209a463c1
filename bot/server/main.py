"""The server from start to end: set-up if it has no App, then its work, all on one port."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import suppress

from bot.server import credentials
from bot.server.app import serving
from bot.server.listening import bound
from bot.server.logs import hide_secrets, log_to_stderr
from bot.server.settings import HostSettings, Timing, read_settings
from bot.server.setup import set_up
from bot.store.database import open_database


def serve_until_signalled() -> None:
    host = read_settings(HostSettings)
    log_to_stderr()

    async def main() -> None:
        task = asyncio.create_task(run_server(host, lambda line: print(line, flush=True)))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(main())


async def run_server(host: HostSettings, say: Callable[[str], None], timing: Timing | None = None) -> None:
    """Runs until it is cancelled, or a fault ends it."""
    host.check_disk()
    hide_secrets(host)
    with bound(host) as sockets:
        async with open_database(host.database_url, host.ralph_home) as database:
            if (settings := await credentials.load(database, host)) is None:
                settings = await set_up(host, database, sockets, say)
        hide_secrets(settings)
        async with serving(settings, timing, sockets) as server:
            say(f"Ralph is listening on {server.url}")
            ended, _ = await asyncio.wait(server.loops, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*ended)
