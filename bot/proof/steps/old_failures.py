"""Tests of the changed code: are any of them among those that fail on both sides, or are skipped?

Such a test can't notice what the change breaks, so it has shown nothing about the code that it is meant to
check.
"""

import re

from bot.core.config import CONFIG_PATH
from bot.core.proof import Finding, Step
from bot.core.reasons import Reason
from bot.core.text import named
from bot.ecosystems.cases import Case
from bot.proof.pipeline import ProofContext, ProofStep, StepResult
from bot.proof.reach import reach_of_tests
from bot.proof.steps import setup, tests
from bot.proof.wording import MOST_FINDINGS, about, gravest, tests_named

# How the system words a connection that nothing answers. A match adds advice and doubt, and never excuses.
_NO_SERVICE = re.compile(
    r"connection refused|ECONNREFUSED|(could not|can't|cannot|failed to) connect|connection to server"
    r"|network is unreachable|ENETUNREACH|name or service not known|failure in name resolution"
    r"|ENOTFOUND|EAI_AGAIN",
    re.IGNORECASE,
)
_SERVICE_FIX = (
    "If a test needs a service, such as a database, start it and list its port under `network.ports` "
    f"in {CONFIG_PATH}."
)


async def _run(context: ProofContext) -> StepResult | None:
    if await tests.obstacle_to_experiments(context, "old_failures"):
        return None
    step = await context.once("old_failures", lambda: _judge(context))
    return StepResult(step) if step else None


async def _judge(context: ProofContext) -> Step | None:
    gate = await tests.gate_result(context)
    failing = {case.id: case for case in gate.old_failures}
    skipped = {case.id: case for case in gate.run.tests if case.status == "skipped"}
    if not (failing or skipped):
        return None
    lacking = {name: case for name, case in failing.items() if _NO_SERVICE.search(case.message)}
    passed = {case.id for case in gate.run.passed}
    changed = await gate.comparison.parts(gate.baseline, gate.run)
    reach = await reach_of_tests(context.tools.workspace.repository, gate.comparison, changed.code, gate.run)
    unable: dict[str, list[str]] = {}
    for name, distances in reach.items():
        nearest = min((distance for test, distance in distances.items() if test in passed), default=None)
        for test, distance in distances.items():
            # Nearly every test reaches a common helper. A far one counts only if no test that passes is as
            # near.
            is_own_test = distance == 0 or nearest is None or distance < nearest or test in lacking
            if (test in failing and is_own_test) or (test in skipped and nearest is None):
                unable.setdefault(test, []).append(name)
    red = [failing[test] for test in unable if test in failing]
    if unable:
        cases = red or [skipped[test] for test in unable]
        return _needs_review(cases, unable, needs_service=not red or any(case.id in lacking for case in red))
    if not lacking:
        return None
    names = tests_named([*lacking.values()])
    summary = f"Ralph found none among the old failures. For want of a service, this can't run: {names}."
    findings = [
        about(case, f"It fails on both sides: {case.headline}", "notice") for case in lacking.values()
    ]
    return Step(
        name="old_failures",
        status="passed",
        summary=summary,
        findings=gravest([Finding(message=_SERVICE_FIX), *findings]),
    )


def _needs_review(cases: list[Case], uses: dict[str, list[str]], *, needs_service: bool) -> Step:
    code = named(sorted({name for case in cases for name in uses[case.id]}))
    if is_red := cases[0].is_red:
        summary = f"A test of the changed {code} fails with or without the change: {tests_named(cases)}."
        summary += f" It says: {cases[0].headline}"
    else:
        summary = f"No test of the changed {code} ran, since this is skipped: {tests_named(cases)}."
    fix = "Make such tests pass, or check that code by hand." + f" {_SERVICE_FIX}" * needs_service
    findings = [
        about(
            case,
            f"It uses {named(uses[case.id])}, and "
            + (f"fails on both sides: {case.account}" if is_red else "is skipped."),
            "warning",
        )
        for case in cases[:MOST_FINDINGS]
    ]
    reason = Reason.COVERING_TESTS_FAIL if is_red else Reason.COVERING_TESTS_SKIPPED
    return Step(
        name="old_failures", status="needs_review", code=reason, summary=summary, fix=fix, findings=findings
    )


STEP = ProofStep("old_failures", "Tests of the changed code", _run, needs=[setup.STEP], final_only=True)
