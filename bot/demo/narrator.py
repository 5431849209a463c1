"""Prints what happens in a scenario, a line at a time."""

import re
import time
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table

from bot.core.events import Event
from bot.core.result import RunResult
from bot.demo.github import Exchange
from bot.demo.pages import as_shown
from bot.report.coloured import coloured
from bot.report.escape import one_line, printable
from bot.report.plain import EventLines, TerminalLine, verdict_line

COLOURS = {"server": "bold blue", "runner": "blue"}
SHOWN_LOG_CHARACTERS = 4000


class Narrator:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._started = time.monotonic()
        self._lines = EventLines()
        self._last_action = ""

    def person(self, who: str, what: str) -> None:
        self._say(who, TerminalLine(what, "bold"))

    def report(self, events: Sequence[Event], writes: Sequence[Exchange]) -> None:
        for event in events:
            for line in self._lines.of(event):
                self._say("runner", line)
        for action in filter(None, map(_describe, writes)):
            if not (action.startswith("updates") and action == self._last_action):
                self._say("server", TerminalLine(action))
            self._last_action = action

    def ending(self, result: RunResult) -> None:
        self._say("server", verdict_line(result))
        self._lines = EventLines()

    def job_failed(self, log: str) -> None:
        end = printable(log[-SHOWN_LOG_CHARACTERS:])
        self._say("runner", TerminalLine(f"The job failed. Its log ends:\n{end}", "red"))

    def _say(self, who: str, line: TerminalLine) -> None:
        row = Table.grid(padding=(0, 2))
        row.add_column(width=6, justify="right", style="dim")
        row.add_column(width=10, style=COLOURS.get(who, "bold yellow"))
        row.add_column(overflow="fold")
        row.add_row(f"{time.monotonic() - self._started:.1f}s", who, coloured(line))
        self._console.print(row)


def _describe(write: Exchange) -> str | None:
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
