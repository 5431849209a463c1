"""Wakes a loop of this process at once. The loop also polls, for what other replicas have done."""

import asyncio
from contextlib import suppress


class WakeUp:
    def __init__(self) -> None:
        self._rung = asyncio.Event()

    def ring(self) -> None:
        self._rung.set()

    async def wait(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._rung.wait()
        self._rung.clear()
