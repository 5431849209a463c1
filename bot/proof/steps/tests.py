"""Tests: does the test command pass on the new code? What already failed on the base doesn't count."""

import asyncio
from dataclasses import dataclass, replace

from bot.core.concurrency import cancel_all, unless
from bot.core.config import CONFIG_PATH
from bot.core.proof import Step
from bot.core.reasons import Reason
from bot.core.text import named
from bot.ecosystems.cases import Case
from bot.proof.affected_tests import run_affected
from bot.proof.cases import CommandRun
from bot.proof.comparison import Comparison
from bot.proof.early_failures import early_failure, is_worth_trying
from bot.proof.excuses import Failures, sort_failures
from bot.proof.gate_runner import GateRunner
from bot.proof.gates import switched_off
from bot.proof.pipeline import ProofContext, ProofStep, StepResult
from bot.proof.reruns import Observations, Reruns
from bot.proof.steps import browser, setup
from bot.proof.suite_result import crashed_once, judge_suite


@dataclass(frozen=True)
class GateResult:
    """The test gate's result and the two runs behind it, from which the experiments start."""

    step: Step
    baseline: CommandRun
    run: CommandRun
    old_failures: list[Case]
    """The tests and files that fail just as they do on the base."""
    seen: Observations
    runner: GateRunner
    comparison: Comparison

    def reruns(self) -> Reruns:
        return Reruns(self.runner, self.comparison, self.baseline, self.run, self.seen.flaky)


async def _run(context: ProofContext) -> StepResult:
    commands = context.tools.commands
    if "test" in context.tools.switched_off:
        return StepResult(switched_off("test"))
    key = "test_fast" if not context.is_final and "test_fast" in commands else "test"
    if key not in commands:
        return StepResult(_no_command(has_other_evidence=bool(await browser.witnesses(context))))
    gate = None
    if key == "test" and not (context.is_final or context.candidate.awaits_proof):
        gate = await context.once("affected tests", lambda: _of_affected_packages(context))
    gate = gate or await gate_result(context, key)
    if context.is_final:
        await context.tools.baseline.refuse_if_not_mended(key, gate.run)
    old = [case.id for case in gate.old_failures]
    return StepResult(gate.step, failing_on_base=old, flaky=[case.id for case in gate.seen.flaky])


async def gate_result(context: ProofContext, key: str = "test") -> GateResult:
    async def first_to_tell() -> GateResult:
        whole = asyncio.create_task(_of_whole_suite(context, key))
        try:
            return await unless(whole, _failed_early(context, key)) or await whole
        finally:
            await cancel_all(whole)

    return await context.once(key, first_to_tell)


async def _of_whole_suite(context: ProofContext, key: str) -> GateResult:
    tools, comparison = context.tools, await context.comparison()
    run = await tools.runner.suite(tools.commands[key], comparison.new.commit)
    baseline = await tools.baseline.of(key)
    cut_short_once = None
    if run.was_cut_short and not (baseline.was_cut_short or run.timed_out or run.cap):
        # It may have been killed by chance, for which no agent is to blame.
        cut_short_once, run = run, await tools.runner.suite(tools.commands[key], comparison.new.commit)
    gate = await _judged(context, baseline, run)
    if cut_short_once and gate.step.status == "passed":
        return replace(gate, step=crashed_once(cut_short_once))
    return gate


async def _failed_early(context: ProofContext, key: str) -> GateResult | None:
    tools, baseline = context.tools, context.tools.baseline.ended_run(key)
    if tools.by_person or not (baseline and tools.workspace.suites_may_overlap and is_worth_trying(baseline)):
        return None
    comparison = await context.comparison()
    if not (found := await early_failure(Reruns(tools.runner, comparison, baseline, gate=baseline))):
        return None
    step, run = found
    return GateResult(step, baseline, run, [], Observations(), tools.runner, comparison)


async def _judged(context: ProofContext, baseline: CommandRun, run: CommandRun) -> GateResult:
    runner, comparison = context.tools.runner, await context.comparison()
    reruns = Reruns(runner, comparison, baseline, run)
    failures = Failures() if run.timed_out else await sort_failures(reruns)
    step = await judge_suite(reruns, failures)
    return GateResult(step, baseline, run, failures.old, reruns.observations(), runner, comparison)


async def _of_affected_packages(context: ProofContext) -> GateResult | None:
    """The quick check of a monorepo. None if only a run of all tests can give a result."""
    packages, comparison = await context.packages(), await context.comparison()
    if not packages.folders or packages.shared(comparison.changed):
        return None
    baseline = await context.tools.baseline.of("test")
    if not (part := await run_affected(context.tools.runner, comparison, packages, baseline)):
        return None
    gate = await _judged(context, part.baseline, part.run)
    if gate.step.status == "needs_review":
        return None
    if not part.left_out:
        return gate
    note = f"The change can't affect {named(part.left_out)}, so those tests are left to the final proof."
    return replace(gate, step=gate.step.but(summary=f"{gate.step.summary} {note}"))


async def obstacle_to_experiments(context: ProofContext, name: str) -> Step | None:
    """The result of the step `name` if there are no test results to experiment with."""
    if "test" not in context.tools.commands:
        return Step(name=name, status="not_applicable", summary="No test ran.")
    gate = await gate_result(context)
    if gate.step.status == "failed":
        return Step(name=name, status="not_run", summary="Not run, since the tests failed.")
    if gate.run.was_cut_short:
        return Step(
            name=name, status="not_run", summary="Not run, since the test run did not come to its end."
        )
    if not gate.run.known_runner:
        return Step(name=name, status="not_run", summary="It needs results by test.")
    return None


def not_believed(name: str) -> Step:
    """The result of an experiment whose runs gave forged results. The canary step tells of those."""
    return Step(name=name, status="not_run", summary="The test results can't be believed.")


def _no_command(*, has_other_evidence: bool) -> Step:
    summary = "No test command is set and none was detected, so no test ran."
    if has_other_evidence:
        return Step(name="test", status="not_applicable", summary=summary)
    fix = f"Set `commands.test` in {CONFIG_PATH}."
    return Step(name="test", status="needs_review", summary=summary, code=Reason.NO_GATE, fix=fix)


STEP = ProofStep("test", "Tests", _run, needs=[setup.STEP])
