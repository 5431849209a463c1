"""Work that several callers may want at once, and that none should cause twice."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Shared:
    """Keeps each result by its key. Unfinished work ends when the last caller that waits for it does."""

    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[Any]] = {}
        self._waiting: Counter[Hashable] = Counter()

    async def once(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(work())
        task: asyncio.Task[T] = self._tasks[key]
        self._waiting[key] += 1
        try:
            return await asyncio.shield(task)
        finally:
            self._waiting[key] -= 1
            if not self._waiting[key] and not task.done():
                del self._tasks[key]
                await end(task)

    async def close(self) -> None:
        await end(*self._tasks.values())


async def end(*tasks: asyncio.Future[Any]) -> None:
    """Cancels the tasks, and waits until their sandboxes are gone."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def together(*work: Coroutine[Any, Any, T]) -> list[T]:
    """Like `gather`, but one failure ends the rest; unlike a task group, it raises that failure itself."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        await end(*tasks)
