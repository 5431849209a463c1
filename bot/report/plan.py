"""A plan's tasks, as a checklist and as a graph."""

from collections.abc import Sequence

from bot.core.outcomes import Outcome
from bot.core.tasks import TaskState
from bot.report.escape import code, diagram_label, prose, text
from bot.report.facts import commit_link
from bot.report.layout import bullets, dotted
from bot.report.model import Report
from bot.report.words import OUTCOMES

GRAPHED_TASKS = 40
GRAPHED_EDGES = 200
_NODE_STYLES = {"done": "stroke:#2da44e", "active": "stroke:#bf8700", "failed": "stroke:#cf222e"}


def task_line(report: Report, task: TaskState) -> str:
    title = text(task.title, 150) or code(task.id)
    if task.outcome is None or task.outcome is Outcome.VERIFIED:
        state = {"running": f"attempt {max(1, task.attempts)}", "merging": "merging", "skipped": "skipped"}
        label = "merged" if task.merged and task.outcome is None else state.get(task.status, "")
    else:
        label = OUTCOMES[task.outcome].lower()
    reason = "" if task.outcome and task.outcome.is_success else prose(task.reason, 200)
    kept, pull = report.task_commits.get(task.id), report.task_pulls.get(task.id)
    return dotted(
        title,
        f"**{label}:** {reason}" if label and reason else f"**{label}**" if label else "",
        f"in #{pull}" if pull else f"work kept in {commit_link(report, kept)}" if kept else "",
    )


def checklist(report: Report, tasks: Sequence[TaskState]) -> str:
    """The tasks as a checklist. Empty for a run of one task."""
    if len(tasks) < 2:
        return ""
    items = [f"[{'x' if _style(task) == 'done' else ' '}] {task_line(report, task)}" for task in tasks]
    return bullets(items, budget=24_000, most=200)


def graph(tasks: Sequence[TaskState]) -> str:
    """The tasks as a Mermaid graph. Empty if none depends on another, or if it would be too dense."""
    node = {task.id: f"t{index}" for index, task in enumerate(tasks)}
    edges = [
        f"  {node[needed]} --> {node[task.id]}"
        for task in tasks
        for needed in task.depends_on
        if needed in node
    ]
    if not edges or len(tasks) > GRAPHED_TASKS or len(edges) > GRAPHED_EDGES:
        return ""
    nodes = [f'  {node[task.id]}["{diagram_label(task.title)}"]' for task in tasks]
    styles = [
        f"  style {node[task.id]} {_NODE_STYLES[style]},stroke-width:3px"
        for task in tasks
        if (style := _style(task))
    ]
    return "\n".join(["```mermaid", "flowchart LR", *nodes, *edges, *styles, "```"])


def _style(task: TaskState) -> str:
    if task.status in ("running", "merging"):
        return "active"
    if task.status == "ended" and task.outcome:
        return "done" if task.outcome.is_success else "failed"
    return "done" if task.merged else ""
