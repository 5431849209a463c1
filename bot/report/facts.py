"""A run's links, figures and plan, as Markdown."""

from collections.abc import Sequence

from bot.core.outcomes import Outcome
from bot.core.tasks import TaskState
from bot.report.escape import code, diagram_label, prose, text
from bot.report.layout import bullets, dotted, link
from bot.report.model import Report
from bot.report.words import OUTCOMES, cost, count, dollars, duration

GRAPHED_TASKS = 40
GRAPHED_EDGES = 200
_NODE_STYLES = {"done": "stroke:#2da44e", "active": "stroke:#bf8700", "failed": "stroke:#cf222e"}
_CAUSES = {
    "review": "This run answers a review.",
    "instruction": "This run follows an instruction.",
    "red_ci": "This run started because CI failed on Ralph's last commit.",
    "conflict": "This run started because the pull request conflicted with its base.",
}


def why_it_ran(report: Report) -> str:
    """Nothing for a run that someone has just asked for by name."""
    return _CAUSES.get(report.cause, "")


def commit_link(report: Report, sha: str) -> str:
    return link(f"`{sha[:7]}`", f"{report.repository_url}/commit/{sha}")


def work_link(report: Report) -> str:
    """All that the published commit changes against the base."""
    if report.commit is None or report.ending.proof is None:
        return commit_link(report, report.commit) if report.commit else ""
    compared = f"{report.ending.proof.base}...{report.commit}"
    return link(f"`{report.commit[:7]}`", f"{report.repository_url}/compare/{compared}")


def figures(report: Report) -> str:
    """Attempts, time, spend against the budget, and the log."""
    attempts = ""
    if report.result and report.result.attempts:
        attempts = count(report.result.attempts, "attempt")
    elif not report.result and report.progress and report.progress.attempt:
        attempts = f"Attempt {report.progress.attempt} of {report.progress.max_attempts}"
    began = report.spend.calls > 0 or report.state == "running"
    return dotted(
        attempts,
        duration(report.seconds) if began and report.seconds is not None else "",
        _spend_against_budget(report) if began else "" if report.result else f"Budget {_budget(report)}",
        link("Log" if report.result else "Live log", report.log_url),
    )


def _budget(report: Report) -> str:
    return text(dollars(report.limits.usd_per_run).removesuffix(".00"))


def _spend_against_budget(report: Report) -> str:
    spend, limits = report.spend, report.limits
    if spend.cost_usd is None and spend.unpriced_tokens:
        return f"{spend.input_tokens + spend.output_tokens:,} of {limits.tokens_per_run:,} tokens"
    if spend.cost_usd is None:
        return text(cost(spend))
    # Two bare dollar signs on a line would be typeset as a formula.
    return f"{text(cost(spend))} of {_budget(report)}"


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
    """Nothing for a run of one task."""
    if len(tasks) < 2:
        return ""
    items = [f"[{'x' if _style(task) == 'done' else ' '}] {task_line(report, task)}" for task in tasks]
    return bullets(items, budget=24_000, most=200)


def graph(tasks: Sequence[TaskState]) -> str:
    """Nothing if no task depends on another, or if the picture would be too dense to read."""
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
