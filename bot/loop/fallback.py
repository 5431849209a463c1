"""Keeps work that could be offered while it is sent back for better evidence, in case it comes back worse."""

from bot.core.ending import Ending
from bot.core.outcomes import Outcome
from bot.core.proof import Proof
from bot.core.reasons import Reason
from bot.loop.feedback import LINE_CODES
from bot.loop.state import LoopState, OfferableWork, WorkRecord


def remember(state: LoopState, record: WorkRecord, commit: str) -> None:
    """Notes the record's work as it stands, unless better work has been noted before."""
    assert record.proof and record.origin
    if (earlier := earlier_work(state, record)) and is_worse(record.proof, earlier.proof):
        return
    record.fallback = OfferableWork(
        origin=record.origin,
        messages=state.messages_heard,
        commit=commit,
        proof=record.proof,
        critique=record.critique,
        summary=record.summary,
        write_up=record.write_up,
        flows=record.flows,
        replies=dict(state.replies),
    )


def earlier_work(state: LoopState, record: WorkRecord) -> OfferableWork | None:
    """The noted work, unless the run has since moved to another commit or got a message."""
    work = record.fallback
    return work if work and (work.origin, work.messages) == (record.origin, len(state.messages)) else None


def is_worse(later: Proof, earlier: Proof) -> bool:
    """Compares two proofs in which nothing failed."""

    def faults(proof: Proof) -> tuple[int, bool, int, int]:
        doubts = proof.having("needs_review")
        failing = [
            finding for step in doubts if step.code == Reason.COUNTEREXAMPLE for finding in step.findings
        ]
        codes = {step.code for step in doubts} - {Reason.COUNTEREXAMPLE, *LINE_CODES}
        return (
            sum(finding.level == "failure" for finding in failing),
            Reason.NOTHING_FAILS_BEFORE in codes,
            len(codes),
            sum(block.size for block in proof.blocks if block.needs_review),
        )

    return faults(later) > faults(earlier)


def restore(
    state: LoopState, record: WorkRecord, work: OfferableWork, ending: Ending, dropped: Ending
) -> Ending:
    """Puts the noted work back into the record. Gives its `ending`, with a word on the later work."""
    record.commit, record.proof, record.critique = work.commit, work.proof, work.critique
    record.summary, record.flows, record.feedback = work.summary, work.flows, None
    record.write_up = work.write_up
    state.replies |= work.replies
    how = "made it worse" if dropped.outcome is Outcome.NEEDS_REVIEW else "did not succeed"
    note = f"An attempt to settle that {how}, so this is the work from before it. {dropped.reason}"
    state.note(note)
    return ending.but(reason=f"{ending.reason}\n{note}")
