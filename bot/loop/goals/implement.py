"""Implements a request: plans, takes in pushes, does the tasks, merges them, and proves the final tree."""

import asyncio
from functools import partial

from bot.core.ending import Ending
from bot.core.events import Event
from bot.core.outcomes import Outcome
from bot.core.plan import Plan
from bot.core.reasons import Reason
from bot.core.tasks import Task, request_as_task
from bot.loop import stop_rules
from bot.loop.assignment import Assignment, RepairAssignment
from bot.loop.attempts import Attempts
from bot.loop.context import RunContext
from bot.loop.finishing import finished
from bot.loop.goals.base import GoalRunner
from bot.loop.merging import Merger, carried, merge_of
from bot.loop.planner import ask_planner, first_plan
from bot.loop.schedule import run_in_order
from bot.loop.state import TaskRecord, WorkRecord
from bot.proof.prover import Prover

PUSHED = Task(id="pushed", title="Merge the commits that people have pushed")
NOTHING_LEFT = Ending(
    outcome=Outcome.NO_CHANGE,
    reason_code=Reason.NO_CHANGE,
    reason="Nothing is left of the work: the base has already taken it, whether or not it still has it.",
)


class ImplementRunner(GoalRunner):
    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self._prover = run.prover(run.order.base, run.order.start)
        self._merger = Merger(run, self._prover)
        self._merging = asyncio.Lock()

    @property
    def _merges_tasks(self) -> bool:
        """Whether a finished task is merged into the run's head."""
        return True

    async def work(self) -> Ending | None:
        run = self._run
        plan = self._state.plan or await self._first_plan()
        await run.guidance.check(plan.tasks)
        async with self._prover:
            await self._prover.ready()
            if plan.ordering == "planner":
                plan = await ask_planner(run, plan)
            self._state.adopt(plan.first(run.order.max_tasks))
            if failure := await self._catch_up():
                return failure
            ticked_in = plan.file if self._merges_tasks else None
            if ticked_in and await run.repository.read(run.order.start, ticked_in) is None:
                text = f"{ticked_in} is not committed, so Ralph can't tick the finished tasks in it."
                run.journal.emit(Event(kind="status", text=text))
            await run_in_order(
                self._state.planned,
                self._work_on_task,
                self._merge_task,
                workers=run.config.limits.max_parallel,
                as_written=plan.ordering == "written",
                strict=run.order.strict,
            )
            return await self._prove_whole()

    async def _first_plan(self) -> Plan:
        return first_plan(self._run)

    async def _catch_up(self) -> Ending | None:
        """Moves the checkpoint's work onto the order's start, if that has changed since."""
        state, old, new = self._state, self._state.start, self._run.order.start
        if old == new:
            return None
        if isinstance(head := await self._moved_head(old, new), Ending):
            return head
        state.move_head(head)
        state.start = new
        return None

    async def _moved_head(self, old: str, new: str) -> str | Ending:
        return await self._merger.replay(self._state.newest_work, old, new, PUSHED)

    async def _work_on_task(self, task: Task) -> bool:
        """Whether the task has succeeded, now or before the checkpoint."""
        run, record = self._run, self._state.tasks[task.id]
        if record.status == "pending" and run.order.after_stall:
            stop_rules.half_open(record)
        if not record.ending:
            record.status = "running"
            record.ending = await self._do(task, record)
        if record.status == "running":
            record.status = "merging" if record.ending.outcome.is_proven and self._merges_tasks else "ended"
            run.journal.progress()
        return record.has_succeeded

    async def _do(self, task: Task, record: TaskRecord) -> Ending:
        """Works on the task, starting from all that has been merged."""
        head = self._state.head
        record.proves_whole = len(self._state.tasks) == 1
        if record.left_behind_at and (failure := await self._move_onto(head, task, record)):
            return failure
        record.origin = record.origin or head
        base = self._run.order.base if record.proves_whole else record.origin
        return await self._attempt(task, record, self._prover, base)

    async def _move_onto(self, origin: str, task: Task, record: TaskRecord) -> Ending | None:
        """Moves a checkpoint's work along with the commit that it builds on, if that has changed."""
        repository, work, claim = self._run.repository, record.commit, record.claim
        if work and record.origin and record.origin != origin:
            moved, conflicts = await carried(repository, work, record.origin, origin)
            if conflicts or claim:  # work that a worker is still at need not pass the gates yet
                replayed = await self._merger.replay(work, record.origin, origin, merge_of(task))
                if isinstance(replayed, Ending):
                    return replayed
                moved = replayed
            record.commit, record.proof, record.critique = None if moved == origin else moved, None, None
            if claim and claim.tree == await repository.tree_of(work):
                if claim.status == "done" and moved == origin:
                    return NOTHING_LEFT
                record.claim = claim.but(tree=await repository.tree_of(moved))
        if record.origin != origin:
            record.origin, record.trees = origin, []
        record.left_behind_at = None
        return None

    async def _attempt(self, task: Task, record: TaskRecord, prover: Prover, compared_with: str) -> Ending:
        assignment = Assignment(
            task=task,
            record=record,
            parents=[record.origin or self._state.head],
            prover=prover,
            compared_with=compared_with,
            scope=self._scope([task]),
            finish=partial(finished, self._run, [task]) if len(self._state.tasks) == 1 else None,
        )
        return await Attempts(self._run, assignment).until_ended()

    async def _merge_task(self, task: Task) -> bool:
        state, record = self._state, self._state.tasks[task.id]
        if record.status == "merging" and record.commit:
            async with self._merging:
                merged: str | Ending = record.commit
                if record.left_behind_at and record.origin:
                    merged = await self._merger.replay(
                        record.commit, record.origin, state.head, merge_of(task)
                    )
                elif state.head != record.origin:
                    merged = await self._merger.merge(state.head, record.commit, merge_of(task))
                if isinstance(merged, Ending):
                    record.ending = merged
                else:
                    state.head, record.merged = merged, True
                record.status = "ended"
            self._run.journal.progress()
        return record.has_succeeded

    async def _prove_whole(self) -> Ending | None:
        """Proves the merged work, with an agent to mend it if that fails. A lone task's own proof serves."""
        run, state = self._run, self._state
        if state.head in (run.order.start, run.order.base):
            if state.head == run.order.start and not any(record.merged for record in state.tasks.values()):
                return None
            if not state.has_unread_message:
                return NOTHING_LEFT
        if state.verdict and not state.has_unread_message:
            return state.verdict.ending
        done = [task for task in state.planned if state.tasks[task.id].has_succeeded]
        record = state.repairs.setdefault(state.head, WorkRecord(origin=state.head, proves_whole=True))
        assignment = RepairAssignment(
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
        """The tasks to name in prompts: none if the request is its own only task."""
        whole = request_as_task(self._run.order.brief.title).model_dump()
        return [task for task in tasks if task.model_dump() != whole]
