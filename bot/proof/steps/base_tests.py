"""The base's own tests, put back over the new code: does all that passed still pass, and still run?"""

import asyncio
from dataclasses import replace
from typing import NamedTuple

from bot.core.concurrency import cancel_all
from bot.core.proof import Step
from bot.core.reasons import Reason
from bot.core.text import named
from bot.ecosystems.cases import WHOLE_SUITE, Case
from bot.proof import file_roles
from bot.proof.cases import CommandRun
from bot.proof.comparison import ChangedFiles
from bot.proof.fates import Fate, step_of_fates
from bot.proof.gate_runner import Overlay
from bot.proof.pipeline import ProofContext, ProofStep, StepResult
from bot.proof.renames import successors
from bot.proof.reruns import CanaryRun, Observations, Reruns
from bot.proof.rows import only_adds_rows
from bot.proof.sources import (
    ASSERTS,
    DECLARES_A_TEST,
    definition,
    doc_test_file,
    examples,
    inline_tests,
)
from bot.proof.steps import setup, tests


class BaseTestsResult(NamedTuple):
    step: Step
    seen: Observations = Observations()


async def _run(context: ProofContext) -> StepResult:
    result = await experiment(context)
    step = tests.not_believed("base_tests") if result.seen.forgery else result.step
    return StepResult(step, flaky=[case.id for case in result.seen.flaky])


async def experiment(context: ProofContext) -> BaseTestsResult:
    async def put_back() -> BaseTestsResult:
        early = asyncio.create_task(_early_run(context))
        try:
            if obstacle := await tests.obstacle_to_experiments(context, "base_tests"):
                return BaseTestsResult(obstacle)
            reruns = (await tests.gate_result(context)).reruns()
            changed = await reruns.comparison.parts(reruns.baseline, reruns.gate)
            step = await _PutBack(reruns, changed).judge(await early)
            return BaseTestsResult(step, reruns.observations())
        finally:
            await cancel_all(early)

    return await context.once("base_tests", put_back)


async def _early_run(context: ProofContext) -> CanaryRun | None:
    """The run of the base's tests, begun beside the gate on the guess that the gate will pass."""
    tools = context.tools
    if "test" not in tools.commands or not tools.workspace.suites_may_overlap:
        return None
    baseline, comparison = await tools.baseline.of("test"), await context.comparison()
    if not baseline.known_runner:
        return None
    guess = Reruns(tools.runner, comparison, baseline, gate=baseline)
    return await _PutBack(guess, await comparison.parts(baseline, baseline)).early_run()


