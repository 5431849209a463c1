"""Runs only the tests that a change can affect, for the quick check of a monorepo."""

import posixpath
from typing import NamedTuple

from bot.ecosystems import of_file
from bot.ecosystems.cases import Case, Selection
from bot.proof import file_roles
from bot.proof.cases import CommandRun
from bot.proof.comparison import Comparison
from bot.proof.gate_runner import GateRunner
from bot.proof.packages import Packages


class PartialRun(NamedTuple):
    run: CommandRun
    baseline: CommandRun
    """The base's run, less the tests that were left out."""
    left_out: list[str]
    """The folders of the packages whose tests did not run."""


async def run_affected(
    runner: GateRunner, comparison: Comparison, packages: Packages, baseline: CommandRun
) -> PartialRun | None:
    """None if the whole suite has to run.

    That is so if nothing can be left out, or if the command fails in a way that no test explains. Leaving
    tests out may be the cause of that, as under a coverage threshold.
    """
    if not baseline.exited_well or baseline.was_cut_short:
        return None
    unaffected = set(map(packages.folder_of_test, baseline.tests)) - {""}
    unaffected -= packages.affected_by(comparison.changed)
    kept = [case for case in baseline.cases.values() if packages.folder_of_test(case) not in unaffected]
    if not (unaffected and (only := await _whole_files(comparison, kept))):
        return None
    command = baseline.command
    for ecosystem, own in packages.by_ecosystem.items():
        command = ecosystem.without_packages(command, [each for each in own if each.folder in unaffected])
    # Where the toolchain says that a file is only a test, nothing else can need it.
    tests = [path for path in await comparison.new.entries() if of_file(path).is_test(path)]
    without = [path for path in tests if packages.folder_of(path) in unaffected]
    run = await runner.suite(command, comparison.new.commit, only=only, without=without)
    if not (run.exited_well and run.cases) or run.was_cut_short:
        return None
    others = [case for case in baseline.cases.values() if packages.folder_of_test(case) in unaffected]
    kept += [case for case in others if run.find(case, baseline)]
    left_out = sorted(unaffected - set(map(packages.folder_of_test, run.tests)))
    return PartialRun(run.but(command=baseline.command), baseline.with_cases(kept), left_out)


async def _whole_files(comparison: Comparison, cases: Selection) -> Selection:
    """The files of these tests, and the new test files beside them.

    Nothing if there is a new one elsewhere. Only the whole run can tell whether the command takes that in.
    """
    old, new = await comparison.old.entries(), await comparison.new.entries()
    paths = {case.path for case in cases if case.path}
    folders = set(map(posixpath.dirname, paths))
    for path in comparison.changed:
        if path not in new:
            paths.discard(path)
        elif path in old or not (of_file(path).syntax.grammars and file_roles.is_test_file(path)):
            continue
        elif posixpath.dirname(path) in folders or of_file(path).is_test(path):
            paths.add(path)
        elif file_roles.is_test_module(path):
            return []
    return [Case(id=path, status="unlisted", path=path) for path in sorted(paths)]
