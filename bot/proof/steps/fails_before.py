"""Fails before, passes after: does a test tell the new code from the base's?"""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.core.browser import Page
from bot.core.concurrency import in_thread, together
from bot.core.proof import Finding, Step
from bot.core.reasons import Reason
from bot.core.text import LONGEST_NAME, named
from bot.ecosystems.cases import Case
from bot.proof import file_roles
from bot.proof.cases import CommandRun
from bot.proof.comparison import ChangedFiles
from bot.proof.cut_off import CutOff
from bot.proof.evidence.change import cut_change
from bot.proof.evidence.marks import Trace
from bot.proof.evidence.trials import Trials
from bot.proof.gate_runner import Overlay
from bot.proof.pipeline import ProofContext, ProofStep, StepResult
from bot.proof.reruns import REPEAT_SECONDS, Observations, Reruns
from bot.proof.sources import ASSERTS, misses_a_name
from bot.proof.steps import base_tests, browser, setup, tests
from bot.proof.stubs import stubbed
from bot.proof.wording import about, gravest, tests_named

_EXECUTES_NOTHING = "It fails on the base, but executes none of the changed code, so it is no evidence."


class Witnessed(NamedTuple):
    """What the tests showed. A witness is a test that fails on the base's code and passes on the new code."""

    step: Step
    witnesses: Sequence[str] = ()
    seen: Observations = Observations()
    on_base: Mapping[str, Case] = {}
    """How each witness failed there."""
    trace: Trace = Trace()
    """Which changed code the witnesses execute."""
    idle: Sequence[Case] = ()
    """The tests that would be witnesses if they executed any."""


async def _run(context: ProofContext) -> StepResult:
    evidence = await experiment(context)
    if evidence.seen.forgery:
        return StepResult(tests.not_believed("fails_before"))
    # The base's own tests run meanwhile, and may show a witness to be flaky.
    flaky = {case.id for each in (evidence, await base_tests.experiment(context)) for case in each.seen.flaky}
    witnesses = [name for name in evidence.witnesses if name not in flaky]
    step = _nothing_fails_before() if evidence.witnesses and not witnesses else evidence.step
    if not witnesses:
        step = await _without_a_witness(context, step)
    return StepResult(step, fail_to_pass=witnesses, flaky=sorted(flaky))


async def experiment(context: ProofContext) -> Witnessed:
    async def gather() -> Witnessed:
        if obstacle := await tests.obstacle_to_experiments(context, "fails_before"):
            return Witnessed(obstacle)
        reruns = (await tests.gate_result(context)).reruns()
        changed, own_trials = await _parts(context), await trials(context)
        return await _WitnessSearch(reruns, changed, own_trials).gather()

    return await context.once("fails_before", gather)


async def trials(context: ProofContext) -> Trials:
    """The change in pieces, ready for experiments. The search for witnesses makes the first."""

    async def prepare() -> Trials:
        workspace, reruns = context.tools.workspace, await _reruns(context)
        change = await cut_change(workspace.repository, reruns.comparison, await _parts(context), reruns.gate)
        return await in_thread(lambda: Trials(workspace, reruns, change))

    return await context.once("trials", prepare)


async def _parts(context: ProofContext) -> ChangedFiles:
    reruns = await _reruns(context)
    return await context.once("parts", lambda: reruns.comparison.parts(reruns.baseline, reruns.gate))


async def _reruns(context: ProofContext) -> Reruns:
    if "test" in context.tools.commands:
        return (await tests.gate_result(context)).reruns()
    no_run = CommandRun(command="", exit_code=0)  # a browser's checks are all the evidence
    return Reruns(context.tools.runner, await context.comparison(), no_run, no_run)


async def _without_a_witness(context: ProofContext, by_tests: Step) -> Step:
    """A browser check can stand in for a test, and a change that keeps behaviour needs neither."""
    if await context.has_failed(tests.STEP) or await context.has_failed(base_tests.STEP):
        return by_tests
    if pages := await browser.witnesses(context):
        return _seen_in_browser(pages)
    step = by_tests
    if context.candidate.checks and "test" not in context.tools.commands:
        summary = "No browser check fails on the base and passes on the new code."
        step = _nothing_fails_before().but(summary=summary, fix="")
    ask = context.candidate.keeps_behaviour
    if step.code == Reason.NOTHING_FAILS_BEFORE and ask and (who_says := await ask()):
        return Step(name="fails_before", status="not_applicable", summary=who_says)
    return step


