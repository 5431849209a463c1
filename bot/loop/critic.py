"""A second opinion, from a fresh agent that can't write and that the worker can't instruct."""

from collections.abc import Sequence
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

MAX_DIFF = 200_000
TRIES = 2


def is_on(run: RunContext, assignment: Assignment) -> bool:
    return bool(run.config.critique.enabled or run.environment.critic) and assignment.answers_request


async def ask(
    run: RunContext, assignment: Assignment, commit: str, claim: str | None = None, pages: Sequence[Page] = ()
) -> Critique | None:
    """The critique, or None if it is unreadable. `claim` is the worker's reason for changing nothing."""
    diff = await run.repository.diff(assignment.compared_with, commit, MAX_DIFF)
    with TemporaryDirectory() as folder:
        pictures = await pictures_for_critic(run, pages, Path(folder))
        critique: Critique | None
        if function := run.environment.critic:
            critique = await function(Submission(run.order.brief, assignment.task, diff, pictures))
        else:
            critique = await _ask_agent(run, assignment, commit, diff, pictures, claim=claim, pages=pages)
    if critique:
        run.journal.emit(Event(kind="critique", text=critique.reason, critique=critique))
    return critique


async def _ask_agent(
    run: RunContext,
    assignment: Assignment,
    commit: str,
    diff: str,
    pictures: list[Path],
    **for_prompt: object,
) -> Critique | None:
    """Asks the critic's engine, in a worktree where the files that would steer it are as on the base."""
    changed = [entry.path for entry in await run.repository.changes(run.order.base, commit)]
    steering = list(GitIgnoreSpec.from_lines(run.engines.critic.steering).match_files(changed))
    view = await run.repository.restore(commit, run.order.base, steering) if steering else commit
    prompt = render(
        "critic",
        brief=run.order.brief,
        config=run.config,
        messages=run.state.messages,
        scope=assignment.scope,
        diff=diff,
        ends=(assignment.compared_with, commit) if len(diff.encode()) > MAX_DIFF else None,
        restored=steering,
        **for_prompt,
    )
    async with run.workspace.worktree(view, setup=False) as worktree:
        call = Call(
            prompt=prompt,
            role="critic",
            title=assignment.task.title,
            worktree=worktree,
            answer=Critique,
            read_only=True,
            images=[*run.images, *pictures],
        )
        for _ in range(TRIES):
            if critique := (await run.calls.make(run.engines.critic, assignment.task, call)).answer:
                return critique
    return None
