"""The three questions that an agent can ask, answered from its worktree as it is at that moment."""

from collections.abc import Callable

from bot.codemap.answers import dependency_lines, importer_lines, symbol_lines
from bot.codemap.graph import CodeMap
from bot.codemap.index import Indexer
from bot.core.errors import InputError
from bot.workspace import TooLarge, Worktree

MAX_LINES = 100


class CodeTools:
    """Each method's docstring is its description for the agent."""

    def __init__(self, indexer: Indexer, tree: Worktree) -> None:
        self._indexer = indexer
        self._tree = tree

    async def find_symbol(self, name: str) -> str:
        """Find where a function, class, method, type or constant is defined. Takes `name` or `Class.name`."""
        return await self._answer(symbol_lines, name, f"Nothing is called {name}.")

    async def find_importers(self, path: str) -> str:
        """List the files that import this file, with the line of each import."""
        return await self._answer(importer_lines, path, f"No file imports {path}.")

    async def get_file_deps(self, path: str) -> str:
        """List this file's imports, and the project's files that they lead to."""
        return await self._answer(dependency_lines, path, f"No import was found in {path}.")

    async def _answer(self, ask: Callable[[CodeMap, str], list[str]], about: str, nothing: str) -> str:
        try:
            lines = ask(
                await self._indexer.of_worktree(self._tree), about.removeprefix(f"{self._tree.inside}/")
            )
        except (InputError, TooLarge) as error:
            return str(error)
        more = [f"... and {len(lines) - MAX_LINES} more"] if len(lines) > MAX_LINES else []
        return "\n".join(lines[:MAX_LINES] + more) or nothing
