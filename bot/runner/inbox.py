"""Signals for the loop: those from the server, and those that arise on the runner."""

import asyncio

from bot.core import wire
from bot.core.host import Signal
from bot.runner.connection import Connection


class InboxReader:
    def __init__(self, connection: Connection, after: int) -> None:
        self._connection = connection
        self._items: asyncio.Queue[wire.InboxItem] = asyncio.Queue()
        self._received = after
        self.read = after
        """The number of the last item that the loop took."""
        self.interruption: asyncio.Future[Signal] = asyncio.get_running_loop().create_future()
        """The first signal that ends the work, whether or not the loop has begun."""

    def put(self, signal: Signal, number: int = 0) -> None:
        self._items.put_nowait(wire.InboxItem(number=number, signal=signal))
        if signal.kind != "message" and not self.interruption.done():
            self.interruption.set_result(signal)

    async def take(self) -> Signal:
        item = await self._items.get()
        self.read = max(self.read, item.number)
        return item.signal

    async def listen(self) -> None:
        """Polls the server's inbox until cancelled. The open request is the runner's heartbeat."""
        while True:
            answer = await self._connection.call("GET", wire.INBOX, after=self._received)
            items = wire.Inbox.model_validate_json(answer).items
            for item in items:
                self.put(item.signal, item.number)
                self._received = item.number
            if not items:  # a server that is shutting down answers at once
                await asyncio.sleep(0.2)
