"""From evidence to an ending, or to feedback for another attempt. Pure."""

from collections.abc import Sequence

from bot.core.critique import Critique
from bot.core.ending import Ending
from bot.core.outcomes import Outcome
from bot.core.proof import Finding, Proof, Step
from bot.core.reasons import Reason
from bot.core.text import count, named
from bot.engines.base import Failure
from bot.loop.state import Feedback

SHOWN_FINDINGS = 30
BY_HAND = "If that change is wanted, make it by hand."

ASK_FOR_TEST = Feedback(
    code=Reason.NO_TEST,
    headline="No test fails without the change.",
    advice="Add a test that fails on the old code and passes on the new, through the behaviour that "
    "the task asks for. For a change to a page, a browser `flow` that does so will do. If no such test can "
    "be written, say why in your summary and answer `done`.",
)
CHANGED_NOTHING = Feedback(
    code=Reason.CHANGED_NOTHING,
    headline="The agent said that it was done, but changed no file that git tracks.",
    advice="Make the change, in files that are not ignored. If nothing needs changing, answer `no_change`.",
)
UNFINISHED = Feedback(
    code=Reason.UNFINISHED,
    headline="The agent had not finished.",
    advice="Your work so far is in place. Go on, and answer `done` when the task is complete.",
)
NEW_MESSAGE = Feedback(
    code=Reason.MESSAGE,
    headline="A maintainer sent a message.",
    advice="Your work so far is in place. Take the newest message into account.",
)
NO_CRITIQUE = Ending(
    outcome=Outcome.NEEDS_REVIEW,
    reason_code=Reason.CRITIC_UNREADABLE,
    reason="The critic gave no answer that could be read, so nothing has checked that the request is met.",
)


def judge(
    proof: Proof, critique: Critique | None, *, critic_on: bool, may_ask_for_test: bool
) -> Ending | Feedback:
    if failed := proof.having("failed"):
        return step_feedback(failed)
    if critique and not critique.approves:
        return critic_feedback(critique)
    doubts = proof.having("needs_review")
    # With no test gate, only a browser check's proof says that nothing fails before.
    if may_ask_for_test and {step.code for step in doubts} - {Reason.NO_GATE} == {
        Reason.NOTHING_FAILS_BEFORE
    }:
        return ASK_FOR_TEST
    if doubts:
        # A lack of evidence matters less than a test that was removed or edited.
        step = min(doubts, key=lambda step: step.code == Reason.NOTHING_FAILS_BEFORE)
        return Ending(
            outcome=Outcome.NEEDS_REVIEW,
            reason_code=step.code or step.name,
            reason=step.summary,
            fix=step.fix,
        )
    if critic_on and critique is None:
        return NO_CRITIQUE
    return Ending(outcome=Outcome.VERIFIED, reason_code=Reason.VERIFIED, reason=_why_verified(proof))


def _why_verified(proof: Proof) -> str:
    if not (witnesses := len(proof.fail_to_pass)):
        return "Ralph's own checks pass."
    noun = "check" if any(page.is_evidence for page in proof.pages) else "test"
    verb = "passes" if witnesses == 1 else "pass"
    return f"Ralph's own checks pass, and {count(witnesses, noun)} {verb} only with this change."


def judge_no_change(summary: str, critique: Critique | None, *, critic_on: bool) -> Ending | Feedback:
    if critique and not critique.approves:
        return critic_feedback(critique)
    if critic_on and critique is None:
        return Feedback(
            code=NO_CRITIQUE.reason_code, headline=NO_CRITIQUE.reason, advice="Check again, and answer again."
        )
    checked = "the critic agrees" if critique else "no critic checked that"
    reason = f"The agent found nothing to change, and {checked}. {critique.reason if critique else summary}"
    return Ending(outcome=Outcome.NO_CHANGE, reason_code=Reason.NO_CHANGE, reason=reason.strip())


