"""Events on their way to the server: numbered, in order, one batch at a time."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from bot.core import wire
from bot.core.events import Event
from bot.runner.connection import Connection, ServerRefused, encode

BATCH_BYTES = 512 * 2**10
"""The size of a batch, below the 1 MB that proxies commonly allow."""
GATHER_SECONDS = 0.2


class Outbox:
    def __init__(self, connection: Connection, say: Callable[[str], None]) -> None:
        self._connection = connection
        self._say = say
        self._waiting: deque[Event] = deque()
        self._next_number = 0
        self._has_events = asyncio.Event()
        self._flushing = asyncio.Event()
        self._empty = asyncio.Event()
        self._empty.set()

    def put(self, event: Event) -> None:
        self._waiting.append(event)
        self._empty.clear()
        self._has_events.set()

    async def flush(self) -> None:
        self._flushing.set()
        await self._empty.wait()

    async def deliver(self) -> None:
        """Sends the waiting events, until cancelled."""
        while await self._has_events.wait():
            while self._waiting:
                await self._send(self._next_batch())
            self._has_events.clear()
            self._empty.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._flushing.wait(), GATHER_SECONDS)

    def _next_batch(self) -> list[Event]:
        events: list[Event] = []
        size = 0
        while self._waiting and len(events) < wire.MAX_BATCH_EVENTS and size < BATCH_BYTES:
            events.append(self._waiting.popleft())
            size += len(encode(events[-1]))
        return events

    async def _send(self, events: list[Event]) -> None:
        try:
            await self._connection.call(
                "POST", wire.EVENTS, wire.EventBatch(first=self._next_number, events=events)
            )
        except ServerRefused as refusal:  # no reason to give up the work, and the job's log has them
            self._say(f"The server did not take {len(events)} events: {refusal}")
        else:
            self._next_number += len(events)
