"""Ending tasks early, and waiting until they have cleaned up."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


async def cancel_all(*tasks: asyncio.Future[Any]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def uninterrupted(work: Awaitable[T]) -> T:
    """Waits for the work's end. A cancellation is raised only after that."""
    future = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        while not future.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([future])
        raise


async def in_thread(function: Callable[[], T]) -> T:
    """Like `to_thread`, but a cancelled caller waits, so that nothing is cleaned up under the thread."""
    return await uninterrupted(asyncio.to_thread(function))


async def unless(interruption: asyncio.Future[Any], work: Coroutine[Any, Any, T]) -> T | None:
    """The work's result, or None if the interruption came first."""
    task = asyncio.create_task(work)
    try:
        await asyncio.wait([task, interruption], return_when=asyncio.FIRST_COMPLETED)
        return None if interruption.done() else task.result()
    finally:
        await cancel_all(task)


async def together(*works: Coroutine[Any, Any, T]) -> list[T]:
    """Like `gather`, but one failure ends the rest. Unlike a task group, it raises that failure as it is."""
    tasks = [asyncio.create_task(work) for work in works]
    try:
        return await asyncio.gather(*tasks)
    finally:
        await cancel_all(*tasks)