def excused(proof: Proof, critique: Critique | None) -> Proof:
    """No test can fail before a change that is meant to keep behaviour as it is."""
    if critique is None or critique.changes_behaviour:
        return proof
    lifted = Step(
        name="fails_before",
        status="not_applicable",
        summary="The critic found that the request asks for no change of behaviour.",
    )
    steps = [lifted if step.code == Reason.NOTHING_FAILS_BEFORE else step for step in proof.steps]
    return proof.but(steps=steps)


def step_feedback(failed: list[Step]) -> Feedback:
    details = "\n\n".join(_describe(step, is_headline=step is failed[0]) for step in failed)
    return Feedback(code=failed[0].code or failed[0].name, headline=failed[0].summary, details=details)


def question(asked: str) -> Ending:
    reason = asked or "The agent can't go on, and did not say why."
    return Ending(outcome=Outcome.BLOCKED, reason_code=Reason.QUESTION, reason=reason)


def conflict(paths: Sequence[str]) -> Feedback:
    return Feedback(code=Reason.CONFLICT, headline=f"The merge has conflicts in {', '.join(paths)}.")


def unfinished(failure: Failure | None) -> Feedback:
    if failure is None:
        return UNFINISHED
    return UNFINISHED.but(code=failure.kind, headline=failure.message, fix=failure.fix)


def changed_nothing(submodules: list[str]) -> Ending | Feedback:
    if not submodules:
        return CHANGED_NOTHING
    return Ending(
        outcome=Outcome.BLOCKED, reason_code=Reason.SUBMODULE, reason=_left_out(submodules), fix=BY_HAND
    )


def with_left_out(proof: Proof, submodules: list[str], ignored: list[str]) -> Proof:
    """What was proven is then not quite what the agent made, and a person must know."""

    def noted(step: Step) -> Step:
        if ignored:
            step = step.but(findings=[*step.findings, Finding(message=_ignored(ignored))])
        if submodules:
            step = step.but(
                status="needs_review", code=Reason.SUBMODULE, summary=_left_out(submodules), fix=BY_HAND
            )
        return step

    return proof.but(
        steps=[
            noted(step) if (step.name, step.status) == ("guards", "passed") else step for step in proof.steps
        ]
    )


def naming_left_out(feedback: Feedback, submodules: list[str], ignored: list[str]) -> Feedback:
    """Otherwise the worker would see tests pass in its own files, and not know why they fail for Ralph."""
    notes = [feedback.details, submodules and _left_out(submodules), ignored and _ignored(ignored)]
    return feedback.but(details="\n\n".join(note for note in notes if note))


def _left_out(submodules: list[str]) -> str:
    return f"Ralph can't publish a change to a submodule, and left this out: {named(submodules)}."


def _ignored(paths: list[str]) -> str:
    listed = ", ".join(f"`{path}`" for path in paths)
    return f"Left out of the change and of all checks, since the repository ignores it: {listed}."


def with_gate_results(feedback: Feedback, proof: Proof) -> Feedback:
    if failed := proof.having("failed"):
        return feedback.but(details="\n\n".join(_describe(step, is_headline=False) for step in failed))
    return feedback.but(advice=f"No gate fails on your work so far. {feedback.advice}")


def critic_feedback(critique: Critique) -> Feedback:
    unmet = [
        f"- {_place(point.path, point.line)}{point.point} {point.note}".rstrip()
        for point in critique.points
        if not point.met
    ]
    headline = f"The critic objects: {critique.reason or 'a point of the request is not met.'}"
    return Feedback(code=Reason.CRITIC, headline=headline, details="\n".join(unmet))


def _describe(step: Step, *, is_headline: bool) -> str:
    lines = ["" if is_headline else step.summary, *map(_finding, step.findings[:SHOWN_FINDINGS]), step.fix]
    if step.log:
        lines += [f"$ {step.command}" if step.command else "", step.log]
    return "\n".join(filter(None, lines))


def _finding(finding: Finding) -> str:
    test = f"{finding.test}: " if finding.test else ""
    return f"- {_place(finding.path, finding.line)}{test}{finding.message}"


def _place(path: str | None, line: int | None) -> str:
    return f"{path}:{line}: " if path and line else f"{path}: " if path else ""
