"""Turns the verdict on an attempt into an ending, or into feedback for another attempt. Pure."""

from collections.abc import Sequence

from bot.core.critique import Critique
from bot.core.ending import Ending
from bot.core.outcomes import Outcome
from bot.core.proof import Block, Finding, Proof, Step
from bot.core.reasons import Reason
from bot.core.text import count, named
from bot.engines.base import Failure
from bot.loop.state import Feedback
from bot.proof.steps.guards import BY_HAND, ignored_left_out, submodules_left_out
from bot.proof.verdict import NO_CRITIQUE, objection, verdict

SHOWN_FINDINGS = 30
SHOWN_BLOCKS = 200
LINE_CODES = (Reason.UNTESTED_LINES, Reason.LINES_UNCHECKED)
TEST_OR_DROP = (
    "`run` means that tests execute a block but pass without it, and `not_run` that none executes it. For "
    "each block listed, add a test that fails without it, or drop it if the request doesn't need it. Don't "
    "drop what the request needs: if that can't be tested, leave it and say why, and a person will read it. "
    "Leave any other line as it is, and so too what the branch had before this run."
)
MEND_OR_DISPUTE = (
    "Mend the code, so that the critic's test passes. Ralph keeps that file and runs it again, whatever your "
    "folder holds. To keep the test in the project, put it at the same path. If it expects what the request "
    "rules out, change nothing and say why, and a person will decide."
)
WHOLE_CHANGE = "Your title and description should still cover the whole change."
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


def judge(
    proof: Proof,
    critique: Critique | None,
    *,
    critic_on: bool,
    may_ask_for_test: bool,
    to_ask_about: Sequence[Block] = (),
    may_send_critics_tests: bool = False,
) -> Ending | Feedback:
    """What the agent can mend goes back to it. Any other verdict is the ending."""
    ending = verdict(proof, critique, critic_on=critic_on)
    if failed := proof.having("failed"):
        return step_feedback(failed)
    steps = {step.code: step for step in proof.having("needs_review")}
    of_tests = counterexample_feedback(steps.get(Reason.COUNTEREXAMPLE))
    if critique and ending.reason_code == Reason.CRITIC:
        return critic_feedback(critique, of_tests)
    if of_tests and may_send_critics_tests:
        return of_tests
    # With no test gate, only a browser check's proof says that nothing fails before.
    doubts = steps.keys() - {Reason.NO_GATE, *LINE_CODES}
    if doubts == {Reason.NOTHING_FAILS_BEFORE}:
        return ASK_FOR_TEST if may_ask_for_test else ending
    if to_ask_about and (step := steps.get(Reason.UNTESTED_LINES)):
        details = labels(to_ask_about)
        advice = f"{TEST_OR_DROP} {WHOLE_CHANGE}"
        return Feedback(code=step.code, headline=step.summary, details=details, advice=advice)
    return ending


def judge_no_change(
    summary: str, critique: Critique | None, critics_tests: Step | None, *, critic_on: bool
) -> Ending | Feedback:
    of_tests = counterexample_feedback(critics_tests)
    if critique and not critique.approves:
        return critic_feedback(critique, of_tests)
    if of_tests:
        return of_tests.but(advice="Make that test pass. If it expects the wrong thing, answer `blocked`.")
    if critic_on and critique is None:
        return Feedback(
            code=NO_CRITIQUE.reason_code, headline=NO_CRITIQUE.reason, advice="Check again, and answer again."
        )
    checked = "the critic agrees" if critique else "no critic checked that"
    reason = f"The agent found nothing to change, and {checked}. {critique.reason if critique else summary}"
    return Ending(outcome=Outcome.NO_CHANGE, reason_code=Reason.NO_CHANGE, reason=reason.strip())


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
        outcome=Outcome.BLOCKED,
        reason_code=Reason.SUBMODULE,
        reason=submodules_left_out(submodules),
        fix=BY_HAND,
    )


def naming_left_out(feedback: Feedback, submodules: list[str], ignored: list[str]) -> Feedback:
    """The feedback, with the files that no commit holds.

    Tests may pass for the worker only thanks to them.
    """
    notes = [
        feedback.details,
        submodules and submodules_left_out(submodules),
        ignored and ignored_left_out(ignored),
    ]
    return feedback.but(details="\n\n".join(note for note in notes if note))


def with_gate_results(feedback: Feedback, proof: Proof) -> Feedback:
    if failed := proof.having("failed"):
        return feedback.but(details="\n\n".join(_describe(step, is_headline=False) for step in failed))
    return feedback.but(advice=f"No gate fails on your work so far. {feedback.advice}")


def critic_feedback(critique: Critique, of_tests: Feedback | None) -> Feedback:
    unmet = [
        f"- {_place(point.path, point.line)}{point.point}\n  {point.note}".rstrip()
        for point in critique.points
        if not point.met
    ]
    details = "\n\n".join(filter(None, ["\n".join(unmet), of_tests.details if of_tests else ""]))
    advice = of_tests.advice if of_tests else ""
    return Feedback(code=Reason.CRITIC, headline=objection(critique), details=details, advice=advice)


def counterexample_feedback(step: Step | None) -> Feedback | None:
    """The critic's failing tests with their output and their source, less those that were asked for."""
    failures = [each for each in step.findings if each.level == "failure"][:SHOWN_FINDINGS] if step else []
    if not (step and failures):
        return None
    details = "\n\n".join([*map(_finding, failures), *dict.fromkeys(each.diff for each in failures)])
    advice = f"{MEND_OR_DISPUTE} {WHOLE_CHANGE}"
    return Feedback(code=Reason.COUNTEREXAMPLE, headline=step.summary, details=details, advice=advice)


def labels(blocks: Sequence[Block]) -> str:
    """A line on each block that can change behaviour. Those that need review come first."""
    shown = sorted((each for each in blocks if each.evidence != "inert"), key=lambda b: not b.needs_review)
    more = [f"and {len(shown) - SHOWN_BLOCKS:,} more"] if shown[SHOWN_BLOCKS:] else []
    return "\n".join([*map(_label, shown[:SHOWN_BLOCKS]), *more])


def _label(block: Block) -> str:
    removal = "" if block.added else f"The change removes {count(block.removed, 'line')} here."
    tests = f"Tests: {named(block.tests)}." if block.tests else ""
    return " ".join(filter(None, [f"- {block.place} is `{block.evidence}`.", removal, block.note, tests]))


def on_request(labelled: Proof, to_review: Sequence[Block]) -> str:
    """The answer to a worker that asks for the evidence."""
    if failed := labelled.having("failed"):
        return "\n\n".join(_describe(step, is_headline=False) for step in failed)
    if to_review:
        return f"{labels(to_review)}\n\n{TEST_OR_DROP}"
    if found := labels(labelled.blocks):
        return f"None of your lines needs review.\n\n{found}"
    doubts = (step.summary for step in labelled.having("needs_review"))
    return " ".join(["No line was checked.", *doubts])


def _describe(step: Step, *, is_headline: bool) -> str:
    findings = "\n".join(map(_finding, step.findings[:SHOWN_FINDINGS]))
    output = f"$ {step.command}\n{step.log}" if step.command and step.log else step.log
    return "\n\n".join(filter(None, ["" if is_headline else step.summary, findings, step.fix, output]))


def _finding(finding: Finding) -> str:
    test = f"{finding.test}: " if finding.test else ""
    return f"- {_place(finding.path, finding.line)}{test}{finding.message}"


def _place(path: str | None, line: int | None) -> str:
    return f"{path}:{line}: " if path and line else f"{path}: " if path else ""
