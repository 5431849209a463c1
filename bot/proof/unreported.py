"""Finds the tests of which a run said nothing.

A runner doesn't name the tests that a tag or marker leaves out, those of a file or group that is skipped as a
whole, nor those in a folder or package that fails before its first test.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection

from bot.ecosystems import of_file
from bot.ecosystems.cases import Case
from bot.proof import file_roles
from bot.proof.cases import CommandRun
from bot.proof.comparison import Side
from bot.proof.sources import ASSERTS, declared_tests


async def left_out_tests(side: Side, run: CommandRun, names: Collection[str]) -> list[Case]:
    """The tests that are missing from files whose other tests ran, if those files hold one of `names`."""
    by_file: dict[str, list[Case]] = defaultdict(list)
    for case in run.tests:
        by_file[case.path or ""].append(case)
    left_out = []
    for path in sorted(by_file.keys() & await side.references.mentioning(names)):
        cases, source = by_file[path], await side.read(path) or ""
        if not all([await side.definition(case) for case in cases]):
            continue  # some titles are computed, so any test may have run
        # A subtest is named by a part of an id.
        reported = {part for case in cases for part in (case.title, *re.split("::|/", case.family))}
        for case in declared_tests(path, source):
            written = case.title not in reported and await side.definition(case)
            if written and ASSERTS.search(written.text):
                left_out.append(case)
    return left_out


def silent_files(files: Collection[str], run: CommandRun) -> list[Case]:
    """A case for each test file with no result: `unloaded` if its folder or package is, or `skipped`."""
    # Where set-up generates the files that run, no source is reported.
    if not all(case.path in files for case in run.passed):
        return []
    reported = {case.path for case in run.cases.values()}
    groups = [case for case in run.red if not case.is_test and case.path not in files]
    silent = []
    for path in files:
        if path not in reported and file_roles.is_test_module(path) and of_file(path).syntax.grammars:
            group = next((case for case in groups if _holds(case, path)), Case(id=path, status="skipped"))
            silent.append(group.but(id=path, path=path))
    return silent


def _holds(group: Case, path: str) -> bool:
    """A package that has no path has a name that ends like its folder."""
    if group.path:
        return path.startswith(f"{group.path}/")
    return group.id.endswith(posixpath.basename(posixpath.dirname(path)))
