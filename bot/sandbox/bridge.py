"""Serves ports of a sandbox's loopback from outside."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from bot.core.concurrency import cancel_all

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]
Handler = Callable[[Stream], Awaitable[None]]

MAX_CONNECTIONS = 256
"""The most connections at once to one port. More have to wait, so they can't use up Ralph's descriptors."""


def free_port() -> int:
    """A port for a service. Without a sandbox all runs share one loopback, so a fixed number would clash."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


async def copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while chunk := await reader.read(2**18):
            writer.write(chunk)
            await writer.drain()
        writer.write_eof()
    except OSError:
        writer.close()


async def join(client: Stream, server: Stream) -> None:
    """Carries bytes both ways until both sides have finished."""
    try:
        await asyncio.gather(copy(client[0], server[1]), copy(server[0], client[1]))
    finally:
        server[1].close()


def to_socket(path: Path) -> Handler:
    async def handle(client: Stream) -> None:
        await join(client, await asyncio.open_unix_connection(path))

    return handle


class Bridge:
    """Accepts on listening sockets, wherever they were made, until it is closed."""

    def __init__(self) -> None:
        self._listeners: list[socket.socket] = []
        self._tasks: set[asyncio.Task[None]] = set()

    def serve(self, listener: socket.socket, handler: Handler) -> None:
        listener.setblocking(False)
        self._listeners.append(listener)
        self._keep(asyncio.create_task(self._accept(listener, handler)))

    async def _accept(self, listener: socket.socket, handler: Handler) -> None:
        room = asyncio.Semaphore(MAX_CONNECTIONS)
        while await room.acquire():
            try:
                connection, _ = await asyncio.get_running_loop().sock_accept(listener)
            except OSError:  # out of descriptors, or the client gave up
                room.release()
                await asyncio.sleep(0.05)
                continue
            task = self._keep(asyncio.create_task(_handle(connection, handler)))
            task.add_done_callback(lambda _: room.release())

    def _keep(self, task: asyncio.Task[None]) -> asyncio.Task[None]:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await cancel_all(*self._tasks)
        for listener in self._listeners:
            listener.close()


async def _handle(connection: socket.socket, handler: Handler) -> None:
    with suppress(OSError):
        client = await asyncio.open_connection(sock=connection)
        try:
            await handler(client)
        finally:
            client[1].close()
