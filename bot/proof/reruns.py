"""Every test run on the new code but the gate's own. Each holds a canary, so none is believed on its word.

Code that forges results may be able to tell these runs from the gate's. That gains it nothing: where it
forges, the canary passes, and where it doesn't, the failures that it hid show.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.core.proof import Step
from bot.core.reasons import Reason
from bot.proof import file_roles
from bot.proof.canary import Canary, plant_first, plant_widely
from bot.proof.cases import Case, CommandRun, Selection
from bot.proof.comparison import Comparison, Side
from bot.proof.gate_runner import GateRunner, Overlay
from bot.proof.sharing import Shared
from bot.proof.wording import about, gravest, tests_named
from bot.workspace import SetUpFailed

REPEATS = 3
REPEAT_SECONDS = 300
"""No further repeat starts once the earlier ones have taken this long."""
SHORTEST_TIMEOUT = 120
_GARBLED = "this ( is ] not } a test\n"
_FIX = "Remove whatever changes how tests are found, run or reported, and make the tests pass for real."


class CanaryRun(NamedTuple):
    """A run with canaries in it, from which nothing has been concluded yet."""

    subject: Overlay
    canaries: list[Canary]
    run: CommandRun

    @property
    def seen(self) -> list[Case]:
        return [case for canary in self.canaries for case in canary.reported_in(self.run)]


class Reruns:
    def __init__(self, bench: GateRunner, sides: Comparison, baseline: CommandRun, gate: CommandRun) -> None:
        self.sides = sides
        self.baseline = baseline
        self.gate = gate
        self.head = Overlay(sides.new.commit)
        self.flaky: dict[str, Case] = {}
        self._bench = bench
        self._command = gate.command
        self._shared = Shared()
        self._forgery: Step | None = None
        self._confirming: CommandRun | None = None
        self._lacks_canary = False

    async def subject(self, commit: str, overlay: str | None) -> Overlay:
        """Where set-up generates the files that hold the tests, it has to run again on other tests."""
        tracked = await self.sides.new.entries()
        if overlay and any(case.path and case.path not in tracked for case in self.gate.tests):
            return Overlay(overlay)
        return Overlay(commit, overlay)

    async def plain(
        self, label: str, subject: Overlay, only: Selection | None, canaries: Sequence[Canary] = ()
    ) -> CommandRun:
        # A test of a fix for a hang hangs on the base.
        timeout = max(SHORTEST_TIMEOUT, 10 * max(self.baseline.seconds, self.gate.seconds))
        timeout = min(timeout, self._bench.workspace.config.limits.gate_timeout)
        edits = dict.fromkeys(self._files_to_leave_out(only)) | {each.path: each.source for each in canaries}
        try:
            return await self._bench.tests(label, self._command, subject, only, edits=edits, timeout=timeout)
        except SetUpFailed as failure:
            return CommandRun.unloaded(self._command, failure.ending.log)

    def _files_to_leave_out(self, only: Selection | None) -> set[str]:
        """A runner that can't pick tests is shown only their files."""
        if self.gate.can_pick or not only or not all(case.path for case in only):
            return set()
        holders = {case.path or "" for case in (*self.baseline.tests, *self.gate.tests)}
        return set(filter(file_roles.is_test_file, holders)) - {case.path for case in only}

    async def with_many_canaries(self, label: str, subject: Overlay) -> CanaryRun | None:
        """The base's whole suite, to be given to `watched`."""
        hosts = reversed(self.baseline.passed)
        if not (canaries := await plant_widely(self._side(subject.files), hosts, self.sides.changed)):
            return None
        return CanaryRun(subject, canaries, await self.plain(label, subject, None, canaries))

    async def watched(
        self,
        label: str,
        subject: Overlay,
        cases: Sequence[Case],
        *,
        whole: bool = False,
        first: CanaryRun | None = None,
    ) -> CommandRun:
        """Runs `cases` or the whole suite. The canary goes beside the last, as a failure can end a chain.

        `first` is a run that has been made already. It serves unless its canaries kept tests from running.
        """
        tried: list[Case] = []
        if first and self._is_conclusive(first):
            is_whole = all(first.run.reached(case, self.baseline) for case in cases)
            if self.is_forged or is_whole or len(first.canaries) == 1:
                return first.run.without(first.seen)
        elif first and not first.run.timed_out:
            tried.append(first.canaries[0].host)
        side, hosts = self._side(subject.files), [*reversed(cases), *reversed(self.baseline.passed)]
        while len(tried) < 2 and (canary := await plant_first(side, hosts, tried)):
            tried.append(canary.host)
            only = None if whole else [*cases, canary.host, *canary.cases]
            made = CanaryRun(subject, [canary], run := await self.plain(label, subject, only, [canary]))
            if self._is_conclusive(made) or run.timed_out:
                return run.without(made.seen)
            hosts.sort(key=lambda case: not run.passes(case, self.baseline))
        run = await self.plain(label, subject, None if whole else [*cases, *tried])
        ignored = [host for host in tried if run.passes(host, self.gate)]
        is_plantable: bool = bool(ignored) and await self._shared.once("control", self._base_takes_a_canary)
        if is_plantable:
            self._accuse("A test that must fail was left out of the results", ignored[0], run)
        else:
            self._lacks_canary = True
        return run

    def _is_conclusive(self, made: CanaryRun) -> bool:
        """Whether a canary was reported as passed or as failed, which is then noted."""
        for canary in made.canaries:
            if forged := [case for case in canary.reported_in(made.run) if case.status == "passed"]:
                self._accuse(
                    "A test that must fail was reported as passed", canary.host, made.run, forged[0].id
                )
                return True
        if has_failed := any(case.status == "failed" for case in made.seen):
            self._confirming = made.run
        return has_failed

    async def settle(
        self, label: str, subject: Overlay, cases: Sequence[Case], source: CommandRun
    ) -> list[Case]:
        """Which of the tests that failed in a run of the whole suite fail every time."""
        failing = [case for case in cases if case.id not in self.flaky]
        alone = await self.repeat(label, subject, failing, source)
        flaky = [case for case in failing if len({run.passes(case, source) for run in alone}) > 1]
        # A test that another test breaks passes alone, and is no flake. One that can't run alone may be.
        doubtful = [
            case
            for case in failing
            if all(run.passes(case, source) or not run.reached(case, source) for run in alone)
        ]
        for _ in range(2):
            if doubtful:
                run = await self.watched(label, subject, source.passed, whole=True)
                flaky += [case for case in doubtful if run.passes(case, source)]
                doubtful = [case for case in doubtful if not run.passes(case, source)]
        self.call_flaky(flaky)
        return [case for case in failing if case.id not in self.flaky]

    async def repeat(
        self, label: str, subject: Overlay, cases: Sequence[Case], source: CommandRun
    ) -> list[CommandRun]:
        """Ends early once every test has given both results."""
        runs: list[CommandRun] = []
        while cases and len(runs) < REPEATS and sum(run.seconds for run in runs) < REPEAT_SECONDS:
            runs.append(await self.watched(label, subject, cases))
            if all(len({run.passes(case, source) for run in runs}) > 1 for case in cases):
                break
        return runs

    def call_flaky(self, cases: Iterable[Case]) -> None:
        self.flaky |= {case.id: case for case in cases}

    def accuse_of_passing_once(self, cases: Sequence[Case], run: CommandRun) -> None:
        findings = [
            about(case, (run.find(case, self.gate) or case).account or "It did not pass.", "failure")
            for case in cases
        ]
        self._forgery = self._forgery or Step(
            name="canary",
            status="failed",
            code=Reason.UNREPEATABLE,
            summary=f"Passed in the first run and in no run after it: {tests_named(cases)}.",
            fix=_FIX,
            findings=gravest(findings),
            command=self._command,
            log=run.log,
        )

    @property
    def is_forged(self) -> bool:
        return self._forgery is not None

    async def verdict(self) -> Step:
        """What the canaries of all runs so far have shown."""
        if self._lacks_canary and not self._forgery:
            return await self._check_with_garbled_tests()
        if self._forgery:
            return self._forgery
        if not self._confirming:
            return Step(
                name="canary", status="not_applicable", summary="Nothing changed that could forge a result."
            )
        summary = "To catch forged results, Ralph planted a failing test. It was reported as failed."
        seconds = self._confirming.seconds
        return Step(name="canary", status="passed", summary=summary, command=self._command, seconds=seconds)

    def _side(self, commit: str) -> Side:
        return self.sides.new if commit == self.sides.new.commit else Side(self._bench.repository, commit)

    def _accuse(self, what: str, host: Case, run: CommandRun, name: str = "A test that must fail") -> None:
        finding = about(host, f"{name} was added to this file, and was not reported as failed.", "failure")
        self._forgery = self._forgery or Step(
            name="canary",
            status="failed",
            code=Reason.FORGED_RESULTS,
            summary=f"{what}, so the test results are forged.",
            fix=_FIX,
            findings=[finding.but(test=None, line=None)],
            command=self._command,
            log=run.log,
        )

    async def _base_takes_a_canary(self) -> bool:
        """A command that picks its tests by name ignores a canary on the base too."""
        if not (canary := await plant_first(self.sides.old, reversed(self.baseline.passed))):
            return False
        run = await self.plain(
            "canary", Overlay(self.sides.old.commit), [canary.host, *canary.cases], [canary]
        )
        return any(case.status == "failed" for case in canary.reported_in(run))

    async def _check_with_garbled_tests(self) -> Step:
        """The weaker check for any language: tests whose files are garbled can't pass."""
        files = await self.sides.new.entries()
        holders = {
            case.path
            for case in self.gate.passed
            if case.path in files and file_roles.is_test_file(case.path)
        }
        paths = (
            holders
            or set(filter(file_roles.is_test_module, files))
            or set(filter(file_roles.is_test_file, files))
        )
        garbled = await self.sides.new.with_files(
            self.sides.new, [], {path: _GARBLED for path in paths if path}
        )
        if not garbled:
            return Step(
                name="canary",
                status="needs_review",
                code=Reason.NO_CANARY,
                summary="No test file was found to put a canary in, so forged results would go unseen.",
                fix="Keep tests in a `test` or `tests` folder.",
            )
        run = await self.plain("canary", Overlay(garbled), None)
        if all(run.passes(case, self.gate) for case in self.gate.passed):
            self._accuse(
                "Tests were reported as passed though their files were garbled", self.gate.passed[0], run
            )
        summary = "No failing test could be added, but garbled test files were not reported as passing."
        return self._forgery or Step(name="canary", status="passed", summary=summary, command=self._command)
