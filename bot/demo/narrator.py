"""The story as it happens, a line at a time."""

import re
import time
from collections.abc import Sequence

from pydantic import ValidationError
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from bot.core.events import Event
from bot.core.result import RunResult
from bot.core.tasks import WHOLE_REQUEST
from bot.demo.github import Exchange
from bot.demo.pages import as_shown
from bot.loop.answers import PlannerAnswer, WorkerAnswer
from bot.report.escape import one_line, printable
from bot.report.plain import event_line
from bot.report.words import OUTCOMES

COLOURS = {"server": "bold blue", "runner": "blue"}
STEP_STYLES = {"passed": "green", "failed": "red", "needs_review": "yellow"}
SHOWN_LOG_CHARACTERS = 4000


class Narrator:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._started = time.monotonic()
        self._last_progress = ""
        self._last_deed = ""
        self._names_tasks = False

    def person(self, who: str, what: str) -> None:
        self._line(who, what, "bold")

    def report(self, events: Sequence[Event], writes: Sequence[Exchange]) -> None:
        for event in events:
            if event.progress:
                self._names_tasks = len(event.progress.tasks) > 1
            line = _in_short(
                event
                if self._names_tasks and event.task != WHOLE_REQUEST
                else event.model_copy(update={"task": None})
            )
            if line and line != self._last_progress:
                self._line("runner", line, _style(event), indent=0 if event.progress else 2)
                self._last_progress = line if event.progress else self._last_progress
        for deed in filter(None, map(_deed, writes)):
            if not (deed.startswith("updates") and deed == self._last_deed):
                self._line("server", deed)
            self._last_deed = deed

    def ending(self, result: RunResult) -> None:
        colour = "green" if result.outcome.is_success else "red"
        self._line("server", f"{OUTCOMES[result.outcome]}: {one_line(result.reason)}", f"bold {colour}")
        self._last_progress = ""

    def job_failed(self, log: str) -> None:
        self._line(
            "runner", f"The job failed. Its log ends:\n{printable(log[-SHOWN_LOG_CHARACTERS:])}", "red"
        )

    def _line(self, who: str, what: str, style: str = "", indent: int = 0) -> None:
        row = Table.grid(padding=(0, 2))
        row.add_column(width=6, justify="right", style="dim")
        row.add_column(width=10, style=COLOURS.get(who, "bold yellow"))
        row.add_column(overflow="fold")
        text = Text(style=style)
        for index, part in enumerate(what.split("`")):
            text.append(part, "cyan" if index % 2 else None)
        row.add_row(f"{time.monotonic() - self._started:.1f}s", who, Padding.indent(text, indent))
        self._console.print(row)


def _in_short(event: Event) -> str | None:
    """The story leaves out what a log would keep: raw answers, tracebacks and steps that didn't run."""
    if event.progress and (event.progress.phase, event.progress.attempt) == ("proving", 0):
        is_whole = len(event.progress.tasks) > 1 and all(task.merged for task in event.progress.tasks)
        return "Proving the merged work" if is_whole else None
    if event.kind == "result" and event.role == "planner":
        return _plan(event)
    if event.kind == "result":
        return None if event.role == "critic" else _claim(event)
    if event.kind == "feedback":
        return event_line(event.model_copy(update={"text": event.text.partition("\n")[0]}))
    if event.text.startswith("{") or (event.step and event.step.status == "not_run"):
        return None
    return event_line(event)


def _claim(event: Event) -> str | None:
    try:
        answer = WorkerAnswer.model_validate_json(event.text)
    except ValidationError:
        return event_line(event)
    speaker = "resolver" if event.role == "resolver" else "agent"
    text = f"The {speaker} says `{answer.status}`: “{answer.summary}”"
    return event_line(event.model_copy(update={"kind": "status", "text": text}))


def _plan(event: Event) -> str | None:
    try:
        tasks = PlannerAnswer.model_validate_json(event.text).tasks
    except ValidationError:
        return event_line(event)
    steps = [
        task.id + (f" (after {' and '.join(task.depends_on)})" if task.depends_on else "") for task in tasks
    ]
    return one_line(f"The planner says: {', '.join(steps)}")


def _style(event: Event) -> str:
    if event.step:
        return STEP_STYLES.get(event.step.status, "dim")
    if event.critique:
        return "green" if event.critique.approves else "red"
    return {"progress": "bold", "feedback": "yellow", "error": "red", "tool_use": "dim"}.get(event.kind, "")


def _deed(write: Exchange) -> str | None:
    """What a person would notice of one of the server's writes to GitHub."""
    body = write.body or {}
    if write.path.endswith("/dispatches"):
        return "dispatches the workflow, and GitHub starts a runner"
    if found := re.search(r"^POST .*/issues/(\d+)/comments$", write.line):
        first_sentence = as_shown(body["body"]).replace("**", "").partition(". ")[0].removesuffix(".")
        return f"comments on #{found[1]}: “{one_line(first_sentence, 100)}”"
    if write.method == "PATCH" and (boxes := re.findall(r"^- \[([ x])\]", body.get("body", ""), re.M)):
        return f"updates the status comment's checklist and graph: {boxes.count('x')} of {len(boxes)} done"
    if write.path.endswith("/replies"):
        return "answers in the review thread"
    if found := re.search(r"/refs/heads/(.+)", f"{write.path}/{body.get('ref', '')}".rstrip("/")):
        return f"puts the proven commit `{body['sha'][:7]}` on `{found[1]}`"
    if write.path.endswith("/pulls"):
        return f"opens a {'draft ' if body.get('draft') else ''}pull request"
    return None
