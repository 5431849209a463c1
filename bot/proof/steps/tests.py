"""Tests: does the test command pass on the new code? What already failed on the base doesn't count."""

from dataclasses import dataclass

from bot.core.config import CONFIG_PATH
from bot.core.proof import Step
from bot.core.reasons import Reason
from bot.core.text import count
from bot.ecosystems import PROBE
from bot.ecosystems.cases import WHOLE_SUITE, Case
from bot.proof import gate_config
from bot.proof.cases import CommandRun
from bot.proof.comparison import Comparison
from bot.proof.diagnostics import new_diagnostics
from bot.proof.gate_runner import GateRunner
from bot.proof.gates import as_findings, fails_on_base, step_of, switched_off, timed_out
from bot.proof.pipeline import ProofContext, ProofStep, StepResult
from bot.proof.reruns import Observations, Reruns
from bot.proof.steps import browser, setup
from bot.proof.wording import about, gravest, tests_named

UNKNOWN_RUNNER_FIX = (
    f"Use {', '.join(PROBE.runners[:-1])} or {PROBE.runners[-1]}, "
    f"or write JUnit XML and name it as `quality_gates.junit` in {CONFIG_PATH}."
)


@dataclass(frozen=True)
class GateResult:
    """The test gate's result and the two runs behind it, from which the experiments start."""

    step: Step
    baseline: CommandRun
    run: CommandRun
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
    gate = await gate_result(context, key)
    if context.is_final:
        await context.tools.baseline.refuse_if_not_mended(key, gate.run)
    old = [case.id for case in gate.baseline.red if gate.run.fails(case, gate.baseline)]
    return StepResult(gate.step, failing_on_base=old, flaky=[case.id for case in gate.seen.flaky])


async def gate_result(context: ProofContext, key: str = "test") -> GateResult:
    async def run_gate() -> GateResult:
        tools, comparison = context.tools, await context.comparison()
        run = await tools.runner.suite(tools.commands[key], comparison.new.commit)
        baseline = await tools.baseline.of(key)
        reruns = Reruns(tools.runner, comparison, baseline, run)
        step = await _judge(reruns)
        return GateResult(step, baseline, run, reruns.observations(), tools.runner, comparison)

    return await context.once(key, run_gate)


async def obstacle_to_experiments(context: ProofContext, name: str) -> Step | None:
    """The result of the step `name` if there are no test results to experiment with."""
    if "test" not in context.tools.commands:
        return Step(name=name, status="not_applicable", summary="No test ran.")
    gate = await gate_result(context)
    if gate.step.status == "failed":
        return Step(name=name, status="not_run", summary="Not run, since the tests failed.")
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


async def _judge(reruns: Reruns) -> Step:
    run, baseline = reruns.gate, reruns.baseline
    if run.timed_out:
        return timed_out("test", run)
    new = [case for case in run.red if not await _already_failed(case, reruns)]
    # Repeats are for failures that may be chance. One that can't be settles the gate anyway.
    if all(case.status == "failed" for case in new):
        new = await reruns.settle("repeat", reruns.head, new, run) if new else []
    blamed = {case.id for case in new}
    old = [case for case in run.red if case.id not in blamed and case.id not in reruns.flaky]
    findings = gravest(
        [about(case, _how_it_failed(case), "failure") for case in new]
        + [
            about(case, "Flaky: it both passed and failed on this tree.", "warning")
            for case in reruns.flaky.values()
        ]
        + [about(case, "It fails on the base too.", "notice") for case in old]
    )
    if new:
        cut_short = all(case.status == "unfinished" for case in new)
        summary = f"{'The run ended before' if cut_short else 'Failing:'} {tests_named(new)}."
        return step_of("test", run, "failed", summary, code=Reason.TESTS_FAILED, findings=findings)
    if forgery := reruns.observations().forgery:
        return forgery.as_step("test")
    if await _were_all_removed(reruns):
        summary = f"Every test was removed: {tests_named(baseline.tests)}."
        return step_of(
            "test", run, "needs_review", summary, code=Reason.TEST_REMOVED, fix="Check that this is wanted."
        )
    if WHOLE_SUITE in run.cases and (
        run.tests or baseline.tests or not run.known_runner or baseline.succeeded
    ):
        return _unexplained(run, baseline)
    if not run.passed:
        return _no_passes(run, baseline)
    if old and not run.succeeded and await gate_config.chains_suites(run.command, reruns.comparison.new.read):
        summary = (
            f"`{run.command}` stops at the first test run that fails, and {tests_named(old)} already failed "
            "on the base, so the later runs may never have started."
        )
        fix = "Make that pass on the base, or join the runs with `;`."
        return step_of(
            "test", run, "needs_review", summary, code=Reason.FAILS_ON_BASE, fix=fix, findings=findings
        )
    counts = [f"{count(len(run.passed), 'test')} passed"]
    counts += [f"{len(old):,} already failed on the base"] if old else []
    counts += (
        [f"{skipped:,} skipped"] if (skipped := sum(case.status == "skipped" for case in run.tests)) else []
    )
    counts += [f"{len(reruns.flaky):,} flaky"] if reruns.flaky else []
    return step_of("test", run, "passed", f"{'; '.join(counts)}.", findings=findings)


