"""The code map's answers as lines that start with `path:line`, for agents and for people."""

import posixpath
import re

from bot.codemap.graph import CodeMap
from bot.core.errors import InputError

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(line: str) -> str:
    return _CONTROL.sub("\ufffd", line)


def symbol_lines(code: CodeMap, name: str) -> list[str]:
    return [
        printable(
            f"{path}:{found.line}: {found.signature}" + (f"  (in {found.scope})" if found.scope else "")
        )
        for path, found in code.symbols(name)
    ]


def importer_lines(code: CodeMap, file: str) -> list[str]:
    lines = {
        (each.path, each.imported.line): f"{each.path}:{each.imported.line}: {each.imported.module}"
        for each in reversed(code.importers(_known(code, file)))
    }
    return [printable(lines[place]) for place in sorted(lines)]


def dependency_lines(code: CodeMap, file: str) -> list[str]:
    return [
        printable(f"{path}:{imported.line}: {imported.module} -> {', '.join(targets) or '(external)'}")
        for path, imported, targets in code.dependencies(_known(code, file))
    ]


def _known(code: CodeMap, file: str) -> str:
    """A path from the root, or the end of just one such path."""
    path = posixpath.normpath(file.strip())
    if path in code.paths:
        return path
    ending = sorted(each for each in code.paths if each.endswith(f"/{path}"))
    if len(ending) == 1:
        return ending[0]
    if ending:
        raise InputError(printable(f"{file} could be any of: {', '.join(ending[:10])}. Give the whole path."))
    raise InputError(printable(f"There is no file {file} in the project, or git ignores it."))
