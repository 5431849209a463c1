"""Ending tasks early, and waiting until they have cleaned up."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


async def cancel(*tasks: asyncio.Task[Any]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def unless(interruption: asyncio.Future[Any], work: Coroutine[Any, Any, T]) -> T | None:
    """The work's result, or None if the interruption came first."""
    task = asyncio.create_task(work)
    try:
        await asyncio.wait([task, interruption], return_when=asyncio.FIRST_COMPLETED)
        return None if interruption.done() else task.result()
    finally:
        await cancel(task)


async def together(*works: Coroutine[Any, Any, None]) -> None:
    """Like a task group, but the first failure is raised as it is."""
    tasks = [asyncio.create_task(work) for work in works]
    try:
        await asyncio.gather(*tasks)
    finally:
        await cancel(*tasks)
