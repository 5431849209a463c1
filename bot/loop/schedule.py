"""Runs a plan's tasks, each the moment that its dependencies have merged."""

import asyncio
import heapq
from collections.abc import Awaitable, Callable, Sequence

from bot.core.concurrency import cancel_all
from bot.core.plan import chain_lengths
from bot.core.tasks import Task

Stage = Callable[[Task], Awaitable[bool]]


async def run_in_order(
    tasks: Sequence[Task], work: Stage, merge: Stage, *, workers: int, as_written: bool, strict: bool
) -> None:
    """`work` takes one of the workers and `merge` doesn't. Each says whether it went well.

    A task that depends on a failed one never starts. With `as_written`, tasks run one after another, and each
    starts from the work of all before it.
    """
    chains = chain_lengths(tasks)
    waiting_for = {task.id: set(task.depends_on) for task in tasks}
    dependents: dict[str, list[int]] = {task.id: [] for task in tasks}
    for position, task in enumerate(tasks):
        for dependency in task.depends_on:
            dependents[dependency].append(position)
    ready: list[tuple[int, int]] = []
    working: dict[asyncio.Future[bool], Task] = {}
    merging: dict[asyncio.Future[bool], Task] = {}
    stopped = False

    def release(position: int) -> None:
        task = tasks[position]
        if not waiting_for[task.id]:
            heapq.heappush(ready, (0 if as_written else -chains[task.id], position))

    def has_room() -> bool:
        return not (working or merging) if as_written else len(working) < workers

    for position in range(len(tasks)):
        release(position)
    try:
        while True:
            while ready and has_room() and not stopped:
                task = tasks[heapq.heappop(ready)[1]]
                working[asyncio.ensure_future(work(task))] = task
            if not (working or merging):
                return
            finished, _ = await asyncio.wait([*working, *merging], return_when=asyncio.FIRST_COMPLETED)
            for stage in finished:
                went_well, was_work = stage.result(), stage in working
                task = (working if was_work else merging).pop(stage)
                if not went_well:
                    stopped = strict
                elif was_work:
                    merging[asyncio.ensure_future(merge(task))] = task
                else:
                    for position in dependents[task.id]:
                        waiting_for[tasks[position].id].remove(task.id)
                        release(position)
    finally:
        await cancel_all(*working, *merging)
