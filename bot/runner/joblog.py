"""The Actions job's log. Whatever an agent prints stays text there."""

import secrets
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Self, TextIO

from bot.core.events import Event
from bot.core.masking import Mask
from bot.core.result import RunResult, Suspension
from bot.report.checks import Annotation
from bot.report.ending import job_summary
from bot.report.escape import printable
from bot.report.plain import EventLines, as_text, result_lines

_WAITS = {
    "paused": "Paused. The work is saved.",
    "usage_limit": "The model's usage limit is reached. The work is saved and goes on at the reset.",
    "call_limit": "This hour's engine calls are used up. The work is saved and goes on when there are more.",
    "time_limit": "The work is saved and goes on in a new job.",
}


class JobLog:
    """Writes the log. Inside `with`, workflow commands are off, and no line could be one anyway."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._started = time.monotonic()
        self._resume = secrets.token_hex(16)
        self._lines = EventLines()
        self.mask = Mask()

    def __enter__(self) -> Self:
        self._write(f"\n::stop-commands::{self._resume}")  # an installer may have left its last line open
        return self

    def __exit__(self, *_: object) -> None:
        self._write(f"::{self._resume}::")

    def hide(self, values: Iterable[str]) -> None:
        """Masks secrets here rather than with `add-mask`, which prints them if GitHub ignores the command."""
        self.mask = Mask([*self.mask.secrets, *values])

    def say(self, text: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        # `::` is a command only at the start of a line; the older `##[` is one anywhere.
        margin = f"{minutes:3}:{seconds:02} "
        # Masked after cleaning, which could join a secret's halves.
        for line in self.mask(printable(text)).strip().splitlines():
            self._write(f"{margin}{line}".replace("##[", "## [").rstrip())
            margin = "     | "

    def event(self, event: Event) -> None:
        if text := as_text(self._lines.of(event)):
            self.say(f"== {text}" if event.progress else text)

    def ending(self, ending: RunResult | Suspension) -> None:
        text = (
            _WAITS[ending.reason]
            if isinstance(ending, Suspension)
            else f"{as_text(result_lines(ending))}\n{ending.log}"
        )
        self.say(f"== {text}")

    def annotate(self, annotations: Iterable[Annotation]) -> None:
        """Puts notes on lines of the diff. Call it after the `with` block, once commands work again."""
        for note in annotations:
            place = {
                "file": note.path,
                "line": note.start_line,
                "endLine": note.end_line,
                "title": note.title,
            }
            properties = ",".join(
                f"{key}={_escaped(self.mask(str(value)), ':,')}" for key, value in place.items()
            )
            level = "error" if note.annotation_level == "failure" else note.annotation_level
            self._write(f"::{level} {properties}::{_escaped(self.mask(note.message))}")

    def _write(self, line: str) -> None:
        self._stream.write(f"{line}\n")
        self._stream.flush()


def _escaped(text: str, separators: str = "") -> str:
    """Text for a workflow command, which it can neither end nor add a property to."""
    return "".join(f"%{ord(each):02X}" if each in f"%\r\n{separators}" else each for each in text)


def write_summary(ending: RunResult | Suspension, file: Path) -> None:
    """Writes the summary that the page of the Actions run shows."""
    with file.open("a", encoding="utf-8") as summary:
        print(_WAITS[ending.reason] if isinstance(ending, Suspension) else job_summary(ending), file=summary)
