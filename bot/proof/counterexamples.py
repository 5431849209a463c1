"""The critic's tests: runs each on the change and on the base, and says what they show.

Only the named file is taken from the critic's copy, and each runs by itself, so that nothing else that the
critic wrote has a part in the result.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bot.core.critique import Counterexample
from bot.core.proof import Finding, Step
from bot.core.reasons import Reason
from bot.core.text import LONGEST_NAME, count, named
from bot.ecosystems.cases import Case
from bot.proof.cases import CommandRun
from bot.proof.comparison import Comparison, Side
from bot.proof.pipeline import ProofTools
from bot.proof.reruns import Reruns
from bot.proof.wording import gravest

NAME = "counterexamples"
TITLE = "The critic's tests"

Shown = Literal["difference", "unmet", "nothing", "unusable", "untried"]
"""What a file shows. `difference`: it passes on the base and fails on the change. `unmet`: it fails on both.

`nothing`: it passes on the change. `unusable`: it is no test that runs. `untried`: it is past a limit.
"""


@dataclass(frozen=True)
class Trial:
    """What became of one file that the critic named."""

    example: Counterexample
    shows: Shown
    why_not: str = ""
    """Why it is `unusable` or `untried`."""
    failures: Sequence[Case] = ()
    diff: str = ""
    """What the critic wrote, as a patch."""

    @classmethod
    def not_made(cls, path: str, why: str, shows: Shown = "unusable") -> "Trial":
        return cls(Counterexample(path=path[:LONGEST_NAME], source=""), shows, why)

    @property
    def remark(self) -> str:
        """A sentence on a file that did not fail."""
        if self.shows == "nothing":
            return f"`{self.example.path}` passes on the change."
        return f"`{self.example.path}` shows nothing: {self.why_not}"


async def try_counterexample(tools: ProofTools, commit: str, example: Counterexample) -> Trial:
    path = example.path
    if "test" not in tools.commands:
        return Trial(
            example, "untried" if example.tests else "unusable", "there is no test command to run it."
        )
    repository = tools.workspace.repository
    baseline = await tools.baseline.of("test")
    entry = await repository.store(path, example.source.encode())
    change = Side(repository, commit)
    written = Comparison(change, Side(repository, await repository.overlay(commit, [entry])), [path])
    reruns = Reruns(tools.runner, written, baseline, baseline)

    async def run_on(side: str) -> CommandRun:
        async def run() -> CommandRun:
            files = written.new.commit if side == commit else await repository.overlay(side, [entry])
            whole_file = [Case(id=path, status="unlisted", path=path)]
            made = await reruns.plain("critic", await reruns.overlay(side, files), whole_file)
            return await tools.runner.located(made, files)

        return await tools.shared.once((side, NAME, path, entry.sha), run)

    after = await run_on(commit)
    if example.tests:
        failures = still_failing(example, after)
    else:
        if why := await _why_not_its_own(written, path, baseline, after):
            return Trial(example, "unusable", why)
        # In a file that was there before, a test that failed on the base already is not the critic's.
        old = {case.id for case in baseline.red}
        failures = [
            case for case in failing_in(path, after) if case.id not in old or await written.is_edited(case)
        ]
    if not failures and any(case.path == path for case in after.passed):
        return Trial(example, "nothing")
    if not failures and after.succeeded:
        return Trial(example, "unusable", f"`{after.command}` ran no test in it.")
    before = await run_on(tools.base.commit)
    if not (failures := failures or kept_from_loading(path, before, after)):
        return Trial(example, "unusable", _why_none_ran(path, after))
    differs = any(before.passes(case, after) for case in failures)
    own = [*failures, *[case for case in after.passed if await written.is_edited(case)]]
    held = example.but(tests=example.tests or [case.id for case in own])
    return Trial(held, "difference" if differs else "unmet", "", failures, await written.diff(path))


def failing_in(path: str, run: CommandRun) -> list[Case]:
    """The file's tests that failed. Of a run that was cut short, only the test at which it stopped has."""
    own = (case for case in run.tests if case.path == path)
    return [case for case in own if case.status == "failed" or case in run.never_ran[:1]]


