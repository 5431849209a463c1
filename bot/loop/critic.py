"""A second opinion, from a fresh agent that can't write and that the worker can't instruct."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pathspec import GitIgnoreSpec

from bot.core.browser import Page
from bot.core.critique import Critique
from bot.core.events import Event
from bot.engines.base import Call
from bot.loop.assignment import Assignment
from bot.loop.browsing import pictures_for_critic
from bot.loop.context import RunContext
from bot.loop.environment import Submission
from bot.loop.prompts import render
from bot.workspace import Worktree

MAX_DIFF = 200_000
TRIES = 2


def is_on(run: RunContext, assignment: Assignment) -> bool:
    return bool(run.config.critique.enabled or run.environment.critic) and assignment.answers_request


@asynccontextmanager
async def prepared(run: RunContext, assignment: Assignment, commit: str) -> AsyncIterator["CriticCall"]:
    """Makes the diff and the critic's worktree. That calls no model, so it can go on beside the guards."""
    repository = run.repository
    diff = await repository.diff(assignment.compared_with, commit, MAX_DIFF)
    if run.environment.critic:
        yield CriticCall(run, assignment, commit, diff)
        return
    changed = [entry.path for entry in await repository.changes(run.order.base, commit)]
    steering = list(GitIgnoreSpec.from_lines(run.engines.critic.steering).match_files(changed))
    view = await repository.restore(commit, run.order.base, steering) if steering else commit
    async with run.workspace.worktree(view, setup=False) as worktree:
        yield CriticCall(run, assignment, commit, diff, worktree, steering)


@dataclass(frozen=True)
class CriticCall:
    run: RunContext
    assignment: Assignment
    commit: str
    diff: str
    worktree: Worktree | None = None
    """The critic's read-only folder. A critic that is a Python function has none."""
    restored: Sequence[str] = ()
    """Files that would steer the critic's program, which its worktree has as they are on the base."""

    async def ask(self, *, claim: str | None = None, pages: Sequence[Page] = ()) -> Critique | None:
        """The critique, or None if it is unreadable. `claim` is the worker's reason for changing nothing."""
        run = self.run
        with TemporaryDirectory() as folder:
            pictures = await pictures_for_critic(run, pages, Path(folder))
            if run.environment.critic:
                submission = Submission(run.order.brief, self.assignment.task, self.diff, pictures)
                critique: Critique | None = await run.environment.critic(submission)
            else:
                critique = await self._ask_agent(claim, pages, pictures)
        if critique:
            run.journal.emit(Event(kind="critique", text=critique.reason, critique=critique))
        return critique

    async def _ask_agent(
        self, claim: str | None, pages: Sequence[Page], pictures: list[Path]
    ) -> Critique | None:
        run, assignment = self.run, self.assignment
        assert self.worktree
        prompt = render(
            "critic",
            brief=run.order.brief,
            config=run.config,
            messages=run.state.messages,
            scope=assignment.scope,
            diff=self.diff,
            ends=(assignment.compared_with, self.commit) if len(self.diff.encode()) > MAX_DIFF else None,
            claim=claim,
            restored=self.restored,
            pages=pages,
        )
        call = Call(
            prompt=prompt,
            role="critic",
            title=assignment.task.title,
            worktree=self.worktree,
            answer=Critique,
            read_only=True,
            images=[*run.images, *pictures],
        )
        for _ in range(TRIES):
            if critique := (await run.calls.make(run.engines.critic, assignment.task, call)).answer:
                return critique
        return None
