"""Judges a command's run on the base: whether it can tell anything about a change."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from bot.core.config import CONFIG_PATH
from bot.core.text import count, named
from bot.ecosystems import ECOSYSTEMS, SIGNS, any_of, of_file
from bot.ecosystems.cases import WHOLE_SUITE, Case
from bot.ecosystems.project import is_aside
from bot.proof import file_roles
from bot.proof.cases import CommandRun
from bot.proof.comparison import Side
from bot.proof.missing_dependencies import could_be_declared, lacks_package, missing_packages

FEW_TESTS = 5
"""Up to this many tests may all be skipped, or all crash in the project's code, because of the task."""

_SHELL_OR_MAKE_CANNOT_RUN = (
    r": (?:command )?not found|cannot open \S+: No such file",
    r"No rule to make target|no makefile found|\] Error 12[67]",
)
_CANNOT_RUN = re.compile(rf"^.*{any_of(*_SHELL_OR_MAKE_CANNOT_RUN, *SIGNS.cannot_run)}.*$", re.MULTILINE)
_MISSING_NAME = re.compile(any_of(*SIGNS.missing_name))
_FAILED_FIXTURE = re.compile(any_of(*SIGNS.failed_fixture), re.MULTILINE)
_ERROR = re.compile(r"(?!.*(?:Assert|NotImplemented|Comparison|[Ee]xpect))[\w.]+(?: \[\w+\])?: ")
_NO_SERVICE = re.compile(r"connection refused|ECONNREFUSED", re.IGNORECASE)


@dataclass(frozen=True)
class BaseFault:
    """Why a command does not show the base to be sound."""

    weight: Literal["harmless", "mendable", "fatal"]
    """`harmless`: the run goes on, as when there are no tests yet, or tests fail for want of the change.

    `mendable`: the tests don't start, so the run goes on only in the hope that the change starts them.
    `fatal`: the command can't be used.
    """
    cause: str
    """Follows "it", as in "it timed out"."""
    fix: str = ""
    """What to do besides correcting the commands."""
    error: str = ""
    """What most tests fail with. A change that leaves this as it is has mended nothing."""


def why_it_cannot_run(run: CommandRun) -> BaseFault | None:
    """For any command: whether it never got to its work."""
    if run.timed_out:
        return BaseFault(
            "fatal", "timed out", f"If it only needs longer, raise `limits.gate_timeout` in {CONFIG_PATH}."
        )
    if run.succeeded or run.tests:
        return None
    if run.cap:
        return BaseFault("fatal", run.ending)
    known = next(filter(None, (each.why_runner_failed(run.log) for each in ECOSYSTEMS)), None)
    if known and not run.known_runner:
        return BaseFault("fatal", *known)
    if not run.red and ((said := _CANNOT_RUN.search(run.log)) or run.exit_code in (126, 127)):
        return BaseFault("fatal", f"{run.ending} ({said[0].strip()[:200]})" if said else run.ending)
    return None


async def fault_of_suite(
    run: CommandRun, side: Side, *, is_configured: bool, has_change: bool
) -> BaseFault | None:
    """None if tests are counted and most of them pass."""
    if not (run.succeeded or run.tests or run.timed_out or run.cap) and (
        missing := await missing_packages(run, side)
    ):
        return BaseFault(
            "mendable" if has_change or await could_be_declared(missing, run, side) else "fatal",
            f"loads no test, for want of {named(missing)}",
            "If the task is to write that or to stop using it, commit an empty module in its place.",
            named(missing),
        )
    if fault := why_it_cannot_run(run):
        return fault
    paths = await side.entries()
    red = [case for case in run.cases.values() if case.status in ("failed", "unloaded")]
    if run.tests:
        red = [case for case in red if case.id != WHOLE_SUITE]
    elif not run.red and (
        run.exited_well
        or (is_configured and not run.known_runner)
        or not any(map(file_roles.is_test_file, paths))
    ):
        return BaseFault("harmless", "reports no test")
    # A file that doesn't load stands for as many tests as the others have on average.
    per_file = max(1, len(run.tests) / max(1, len({case.path for case in run.tests})))

    def size(cases: list[Case]) -> float:
        return sum(1 if case.is_test else per_file for case in cases)

    # A plugin such as pytest-black passes a file whether or not that loads.
    unloaded = {case.path for case in red if case.id == case.path}
    passed = [case for case in run.passed if case.path not in unloaded]
    if len(passed) > size(red):
        return None
    is_few = len(run.tests) <= FEW_TESTS
    code = await names_of_code_files(side)
    lacking = {case.id: await lacks_package(case, side) for case in red}
    uninstalled = {
        name for name in set(lacking.values()) if name and not await could_be_declared([name], run, side)
    }
    stuck = [
        case
        for case in red
        if lacking[case.id] in uninstalled or cannot_start(case, code if run.passed or is_few else set())
    ]
    weight: Literal["mendable", "fatal"] = "mendable" if has_change else "fatal"
    if size(stuck) > len(passed) + size(red) - size(stuck):
        error = Counter(case.headline for case in stuck).most_common(1)[0][0]
        what = f"can't start most tests, and {len(run.passed):,} passed" if run.passed else "passes no test"
        return BaseFault(weight, f"{what} ({error})", error=error)
    if not (run.passed or red or run.never_ran or is_few):
        return BaseFault(weight, f"skips all {count(len(run.tests), 'test')}")
    return BaseFault("harmless", "fails most tests")


async def runs_few_files(run: CommandRun, side: Side) -> bool:
    """Whether a run reports on less than a third of the test files in its languages."""
    reported = {case.path for case in run.cases.values() if case.path}
    ecosystems = set(map(of_file, reported))
    written = [
        path
        for path in await side.entries()
        if file_roles.is_test_module(path) and of_file(path) in ecosystems and not is_aside(path)
    ]
    return 3 * len(reported) < len(written)


async def names_of_code_files(side: Side) -> set[str]:
    """The names, without folders, of the files that are not tests."""
    return {path.rpartition("/")[2] for path in await side.entries() if not file_roles.is_test_file(path)}


def cannot_start(case: Case, code: set[str]) -> bool:
    """Whether a red test never got to check anything, and not just for want of code yet to be written.

    An error in one of the files named in `code` counts as a bug that the test has found.
    """
    if _MISSING_NAME.search(case.error if case.status == "unloaded" else case.headline):
        return False
    if case.status == "unloaded":
        return case.id != WHOLE_SUITE or "assert" not in case.message.lower()
    if _FAILED_FIXTURE.search(case.message) or _NO_SERVICE.search(case.headline):
        return True
    return bool(_ERROR.match(case.headline)) and code.isdisjoint(re.findall(r"[\w.-]+", case.message))
