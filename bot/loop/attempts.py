"""The loop itself: attempt, judgement, feedback, until there is an ending."""

import asyncio
from contextlib import AsyncExitStack, suppress

from bot.core.errors import Halt
from bot.core.events import Event
from bot.core.outcomes import Outcome
from bot.engines.base import Failure
from bot.loop import stop_rules, verdict
from bot.loop.answers import WorkerAnswer
from bot.loop.assignment import Assignment
from bot.loop.budget import Suspend
from bot.loop.context import Run
from bot.loop.judge import Judge
from bot.loop.state import Ending, Feedback
from bot.loop.worker import Worker
from bot.proof.guards import Unpublishable
from bot.workspace import HostileTree, SetUpFailed, Worktree


class Attempts:
    def __init__(self, run: Run, assignment: Assignment) -> None:
        self._run = run
        self._assignment = assignment
        self._record = assignment.record
        self._judge = Judge(run, assignment)

    async def until_ended(self) -> Ending:
        run, record, kind = self._run, self._record, self._assignment.kind
        assert record.origin is not None
        record.trees = record.trees or [await run.repository.tree_of(record.origin)]
        if kind == "repair":
            self._make_room_for_message()
        if kind != "task" and not (record.ending or record.feedback):
            await self._settle(await self._judge_as_it_is(record.commit or record.origin))
        if record.ending:
            return record.ending
        self._assignment.prover.browser.begin(self._judge.checks)
        newest = record.commit or record.origin
        async with AsyncExitStack() as stack:
            try:
                worktree = await stack.enter_async_context(run.workspace.worktree(newest, exact=True))
            except SetUpFailed:
                # Earlier work or a conflict broke the set-up. The agent mends that with the base's.
                worktree = await stack.enter_async_context(run.workspace.worktree(newest))
            worker = Worker(run, self._assignment, worktree)
            while not record.ending:
                if record.attempts:
                    await asyncio.sleep(run.order.retry_delay)
                await self._settle(await self._attempt(worker, worktree))
        return record.ending

    async def _judge_as_it_is(self, commit: str) -> Ending | Feedback:
        if conflicts := self._assignment.conflicts:
            return Feedback(code="conflict", headline=f"The merge has conflicts in {', '.join(conflicts)}.")
        return await self._judge.done(commit)

    async def _attempt(self, worker: Worker, worktree: Worktree) -> Ending | Feedback:
        record = self._record
        record.attempts += 1
        self._run.journal.progress("merging" if self._assignment.kind == "merge" else "working")
        self._assignment.prover.scanner.stand_by()
        reply = None
        try:
            reply = await worker.attempt()
            answer, failure = reply.answer, reply.failure
            record.session = None if failure and failure.kind == "context_too_long" else reply.session
            if answer:
                self._take_down(answer)
            return await self._judge_attempt(worktree, answer, failure)
        except (Halt, Suspend, asyncio.CancelledError):
            # Whenever the run is cut short, the files are kept. An attempt with no reply doesn't count.
            if reply is None:
                record.attempts -= 1
            with suppress(Halt):
                await self._judge.keep(await self._commit(worktree))
            raise

    async def _judge_attempt(
        self, worktree: Worktree, answer: WorkerAnswer | None, failure: Failure | None
    ) -> Ending | Feedback:
        try:
            commit = await self._commit(worktree)
            tree = await self._run.repository.tree_of(commit)
            stop_rules.count_tree(self._record, tree)
            if self._assignment.kind == "task" and tree == self._record.trees[0]:
                return await self._judge_unchanged(commit, answer, failure)
            return await self._judge_changed(commit, answer, failure)
        except HostileTree as refusal:
            return Feedback(code=refusal.code, headline=refusal.reason, details=refusal.fix)
        except Unpublishable as refusal:
            return Ending.of(refusal)

    async def _judge_changed(
        self, commit: str, answer: WorkerAnswer | None, failure: Failure | None
    ) -> Ending | Feedback:
        if answer is None or answer.status == "continue":
            return await self._judge.unfinished(commit, verdict.unfinished(failure))
        if answer.status == "blocked":
            await self._judge.keep(commit)
            return _question(answer)
        return await self._judge.done(commit)

    async def _judge_unchanged(
        self, commit: str, answer: WorkerAnswer | None, failure: Failure | None
    ) -> Ending | Feedback:
        self._record.commit = self._record.proof = self._record.critique = None
        if answer is None or answer.status == "continue":
            return verdict.unfinished(failure)
        if answer.status == "blocked":
            return _question(answer)
        if answer.status == "done":
            return verdict.changed_nothing(self._record.submodules)
        return await self._judge.unchanged(commit, answer.summary)

    async def _commit(self, worktree: Worktree) -> str:
        tree = await worktree.snapshot()
        if complaint := worktree.hook_failure:
            self._run.state.note(f"The repository's pre-commit hook complained:\n{complaint[-2000:]}")
        self._record.submodules = sorted({*self._record.submodules, *worktree.submodules_left_out})
        return await self._run.repository.commit(tree, self._assignment.parents, self._assignment.task.title)

    def _take_down(self, answer: WorkerAnswer) -> None:
        state = self._run.state
        if answer.status != "blocked":  # a question is the ending's reason, and no account of the work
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
        if record.ending and self._assignment.kind != "merge":
            self._make_room_for_message()
        await run.journal.save()

    def _make_room_for_message(self) -> None:
        """Work doesn't end before a worker has heard every message."""
        record = self._record
        if self._run.state.has_unheard_message:
            record.feedback, record.ending = record.feedback or verdict.NEW_MESSAGE, None
            record.extra_attempts += 1


def _question(answer: WorkerAnswer) -> Ending:
    question = answer.summary or "The agent can't go on, and did not say why."
    return Ending(outcome=Outcome.BLOCKED, code="question", reason=question)
