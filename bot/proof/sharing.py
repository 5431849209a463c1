"""Work that several callers may want at once, and that none should cause twice."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, TypeVar

from bot.core.concurrency import cancel_all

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
                await cancel_all(task)

    async def close(self) -> None:
        await cancel_all(*self._tasks.values())
