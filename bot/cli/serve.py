"""`ralph serve`."""


def serve() -> None:
    """Run the GitHub App's server, or set it up. Settings are environment variables: see docs/hosting.md."""
    import asyncio
    import signal
    from contextlib import suppress

    from bot.server.lifetime import live
    from bot.server.logs import log_to_stderr
    from bot.server.settings import HostSettings, read_settings

    settings = read_settings(HostSettings)
    log_to_stderr()

    async def until_told_to_stop() -> None:
        living = asyncio.create_task(live(settings, lambda news: print(news, flush=True)))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(
                number, lambda: living.cancelling() or living.cancel()
            )
        with suppress(asyncio.CancelledError):
            await living

    asyncio.run(until_told_to_stop())
