"""A second opinion, from a fresh agent that can't write and that the worker can't instruct."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pathspec import GitIgnoreSpec

from bot.core.critique import Critique
from bot.core.events import Event
from bot.core.pictures import Page
from bot.engines.base import Call
from bot.loop.assignment import Assignment
from bot.loop.browsing import pictures_for_critic
from bot.loop.context import Run
from bot.loop.prompts import render
from bot.loop.site import Submission

MAX_DIFF = 200_000
TRIES = 2


def is_on(run: Run, assignment: Assignment) -> bool:
    """A merge gets no critic of its own: the final tree's critic sees its result."""
    return (run.config.critique.enabled or run.site.critic is not None) and assignment.kind != "merge"


async def criticise(
    run: Run, assignment: Assignment, commit: str, claim: str | None = None, pages: Sequence[Page] = ()
) -> Critique | None:
    """None if no answer could be read. `claim` is the agent's reason for changing nothing."""
    diff = await run.repository.diff(assignment.compared_with, commit, MAX_DIFF)
    with TemporaryDirectory() as folder:
        pictures = await pictures_for_critic(run, pages, Path(folder))
        if run.site.critic:
            submission = Submission(run.order.brief, assignment.task, diff, pictures)
            critique: Critique | None = await run.site.critic(submission)
        else:
            critique = await _ask_agent(run, assignment, commit, diff, claim, pages, pictures)
    if critique:
        event = Event(kind="critique", task=assignment.task.id, text=critique.reason, critique=critique)
        run.journal.emit(event)
    return critique


async def _ask_agent(
    run: Run,
    assignment: Assignment,
    commit: str,
    diff: str,
    claim: str | None,
    pages: Sequence[Page],
    pictures: list[Path],
) -> Critique | None:
    changed = [entry.path for entry in await run.repository.changes(run.order.base, commit)]
    steering = list(GitIgnoreSpec.from_lines(run.critic_engine.steering).match_files(changed))
    view = await run.repository.restore(commit, run.order.base, steering) if steering else commit
    prompt = render(
        "critic",
        brief=run.order.brief,
        config=run.config,
        messages=run.state.messages,
        scope=assignment.scope,
        diff=diff,
        ends=(assignment.compared_with, commit) if len(diff.encode()) > MAX_DIFF else None,
        claim=claim,
        restored=steering,
        pages=pages,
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
            if critique := (await run.crew.call(run.critic_engine, assignment.task, call)).answer:
                return critique
    return None
