"""The loop itself: attempt, guards, gates, critic, feedback, until there is an ending."""

import asyncio
from contextlib import AsyncExitStack, suppress

from bot.core.critique import Critique
from bot.core.errors import Halt
from bot.core.events import Event
from bot.core.outcomes import Outcome
from bot.core.pictures import Asked
from bot.core.proof import Proof
from bot.engines.base import Failure
from bot.loop import browsing, critic, stop_rules, verdict
from bot.loop.answers import WorkerAnswer
from bot.loop.assignment import Assignment
from bot.loop.budget import Suspend
from bot.loop.context import Run
from bot.loop.schedule import cancel_all
from bot.loop.state import Ending, Feedback
from bot.loop.worker import Worker
from bot.proof.guards import Unpublishable
from bot.workspace import HostileTree, SetUpFailed, Worktree

GATES_HEAD_START = 4
"""Seconds before the critic starts beside the gates. A quick failure then costs no critic."""


class Attempts:
    def __init__(self, run: Run, assignment: Assignment) -> None:
        self._run = run
        self._assignment = assignment
        self._record = assignment.record
        self._approvals: dict[tuple[str, int, str], Critique] = {}

    async def until_ended(self) -> Ending:
        run, record = self._run, self._record
        record.trees = record.trees or [await run.repository.tree_of(record.origin or self._newest)]
        if not (record.ending or record.feedback) and self._assignment.kind != "task":
            await self._settle(await self._judge_as_it_is())
        if record.ending:
            return record.ending
        self._assignment.prover.browser.begin(self._checks)
        async with AsyncExitStack() as stack:
            try:
                worktree = await stack.enter_async_context(run.workspace.worktree(self._newest, exact=True))
            except SetUpFailed:
                # Earlier work or a conflict broke the set-up. The agent mends that with the base's.
                worktree = await stack.enter_async_context(run.workspace.worktree(self._newest))
            worker = Worker(run, self._assignment, worktree)
            while not record.ending:
                if record.attempts:
                    await asyncio.sleep(run.order.retry_delay)
                await self._settle(await self._attempt(worker, worktree))
        return record.ending

    @property
    def _newest(self) -> str:
        commit = self._record.commit or self._record.origin
        assert commit is not None
        return commit

    @property
    def _checks(self) -> list[Asked]:
        return browsing.checks_of(self._run, self._assignment)

    async def _judge_as_it_is(self) -> Ending | Feedback:
        if conflicts := self._assignment.conflicts:
            return Feedback(code="conflict", headline=f"The merge has conflicts in {', '.join(conflicts)}.")
        return await self._judge(self._newest)

    async def _attempt(self, worker: Worker, worktree: Worktree) -> Ending | Feedback:
        run, record = self._run, self._record
        record.attempts += 1
        run.journal.progress("merging" if self._assignment.kind == "merge" else "working")
        try:
            reply = await worker.attempt()
        except (Halt, Suspend, asyncio.CancelledError):
            record.attempts -= 1
            with suppress(Halt):
                await self._keep(await self._commit(worktree))
            raise
        answer, failure = reply.answer, reply.failure
        record.session = None if failure and failure.kind == "context_too_long" else reply.session
        if answer:
            self._take_down(answer)
        try:
            return await self._judge_attempt(await self._commit(worktree), answer, failure)
        except HostileTree as refusal:
            return Feedback(code=refusal.code, headline=refusal.reason, details=refusal.fix)
        except Unpublishable as refusal:
            return Ending.of(refusal)

    async def _judge_attempt(
        self, commit: str, answer: WorkerAnswer | None, failure: Failure | None
    ) -> Ending | Feedback:
        record = self._record
        tree = await self._run.repository.tree_of(commit)
        stop_rules.count_tree(record, tree)
        is_unchanged = self._assignment.kind == "task" and tree == record.trees[0]
        if is_unchanged:
            record.commit = record.proof = record.critique = None
        if answer is None or answer.status == "continue":
            return await self._judge_unfinished(None if is_unchanged else commit, failure)
        if answer.status == "blocked":
            if not is_unchanged:
                await self._keep(commit)
            question = answer.summary or "The agent can't go on, and did not say why."
            return Ending(outcome=Outcome.BLOCKED, code="question", reason=question)
        if not is_unchanged:
            return await self._judge(commit)
        if answer.status == "done":
            return verdict.CHANGED_NOTHING
        if critic_on := critic.is_on(self._run, self._assignment):
            record.critique = await critic.criticise(self._run, self._assignment, commit, answer.summary)
        return verdict.judge_no_change(answer.summary, record.critique, critic_on=critic_on)

    async def _commit(self, worktree: Worktree) -> str:
        tree = await worktree.snapshot()
        if complaint := worktree.hook_failure:
            self._run.state.note(f"The repository's pre-commit hook complained:\n{complaint[-2000:]}")
        return await self._run.repository.commit(
            tree, list(self._assignment.parents), self._assignment.task.title
        )

    async def _keep(self, commit: str) -> None:
        """Work is kept only if it passes the guards."""
        try:
            guards = await self._assignment.prover.guard(commit)
        except Unpublishable as refusal:
            repository, parents = self._run.repository, list(self._assignment.parents)
            rest = await repository.tree_of(await repository.restore(commit, parents[0], refusal.paths))
            with suppress(Halt):
                await self._keep(await repository.commit(rest, parents, self._assignment.task.title))
            raise
        if guards.status != "failed":
            self._record.commit = commit

    async def _judge_unfinished(self, commit: str | None, failure: Failure | None) -> Feedback:
        """Without the agent's `done` nothing ends, but the next attempt should know where the work stands."""
        feedback = verdict.failure_feedback(failure) if failure else verdict.UNFINISHED
        if commit is None:
            return feedback
        await self._keep(commit)
        self._record.proof, self._record.critique = (
            await self._assignment.prover.check(commit, self._checks),
            None,
        )
        return verdict.with_gate_results(feedback, self._record.proof)

    async def _judge(self, commit: str) -> Ending | Feedback:
        run, assignment, record = self._run, self._assignment, self._record
        run.journal.progress("proving" if assignment.kind != "merge" else "merging")
        finished = await assignment.finish(commit) if assignment.finish else commit
        checking = asyncio.ensure_future(assignment.prover.check(finished, self._checks))
        proving = asyncio.ensure_future(self._prove(finished, checking))
        criticising = asyncio.ensure_future(self._criticise(commit, finished, checking))
        try:
            await self._keep(commit)
            record.proof, record.critique = await proving, None
            if not record.proof.having("failed"):
                record.critique = await criticising
        finally:
            await cancel_all(checking, proving, criticising)
        record.proof = verdict.excused(record.proof, record.critique)
        judgement = verdict.judge(
            record.proof,
            record.critique,
            critic_on=critic.is_on(run, assignment),
            may_ask_for_test=not record.asked_for_test and stop_rules.may_go_on(record, run.config.limits),
        )
        record.asked_for_test |= judgement is verdict.ASK_FOR_TEST
        if isinstance(judgement, Ending):
            record.commit = finished
        return judgement

    async def _prove(self, commit: str, checking: asyncio.Future[Proof]) -> Proof:
        is_final = self._record.proves_whole
        if not is_final or (self._run.config.commands.test_fast and (await checking).having("failed")):
            return await checking
        return await self._assignment.prover.prove(commit, self._checks)

    async def _criticise(
        self, commit: str, finished: str, checking: asyncio.Future[Proof]
    ) -> Critique | None:
        if not critic.is_on(self._run, self._assignment):
            return None
        if (await self._assignment.prover.guard(commit)).status == "failed":
            return None
        await asyncio.wait(
            [checking], timeout=None if self._run.config.commands.test_fast else GATES_HEAD_START
        )
        if checking.done() and checking.result().having("failed"):
            return None
        seen = await self._assignment.prover.browse(finished, self._checks) if self._checks else None
        if seen and seen.step.status == "failed":
            return None
        tree = await self._run.repository.tree_of(commit)
        subject = (tree, len(self._run.state.messages), repr(self._checks))
        critique = self._approvals.get(subject) or await critic.criticise(
            self._run, self._assignment, commit, pages=seen.pages if seen else []
        )
        if critique and critique.approves:
            self._approvals[subject] = critique
        return critique

    def _take_down(self, answer: WorkerAnswer) -> None:
        state = self._run.state
        self._record.summary = answer.summary
        if answer.flow:
            # A repair may have to mend the flows of several tasks. A task has one.
            kept = self._record.flows if self._assignment.kind == "repair" else []
            self._record.flows = [*kept, answer.flow]
        heading = f"{self._assignment.task.title}, attempt {self._record.attempts}"
        state.note(f"{heading}: {answer.summary}\n{answer.notes}")
        threads = {thread.id for thread in self._run.order.brief.threads}
        state.replies |= {reply.thread: reply.reply for reply in answer.replies if reply.thread in threads}

    async def _settle(self, judgement: Ending | Feedback) -> None:
        run, record = self._run, self._record
        if isinstance(judgement, Feedback):
            stop_rules.count_feedback(record, judgement)
            run.state.note(f"Ralph sent that back: {judgement.headline}")
            text = f"{judgement.headline}\n{judgement.details}".strip()
            run.journal.emit(Event(kind="feedback", task=self._assignment.task.id, text=text))
            record.ending = stop_rules.reason_to_stop(record, run.config.limits)
        else:
            record.feedback, record.ending = None, judgement
        if record.ending and run.state.has_unheard_message and self._assignment.kind != "merge":
            record.feedback, record.ending = record.feedback or verdict.NEW_MESSAGE, None
            record.extra_attempts += 1
        await run.journal.save()
