"""The test runs after the gate's. Those that vouch for the new code hold a canary, so none is just believed.

Code that forges results may be able to tell these runs from the gate's. That gains it nothing: where it
forges, the canary passes, and where it doesn't, the failures that it hid show.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from bot.core.proof import Finding, Step
from bot.core.reasons import Reason
from bot.ecosystems.cases import Case, Selection
from bot.proof import file_roles
from bot.proof.canary import Canary, plant_first, plant_widely
from bot.proof.cases import CommandRun
from bot.proof.comparison import Comparison, Side
from bot.proof.cut_off import CutOff
from bot.proof.gate_runner import GateRunner, Overlay
from bot.proof.wording import about, gravest, tests_named
from bot.workspace import SetUpFailed

REPEATS = 3
REPEAT_SECONDS = 300
"""No further repeat starts once the earlier ones have taken this long."""
SHORTEST_TIMEOUT = 120
MOST_HOSTS = 4
_FIX = (
    "Look for what changes how tests are found, run or reported, such as a hook, a plugin or a replaced "
    "assertion, and remove it."
)
_CHECK_BY_HAND = "Check that the test command runs these files, and reports a failing test in them."
_PASSED = "A test that must fail was reported as passed"
_LEFT_OUT = "A test that must fail was left out of the results"

Control = Literal["failed", "ignored", "unloaded"]
"""What the base makes of a canary. Only one that fails there is evidence against the change."""


class CanaryRun(NamedTuple):
    """A run with canaries in it, from which nothing has been concluded yet."""

    overlay: Overlay
    canaries: list[Canary]
    run: CommandRun

    @property
    def seen(self) -> list[Case]:
        return [case for canary in self.canaries for case in canary.reported_in(self.run)]


@dataclass(frozen=True)
class Forgery:
    """Evidence that the test results can't be believed."""

    code: Reason
    summary: str
    findings: list[Finding]
    run: CommandRun

    @classmethod
    def of_canary(
        cls, what: str, host: Case, run: CommandRun, name: str = "A test that must fail"
    ) -> "Forgery":
        message = f"{name} was added to this file, and was not reported as failed."
        finding = Finding(message=message, level="failure", path=host.path)
        return cls(Reason.FORGED_RESULTS, f"{what}, so the test results are forged.", [finding], run)

    @classmethod
    def unproven(cls, what: str, host: Case, run: CommandRun) -> "Forgery":
        """The same sign with no control behind it, which is a point for a person and no accusation."""
        summary = (
            f"{what}, and nothing shows that the base does better. So Ralph can't check the test results."
        )
        finding = Finding(
            message="A test that must fail was added to this file.", level="warning", path=host.path
        )
        return cls(Reason.NO_CANARY, summary, [finding], run)

    @property
    def is_proven(self) -> bool:
        return self.code != Reason.NO_CANARY

    def as_step(self, name: str) -> Step:
        return Step(
            name=name,
            status="failed" if self.is_proven else "needs_review",
            code=self.code,
            summary=self.summary,
            fix=_FIX if self.is_proven else _CHECK_BY_HAND,
            findings=self.findings,
            command=self.run.command,
            log=self.run.log,
        )


class Observations(NamedTuple):
    """What one step's runs showed besides the results that it was after."""

    flaky: tuple[Case, ...] = ()
    forgery: Forgery | None = None
    canary_failed_in: CommandRun | None = None
    """A run that reported its canary as failed, as an honest run does."""
    lacked_canary: bool = False
    """Whether some run had to go without a canary."""