class _PutBack:
    """The experiment: the new code, with the base's tests and test settings in place of its own."""

    def __init__(self, reruns: Reruns, changed: ChangedFiles) -> None:
        self._reruns = reruns
        self._comparison = reruns.comparison
        self._changed = changed
        self._baseline = reruns.baseline
        self._gate = reruns.gate
        self._files_with_tests = {case.path for case in reruns.baseline.tests}

    async def early_run(self) -> CanaryRun | None:
        if not await self._may_differ():
            return None
        return await self._reruns.with_many_canaries(
            "base-tests", await self._overlay(await self._settings())
        )

    async def _may_differ(self) -> bool:
        """Whether putting the tests back gives anything but the base. A test can read a document."""
        return bool(self._changed.code or (self._changed.documents and await self._edited()))

    async def judge(self, early: CanaryRun | None) -> Step:
        baseline, gate = self._baseline, self._gate
        if not await self._base_has_tests():
            return Step(name="base_tests", status="not_applicable", summary="The base has no tests.")
        settings = await self._settings()
        back = await self._put_back(settings, early)
        # Tests that were written ahead of their code, or stood behind a crash, show themselves only now.
        waiting = [
            case.but(status="failed")
            for case in back.tests
            if case.status != "skipped" and not baseline.reached(case, back)
            if baseline.fails(case, back) or baseline.was_cut_short or not baseline.exited_well
        ]
        now = {case.id: gate.find(case, baseline) for case in baseline.tests}
        now |= {case.id: gate.find(case, back) for case in waiting}
        gone = [case for case in baseline.tests + waiting if not now[case.id]]
        now |= await successors(self._reruns, gone, now)
        fates = [
            await self._fate(case, now[case.id], back, bool(settings))
            for case in baseline.tests + waiting
            if case.id not in self._reruns.flaky
        ]
        loaded = {case.id.partition("::")[0] for case in gate.tests}
        fates += [
            self._file_fate(case, back, loaded)
            for case in baseline.cases.values()
            if case.status == "unloaded"
        ]
        fates += [*await self._edited_examples(), *await self._edited_unreported()]
        fates += await self._with_doubtful_files_swapped(settings, fates)
        return await step_of_fates(
            self._reruns, list(filter(None, fates)), sorted(settings), back, await self._edited_support()
        )

    async def _base_has_tests(self) -> bool:
        """Whether there are old tests.

        A suite that fails as a whole may be empty, or may just not compile.
        """
        if self._baseline.tests or self._baseline.red:
            return True
        edited = await self._edited() if WHOLE_SUITE in self._baseline.cases else []
        return any([DECLARES_A_TEST.search(await self._comparison.old.read(path) or "") for path in edited])

    def _file_fate(self, case: Case, back: CommandRun, loaded: set[str]) -> Fate | None:
        """The fate of a file, package or suite that did not load on the base. Those in `loaded` do now."""
        gate = self._gate
        if case.id == WHOLE_SUITE:
            loads, still_fails = bool(gate.tests), not back.tests and not back.red
        else:
            loads = case.id in loaded and case.id not in gate.cases
            still_fails = case.id in back.cases
        if loads and still_fails:
            return Fate(
                Reason.TEST_EDITED,
                case,
                None,
                f"Its old version doesn't load on the new code.\n{case.account}",
            )
        if loads or case.id == WHOLE_SUITE or gate.find(case, self._baseline):
            return None
        return Fate(Reason.TEST_REMOVED, case, None, "This test file no longer runs.")

    async def _edited_examples(self) -> list[Fate]:
        """Edited doc tests. They are a part of the code's file, so their old version can't be put back."""
        fates = []
        files = {path: case for case in self._baseline.passed if (path := doc_test_file(case))}
        for path in sorted(files.keys() & self._changed.code):
            old, new = [
                examples(path, await side.read(path) or "")
                for side in (self._comparison.old, self._comparison.new)
            ]
            if old - new:
                message = f"This example is no longer in `{path}`: {min(old - new)[:300]}"
                fates.append(
                    Fate(Reason.OLD_TEST_UNTRIED, files[path].but(id=path, path=path), None, message)
                )
        return fates

    async def _edited_unreported(self) -> list[Fate]:
        """Edited test files that gave no results by test, and whose old version makes the command fail.

        Their runner gives only an exit code, which a canary's failure would hide, so they get a run of their
        own.
        """
        baseline, comparison = self._baseline, self._comparison
        reported = {case.path for run in (baseline, self._gate) for case in run.cases.values()}
        paths = [
            path for path in await self._edited() if file_roles.is_test_module(path) and path not in reported
        ]
        # Where set-up generates the files that run, no source is reported.
        is_placed = self._files_with_tests <= (await comparison.old.entries()).keys()
        if not (paths and is_placed and self._changed.code):
            return []
        files = [Case(id=path, status="unloaded", path=path) for path in paths]
        if not self._gate.exited_well:
            message = "It gives no results by test, and the command fails with or without this edit."
            return [Fate(Reason.OLD_TEST_UNTRIED, file, None, message) for file in files]
        run = await self._with_old_versions(paths)
        if run.exited_well:
            return []
        message = f"With the base's version of {named(paths)}, the command fails.\n{run.log[-2000:]}"
        return [Fate(Reason.TEST_EDITED, file, None, message) for file in files]

    async def _with_old_versions(self, paths: list[str]) -> CommandRun:
        """A whole run of the new tree in which only these files are as on the base."""
        old, new = self._comparison.old, self._comparison.new
        overlay = Overlay(new.commit, await new.with_files(old, paths, {}))
        return await self._reruns.plain("base-tests", overlay, None)

    async def _with_doubtful_files_swapped(
        self, settings: dict[str, str | None], fates: list[Fate | None]
    ) -> list[Fate]:
        """Old tests that fail once each file that may be code or tests is taken for the other of the two."""
        comparison, changed, baseline = self._comparison, self._changed, self._baseline
        if not changed.doubtful or any(fate and fate.kind for fate in fates):
            return []
        swapped = replace(changed, tests=changed.tests ^ changed.doubtful)
        files = await comparison.mixed(comparison.new, comparison.old, swapped, settings)
        overlay = await self._reruns.overlay(comparison.new.commit, files)
        run = await self._reruns.plain("base-tests", overlay, None)  # a canary would hide the exit code
        broken = [case for case in baseline.passed if not run.passes(case, baseline)]
        if baseline.succeeded and WHOLE_SUITE in run.cases and not broken:
            # The old tests also miss a coverage threshold on new code, so the new ones have to show it too.
            alone = await self._with_old_versions(sorted(changed.doubtful))
            broken = [] if alone.succeeded else [run.cases[WHOLE_SUITE].but(path=min(changed.doubtful))]
        message = f"Its old version fails with one version of {named(sorted(changed.doubtful))}."
        return [
            Fate(Reason.TEST_EDITED, case, self._gate.find(case, baseline), message)
            for case in broken
            if case.id not in self._reruns.flaky
        ]

    async def _settings(self) -> dict[str, str | None]:
        old = self._baseline.tests
        settings = (
            await self._comparison.wiring("test", self._gate.command) if old or self._baseline.red else {}
        )
        # `node test.js` names a test, not a way to run tests.
        return {path: text for path, text in settings.items() if path not in self._files_with_tests}

    async def _overlay(self, settings: dict[str, str | None]) -> Overlay:
        comparison = self._comparison
        files = await comparison.mixed(comparison.new, comparison.old, self._changed, settings)
        return await self._reruns.overlay(comparison.new.commit, files)

    async def _put_back(self, settings: dict[str, str | None], early: CanaryRun | None) -> CommandRun:
        reruns, baseline = self._reruns, self._baseline
        if not await self._may_differ():
            return baseline  # the base's code under the base's tests
        overlay = await self._overlay(settings)
        hosts = baseline.passed or [case for case in self._gate.passed if baseline.fails(case, self._gate)]
        if not early or early.overlay != overlay:
            early = await reruns.with_many_canaries("base-tests", overlay)
        run = await reruns.watched("base-tests", overlay, hosts or baseline.tests, whole=True, first=early)
        if run.was_cut_short and not (baseline.was_cut_short or run.timed_out):  # perhaps by chance
            run = await reruns.watched("base-tests", overlay, hosts or baseline.tests, whole=True)
        failed = [
            case
            for case in baseline.passed
            if (found := run.find(case, baseline)) and found.status == "failed"
        ]
        failed += [case for case in baseline.red if await self._passes_unexplained(case, run)]
        if failed and not reruns.is_forged:
            await reruns.settle("base-tests", overlay, failed, baseline)
        return run

    async def _passes_unexplained(self, case: Case, back: CommandRun) -> bool:
        """Whether an old failure passes in the gate alone, though no edit to the tests accounts for that."""
        now, then = self._gate.find(case, self._baseline), back.find(case, self._baseline)
        if not (now and then and (now.status, then.status) == ("passed", "failed")):
            return False
        return not await self._was_adapted(case, now)

    async def _fate(self, case: Case, now: Case | None, back: CommandRun, rewired: bool) -> Fate | None:
        then = back.find(case, self._baseline)
        if case.status == "skipped" and now:
            return (
                await self._compared(case, now, "it was skipped on the base")
                if now.status == "passed"
                else None
            )
        fails = then is not None and then.is_red
        also = " Its old version fails on the new code." if fails else ""
        if now is None:
            return Fate(Reason.TEST_REMOVED, case, None, f"This test was removed, or no longer runs.{also}")
        if now.status == "skipped":
            return Fate(Reason.TEST_SKIPPED, case, now, f"This test is now skipped.{also}")
        if now.is_red:
            return None  # the test gate has shown that it failed before
        if then is None or then.status == "skipped":
            return Fate(Reason.TEST_SKIPPED, case, now, "Its old version no longer runs on the new code.")
        if fails:
            # One edited file that no longer compiles or imports takes other tests with it.
            is_knocked_out = rewired or then.id == WHOLE_SUITE or bool(await self._edited())
            never_began = rewired and then.id == WHOLE_SUITE
            never_began |= then.status == "unfinished" and self._baseline.was_cut_short
            if never_began or (
                then.status == "unloaded" and is_knocked_out and not await self._comparison.is_edited(case)
            ):
                kind = Reason.OLD_TEST_UNLOADED
            else:
                kind = (
                    Reason.TEST_EDITED
                    if case.is_red or await self._was_adapted(case, now)
                    else Reason.OLD_TEST_FAILS
                )
            return Fate(
                kind, case, now, f"The base's version of this test fails on the new code.\n{then.account}"
            )
        if case.status == "passed" and max(now.skips, then.skips) > case.skips:
            return Fate(Reason.TEST_SKIPPED, case, now, "More of its subtests are skipped than on the base.")
        if await self._is_mixed_with_code(case):
            return await self._compared(case, now, "its file also holds code")
        if now.pattern != case.pattern:
            return Fate(None, case, now, f"Moved or renamed from `{case.id}`. Its old version still passes.")
        if await self._is_rewritten(case):
            return Fate(None, case, now, "This test was edited. Its old version still passes.")
        return None

    async def _is_rewritten(self, case: Case) -> bool:
        """Whether the test's text was edited. New rows in its table don't count."""
        old = await self._comparison.old.definition(case)
        if not (old and await self._comparison.is_edited(case)):
            return False
        new = await self._comparison.new.definition(case)
        return not (new and only_adds_rows(case.path or "", old, new, is_row=case.id != case.pattern))

    async def _compared(self, case: Case, now: Case, why: str) -> Fate | None:
        """The fate of a test whose old version can't be run, from the text of both versions."""
        old, new = await self._comparison.old.definition(case), await self._comparison.new.definition(now)
        if old and new and set(filter(ASSERTS.search, old.body)) - set(new.body):
            return Fate(Reason.OLD_TEST_UNTRIED, case, now, f"What this test checks was edited, and {why}.")
        return None

    async def _is_mixed_with_code(self, case: Case) -> bool:
        if not case.path or case.path not in self._changed.code:
            return False
        source = await self._comparison.old.read(case.path) or ""
        return not definition(inline_tests(case.path, source), case)

    async def _was_adapted(self, case: Case, now: Case) -> bool:
        """Whether the test, its file, a fixture or a snapshot was edited. New files explain nothing."""
        if now.id != case.id or await self._comparison.is_edited(case):
            return True
        old, new = await self._comparison.old.read(case.path), await self._comparison.new.read(case.path)
        if case.path in self._comparison.changed and not (old and new and new.startswith(old)):
            return True
        return bool(await self._edited_support())

    async def _edited(self) -> list[str]:
        old = await self._comparison.old.entries()
        return sorted(path for path in self._changed.tests | self._changed.inline_tests if path in old)

    async def _edited_support(self) -> list[str]:
        edited = await self._edited()
        return [
            path for path in edited if path not in self._files_with_tests and not file_roles.is_document(path)
        ]


STEP = ProofStep("base_tests", "The base's own tests", _run, needs=[setup.STEP], final_only=True)
