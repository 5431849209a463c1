"""Shows a run on standard error as it goes, and lets Ctrl-C stop it."""

import asyncio
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from bot.core.config import Config
from bot.core.errors import InputError
from bot.core.events import Event, Progress
from bot.core.tasks import TaskState
from bot.local.consent import NotAgreed, agree, require_agreement
from bot.local.request import LocalRequest
from bot.local.result import Result
from bot.local.session import Session
from bot.report.coloured import coloured, verbatim
from bot.report.escape import one_line
from bot.report.layout import dotted
from bot.report.marked_diff import marked_diff
from bot.report.plain import EventLines, TerminalLine, as_text, commit_table, quoted, result_lines
from bot.report.words import activity, cost, duration, task_state

SHOWN_TASKS = 10
SHOWN_LOG_LINES = 15


async def watch(request: LocalRequest, *, verbose: bool = False, patient: bool = False) -> Result:
    """Runs the request and shows it. A `patient` run waits for the hour's calls even with no terminal."""
    while True:
        try:
            return await _watch(request, verbose, patient)
        except NotAgreed as error:
            _ask(error)


def ask_for_agreement(checkout: Path, config: Config, overrides: Config, *, engines: bool = True) -> None:
    """Asks now what `watch` would ask. Raises InputError unless the user agrees, or has before."""
    try:
        require_agreement(checkout, config, overrides, engines=engines)
    except NotAgreed as error:
        _ask(error)


def _ask(error: NotAgreed) -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        raise error
    print(error.question, file=sys.stderr)
    print(
        "Agree to them, for this checkout and until they change? [y/N] ", end="", file=sys.stderr, flush=True
    )
    # The event loop's own handler would wait for the answer before it took a Ctrl-C.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        answer = sys.stdin.readline()
    finally:
        signal.signal(signal.SIGINT, handler)
    if answer.strip().lower() not in ("y", "yes"):
        raise InputError(
            "You did not agree, so nothing was run. Flags and --config can replace those settings."
        )
    agree(error.checkout, error.settings)


async def _watch(request: LocalRequest, verbose: bool, patient: bool) -> Result:
    is_live = sys.stderr.isatty()
    session = Session(request, attended=is_live or patient)
    keeps_work = not request.goal
    view = _LiveView(session, verbose, keeps_work) if is_live else _View(verbose)
    with _stopped_by_signals(session, view, keeps_work), view.shown():
        async for event in session.events():
            view.take(event)
    return await session


def show_marked_diff(result: Result, stream: TextIO) -> None:
    """Prints the change with the evidence for each line, if there is any."""
    if result.proof and result.proof.blocks and result.details.diff:
        lines = marked_diff(result.details.diff, result.proof.blocks)
        print(file=stream)
        if stream.isatty():
            Console(file=stream).print(*map(verbatim, lines), sep="\n", soft_wrap=True)
        else:
            print(as_text(lines), file=stream)


def show_ending(result: Result, stream: TextIO, *, is_proof: bool = False) -> None:
    """Prints the result. That of `ralph prove` has no work to go on with, and may cover several commits."""
    details = result.details
    lines = commit_table(details) if is_proof and len(details.tasks) > 1 else result_lines(details)
    if details.log and not details.outcome.is_success:
        lines += [line._replace(style="dim", indent=2) for line in quoted(details.log)[-SHOWN_LOG_LINES:]]
    print(file=stream)
    if stream.isatty():
        Console(file=stream).print(*map(coloured, lines))
    else:
        print(as_text(lines), file=stream)
    # These hold names and commands to be copied, so nothing wraps them.
    print("", *_whereabouts(result, is_proof), sep="\n", file=stream, flush=True)


def _whereabouts(result: Result, is_proof: bool) -> Iterator[str]:
    for branch in dict.fromkeys(filter(None, [result.branch, *result.task_branches.values()])):
        yield f"Branch: {branch}"
    yield from result.remarks
    yield f"{'Logs' if is_proof else 'Prompts, events and logs'}: {result.folder}"
    if result.details.tasks and not (is_proof or result.outcome.is_success):
        yield f'To go on: ralph run --continue {result.run_id} ["your answer or guidance"]'


class _View:
    """The view for a pipe or a file: the events' lines and nothing else."""

    def __init__(self, verbose: bool) -> None:
        self._lines = EventLines(verbose)

    def shown(self) -> AbstractContextManager[object]:
        return nullcontext()

    def take(self, event: Event) -> None:
        for line in self._lines.of(event):
            self.say(line)

    def say(self, line: TerminalLine) -> None:
        print(line, file=sys.stderr)


class _LiveView(_View):
    """The view for a terminal: events scroll by above a panel with the run's state."""

    def __init__(self, session: Session, verbose: bool, keeps_work: bool) -> None:
        super().__init__(verbose)
        self._session = session
        self._hint = "Ctrl-C stops and keeps the work" if keeps_work else "Ctrl-C stops"
        self._console = Console(file=sys.stderr)
        self._spinner = Spinner("dots", style="cyan")
        self._progress = Progress(phase="setting_up")
        self._started = time.monotonic()

    def shown(self) -> AbstractContextManager[object]:
        return Live(console=self._console, get_renderable=self._panel, transient=True, refresh_per_second=8)

    def take(self, event: Event) -> None:
        self._progress = event.progress or self._progress
        super().take(event)

    def say(self, line: TerminalLine) -> None:
        self._console.print(coloured(line))

    def _panel(self) -> Group:
        self._spinner.update(text=Text(self._state()))
        rows = [Text(str(row), row.style, no_wrap=True) for row in _task_rows(self._progress.tasks)]
        return Group(Text(), self._spinner, *rows)

    def _state(self) -> str:
        doing = activity(self._progress)
        if wait := self._session.waiting:
            left = timedelta(seconds=max(0, int((wait.until or 0) - time.time())))
            doing = f"Going on in {left}" if wait.until else "Paused"
        spend = self._progress.spend
        spent = cost(spend) if spend.usd else ""
        return dotted(doing, duration(time.monotonic() - self._started), spent, self._hint)


def _task_rows(tasks: list[TaskState]) -> list[TerminalLine]:
    if len(tasks) < 2:
        return []
    active_first = sorted(tasks, key=lambda task: task.status not in ("running", "merging"))
    rows = [
        TerminalLine(
            f"{task_state(task):<16} {one_line(task.title, 100)}",
            "dim" if task.status == "pending" else "",
            2,
        )
        for task in active_first[:SHOWN_TASKS]
    ]
    if hidden := len(tasks[SHOWN_TASKS:]):
        rows.append(TerminalLine(f"and {hidden:,} more", "dim", 2))
    return rows


def stop_signals() -> list[signal.Signals]:
    """The signals that ask Ralph to stop. Under `nohup`, a closed terminal is not one of them."""
    outlives_terminal = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([] if outlives_terminal else [signal.SIGHUP])]


@contextmanager
def _stopped_by_signals(session: Session, view: _View, keeps_work: bool) -> Iterator[None]:
    stopping = "Stopping and keeping the work" if keeps_work else "Stopping"
    loop = asyncio.get_running_loop()

    def stop() -> None:
        session.stop()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        view.say(TerminalLine(f"{stopping}. Press Ctrl-C again to quit at once.", "yellow"))

    stops = stop_signals()
    for number in stops:
        loop.add_signal_handler(number, stop)
    try:
        yield
    finally:
        for number in stops:
            loop.remove_signal_handler(number)
