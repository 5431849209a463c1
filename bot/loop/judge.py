"""Gathers the evidence on one commit: guards, gates, the rest of the proof and the critic."""

import asyncio
from contextlib import suppress

from bot.core.concurrency import cancel_all
from bot.core.critique import Critique
from bot.core.ending import Ending
from bot.core.errors import Halt
from bot.core.pictures import Asked
from bot.core.proof import Proof
from bot.loop import browsing, critic, stop_rules, verdict
from bot.loop.assignment import Assignment
from bot.loop.context import RunContext
from bot.loop.state import Feedback, WorkerClaim
from bot.proof.guards import Unpublishable

GATES_HEAD_START = 4
"""Seconds before the critic starts beside the gates. A quick failure then costs no critic."""


class Judge:
    """Writes the record's `commit`, `proof` and `critique`, so that the three belong together."""

    def __init__(self, run: RunContext, assignment: Assignment) -> None:
        self._run = run
        self._assignment = assignment
        self._record = assignment.record
        self._prover = assignment.prover
        self._critic_on = critic.is_on(run, assignment)
        self._approvals: dict[tuple[str, int, str], Critique] = {}

    @property
    def checks(self) -> list[Asked]:
        return browsing.checks_of(self._run, self._assignment)

    async def attempt(self, commit: str, claim: WorkerClaim) -> Ending | Feedback:
        if self._assignment.kind == "task" and claim.tree == self._record.trees[0]:
            return await self._unchanged(commit, claim)
        try:
            if claim.status in ("done", "no_change"):
                return await self.done(commit)
            await self.keep(commit)
            if claim.status == "blocked":
                return verdict.question(claim.summary)
            # Without the agent's `done` nothing ends, but the next attempt should know where the work stands.
            proof = await self._prover.check(commit, self.checks)
            self._note_evidence(proof, None)
            return verdict.with_gate_results(verdict.unfinished(claim.failure), proof)
        except Unpublishable as refusal:
            return refusal.ending

    async def done(self, commit: str) -> Ending | Feedback:
        """For work that is said to be complete."""
        run, assignment, record = self._run, self._assignment, self._record
        run.journal.progress("merging" if assignment.kind == "merge" else "proving")
        finished = await assignment.finish(commit) if assignment.finish else commit
        checking = asyncio.ensure_future(self._prover.check(finished, self.checks))
        proving = asyncio.ensure_future(self._prove(finished, checking))
        criticising = asyncio.ensure_future(self._criticise(commit, finished, checking))
        try:
            await self.keep(commit)
            proof = await proving
            self._note_evidence(proof, None)  # in case the run ends while the critic is at work
            critique = None if proof.having("failed") else await criticising
        finally:
            await cancel_all(checking, proving, criticising)
        proof = verdict.with_left_out(
            verdict.excused(proof, critique), run.state.submodules, run.state.ignored
        )
        self._note_evidence(proof, critique)
        may_ask = not record.asked_for_test and stop_rules.may_go_on(record, run.config.limits)
        judgement = verdict.judge(proof, critique, critic_on=self._critic_on, may_ask_for_test=may_ask)
        record.asked_for_test |= judgement is verdict.ASK_FOR_TEST
        if isinstance(judgement, Ending):
            record.commit = finished
        return judgement

    async def keep(self, commit: str) -> None:
        """Work is kept only if it passes the guards. Of work that GitHub can't take, the rest is kept."""
        record, repository = self._record, self._run.repository
        try:
            guards = await self._prover.guard(commit)
        except Unpublishable as refusal:
            parents = self._assignment.parents
            rest = await repository.tree_of(await repository.restore(commit, parents[0], refusal.paths))
            with suppress(Halt):
                await self.keep(await repository.commit(rest, parents, self._assignment.task.title))
            raise
        if guards.status == "failed":
            return
        if record.proof and record.proof.tree != await repository.tree_of(commit):
            record.proof = record.critique = None
        record.commit = commit
        self._run.journal.save_soon()

    async def prove_kept_work(self) -> None:
        """Work that failed is kept without Ralph's ticks and notes, so their tree's proof isn't its own."""
        record = self._record
        if record.has_succeeded or not (record.commit and record.proof):
            return
        if record.proof.tree != await self._run.repository.tree_of(record.commit):
            checking = asyncio.ensure_future(self._prover.check(record.commit, self.checks))
            try:
                record.proof = await self._prove(record.commit, checking)
            finally:
                await cancel_all(checking)

    async def _unchanged(self, commit: str, claim: WorkerClaim) -> Ending | Feedback:
        record = self._record
        record.commit = record.proof = record.critique = None
        match claim.status:
            case "continue":
                return verdict.unfinished(claim.failure)
            case "blocked":
                return verdict.question(claim.summary)
            case "done":
                return verdict.changed_nothing(record.submodules)
            case "no_change":
                if self._critic_on:
                    async with critic.prepared(self._run, self._assignment, commit) as review:
                        record.critique = await review.ask(claim=claim.summary)
                return verdict.judge_no_change(claim.summary, record.critique, critic_on=self._critic_on)

    def _note_evidence(self, proof: Proof, critique: Critique | None) -> None:
        """A refused tree is on no branch. Its proof must not pass for that of work that was kept."""
        is_refused = any(step.name == "guards" for step in proof.having("failed"))
        if not (is_refused and self._record.commit):
            self._record.proof, self._record.critique = proof, critique

    async def _prove(self, commit: str, checking: asyncio.Future[Proof]) -> Proof:
        is_final = self._record.proves_whole
        if not is_final or (self._run.config.commands.test_fast and (await checking).having("failed")):
            return await checking
        return await self._prover.prove(commit, self.checks)

    async def _criticise(
        self, commit: str, finished: str, checking: asyncio.Future[Proof]
    ) -> Critique | None:
        """None if there is no critic, or a step has failed and the critic's opinion wouldn't matter."""
        run = self._run
        if not self._critic_on:
            return None
        subject = (await run.repository.tree_of(commit), len(run.state.messages), repr(self.checks))
        if subject in self._approvals:
            return self._approvals[subject]
        async with critic.prepared(run, self._assignment, commit) as review:
            if (await self._prover.guard(commit)).status == "failed":
                return None
            head_start = None if run.config.commands.test_fast else GATES_HEAD_START
            await asyncio.wait([checking], timeout=head_start)
            if checking.done() and checking.result().having("failed"):
                return None
            seen = await self._prover.browse(finished, self.checks) if self.checks else None
            if seen and seen.step.status == "failed":
                return None
            critique = await review.ask(pages=seen.pages if seen else [])
        if critique and critique.approves:
            self._approvals[subject] = critique
        return critique
