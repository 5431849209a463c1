"""Finds the test files of which a run said nothing.

A runner doesn't name the tests of a file that is skipped as a whole or left out by a tag, nor those in a
folder or package that fails before its first test.
"""

import posixpath
from collections.abc import Collection

from bot.ecosystems import of_file
from bot.ecosystems.cases import Case
from bot.proof import file_roles
from bot.proof.cases import CommandRun


def silent_files(files: Collection[str], run: CommandRun) -> list[Case]:
    """A case for each such file, going by its name: `unloaded` if its folder or package is, or `skipped`."""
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
