"""Keeps text by users and agents as text. Nothing of theirs reaches GitHub but through here.

GitHub finds mentions and references after it has rendered the Markdown, so a backslash doesn't stop
them. Code does. Where there is no Markdown, in titles and commit messages, a zero-width space does.
"""

import re
from collections.abc import Iterable

from bot.core.text import strip_ansi

BREAK = "\N{ZERO WIDTH SPACE}"
ELLIPSIS = "…"

_LINE_END = re.compile(r"\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_UNSHOWABLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)

_BEFORE_NUMBER = r"(?:#|\bGH-|/(?:issues|pull|discussions)/)(?=\d)"
_CLOSING = re.compile(
    rf"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)\b[\s:]*\S{{0,200}}?{_BEFORE_NUMBER}", re.I
)
_MARKER = re.compile(r"<(?=!--\s*/?ralph)")
_NOTIFYING = re.compile(rf"@(?=\w)|{_BEFORE_NUMBER}", re.I)
_SKIPS_CI = re.compile(r"\[(?=(?:skip|no) (?:ci|actions)\]|(?:ci|actions) skip\])", re.I)

_ACTIVE_WORD = re.compile(r"@[\w.-]|#\d|GH-\d|://|www\.|:[a-z+][\w+-]*:", re.I)
_PUNCTUATION = re.compile(r"[\\`*\[\]~$#]|(?<![^\W_])_|_(?![^\W_])|[<>|]|&(?=[\w#])")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "|": "&#124;", "&": "&amp;"}
_BLOCK_START = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[-+=:]))")
_CODE_SPAN = re.compile(r"(?<!`)`([^`]+)`(?!`)")


def printable(value: str) -> str:
    """The text without what would steer a terminal or reorder the text around it."""
    return _UNSHOWABLE.sub("", _LINE_END.sub("\n", strip_ansi(value)))


def one_line(value: str, length: int = 500) -> str:
    # However long the value, only as much is read as the spaces in it could call for.
    line = " ".join(printable(value.strip()[: length * 10]).split())
    return line if len(line) <= length else line[: length - 1].rstrip() + ELLIPSIS


def inert(value: str) -> str:
    """Breaks Ralph's markers and closing keywords, which would work in code once it is in a commit."""
    return _MARKER.sub("<" + BREAK, _CLOSING.sub(lambda found: found[0] + BREAK, value))


def plain(value: str, length: int = 500) -> str:
    """One line for a title or a commit message. It notifies nobody, closes nothing and skips no CI."""
    line = one_line(value, length)
    for pattern in (_NOTIFYING, _SKIPS_CI):
        line = pattern.sub(lambda found: found[0] + BREAK, line)
    return line


def code(value: str, length: int = 200) -> str:
    line = inert(one_line(value, length))
    if not line:
        return ""
    ticks = "`" * (_longest_backticks(line) + 1)
    pad = " " if "`" in line else ""
    return f"{ticks}{pad}{line}{pad}{ticks}"


def text(value: str, length: int = 500) -> str:
    """One line of Markdown that shows exactly `value`."""
    return not_a_block(words(one_line(value, length)))


def prose(value: str, length: int = 500) -> str:
    """Like `text`, but what stands between single backticks is shown as code."""
    parts = _CODE_SPAN.split(one_line(value, length))
    pieces = (code(part, length) if index % 2 else words(part) for index, part in enumerate(parts))
    return not_a_block(side_by_side(pieces).strip())


def side_by_side(pieces: Iterable[str]) -> str:
    """Joins pieces of Markdown. Two runs of backticks that touch would be read as one."""
    kept: list[str] = []
    for piece in filter(None, pieces):
        kept.append(BREAK + piece if kept and kept[-1].endswith("`") and piece.startswith("`") else piece)
    return "".join(kept)


def table_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def fence(value: str, language: str = "text") -> str:
    body = inert(printable(value)).strip("\n")
    ticks = "`" * max(3, _longest_backticks(body) + 1)
    return f"{ticks}{language}\n{body}\n{ticks}"


def diagram_label(value: str, length: int = 40) -> str:
    """Escapes text for a quoted label in Mermaid, which reads `#NN;` as a character."""
    return re.sub(r"[^\w ,…]|_", lambda found: f"#{ord(found[0])};", plain(value, length)) or " "


def _longest_backticks(value: str) -> int:
    return max(map(len, re.findall(r"`+", value)), default=0)


def words(line: str) -> str:
    """Escapes a part of a line that is already `printable`."""
    return " ".join(map(_word, line.split(" ")))


def _word(word: str) -> str:
    if _ACTIVE_WORD.search(word):
        start, end = len(word) - len(word.lstrip("(\"'")), len(word.rstrip(".,;!?)\"'"))
        return word[:start] + code(word[start:end], len(word)) + word[end:]
    return _PUNCTUATION.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), word)


def not_a_block(line: str) -> str:
    return _BLOCK_START.sub(lambda found: found[0] + "\\", line)
