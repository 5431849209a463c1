"""Shows a run on standard error as it goes, and lets Ctrl-C stop it."""

import asyncio
import signal
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bot.core.events import Event, Progress
from bot.core.result import RunResult
from bot.local.request import Request
from bot.local.result import Result
from bot.local.session import Session
from bot.report.escape import one_line
from bot.report.plain import event_line, result_summary
from bot.report.words import OUTCOMES, PHASES, cost, duration

if TYPE_CHECKING:
    from rich.console import RenderableType

SHOWN_TASKS = 10
SHOWN_LOG_LINES = 15
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


async def watch(request: Request, *, verbose: bool = False, patient: bool = False) -> Result:
    """A `patient` run waits for the hour's calls to free up even if nobody is looking."""
    is_live = sys.stderr.isatty()
    # The process waits for this thread as it ends, after the result has been printed.
    session = Session(request, attended=is_live or patient, disposal=ThreadPoolExecutor(1))
    view = _LiveView(session) if is_live else _View()
    with _stopped_by_signals(session, view), view.shown():
        async for event in session.events():
            view.take(event, verbose)
    return await session


def ending_text(result: Result) -> str:
    details = result.details
    lines = [result_summary(details)]
    if details.log and not details.outcome.is_success:
        lines += [f"  | {one_line(line)}" for line in details.log.splitlines()[-SHOWN_LOG_LINES:]]
    branches = dict.fromkeys(filter(None, [result.branch, *result.task_branches.values()]))
    lines += [f"Branch: {branch}" for branch in branches]
    lines += [*result.remarks, f"Prompts, events and logs: {result.folder}"]
    if _could_go_on(details):
        lines.append(f'To go on: ralph run --continue {result.run_id} ["your answer or guidance"]')
    return "\n".join(lines)


def _could_go_on(details: RunResult) -> bool:
    return not details.outcome.is_success and bool(details.tasks)


class _View:
    """One line per event."""

    def __init__(self) -> None:
        self._last_phase = ""

    @contextmanager
    def shown(self) -> Iterator[None]:
        yield

    def take(self, event: Event, verbose: bool) -> None:
        line = event_line(event, verbose)
        if event.progress and line:
            # A phase is told again without its attempt when that has ended.
            is_told, self._last_phase = self._last_phase.startswith(line), line
            if is_told:
                return
        if line:
            self.say(line)

    def say(self, line: str, style: str = "") -> None:
        print(line, file=sys.stderr)


class _LiveView(_View):
    """Events scroll by above a panel with the run's state."""

    def __init__(self, session: Session) -> None:
        from rich.console import Console
        from rich.spinner import Spinner

        self._session = session
        self._console = Console(stderr=True, highlight=False, markup=False, emoji=False)
        self._spinner = Spinner("dots", style="cyan")
        self._progress = Progress(phase="setting_up")
        self._started = time.monotonic()

    @contextmanager
    def shown(self) -> Iterator[None]:
        from rich.live import Live

        with Live(console=self._console, get_renderable=self._panel, transient=True, refresh_per_second=8):
            yield

    def take(self, event: Event, verbose: bool) -> None:
        if event.progress:
            self._progress = event.progress
        elif line := event_line(event, verbose):
            self.say(line, _style(event))

    def say(self, line: str, style: str = "") -> None:
        self._console.print(line, style=style)

    def _panel(self) -> "RenderableType":
        from rich.console import Group
        from rich.text import Text

        progress, wait = self._progress, self._session.waiting
        parts = [PHASES[progress.phase]]
        if wait:
            left = max(0, int((wait.until or 0) - time.time()))
            parts = [
                f"Going on in {left // 3600}:{left // 60 % 60:02}:{left % 60:02}" if wait.until else "Paused"
            ]
        elif progress.attempt:
            parts.append(f"attempt {progress.attempt} of {progress.max_attempts}")
        parts += [
            duration(time.monotonic() - self._started),
            cost(progress.spend),
            "Ctrl-C stops and keeps the work",
        ]
        self._spinner.update(text=Text(" · ".join(parts)))
        rows = []
        if len(progress.tasks) > 1:
            active_first = sorted(progress.tasks, key=lambda task: task.status not in ("running", "merging"))
            for task in active_first[:SHOWN_TASKS]:
                state = (
                    OUTCOMES[task.outcome].lower()
                    if task.outcome
                    else "merged"
                    if task.merged
                    else task.status
                )
                style = "dim" if task.status == "pending" else ""
                rows.append(Text(f"  {state:<16} {one_line(task.title, 100)}", style, no_wrap=True))
            if hidden := len(progress.tasks[SHOWN_TASKS:]):
                rows.append(Text(f"  and {hidden} more", "dim"))
        return Group(Text(), self._spinner, *rows)


def _style(event: Event) -> str:
    if event.step:
        return {"passed": "green", "failed": "red", "needs_review": "yellow"}.get(event.step.status, "dim")
    if event.critique:
        return "green" if event.critique.approves else "yellow"
    return {"error": "red", "feedback": "yellow", "message": "", "status": ""}.get(event.kind, "dim")


@contextmanager
def _stopped_by_signals(session: Session, view: _View) -> Iterator[None]:
    loop = asyncio.get_running_loop()

    def stop() -> None:
        session.stop()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        view.say("Stopping and keeping the work. Press Ctrl-C again to quit at once.", "yellow")

    for number in _STOPS:
        loop.add_signal_handler(number, stop)
    try:
        yield
    finally:
        for number in _STOPS:
            loop.remove_signal_handler(number)
