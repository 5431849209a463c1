"""`ralph serve`."""

import os
import sys

LEAN = {
    # One heap for all threads, which take turns under the GIL anyway.
    "MALLOC_ARENA_MAX": "1",
    # Tracebacks give lines, but not columns.
    "PYTHONNODEBUGRANGES": "1",
    # aiohttp keeps a few callbacks in this kind of list, whose compiled form loads all of C++'s library.
    "FROZENLIST_NO_EXTENSIONS": "1",
    "PYDANTIC_DISABLE_PLUGINS": "__all__",
}


def serve_leanly() -> None:
    """Starts this same command again first, since some of these settings count only at a process's start."""
    if LEAN.keys() - os.environ.keys():
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], LEAN | os.environ)
    serve()


def serve() -> None:
    """Run the GitHub App's server, or set it up. Settings are environment variables: see docs/hosting.md."""
    import asyncio
    import gc
    import signal
    from contextlib import suppress

    from bot.core.model import build_models_at_once

    build_models_at_once()

    from bot.server.logs import log_to_stderr
    from bot.server.main import live
    from bot.server.settings import HostSettings, read_settings

    # A full collection would otherwise walk all that was imported, and hold up webhooks meanwhile.
    gc.freeze()
    settings = read_settings(HostSettings)
    log_to_stderr()
    # A database thread gives up the GIL at each statement, and by default waits 5 ms to get it back.
    sys.setswitchinterval(0.0005)

    async def until_told_to_stop() -> None:
        living = asyncio.create_task(live(settings, lambda news: print(news, flush=True)))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(
                number, lambda: living.cancelling() or living.cancel()
            )
        with suppress(asyncio.CancelledError):
            await living

    asyncio.run(until_told_to_stop())
