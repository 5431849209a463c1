"""Asks an agent for commands when no recipe works. It sees the base and the errors, and never the request."""

import asyncio
from collections.abc import Sequence

from bot.core.events import Event
from bot.core.tasks import Task
from bot.engines.base import Call
from bot.loop.answers import SetUpAnswer
from bot.loop.calls import AgentCalls, Engines
from bot.loop.journal import Journal
from bot.loop.prompts import render
from bot.proof.baseline import FailedRecipe
from bot.workspace import Workspace
from bot.workspace.context import PROPOSED
from bot.workspace.detection import Detection

TRIES = 2
CALL_SECONDS = 600
SHARE_OF_BUDGET = 0.15
"""How much of a run's caps on money and tokens all its calls may use together."""
TASK = Task(id="setup", title="Find the commands that run this project's tests")


class SetUpAgent:
    def __init__(
        self, workspace: Workspace, engines: Engines, calls: AgentCalls, journal: Journal, *, read_only: bool
    ) -> None:
        self._workspace = workspace
        self._engines = engines
        self._calls = calls
        self._journal = journal
        self._read_only = read_only
        self._spent_before = calls.spend
        self._tries = 0

    async def propose(self, failed: Sequence[FailedRecipe]) -> Detection | None:
        """A recipe that has yet to be tried, or None. Whatever the agent did to its copy is thrown away."""
        workspace, configured = self._workspace, self._workspace.config.commands
        if configured.setup or configured.test or self._tries >= TRIES or self._is_spent():
            return None
        self._tries += 1
        self._say(f"{failed[-1].ending.reason} Asking the set-up agent.")
        if not (answer := await self._ask(failed)) or not answer.test.strip():
            return None
        commands = {key: text for key in ("setup", "test") if (text := getattr(answer, key).strip())}
        recipe = workspace.recipe_of(PROPOSED, commands, {})
        if any((each.recipe.commands, each.recipe.env) == (recipe.commands, {}) for each in failed):
            return None
        self._say("Trying the set-up agent's commands on a clean copy.")
        return recipe

    async def _ask(self, failed: Sequence[FailedRecipe]) -> SetUpAnswer | None:
        async with self._workspace.worktree(self._workspace.base, setup=False) as worktree:
            call = Call(
                prompt=self._journal.mask(render("setup", failed=failed)),
                role="setup",
                title=TASK.title,
                worktree=worktree,
                answer=SetUpAnswer,
                read_only=self._read_only,
                over_budget=self._is_spent,
            )
            try:
                async with asyncio.timeout(CALL_SECONDS):
                    return (await self._calls.make(self._engines.worker, TASK, call)).answer
            except TimeoutError:
                return None

    def _is_spent(self) -> bool:
        own, limits = self._calls.spend.beyond(self._spent_before), self._workspace.config.limits
        shares = (own.usd / limits.usd_per_run, own.unpriced_tokens / limits.tokens_per_run)
        return max(shares) >= SHARE_OF_BUDGET

    def _say(self, text: str) -> None:
        self._journal.emit(Event(kind="status", text=text))
