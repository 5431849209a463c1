"""What `verified` means, as a table."""

from itertools import product
from typing import get_args

import pytest

from bot.core.critique import Critique, Point
from bot.core.events import Event
from bot.core.proof import Proof, Status, Step
from bot.loop.feedback import judge
from bot.proof.steps import STEPS
from bot.proof.verdict import verdict
from bot.report.evidence import step_table

NO_WITNESS = "needs_review nothing_fails_before"
APPROVES = Critique(done=True)
REFUSES = Critique(done=False, reason="Half is missing.")
CONTRADICTS_ITSELF = Critique(done=True, points=[Point(point="Round", met=False)])


def proof_of(*results):
    """Each result is a status, or a status and a code."""
    steps = [
        Step(name=step.name, summary=f"{step.title}.", status=status, code=code)
        for step, (status, _, code) in zip(STEPS, (each.partition(" ") for each in results), strict=False)
    ]
    return Proof(tree="1" * 40, base="2" * 40, steps=steps)


@pytest.mark.parametrize(
    ("results", "critique", "critic_on", "wanted"),
    [
        (["passed", "passed"], None, False, "verified verified"),
        (["passed", "not_applicable"], APPROVES, True, "verified verified"),
        (["passed", "failed lint_failed"], APPROVES, True, "failed lint_failed"),
        (["needs_review submodule", "failed tests_failed"], None, False, "failed tests_failed"),
        (["failed secret", "failed tests_failed"], REFUSES, True, "failed secret"),
        (["passed", "needs_review test_edited"], APPROVES, True, "needs_review test_edited"),
        ([NO_WITNESS, "needs_review test_removed"], None, False, "needs_review test_removed"),
        (["not_run", "needs_review no_tests"], None, False, "needs_review no_tests"),
        (["passed", "not_run"], APPROVES, True, "needs_review setup"),
        (["passed"], REFUSES, True, "failed critic"),
        (["passed"], CONTRADICTS_ITSELF, True, "failed critic"),
        (["needs_review test_edited"], REFUSES, True, "failed critic"),
        (["passed"], None, True, "needs_review critic_unreadable"),
    ],
)
def test_the_outcome(results, critique, critic_on, wanted):
    ending = verdict(proof_of(*results), critique, critic_on=critic_on)
    assert f"{ending.outcome} {ending.reason_code}" == wanted


@pytest.mark.parametrize(
    ("result", "said"),
    [
        ("passed", "only with this change"),
        ("passed weaker_evidence", "that could not load or call the code on the base"),
    ],
)
def test_the_reason_says_how_strong_the_evidence_is(result, said):
    assert verdict(proof_of(result).but(fail_to_pass=["a", "b"])).reason.endswith(f"2 tests pass {said}.")


def test_nothing_is_verified_unless_each_step_passed_or_does_not_apply():
    for results, critique in product(product(get_args(Status), repeat=3), (None, APPROVES, REFUSES)):
        is_verified = verdict(proof_of(*results), critique, critic_on=True).outcome == "verified"
        assert is_verified == (set(results) <= {"passed", "not_applicable"} and critique is APPROVES)


@pytest.mark.parametrize(
    ("results", "critique", "may_ask", "wanted"),
    [
        (["failed tests_failed"], None, True, "feedback tests_failed"),
        (["passed"], REFUSES, True, "feedback critic"),
        ([NO_WITNESS], APPROVES, True, "feedback no_test"),
        (["needs_review no_gate", NO_WITNESS], APPROVES, True, "feedback no_test"),
        ([NO_WITNESS], APPROVES, False, NO_WITNESS),
        ([NO_WITNESS, "needs_review test_edited"], APPROVES, True, "needs_review test_edited"),
        (["passed"], APPROVES, True, "verified verified"),
    ],
)
def test_what_goes_back_to_the_agent(results, critique, may_ask, wanted):
    judged = judge(proof_of(*results), critique, critic_on=True, may_ask_for_test=may_ask)
    said = (
        f"feedback {judged.code}" if hasattr(judged, "headline") else f"{judged.outcome} {judged.reason_code}"
    )
    assert said == wanted


def test_a_step_that_only_a_newer_runner_knows_is_read_and_shown_as_text():
    sent = {
        "name": "mutants",
        "title": "Mutants <b>@all</b>",
        "status": "passed",
        "summary": "None survived.",
    }
    step = Event.model_validate({"kind": "step", "step": sent}).step
    table = step_table([step, Step(name="lines", status="passed", summary="")])
    assert "✅ Mutants `<b>@all</b>` | None survived." in table and "✅ lines | Passed." in table