async def _already_failed(case: Case, reruns: Reruns) -> bool:
    """A test that the change wrote or edited is the change's to get right, unless it fails as it did."""
    run, baseline = reruns.gate, reruns.baseline
    before = baseline.find(case, run)
    if before is None or (before.status == "unloaded") != (case.status == "unloaded"):
        moved = [old for old in baseline.red if old.title == case.title and old.id not in run.cases]
        return case.status == "failed" and any(old.status == "failed" for old in moved)
    if before.complaint and before.complaint == case.complaint:
        return True
    if case.status == "unloaded":
        return before.id == case.id and case.path not in reruns.comparison.changed
    return before.is_red and not await reruns.comparison.is_edited(case)


async def _were_all_removed(reruns: Reruns) -> bool:
    if reruns.gate.tests or not reruns.baseline.tests:
        return False
    for case in reruns.baseline.tests:
        if case.path not in reruns.comparison.changed or await reruns.comparison.new.definition(case):
            return False
    return True


def _how_it_failed(case: Case) -> str:
    opening = {"unloaded": "It could not be loaded: ", "unfinished": "The run ended before this test did."}
    return opening.get(case.status, "") + case.account or "It failed."


def _unexplained(run: CommandRun, baseline: CommandRun) -> Step:
    """The command failed though no test did: a crash, a coverage threshold or an unknown runner."""
    placed = [remark for remark in run.remarks or [] if remark[1]]
    new = new_diagnostics(baseline.remarks or [], placed, ())
    if WHOLE_SUITE not in baseline.cases or bool(run.tests) != bool(baseline.tests) or new:
        missing = f", and did not run {tests_named(baseline.tests)}" if baseline.tests else ""
        summary = f"`{run.command}` {run.ending}{', though no test failed' if run.tests else missing}."
        return step_of("test", run, "failed", summary, code=Reason.TESTS_FAILED, findings=as_findings(new))
    return fails_on_base("test", run)


def _no_passes(run: CommandRun, baseline: CommandRun) -> Step:
    if baseline.tests and not run.cases:
        summary = f"`{run.command}` reported no test, where the base has {tests_named(baseline.tests)}."
        fix = (
            "Restore the tests and the way that they run. Nothing may exit early or stand in for the runner."
        )
        return step_of("test", run, "failed", summary, code=Reason.NO_RESULTS, fix=fix)
    if run.known_runner:
        skipped = [case for case in run.tests if case.status == "skipped"]
        summary = (
            "No test passed." if not run.tests else f"No test passed: see {tests_named(run.red or skipped)}."
        )
        return step_of(
            "test", run, "needs_review", summary, code=Reason.NO_TESTS, fix="Add a test that passes."
        )
    summary = f"`{run.command}` passed, but Ralph can't tell its results apart by test."
    return step_of(
        "test", run, "needs_review", summary, code=Reason.NO_RESULTS_BY_TEST, fix=UNKNOWN_RUNNER_FIX
    )


STEP = ProofStep("test", "Tests", _run, needs=[setup.STEP])