def _seen_in_browser(pages: Sequence[Page]) -> Step:
    titles = named([page.asked.check.title for page in pages])
    whose = ", which the agent proposed" if all(page.asked.source == "worker" for page in pages) else ""
    summary = f"In the browser, failed on the base and passed on the new code: {titles}{whose}."
    return Step(name="fails_before", status="passed", summary=summary)


class _WitnessSearch:
    """The experiment: the base's code, with the new tests and test settings in place of its own."""

    def __init__(self, reruns: Reruns, changed: ChangedFiles, trials: Trials) -> None:
        self._reruns = reruns
        self._trials = trials
        self._trace = Trace()
        self._idle: list[Case] = []
        self._comparison = reruns.comparison
        self._changed = changed
        self._gate = reruns.gate
        self._on_base: dict[str, Case] = {}
        """How each test failed on the base's code, by its id on the new code."""
        self._runs_before = 0
        """How many times the witnesses have run on the base's code."""
        self._needs_whole_suite = False
        """Whether some test only passes after others have run, so that picking it out proves nothing."""

    async def gather(self) -> Witnessed:
        started = time.monotonic()
        evidence = await self._gather()
        findings = [*evidence.step.findings, *map(_not_run, await self._idle_test_files())]
        findings = gravest(findings + [about(case, _EXECUTES_NOTHING, "warning") for case in self._idle])
        step = evidence.step.but(seconds=time.monotonic() - started, findings=findings)
        cases = [self._gate.cases[name] for name in evidence.witnesses]
        on_base = {case.id: self._on_base.get(case.id, case).but(id=case.id) for case in cases}
        trace = self._trace.of_only(cases)
        return Witnessed(step, evidence.witnesses, self._reruns.observations(), on_base, trace, self._idle)

    async def _idle_test_files(self) -> list[str]:
        """The new test files in which no test passed. Empty if set-up generates the files that really run."""
        old, new = await self._comparison.old.entries(), await self._comparison.new.entries()
        passing = {case.path for case in self._gate.passed}
        added = filter(file_roles.is_test_module, (self._changed.tests & new.keys()) - old.keys())
        return sorted(set(added) - passing) if passing <= new.keys() else []

    async def _gather(self) -> Witnessed:
        """Tries the new and edited tests on the base's code, and other tests only if none of those fails."""
        reruns, gate = self._reruns, self._gate
        touched = [
            case for case in gate.passed if case.id not in reruns.flaky and await self._is_touched(case)
        ]
        settings = await self._comparison.wiring("test", gate.command, forward=True)
        if not touched and (self._changed.tests or settings):
            # A new conftest or setting can forge results with no test being touched.
            await self._confirm(gate.passed[-1:])
        if not self._changed.code and not any(reruns.baseline.fails(case, gate) for case in touched):
            await self._confirm(touched)
            return await self._without_code(touched)
        overlay = await self._comparison.mixed(
            self._comparison.old, self._comparison.new, self._changed, settings
        )
        before = await reruns.overlay(self._comparison.old.commit, overlay)
        strong, weak = await self._failing(before, touched)
        strong = await self._executing(strong)
        if not strong and not weak and (wider := await self._wider(before, touched)):
            strong = await self._executing((await self._failing(before, wider))[0])
        if strong:
            return self._found(strong, await self._executing(weak))
        if weak and (checking := await self._executing(await self._fail_on_stubs(weak))):
            return self._found([], checking)
        hollow = [case for case in weak if case not in self._idle]
        return self._none(hollow) if self._changed.code else await self._without_code(touched)

    async def _executing(self, cases: list[Case]) -> list[Case]:
        """Leaves out the tests that execute no changed code, as one that only reads the source doesn't."""
        if cases:
            self._trace, idle = await self._trials.idle_among(cases, self._trace)
            self._idle += idle
        return [case for case in cases if case not in self._idle]

    async def _is_touched(self, case: Case) -> bool:
        """Whether the test is new, is edited, or did not pass on the base."""
        return not self._reruns.baseline.passes(case, self._gate) or await self._comparison.is_edited(case)

    async def _wider(self, before: Overlay, touched: list[Case]) -> list[Case]:
        """Unedited tests that fail on the base's code, as one does after a new row in a table or fixture."""
        changed = self._changed.tests | self._changed.inline_tests
        if not changed:
            return []
        holders = {case.path for case in self._gate.tests}
        ids = {case.id for case in touched}
        others = [case for case in self._gate.passed if case.id not in ids]
        if changed <= holders:
            others = [case for case in others if case.path in changed]
        if not others:
            return []
        run = await self._before(before, others)
        return [case for case in others if (found := run.find(case, self._gate)) and found.status == "failed"]

    async def _before(self, before: Overlay, cases: list[Case]) -> CommandRun:
        only = None if self._needs_whole_suite else cases
        return await self._reruns.plain("before", before, only, cut_off=CutOff.of(cases, self._gate))

    async def _failing(self, before: Overlay, cases: list[Case]) -> tuple[list[Case], list[Case]]:
        """The witnesses among `cases`: strong ones fail on a check, weak ones for want of a name."""
        if not cases:
            return [], []
        first, _ = await together(self._before(before, cases), self._confirm(cases))
        if self._needs_whole_suite:
            first = await self._before(before, cases)
        old_files = await self._comparison.old.entries()
        # A test inside a new source file can't be taken to the base without its code.
        inseparable = [
            case for case in cases if case.path in self._changed.inline_tests and case.path not in old_files
        ]
        # If a run was cut short, only the test at which it stopped has been seen to fail.
        unreached = {case.id for case in first.red[1:] if case.status == "unfinished"}
        red = [
            case for case in self._steady(cases) if first.fails(case, self._gate) and case.id not in unreached
        ]
        if red and not self._reruns.is_forged:
            repeats = [
                self._before(before, red) for _ in range(2 if first.seconds < REPEAT_SECONDS / 3 else 0)
            ]
            *again, _ = await together(*repeats, self._confirm_with_marks(red))
            self._runs_before = 1 + len(again)
            self._reruns.call_flaky(
                case for case in red if any(run.passes(case, self._gate) for run in again)
            )
        strong: list[Case] = []
        red_ids = {case.id for case in red}
        weak = self._steady([case for case in inseparable if case.id not in red_ids])
        for case in self._steady(red):
            failure = self._on_base[case.id] = first.find(case, self._gate) or case
            (weak if misses_a_name(failure) else strong).append(case)
        return strong, weak

    def _steady(self, cases: list[Case]) -> list[Case]:
        return [case for case in cases if case.id not in self._reruns.flaky]

    async def _confirm_with_marks(self, cases: list[Case]) -> CommandRun:
        """The last run on the new code, which also shows what these tests execute. The one before it had
        the canary."""
        self._trials.needs_whole_suite = self._needs_whole_suite
        if self._trials.marks.of:
            self._trace = await self._trials.trace(cases)
            if not self._trace.unsure:
                return self._gate
            # A test that fails because of the marks does so each time.
            unsure = [case for case in cases if case.id in self._trace.unsure]
            again = await self._trials.trace(cases)
            self._reruns.call_flaky(case for case in unsure if case.id not in again.unsure)
        return await self._confirm(self._steady(cases))

    async def _confirm(self, cases: list[Case]) -> CommandRun:
        """Runs the tests again on the new code, where a canary shows whether to believe that they pass."""
        reruns, gate = self._reruns, self._gate
        if not cases:
            return gate
        run = await reruns.watched("after", reruns.head, cases, whole=self._needs_whole_suite)
        if doubtful := [case for case in cases if not run.passes(case, gate)]:
            again = (
                [] if self._needs_whole_suite else await reruns.repeat("after", reruns.head, doubtful, gate)
            )
            reruns.call_flaky(
                case
                for case in doubtful
                if self._needs_whole_suite or any(each.passes(case, gate) for each in again)
            )
            if doubtful := self._steady(doubtful):
                run = await reruns.watched("after", reruns.head, gate.passed, whole=True)
                self._needs_whole_suite = True
                if failing := [case for case in doubtful if not run.passes(case, gate)]:
                    reruns.accuse_of_passing_once(failing, run)
        return run

    async def _fail_on_stubs(self, weak: list[Case]) -> list[Case]:
        """The weak witnesses that also fail once the new functions are emptied, and so check something."""
        if theirs := [case for case in weak if case.path and case.path not in self._comparison.changed]:
            return theirs
        stubs = {}
        for path in self._changed.code:
            old, new = (
                await self._comparison.old.read(path) or "",
                await self._comparison.new.read(path) or "",
            )
            if (emptied := stubbed(path, old, new)) != new:
                stubs[path] = emptied
        commit = await self._comparison.new.with_files(self._comparison.new, [], stubs)
        if commit is None:
            return [case for case in weak if await self._asserts(case)]
        run = await self._reruns.plain("stubs", Overlay(commit), None if self._needs_whole_suite else weak)
        results = [(case, run.find(case, self._gate)) for case in weak]
        return [
            case
            for case, found in results
            if found and found.is_red and (found.status != "unloaded" or await self._asserts(case))
        ]

    async def _asserts(self, case: Case) -> bool:
        written = await self._comparison.new.definition(case)
        return written is None or bool(ASSERTS.search(written.text))

    def _found(self, strong: list[Case], weak: list[Case]) -> Witnessed:
        if strong:
            summary = f"Failed on the base's code and passed on the new: {tests_named(strong)}."
        else:
            summary = f"Weaker evidence: {tests_named(weak)} passed, and "
            summary += "could not load or call the code on the base."
        if self._runs_before == 1:
            summary += " The run on the base's code was slow, so it was made once, not three times."
        findings = [self._witness(case, "It passes now, and fails on the base") for case in strong]
        findings += [
            self._witness(
                case, "Weaker evidence. It passes now, and could not load or call the code on the base"
            )
            for case in weak
        ]
        step = Step(
            name="fails_before",
            status="passed",
            code="" if strong else Reason.WEAKER_EVIDENCE,
            summary=summary,
            command=self._gate.command,
            findings=gravest(findings),
        )
        return Witnessed(step, [case.id for case in strong + weak])

    def _witness(self, case: Case, claim: str) -> Finding:
        claim += " (seen once)" if self._runs_before == 1 else ""
        error, _, rest = self._on_base.get(case.id, case).account.strip().partition("\n")
        error = error[:LONGEST_NAME].replace("`", "'")
        return about(case, f"{claim} with `{error}`.\n{rest}" if error else f"{claim}.", "notice")

    def _none(self, hollow: list[Case]) -> Witnessed:
        """The result with no witness. `hollow` are the tests that only need the new code to exist."""
        findings = [
            about(case, "It only needs the new code to exist, and checks nothing that it does.", "warning")
            for case in hollow
        ]
        findings += [
            about(case, "It is flaky, so it is no evidence.", "warning")
            for case in self._reruns.flaky.values()
        ]
        findings += [
            about(case, f"It fails on the base, and still does.\n{case.account}", "warning")
            for case in self._gate.red
            if case.id not in self._reruns.flaky
        ]
        return Witnessed(_nothing_fails_before().but(findings=gravest(findings)))

    async def _without_code(self, touched: list[Case]) -> Witnessed:
        step = Step(name="fails_before", status="not_applicable", summary="Only documents or tests changed.")
        if not touched and (idle := await self._idle_test_files()):
            summary = f"The change adds tests, but `{self._gate.command}` ran none of them: {named(idle)}."
            fix = "Check that they pass, and that something runs them."
            step = step.but(status="needs_review", code=Reason.TESTS_NOT_RUN, summary=summary, fix=fix)
        return Witnessed(step)


def _not_run(path: str) -> Finding:
    return Finding(
        message="The test command skips this new file, or doesn't find it.", level="warning", path=path
    )


def _nothing_fails_before() -> Step:
    return Step(
        name="fails_before",
        status="needs_review",
        code=Reason.NOTHING_FAILS_BEFORE,
        summary="Code changed, but no test fails on the base's code and passes on the new code.",
        fix="Add a test that fails without the change and passes with it.",
    )


STEP = ProofStep("fails_before", "Fails before, passes after", _run, needs=[setup.STEP], final_only=True)
