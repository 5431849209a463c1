"""The questions that agents and people can ask the code map. Each line of an answer starts `path:line`."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from bot.codemap.graph import CodeMap
from bot.codemap.index import Indexer
from bot.codemap.outline import Import
from bot.core.errors import InputError
from bot.workspace import TooLarge, Worktree

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
MAX_LINES = 100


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
        printable(
            f"{path}:{imported.line}: {imported.module} -> {', '.join(targets) or _unresolved(imported)}"
        )
        for path, imported, targets in code.dependencies(_known(code, file))
    ]


class Question(NamedTuple):
    lines: Callable[[CodeMap, str], list[str]]
    if_none: str
    """What to say when there is no line, with a place for the subject."""


QUESTIONS = {
    "symbol": Question(symbol_lines, "Nothing is called {}."),
    "importers": Question(importer_lines, "No file imports {}."),
    "deps": Question(dependency_lines, "No import was found in {}."),
}


def _unresolved(imported: Import) -> str:
    return "(not found)" if imported.module.startswith(".") else "(external)"


def _known(code: CodeMap, file: str) -> str:
    """The file meant by a path from the root, the end of just one such path, or a Python module's name."""
    path = posixpath.normpath(file.strip())
    if path in code.paths:
        return path
    module = path.replace(".", "/")
    ending = _ending_in(code, path) or _ending_in(code, f"{module}.py", f"{module}/__init__.py")
    if len(ending) == 1:
        return ending[0]
    if ending:
        raise InputError(printable(f"{file} could be any of: {', '.join(ending[:10])}. Give the whole path."))
    if inside := min((each for each in code.paths if each.startswith(f"{path}/")), default=None):
        raise InputError(printable(f"{file} is a folder. Give one of its files, such as {inside}."))
    raise InputError(printable(f"There is no file {file} in the project, or git ignores it."))


def _ending_in(code: CodeMap, *paths: str) -> list[str]:
    endings = tuple(f"/{path}" for path in paths)
    return sorted(each for each in code.paths if f"/{each}".endswith(endings))


class CodeTools:
    """The code map of a live worktree, as an agent's tools. Each method's docstring is shown to it."""

    def __init__(self, indexer: Indexer, tree: Worktree) -> None:
        self._indexer = indexer
        self._tree = tree

    async def find_symbol(self, name: str) -> str:
        """Find where a function, class, method, type or constant is defined. Takes `name` or `Class.name`."""
        return await self._answer("symbol", name)

    async def find_importers(self, path: str) -> str:
        """List the files that import this file, with the line of each import."""
        return await self._answer("importers", path)

    async def get_file_deps(self, path: str) -> str:
        """List this file's imports, and the project's files that they lead to."""
        return await self._answer("deps", path)

    async def _answer(self, question: str, about: str) -> str:
        ask, if_none = QUESTIONS[question]
        try:
            lines = ask(
                await self._indexer.of_worktree(self._tree), about.removeprefix(f"{self._tree.inside}/")
            )
        except (InputError, TooLarge) as error:
            return str(error)
        more = [f"... and {len(lines) - MAX_LINES} more"] if len(lines) > MAX_LINES else []
        return "\n".join(lines[:MAX_LINES] + more) or if_none.format(about)
