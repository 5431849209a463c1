"""The course of a run: catch up with GitHub, do the tasks, merge them, prove the final tree."""

import asyncio
from functools import partial

from bot.core.outcomes import Outcome
from bot.core.plan import Plan
from bot.core.tasks import WHOLE_REQUEST, Task, request_as_task
from bot.loop import stop_rules
from bot.loop.assignment import Assignment
from bot.loop.attempts import Attempts
from bot.loop.context import Run
from bot.loop.finishing import finished
from bot.loop.schedule import cancel_all, run_in_order
from bot.loop.state import Ending, Record
from bot.proof.prover import Prover


class Conductor:
    def __init__(self, run: Run, plan: Plan, prover: Prover) -> None:
        self._run = run
        self._state = run.state
        self._plan = plan
        self._prover = prover
        self._merging = asyncio.Lock()
        self._apart = run.config.branch_per_task and len(plan.tasks) > 1

    async def conduct(self) -> Ending | None:
        """The ending of the work as a whole, if it has one besides those of its tasks."""
        scanning = asyncio.ensure_future(self._scan_ticked_list())
        try:
            return await self._catch_up() or await self._do_tasks()
        finally:
            await cancel_all(scanning)

    async def _scan_ticked_list(self) -> None:
        """While agents work. If all goes well, the final tree holds the list just like this."""
        if self._plan.file and not self._apart:
            everything = {task.id for task in self._plan.tasks}
            await self._prover.guard_ahead(await finished(self._run, everything, self._run.order.start))

    async def _do_tasks(self) -> Ending | None:
        await run_in_order(
            self._plan.tasks,
            self._work,
            self._merge_task,
            workers=self._run.config.limits.max_parallel,
            as_written=self._plan.ordering == "written",
            strict=self._run.order.strict,
        )
        return await self._prove_whole()

    async def _catch_up(self) -> Ending | None:
        """Take in what people pushed since the checkpoint, and a base that has moved."""
        order, state, repository = self._run.order, self._state, self._run.repository
        if state.start != order.start:
            # Measured from the old start, so that commits which a person has dropped stay dropped.
            pushed = await repository.commit(await repository.tree_of(order.start), [state.start], "Pushed")
            task = Task(id="pushed", title="Merge the commits that people have pushed")
            if isinstance(merged := await self._merge(state.head, pushed, task), Ending):
                return merged
            tree = await repository.tree_of(merged)
            state.head = await repository.commit(tree, [merged, order.start], task.title)
            state.start = order.start
        if not await repository.is_ancestor(order.base, state.head):
            task = Task(id="base", title="Merge the base branch")
            if isinstance(merged := await self._merge(state.head, order.base, task), Ending):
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
            record.ending = await (self._work_apart(task) if self._apart else self._work_on_head(task))
        if record.status == "running":
            record.status = "merging" if record.ending.outcome.is_proven and not self._apart else "ended"
            run.journal.progress()
        return record.has_succeeded

    async def _work_on_head(self, task: Task) -> Ending:
        record = self._state.tasks[task.id]
        record.origin = record.origin or self._state.head
        base = self._run.order.base if record.proves_whole else record.origin
        return await self._attempt(task, self._prover, base)

    async def _work_apart(self, task: Task) -> Ending:
        """The task gets a pull request of its own, against its first dependency's branch."""
        run, record = self._run, self._state.tasks[task.id]
        record.builds_on = await self._upstream(task)
        upstream = [self._state.tasks[name].commit or "" for name in record.builds_on]
        origin = upstream[0] if upstream else self._state.head
        for other in upstream[1:]:
            if isinstance(merged := await self._merge(origin, other, _merging(task)), Ending):
                return merged
            origin = merged
        record.origin = record.origin or origin
        if not record.builds_on:
            return await self._attempt(task, self._prover, record.origin)
        # Against all that it builds on, so that no other task's test counts as its evidence.
        async with run.prover(record.origin, record.origin) as prover:
            return await self._attempt(task, prover, record.origin)

    async def _upstream(self, task: Task) -> list[str]:
        """The dependencies whose work no other one holds. One that changed nothing stands for its own."""
        commits: dict[str, str] = {}
        for dependency in task.depends_on:
            record = self._state.tasks[dependency]
            changed = record.ending is not None and record.ending.outcome.is_proven
            commits |= {
                name: self._state.tasks[name].commit or ""
                for name in ([dependency] if changed else record.builds_on)
            }
        if len(commits) < 2:
            return list(commits)
        tips = await self._run.repository.git("merge-base", "--independent", *commits.values())
        return [name for name, commit in commits.items() if commit in tips]

    async def _attempt(self, task: Task, prover: Prover, compared_with: str) -> Ending:
        record = self._state.tasks[task.id]
        is_whole_run = record.proves_whole and not self._apart
        assignment = Assignment(
            kind="task",
            task=task,
            record=record,
            parents=[record.origin or self._state.head],
            prover=prover,
            compared_with=compared_with,
            scope=[] if task.id == WHOLE_REQUEST else [task],
            finish=partial(finished, self._run, {task.id}) if is_whole_run else None,
        )
        return await Attempts(self._run, assignment).until_ended()

    async def _merge_task(self, task: Task) -> bool:
        state, record = self._state, self._state.tasks[task.id]
        if record.status == "merging" and record.commit:
            async with self._merging:
                merged: str | Ending = record.commit
                if state.head != record.origin:
                    merged = await self._merge(state.head, record.commit, _merging(task))
                if isinstance(merged, Ending):
                    record.ending = merged
                else:
                    state.head, record.merged = merged, True
                record.status = "ended"
            self._run.journal.progress()
        return record.has_succeeded

    async def _merge(self, ours: str, theirs: str, task: Task) -> str | Ending:
        """A commit that has both and passes the gates, with an agent's help if need be."""
        repository = self._run.repository
        merge = await repository.merge(ours, theirs)
        origin = await repository.commit(merge.tree, [ours, theirs], task.title)
        record = self._state.repairs.setdefault(f"{ours} {theirs}", Record(origin=origin))
        assignment = Assignment(
            kind="merge",
            task=task,
            record=record,
            parents=[ours, theirs],
            prover=self._prover,
            compared_with=ours,
            conflicts=merge.conflicts,
        )
        ending = await Attempts(self._run, assignment).until_ended()
        if ending.outcome.is_proven and record.commit:
            return record.commit
        if ending.outcome is Outcome.BLOCKED:
            return ending
        return ending.model_copy(update={"code": "merge_failed", "reason": f"{task.title}: {ending.reason}"})

    async def _prove_whole(self) -> Ending | None:
        """A lone task's own proof serves. Merged work gets a new one, and an agent if that fails."""
        run, state = self._run, self._state
        if state.head == run.order.start:
            return None
        if state.verdict and not state.has_unheard_message:
            return state.verdict.ending
        done = [task for task in self._plan.tasks if state.tasks[task.id].has_succeeded]
        record = state.repairs.setdefault(state.head, Record(origin=state.head, proves_whole=True))
        assignment = Assignment(
            kind="repair",
            task=request_as_task(run.order.brief.title),
            record=record,
            parents=[state.head],
            prover=self._prover,
            compared_with=run.order.base,
            scope=[task for task in done if task.id != WHOLE_REQUEST],
            finish=partial(finished, run, {task.id for task in done}),
        )
        ending = await Attempts(run, assignment).until_ended()
        state.head = record.commit or state.head
        return ending


def _merging(task: Task) -> Task:
    return Task(id=task.id, title=f"Merge: {task.title}", description=task.description)