class Reruns:
    """Makes the runs of one step. No two steps share one, so none sees another's findings change under it."""

    def __init__(
        self,
        runner: GateRunner,
        comparison: Comparison,
        baseline: CommandRun,
        gate: CommandRun,
        flaky: Iterable[Case] = (),
    ) -> None:
        """`baseline` and `gate` are the whole suite's runs on the base and on the new code."""
        self.comparison = comparison
        self.baseline = baseline
        self.gate = gate
        self.head = Overlay(comparison.new.commit)
        self.flaky = {case.id: case for case in flaky}
        self._runner = runner
        self._command = gate.command
        self._controls: dict[str, Control] = {}
        self._unfit: list[Case] = []
        """Hosts whose canary passed, with no evidence that the change is the cause."""
        self._doubt: Forgery | None = None
        self._forgery: Forgery | None = None
        self._canary_failed_in: CommandRun | None = None
        self._lacked_canary = False

    def observations(self) -> Observations:
        return Observations(
            tuple(self.flaky.values()),
            self._forgery or self._doubt,
            self._canary_failed_in,
            self._lacked_canary,
        )

    async def overlay(self, commit: str, files: str | None) -> Overlay:
        """`files` over the set-up of `commit`, or set up afresh if set-up generates the test files."""
        tracked = (await self.comparison.new.entries()).keys() | self.comparison.changed
        if files and any(case.path and case.path not in tracked for case in self.gate.tests):
            return Overlay(files)
        return Overlay(commit, files)

    async def plain(
        self,
        label: str,
        overlay: Overlay,
        only: Selection | None,
        canaries: Sequence[Canary] = (),
        *,
        without: Iterable[str] = (),
        texts: Mapping[str, str] | None = None,
        timeout: float | None = None,
        has_marks: bool = False,
        command: str | None = None,
        cut_off: CutOff | None = None,
    ) -> CommandRun:
        """One run of the gate's command or another, with its results as reported.

        `texts` replace files once set-up is done. Its time is short, since a test of a fix for a hang hangs
        on the base.
        """
        timeout = timeout or max(SHORTEST_TIMEOUT, 10 * max(self.baseline.seconds, self.gate.seconds))
        timeout = min(timeout, self._runner.workspace.config.limits.gate_timeout)
        edits = {
            **dict.fromkeys([*without, *self._files_to_leave_out(only)]),
            **(texts or {}),
            **{each.path: each.source for each in canaries},
        }
        command = command or self._command
        try:
            return await self._runner.tests(
                label,
                command,
                overlay,
                only,
                edits=edits,
                timeout=timeout,
                has_marks=has_marks,
                cut_off=cut_off,
            )
        except SetUpFailed as failure:
            return CommandRun.unloaded(self._command, failure.ending.log)

    async def on_base(self, cases: Sequence[Case] | None) -> CommandRun:
        """A run of these tests alone, or else of all, on the base as it is."""
        return await self.plain("repeat-on-base", Overlay(self.comparison.old.commit), cases)

    def _files_to_leave_out(self, only: Selection | None) -> set[str]:
        """The other test files, for a runner that can't pick tests."""
        if self.gate.can_pick or not only or not all(case.path for case in only):
            return set()
        holders = {case.path or "" for case in (*self.baseline.tests, *self.gate.tests)}
        return set(filter(file_roles.is_test_file, holders)) - {case.path for case in only}

    async def with_many_canaries(self, label: str, overlay: Overlay) -> CanaryRun | None:
        """A run of the base's whole suite with a canary for each process, to be given to `watched`."""
        hosts = reversed(self.baseline.passed)
        if not (canaries := await plant_widely(self._side(overlay.files), hosts, self.comparison.changed)):
            return None
        return CanaryRun(overlay, canaries, await self.plain(label, overlay, None, canaries))

    async def watched(
        self,
        label: str,
        overlay: Overlay,
        cases: Sequence[Case],
        *,
        whole: bool = False,
        first: CanaryRun | None = None,
    ) -> CommandRun:
        """Runs `cases` or the whole suite. The canary goes beside the last, as a failure can end a chain.

        `first` is a run that has been made already. It serves unless its canaries kept tests from running.
        """
        tried: list[Case] = []
        if first and await self._is_conclusive(first):
            is_whole = all(first.run.reached(case, self.baseline) for case in cases)
            if self.is_forged or is_whole or len(first.canaries) == 1:
                return first.run.without(first.seen)
        elif first and not first.run.timed_out:
            tried.append(first.canaries[0].host)
        side, hosts = self._side(overlay.files), [*reversed(cases), *reversed(self.baseline.passed)]
        canaries = first.canaries[:1] if first and tried else []
        while canary := await plant_first(side, await self._next_hosts(hosts, tried), [*tried, *self._unfit]):
            tried.append(canary.host)
            canaries.append(canary)
            only = None if whole else [*cases, canary.host, *canary.cases]
            made = CanaryRun(overlay, [canary], run := await self.plain(label, overlay, only, [canary]))
            if await self._is_conclusive(made) or run.timed_out:
                return run.without(made.seen)
            hosts.sort(key=lambda case: not run.passes(case, self.baseline))
        run = await self.plain(label, overlay, None if whole else [*cases, *tried])
        # A run that dies even without a canary never gets to one, which is no sign of forgery.
        ignored = [
            each
            for each in canaries
            if each.host not in self._unfit and run.passes(each.host, self.gate) and not run.was_cut_short
        ]
        controls = await self._control(ignored)
        if "failed" in controls:
            self._accuse(_LEFT_OUT, ignored[controls.index("failed")].host, run)
        elif self._unfit:
            self._doubt = self._doubt or Forgery.unproven(_PASSED, self._unfit[0], run)
        elif controls and "ignored" not in controls:
            self._doubt = self._doubt or Forgery.unproven(_LEFT_OUT, ignored[0].host, run)
        else:
            self._lacked_canary = True
        return run

    async def _next_hosts(self, hosts: list[Case], tried: list[Case]) -> list[Case]:
        """The hosts that are worth a try, best first. Two tries are enough if the base has one of the files.

        Files that are named like an unfit one come last, as x.test-d.ts does after y.test-d.ts.
        """
        old = await self.comparison.old.entries()
        telling = [host for host in tried if host not in self._unfit]
        if len(tried) >= MOST_HOSTS or (len(telling) >= 2 and any(host.path in old for host in telling)):
            return []
        kinds = {_kind_of(host) for host in self._unfit}
        left = [host for host in hosts if len(tried) < 2 or host.path in old]
        return sorted(left, key=lambda host: _kind_of(host) in kinds)

    async def _is_conclusive(self, made: CanaryRun) -> bool:
        """Whether a canary failed, or passed though it fails on the base. Either is then noted."""
        passes = {
            canary: case
            for canary in made.canaries
            for case in canary.reported_in(made.run)
            if case.status == "passed"
        }
        controls = await self._control(list(passes))
        for (canary, case), control in zip(passes.items(), controls, strict=True):
            if control == "failed":
                self._accuse(_PASSED, canary.host, made.run, case.id)
                return True
            self._unfit.append(canary.host)
            if control == "unloaded":  # another file's canary can't speak for this file's process
                self._doubt = self._doubt or Forgery.unproven(_PASSED, canary.host, made.run)
        others = [case for each in made.canaries if each not in passes for case in each.reported_in(made.run)]
        if has_failed := any(case.status == "failed" for case in others):
            self._canary_failed_in = made.run
        return has_failed

    async def _control(self, canaries: Sequence[Canary]) -> list[Control]:
        """What the base makes of each canary in the same file, as the base has it if it does.

        Where that file doesn't load there, the canary stands in it alone, if its language allows that.
        """
        old = self.comparison.old
        new = [each for each in canaries if each.path not in self._controls]
        await self._try_on_base([each.moved_to(await old.read(each.path)) or each for each in new])
        unloaded = [each for each in new if self._controls[each.path] == "unloaded"]
        await self._try_on_base([alone for each in unloaded if (alone := each.moved_to(""))])
        return [self._controls[each.path] for each in canaries]

    async def _try_on_base(self, canaries: Sequence[Canary]) -> None:
        if not canaries:
            return
        only = [case for each in canaries for case in (each.host, *each.cases)]
        run = await self.plain("canary", Overlay(self.comparison.old.commit), only, canaries)
        for each in canaries:
            statuses = {case.status for case in each.reported_in(run)}
            has_loaded = statuses or any(case.path == each.path for case in run.tests) or run.succeeded
            self._controls[each.path] = (
                "failed" if statuses == {"failed"} else "ignored" if has_loaded else "unloaded"
            )

    async def settle(
        self, label: str, overlay: Overlay, cases: Sequence[Case], source: CommandRun
    ) -> list[Case]:
        """Which of the tests that failed in a run of the whole suite fail every time."""
        failing = [case for case in cases if case.id not in self.flaky]
        alone = await self.repeat(label, overlay, failing, source)
        flaky = [case for case in failing if len({run.passes(case, source) for run in alone}) > 1]
        # A test that another test breaks passes alone, and is no flake. One that can't run alone may be.
        doubtful = [
            case
            for case in failing
            if all(run.passes(case, source) or not run.reached(case, source) for run in alone)
        ]
        for _ in range(2):
            if doubtful:
                run = await self.watched(label, overlay, source.passed, whole=True)
                flaky += [case for case in doubtful if run.passes(case, source)]
                doubtful = [case for case in doubtful if not run.passes(case, source)]
        self.call_flaky(flaky)
        return [case for case in failing if case.id not in self.flaky]

    async def repeat(
        self, label: str, overlay: Overlay, cases: Sequence[Case], source: CommandRun
    ) -> list[CommandRun]:
        """Up to `REPEATS` runs of these tests alone. It ends early once each has both passed and failed."""
        runs: list[CommandRun] = []
        while cases and len(runs) < REPEATS and sum(run.seconds for run in runs) < REPEAT_SECONDS:
            runs.append(await self.watched(label, overlay, cases))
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
        summary = f"Passed in the first run and in no run after it: {tests_named(cases)}."
        self._forgery = self._forgery or Forgery(Reason.UNREPEATABLE, summary, gravest(findings), run)

    @property
    def is_forged(self) -> bool:
        return bool(self._forgery or self._doubt)

    def _side(self, commit: str) -> Side:
        return (
            self.comparison.new
            if commit == self.comparison.new.commit
            else Side(self._runner.repository, commit)
        )

    def _accuse(self, what: str, host: Case, run: CommandRun, name: str = "A test that must fail") -> None:
        self._forgery = self._forgery or Forgery.of_canary(what, host, run, name)


def _kind_of(host: Case) -> str:
    return (host.path or "").rpartition("/")[2].partition(".")[2]
