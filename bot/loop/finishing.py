"""Ralph's own edits to the final tree: ticks in the task list, and the working notes."""

import re
from collections.abc import Sequence

from bot.core.errors import InputError
from bot.core.paths import forbidden_paths
from bot.core.plan import slug
from bot.core.task_lists import is_yaml, ticked
from bot.core.tasks import Task
from bot.loop.context import RunContext

NOTES_FOLDER = "docs/claude/working-notes"


async def finished(run: RunContext, done: Sequence[Task], commit: str) -> str:
    files = await _ticked_list(run, done, commit) | _notes(run)
    forbidden = forbidden_paths(files, run.config.boundaries.never_touch)
    entries = [
        await run.repository.store(path, content) for path, content in files.items() if path not in forbidden
    ]
    return await run.repository.overlay(commit, entries) if entries else commit


async def _ticked_list(run: RunContext, done: Sequence[Task], commit: str) -> dict[str, bytes]:
    """The task list with the `done` tasks ticked. An agent's ticks are undone, and its other edits stay."""
    path = run.state.plan.file if run.state.plan else None
    original = await run.repository.read(run.order.start, path) if path else None
    if path is None or original is None:
        return {}
    edited = await run.repository.read(commit, path)
    content = original if edited is None or is_yaml(path) else _without_new_ticks(edited, original)
    try:
        return {path: ticked(content, path, done)}
    except InputError:  # the plan came from the user's own copy, and this one is no list
        return {}


def _without_new_ticks(edited: bytes, original: bytes) -> bytes:
    known = set(original.splitlines())

    def as_it_was(line: bytes) -> bytes:
        unticked = re.sub(rb"\[[xX]\]", b"[ ]", line, count=1)
        is_new_tick = unticked.rstrip(b"\r\n") in known and line.rstrip(b"\r\n") not in known
        return unticked if is_new_tick else line

    return b"".join(map(as_it_was, edited.splitlines(keepends=True)))


def _notes(run: RunContext) -> dict[str, bytes]:
    if not run.config.notes:
        return {}
    brief = run.order.brief
    name = f"issue-{brief.issue}" if brief.issue else slug(brief.title)
    return {f"{NOTES_FOLDER}/{name}.md": run.journal.mask(f"# {brief.title}\n\n{run.state.notes}\n").encode()}
