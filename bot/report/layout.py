"""Blocks of Markdown that fit a size. What doesn't fit is left out whole, so no fence or fold is cut."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Literal, TypeVar

from bot.report.escape import ELLIPSIS, fence, printable, table_row
from bot.report.markdown import harmless, quoted_lines

MAX_BYTES = 60_000
"""The size of a description or a check. GitHub takes 65,535 bytes; the rest is room for markers."""
LEFT_OUT = "_Some details were left out to fit GitHub's size limit._"
_NOTE_BYTES = 80

T = TypeVar("T")


def size(markdown: str) -> int:
    return len(markdown.encode())


def document(blocks: Iterable[str], budget: int = MAX_BYTES) -> str:
    """Joins the blocks that fit. Earlier ones have the first claim on the room."""
    kept: list[str] = []
    room = budget - _NOTE_BYTES
    complete = True
    for block in filter(None, blocks):
        if size(block) + 2 <= room:
            kept.append(block)
            room -= size(block) + 2
        else:
            complete = False
    return "\n\n".join(kept if complete else [*kept, LEFT_OUT])


def section(heading: str, *blocks: str) -> str:
    body = "\n\n".join(filter(None, blocks))
    return f"### {heading}\n\n{body}" if body else ""


def fold(summary: str, *blocks: str, budget: int = 16_000) -> str:
    """A collapsed section. `summary` must be Ralph's own words: Markdown's escapes don't hold there."""
    body = document(blocks, budget)
    return f"<details>\n<summary>{summary}</summary>\n\n{body}\n\n</details>" if body else ""


def alert(kind: Literal["NOTE", "IMPORTANT", "WARNING"], *paragraphs: str) -> str:
    return f"> [!{kind}]\n> " + "\n>\n> ".join(filter(None, paragraphs))


def bullets(items: Sequence[str], budget: int = 6000, most: int = 20) -> str:
    return bullets_of(items, str, budget, most)


def bullets_of(items: Sequence[T], word: Callable[[T], str], budget: int = 6000, most: int = 20) -> str:
    """A list for which only the items that fit are put into words."""
    shown = _first(map(word, islice(items, most)), budget)
    if left := len(items) - len(shown):
        shown.append(f"and {left:,} more")
    return "\n".join(f"- {item}" for item in shown)


def table(header: Sequence[str], rows: Sequence[Sequence[str]], budget: int = 12_000) -> str:
    if not rows:
        return ""
    shown = _first(map(table_row, rows), budget)
    lines = [table_row(header), table_row([":--"] * len(header)), *shown]
    if left := len(rows) - len(shown):
        lines.append(f"\nAnd {left:,} more.")
    return "\n".join(lines)


def quote(value: str, budget: int = 6000) -> str:
    """A block quote of Markdown by a user or an agent, with its lists, tables and code."""
    whole, length = value.strip(), budget
    while True:
        shown = quoted_lines(harmless(whole if len(whole) <= length else whole[:length] + ELLIPSIS))
        if size(shown) <= budget or not length:
            return shown
        length = min(length, len(whole)) * budget // size(shown) * 9 // 10


def excerpt(value: str, language: str = "text", budget: int = 4000) -> str:
    """The start of a file or a diff."""
    whole = printable(value).encode()
    start = whole[:budget].decode(errors="ignore")
    return fence(start if len(whole) <= budget else f"{start}\n{ELLIPSIS}", language) if whole.strip() else ""


def log_tail(value: str, budget: int = 4000) -> str:
    whole = printable(value).encode()
    end = whole[-budget:].decode(errors="ignore")
    return fence(end if len(whole) <= budget else f"{ELLIPSIS}\n{end}") if whole.strip() else ""


def link(label: str, url: str) -> str:
    """A link, or nothing without a `url`. Neither part is escaped, so both must be Ralph's own."""
    return f"[{label}]({url})" if url else ""


def dotted(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def _first(lines: Iterable[str], budget: int) -> list[str]:
    kept = []
    for line in lines:
        budget -= size(line) + 3
        if budget < 0:
            break
        kept.append(line)
    return kept
