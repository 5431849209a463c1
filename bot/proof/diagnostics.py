"""What a linter, type checker or compiler found, read from any tool's output and compared between runs."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from bot.core.text import strip_ansi

MAX_DIAGNOSTICS = 50_000
DIAGNOSTIC_LENGTH = 300
COMMONPLACE = 20

Diagnostic = tuple[str, int | None, str]
"""Path, line and text."""

END_OF_PROGRAM = "ralph-exit-code"
"""Printed with the exit code after each program, in a run that `keep_going` has rewritten."""

_END = re.compile(rf"{END_OF_PROGRAM} (\d{{1,3}})$")
_PLACE = re.compile(
    r"(?<![\w@+./-])([\w@+./-]*[\w-])(?:[:(]\[?(\d{1,9})(?:[:,]\d+)?[\])]?|\", line (\d{1,9}))?"
)
# ESLint and others print the file once, and then a row for each finding.
_ROW = re.compile(r"\s+(\d{1,9}):\d+\s+(\S.*)")
_SOURCE_EXCERPT = re.compile(r"[\s>\d]*[|│]")


class ProgramResult(NamedTuple):
    exit_code: int
    diagnostics: list[Diagnostic]


def read_diagnostics(
    output: Iterable[str], root: str, paths: Container[str], folders: Sequence[str] = ()
) -> list[Diagnostic] | None:
    """Each line that names one of `paths`, also from one of `folders`. None if there are too many.

    The end of a program is given as an entry with no path, and the exit code in place of a line.
    """
    ended: list[Diagnostic] = []
    diagnostics: list[Diagnostic] = []
    previous = heading = ""
    for raw in output:
        line = strip_ansi(raw[: 4 * DIAGNOSTIC_LENGTH]).replace(f"{root}/", "").rstrip()
        if end := _END.search(line):
            ended += [*_without_progress(diagnostics), ("", int(end[1]), "")]
            diagnostics, heading = [], ""
        if end or _SOURCE_EXCERPT.match(line):
            continue
        # Without a line number, `build` or `test` is more likely a word than a file.
        named = (found for found in _PLACE.finditer(line) if found[2] or "." in found[1] or "/" in found[1])
        places = (
            (found, folder + found[1].removeprefix("./")) for found in named for folder in (*folders, "")
        )
        place, path = next(((found, path) for found, path in places if path in paths), (None, ""))
        if heading and (row := _ROW.fullmatch(line)):
            diagnostics.append((heading, int(row[1]), " ".join(row[2].split())[:DIAGNOSTIC_LENGTH]))
        elif place:
            heading, number = path, place[2] or place[3]
            text = (line[: place.start()] + line[place.end() :]).strip(" :")
            # Ruff and rustc put the place under the message.
            text = previous if text == "-->" else text
            diagnostics.append((heading, int(number) if number else None, text[:DIAGNOSTIC_LENGTH]))
        if len(ended) + len(diagnostics) > MAX_DIAGNOSTICS:
            return None
        previous = line.strip()
    return ended + _without_progress(diagnostics)


def _without_progress(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Where findings have lines, the mentions of files that have none only tell of progress."""
    return [each for each in diagnostics if each[1]] or diagnostics


def by_program(diagnostics: list[Diagnostic]) -> list[ProgramResult]:
    ends = [place for place, (path, _, _) in enumerate(diagnostics) if not path]
    return [
        ProgramResult(diagnostics[end][1] or 0, diagnostics[previous + 1 : end])
        for previous, end in pairwise([-1, *ends])
    ]


def commonplace(diagnostics: list[Diagnostic]) -> set[str]:
    """The texts that so many findings have that the project can't be keeping their rule."""
    counts = Counter(_shape(text) for _, line, text in diagnostics if line and text)
    return {shape for shape, times in counts.items() if times >= COMMONPLACE}


def new_diagnostics(
    before: list[Diagnostic], after: list[Diagnostic], deleted: Container[str], ignored: Container[str] = ()
) -> list[Diagnostic]:
    """Those that only `after` has. Numbers are ignored, and those of a deleted file may have moved.

    `ignored` is a result of `commonplace`.
    """
    known = Counter((None if path in deleted else path, _shape(text)) for path, _, text in before)
    new = []
    for path, line, text in after:
        key = next((key for key in ((path, _shape(text)), (None, _shape(text))) if known[key]), None)
        if key:
            known[key] -= 1
        elif _shape(text) not in ignored:
            new.append((path, line, text))
    return new


def _shape(text: str) -> str:
    return re.sub(r"\b\d+(\.\d+)?(ms|s)?\b", "N", text)
