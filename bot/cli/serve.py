"""`ralph serve`."""


def serve() -> None:
    """Run the GitHub App's server. Its settings are environment variables: see docs/hosting.md."""
    import asyncio
    import logging
    import signal

    from bot.server.app import serving
    from bot.server.settings import read_settings

    settings = read_settings()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("bot").setLevel(logging.INFO)

    async def until_told_to_stop() -> None:
        told = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, told.set)
        async with serving(settings) as server:
            print(f"Ralph is listening on {server.url}", flush=True)
            stopping = asyncio.create_task(told.wait())
            ended, _ = await asyncio.wait([stopping, *server.loops], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*ended)

    asyncio.run(until_told_to_stop())
