"""The course of a run: catch up with GitHub, do the tasks, merge them, prove the final tree."""

import asyncio
from functools import partial

from bot.core.ending import Ending
from bot.core.plan import Plan
from bot.core.tasks import Task, request_as_task
from bot.loop import stop_rules
from bot.loop.assignment import Assignment
from bot.loop.attempts import Attempts
from bot.loop.context import RunContext
from bot.loop.finishing import finished, warn_if_list_is_uncommitted
from bot.loop.merging import Merger, merge_of
from bot.loop.schedule import run_in_order
from bot.loop.state import TaskRecord, WorkerClaim, WorkRecord
from bot.proof.prover import Prover

PUSHED = Task(id="pushed", title="Merge the commits that people have pushed")
BASE = Task(id="base", title="Merge the base branch")


class PlanRunner:
    def __init__(self, run: RunContext, plan: Plan, prover: Prover) -> None:
        self._run = run
        self._state = run.state
        self._plan = plan
        self._prover = prover
        self._merger = Merger(run, prover)
        self._merging = asyncio.Lock()
        self._apart = run.config.branch_per_task and len(plan.tasks) > 1
        """Each task keeps a branch of its own, and nothing is merged."""

    async def conduct(self) -> Ending | None:
        """The ending of the work as a whole, if it has one besides those of its tasks."""
        if failure := await self._take_in_pushes() or await self._take_in_base():
            return failure
        if not self._apart:
            await warn_if_list_is_uncommitted(self._run)
        await run_in_order(
            self._plan.tasks,
            self._work,
            self._merge_task,
            workers=self._run.config.limits.max_parallel,
            as_written=self._plan.ordering == "written",
            strict=self._run.order.strict,
        )
        return await self._prove_whole()

    async def _take_in_pushes(self) -> Ending | None:
        """The branch has moved since the checkpoint."""
        state, old, new = self._state, self._state.start, self._run.order.start
        if old == new:
            return None
        head = new if self._apart else await self._merger.replay(state.head, old, new, PUSHED)
        if isinstance(head, Ending):
            return head
        for record in state.tasks.values():
            if record.ending and not record.has_succeeded:
                await self._merger.carry_over(record, old, new)
            elif self._apart and record.has_succeeded and record.commit:
                # `_work_apart` moves it along, and has it proven again.
                record.claim = WorkerClaim(
                    status="done", tree=await self._run.repository.tree_of(record.commit)
                )
                record.status, record.ending = "pending", None
        state.start, state.head = new, head
        return None

    async def _take_in_base(self) -> Ending | None:
        state, base = self._state, self._run.order.base
        if base == state.head or await self._run.repository.is_ancestor(base, state.head):
            return None
        if isinstance(merged := await self._merger.merge(state.head, base, BASE), Ending):
            return merged
        state.head = merged
        return None

    async def _work(self, task: Task) -> bool:
        """Whether the task has succeeded, now or before the checkpoint."""
        run, record = self._run, self._state.tasks[task.id]
        if record.status == "pending" and run.order.after_stall:
            stop_rules.half_open(record)
        if not record.ending:
            record.status = "running"
            record.proves_whole = self._apart or len(self._plan.tasks) == 1
            record.ending = await (self._work_apart if self._apart else self._work_on_head)(task, record)
        if record.status == "running":
            record.status = "merging" if record.ending.outcome.is_proven and not self._apart else "ended"
            run.journal.progress()
        return record.has_succeeded

    async def _work_on_head(self, task: Task, record: TaskRecord) -> Ending:
        head = self._state.head
        if await self._is_outdated(record) and (failure := await self._move_onto(head, task, record)):
            return failure
        record.origin = record.origin or head
        base = self._run.order.base if record.proves_whole else record.origin
        return await self._attempt(task, record, self._prover, base)

    async def _is_outdated(self, record: TaskRecord) -> bool:
        """Work that began before a push would be judged as if it undid that push."""
        order, is_ancestor = self._run.order, self._run.repository.is_ancestor
        if record.origin is None:
            return False
        return not all([await is_ancestor(commit, record.origin) for commit in {order.start, order.base}])

    async def _work_apart(self, task: Task, record: TaskRecord) -> Ending:
        """The task gets a pull request of its own, against its first dependency's branch."""
        upstream = await self._upstream(task)
        record.builds_on = list(upstream)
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
        async with self._run.prover(origin, origin) as prover:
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

    async def _move_onto(self, origin: str, task: Task, record: TaskRecord) -> Ending | None:
        """Work from a checkpoint follows what it builds on, if that has changed."""
        if record.commit and record.origin and record.origin != origin:
            move = (record.commit, record.origin, origin)
            # Work that a worker is still at need not pass the gates yet.
            carried = None if record.claim else await self._merger.carried(*move)
            moved = carried or await self._merger.replay(*move, merge_of(task))
            if isinstance(moved, Ending):
                return moved
            tree_of = self._run.repository.tree_of
            if record.claim and record.claim.tree == await tree_of(record.commit):
                record.claim = record.claim.but(tree=await tree_of(moved))
            record.commit, record.proof, record.critique = moved, None, None
        if record.origin != origin:
            record.origin, record.trees = origin, []
        return None

    async def _attempt(self, task: Task, record: TaskRecord, prover: Prover, compared_with: str) -> Ending:
        is_whole_run = record.proves_whole and not self._apart
        assignment = Assignment(
            kind="task",
            task=task,
            record=record,
            parents=[record.origin or self._state.head],
            prover=prover,
            compared_with=compared_with,
            scope=self._scope([task]),
            finish=partial(finished, self._run, [task]) if is_whole_run else None,
        )
        return await Attempts(self._run, assignment).until_ended()

    async def _merge_task(self, task: Task) -> bool:
        state, record = self._state, self._state.tasks[task.id]
        if record.status == "merging" and record.commit:
            async with self._merging:
                merged: str | Ending = record.commit
                if state.head != record.origin:
                    merged = await self._merger.merge(state.head, record.commit, merge_of(task))
                if isinstance(merged, Ending):
                    record.ending = merged
                else:
                    state.head, record.merged = merged, True
                record.status = "ended"
            self._run.journal.progress()
        return record.has_succeeded

    async def _prove_whole(self) -> Ending | None:
        """A lone task's own proof serves. Merged work gets a new one, and an agent if that fails."""
        run, state = self._run, self._state
        if state.head == run.order.start:
            return None
        if state.verdict and not state.has_unheard_message:
            return state.verdict.ending
        done = [task for task in self._plan.tasks if state.tasks[task.id].has_succeeded]
        record = state.repairs.setdefault(state.head, WorkRecord(origin=state.head, proves_whole=True))
        assignment = Assignment(
            kind="repair",
            task=request_as_task(run.order.brief.title),
            record=record,
            parents=[state.head],
            prover=self._prover,
            compared_with=run.order.base,
            scope=self._scope(done),
            finish=partial(finished, run, done),
        )
        ending = await Attempts(run, assignment).until_ended()
        state.head = record.commit or state.head
        return ending

    def _scope(self, tasks: list[Task]) -> list[Task]:
        """Nothing narrows the work on a request that is its own only task."""
        whole = request_as_task(self._run.order.brief.title).model_dump()
        return [task for task in tasks if task.model_dump() != whole]
