"""The three questions that an agent can ask, answered from its worktree as it is at that moment."""

from bot.codemap.answers import QUESTIONS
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
