"""Tells a suite that lacks a package from one that awaits the change, by the repository's files alone."""

import posixpath
import re

from bot.ecosystems import SIGNS, any_of, of_file
from bot.ecosystems.cases import Case
from bot.proof.cases import CommandRun
from bot.proof.comparison import Side

_NO_PACKAGE = re.compile(any_of(*SIGNS.missing_package))


async def lacks_package(case: Case, side: Side) -> str | None:
    """The package for want of which a test fails. None if the test awaits a module of its own."""
    if not (found := _NO_PACKAGE.search(case.message)):
        return None
    word = re.escape(name := "".join(found.groups("")))
    # A test file is named after it and no other is, as with `shapes` and test_shapes.py.
    is_to_be_written = re.search(rf"(?<![a-z]){word}(?![a-z])", case.path or "", re.IGNORECASE) and not any(
        re.search(rf"(^|/){word}(/|\.\w+$)", path) for path in await side.entries()
    )
    return None if is_to_be_written else name


async def missing_packages(run: CommandRun, side: Side) -> list[str]:
    """The packages for want of which no test loads. Empty if a test file awaits its own module."""
    names = {await lacks_package(case, side) for case in run.cases.values()}
    return [] if None in names else sorted(filter(None, names))


async def could_be_declared(packages: list[str], run: CommandRun, side: Side) -> bool:
    """Whether the project lists its dependencies and leaves these out, which a change can mend.

    If it lists one, or has the package itself, then set-up is at fault, and no change is judged by its own.
    """
    ecosystems = {of_file(case.path) for case in run.cases.values()}
    paths = await side.entries()
    lists = [path for path in paths if any(each.lists_dependencies(path) for each in ecosystems)]
    listed = "\n".join([await side.read(path) or "" for path in lists]).lower().replace("-", "_")
    own = {posixpath.splitext(part)[0] for path in paths for part in path.split("/")}
    return bool(lists) and not any(
        name in own or name.lower().replace("-", "_") in listed for name in packages
    )
