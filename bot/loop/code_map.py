"""The code map as a worker gets it: an excerpt in the prompt, and tools."""

from collections.abc import Awaitable, Callable

from pydantic import BaseModel, Field

from bot.codemap.excerpt import excerpt
from bot.codemap.index import Indexer
from bot.codemap.questions import CodeTools
from bot.core.order import Brief
from bot.core.tasks import Task
from bot.engines.base import Tool
from bot.workspace import TooLarge, Worktree


class _Symbol(BaseModel):
    name: str = Field(description="Such as `parse` or `Parser.parse`")


class _File(BaseModel):
    path: str = Field(description="From the repository's root")


class WorkerCodeMap:
    def __init__(self, brief: Brief) -> None:
        self._indexer = Indexer()
        self._brief = brief

    async def for_worker(self, task: Task, worktree: Worktree) -> tuple[str, list[Tool]]:
        try:
            index = await self._indexer.of_worktree(worktree)
        except TooLarge as error:
            return f"There is no code map: {error.ending.reason}", []
        code = CodeTools(self._indexer, worktree)
        tools = [
            _tool(code.find_symbol, _Symbol),
            _tool(code.find_importers, _File),
            _tool(code.get_file_deps, _File),
        ]
        text = f"{task.title} {task.description or self._brief.body}"
        return excerpt(index, text), tools


def _tool(lookup: Callable[..., Awaitable[str]], parameters: type[BaseModel]) -> Tool:
    return Tool(lookup.__name__, lookup.__doc__ or "", parameters, lambda given: lookup(**dict(given)))