def still_failing(example: Counterexample, run: CommandRun) -> list[Case]:
    """Those of its tests that have not passed now. One that is skipped or lost has not."""
    known = [Case(id=name, status="failed", path=example.path) for name in example.tests]
    first = CommandRun(command=run.command, exit_code=0).with_cases(known)
    found = [(case, run.find(case, first)) for case in known if not run.passes(case, first)]
    return [
        now if now and now.status == "failed" else case.but(message=_why_no_pass(now)) for case, now in found
    ]


def kept_from_loading(path: str, before: CommandRun, after: CommandRun) -> list[Case]:
    """The file's tests that pass on the base, and whose file or package doesn't load on the change."""
    found = [(case, after.find(case, before)) for case in before.passed if case.path == path]
    return [
        case.but(status="failed", message=now.message)
        for case, now in found
        if now and now.status == "unloaded"
    ]


async def _why_not_its_own(written: Comparison, path: str, baseline: CommandRun, run: CommandRun) -> str:
    """Why a file that the change has too can't count as a test by the critic, if it can't."""
    if path not in await written.old.entries():
        return ""
    if await written.old.read(path) == await written.new.read(path):
        return "the critic did not write it."
    parts = await written.parts(baseline, run)
    return "" if path in parts.tests - parts.code else "it is a file of the project that is not only tests."


def _why_no_pass(now: Case | None) -> str:
    if now and now.status == "unloaded":
        return now.message or "It no longer loads."
    return f"It is now {now.status}." if now else "It no longer runs."


def _why_none_ran(path: str, run: CommandRun) -> str:
    unloaded = [
        case for case in run.cases.values() if case.status == "unloaded" and case.path in (path, None)
    ]
    if not unloaded:
        return f"`{run.command}` ran no test in it."
    return f"it could not be loaded ({unloaded[0].headline[:LONGEST_NAME]})."


def step_of(trials: Sequence[Trial]) -> Step | None:
    """The result of all trials on one commit. None if the critic has named no test."""
    if not trials:
        return None
    failing = sorted((each for each in trials if each.failures), key=lambda each: each.example.is_asked_for)
    findings = [_finding(trial, case) for trial in failing for case in trial.failures]
    findings += [Finding(message=each.remark) for each in trials if each.why_not]
    step = Step(name=NAME, title=TITLE, status="passed", summary="", findings=gravest(findings))
    doubt = step.but(status="needs_review", code=Reason.COUNTEREXAMPLE)
    if failing:
        tests = named(
            [case.id for each in failing if each.shows == failing[0].shows for case in each.failures]
        )
        return doubt.but(
            summary=f"The critic wrote a test that {_CLAIMS[failing[0].shows]}: {tests}.",
            fix="Read the critic's test, and decide whether what it expects is right.",
        )
    if untried := [each for each in trials if each.shows == "untried"]:
        return doubt.but(summary=f"Not every test by the critic was run. {untried[0].remark}")
    if passing := sum(each.shows == "nothing" for each in trials):
        return step.but(summary=f"The change passes {count(passing, 'test file')} that the critic wrote.")
    return step.but(status="not_applicable", summary=trials[0].remark)


_CLAIMS = {
    "difference": "passes on the base and fails on the change",
    "unmet": "fails on the change, and does not pass on the base either",
}


def _finding(trial: Trial, case: Case) -> Finding:
    """A `failure` is for the worker to mend. It has no path, as its file is in no commit."""
    is_wanted = trial.example.is_asked_for and trial.shows == "difference"
    error = case.headline[:LONGEST_NAME].replace("`", "'") or "it did not finish"
    message = f"It {_CLAIMS[trial.shows]}: `{error}`."
    message += " The critic says that the request asks for this." if is_wanted else ""
    level: Literal["warning", "failure"] = "warning" if is_wanted else "failure"
    return Finding(message=f"{message}\n{case.message}".strip(), level=level, test=case.id, diff=trial.diff)
