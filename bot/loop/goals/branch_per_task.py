"""Keeps each task on a branch of its own, proven against the work of its dependencies. Nothing is merged.

A plan with only one task is implemented as usual.
"""

from bot.core.ending import Ending
from bot.core.tasks import Task
from bot.loop.goals.implement import ImplementRunner
from bot.loop.merging import merge_of
from bot.loop.state import TaskRecord, WorkerClaim


class BranchPerTaskRunner(ImplementRunner):
    @property
    def _merges_tasks(self) -> bool:
        return len(self._state.tasks) < 2

    async def _moved_head(self, old: str, new: str) -> str | Ending:
        if self._merges_tasks:
            return await super()._moved_head(old, new)
        for record in self._state.tasks.values():
            if record.has_succeeded and record.commit:
                # `_do` moves it along, and has it proven again.
                tree = await self._run.repository.tree_of(record.commit)
                record.status, record.ending, record.claim = (
                    "pending",
                    None,
                    WorkerClaim(status="done", tree=tree),
                )
        return new

    async def _do(self, task: Task, record: TaskRecord) -> Ending:
        if self._merges_tasks:
            return await super()._do(task, record)
        upstream = await self._upstream(task)
        record.builds_on, record.proves_whole = list(upstream), True
        origin, *others = upstream.values() or [self._state.head]
        for other in others:
            if isinstance(merged := await self._merger.merge(origin, other, merge_of(task)), Ending):
                return merged
            origin = merged
        if failure := await self._move_onto(origin, task, record):
            return failure
        if not upstream:
            return await self._attempt(task, record, self._prover, origin)
        # Against all that it builds on, so that no other task's test counts as its evidence.
        async with self._run.prover(origin, origin, finds_recipe=False) as prover:
            return await self._attempt(task, record, prover, origin)

    async def _upstream(self, task: Task) -> dict[str, str]:
        """The commit of each dependency whose work no other one holds.

        One that changed nothing stands for its own dependencies.
        """
        commits: dict[str, str] = {}
        for dependency in task.depends_on:
            record = self._state.tasks[dependency]
            changed = record.ending is not None and record.ending.outcome.is_proven
            for name in [dependency] if changed else record.builds_on:
                commits[name] = self._state.tasks[name].commit or ""
        if len(commits) < 2:
            return commits
        tips = await self._run.repository.git("merge-base", "--independent", *commits.values())
        return {name: commit for name, commit in commits.items() if commit in tips}
