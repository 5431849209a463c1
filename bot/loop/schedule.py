"""Runs a plan's tasks, each the moment that its dependencies have merged."""

import asyncio
import graphlib
import heapq
from collections.abc import Awaitable, Callable, Sequence

from bot.core.concurrency import cancel_all
from bot.core.plan import chain_lengths
from bot.core.tasks import Task

Stage = Callable[[Task], Awaitable[bool]]


async def run_in_order(
    tasks: Sequence[Task], work: Stage, merge: Stage, *, workers: int, as_written: bool, strict: bool
) -> None:
    """Calls `work` and then `merge` for each task. Both say if they went well; only `work` takes a worker.

    A task that depends on a failed one never starts. With `as_written`, tasks run one after another, and each
    starts from the work of all before it.
    """
    chains = chain_lengths(tasks)
    positions = {task.id: position for position, task in enumerate(tasks)}
    sorter = graphlib.TopologicalSorter({task.id: task.depends_on for task in tasks})
    sorter.prepare()
    ready: list[tuple[int, int]] = []
    working: dict[asyncio.Future[bool], Task] = {}
    merging: dict[asyncio.Future[bool], Task] = {}
    stopped = False

    def has_room() -> bool:
        return not (working or merging) if as_written else len(working) < workers

    try:
        while True:
            for name in sorter.get_ready():
                heapq.heappush(ready, (0 if as_written else -chains[name], positions[name]))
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
                    sorter.done(task.id)
    finally:
        await cancel_all(*working, *merging)
