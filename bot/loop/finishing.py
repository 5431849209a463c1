"""Ralph's own edits to the final tree: ticks in the task list, and the working notes."""

from bot.core.paths import forbidden_paths
from bot.core.plan import slug
from bot.loop.context import Run

NOTES_FOLDER = "docs/claude/working-notes"


async def finished(run: Run, done: set[str], commit: str) -> str:
    files = await _ticked_list(run, done) | _notes(run)
    forbidden = forbidden_paths(files, run.config.boundaries.never_touch)
    entries = [
        await run.repository.store(path, content) for path, content in files.items() if path not in forbidden
    ]
    return await run.repository.overlay(commit, entries) if entries else commit


async def _ticked_list(run: Run, done: set[str]) -> dict[str, bytes]:
    """Starts from the list as it was, so that an agent's own ticks count for nothing."""
    path = run.state.plan.file if run.state.plan else None
    content = await run.repository.read(run.order.start, path) if path else None
    if path is None or content is None:
        return {}
    from bot.core.task_lists import ticked

    return {path: ticked(content, path, done)}


def _notes(run: Run) -> dict[str, bytes]:
    if not run.config.notes:
        return {}
    brief = run.order.brief
    name = f"issue-{brief.issue}" if brief.issue else slug(brief.title)
    return {f"{NOTES_FOLDER}/{name}.md": run.journal.mask(f"# {brief.title}\n\n{run.state.notes}\n").encode()}
