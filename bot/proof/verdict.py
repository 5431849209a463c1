"""What `verified` means: the one pure function from the steps' results to an outcome."""

from bot.core.critique import Critique
from bot.core.ending import Ending
from bot.core.outcomes import Outcome
from bot.core.proof import MACHINE_PACKAGES, Proof, Step
from bot.core.reasons import Reason
from bot.core.text import count

NO_CRITIQUE = Ending(
    outcome=Outcome.NEEDS_REVIEW,
    reason_code=Reason.CRITIC_UNREADABLE,
    reason="The critic gave no answer that could be read, so nothing has checked that the request is met.",
)
_RANKS: dict[str, int] = {
    Reason.COUNTEREXAMPLE: -1,
    Reason.NOTHING_FAILS_BEFORE: 1,
    Reason.UNTESTED_LINES: 2,
    Reason.LINES_UNCHECKED: 2,
}
"""Which doubt names the ending: a test that fails, then any other, and last a mere lack of evidence."""


def verdict(proof: Proof, critique: Critique | None = None, *, critic_on: bool = False) -> Ending:
    """`verified` only if every step has passed or doesn't apply, and the critic, if it is on, approves."""
    if failed := proof.having("failed"):
        return _ended_by(failed[0], Outcome.FAILED).but(log=failed[0].log)
    if critique and not critique.approves:
        return Ending(outcome=Outcome.FAILED, reason_code=Reason.CRITIC, reason=objection(critique))
    if doubts := proof.having("needs_review") or proof.having("not_run"):
        gravest = min(doubts, key=lambda step: _RANKS.get(step.code, 0))
        return _ended_by(gravest, Outcome.NEEDS_REVIEW)
    if critic_on and critique is None:
        return NO_CRITIQUE
    reason = _why_verified(proof) + (f" {MACHINE_PACKAGES}" if proof.machine_packages else "")
    return Ending(outcome=Outcome.VERIFIED, reason_code=Reason.VERIFIED, reason=reason)


def objection(critique: Critique) -> str:
    return f"The critic objects: {critique.reason or 'a point of the request is not met.'}"


def _ended_by(step: Step, outcome: Outcome) -> Ending:
    return Ending(outcome=outcome, reason_code=step.code or step.name, reason=step.summary, fix=step.fix)


def _why_verified(proof: Proof) -> str:
    if not (witnesses := len(proof.fail_to_pass)):
        return "Ralph's own checks pass."
    noun = "check" if any(page.is_evidence for page in proof.pages) else "test"
    verb = "passes" if witnesses == 1 else "pass"
    is_weak = any(step.code == Reason.WEAKER_EVIDENCE for step in proof.steps)
    how = "that could not load or call the code on the base" if is_weak else "only with this change"
    return f"Ralph's own checks pass, and {count(witnesses, noun)} {verb} {how}."
