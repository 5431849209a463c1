"""Splits a patch from `Repository.diff` into files and numbered lines."""

import codecs
import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

SHOWN_LINES = 5000
"""The most lines shown of the whole diff. The rest is counted, and is in the plain file."""

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@")
_NOTES = {
    "new file mode": "added",
    "deleted file mode": "deleted",
    "new mode": "mode changed",
}
_HIDDEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff]")


class DiffLine(NamedTuple):
    kind: Literal["added", "removed", "same", "hunk"]
    old: int | None
    new: int | None
    text: str


@dataclass
class DiffFile:
    path: str
    notes: list[str] = field(default_factory=list)
    lines: list[DiffLine] = field(default_factory=list)
    added: int = 0
    removed: int = 0
    left_out: int = 0


class Diff(NamedTuple):
    files: list[DiffFile]
    omissions: list[str]
    """What the patch says that it lacks: a file that was too large, or its own end."""


def parse(diff: str) -> Diff:
    files: list[DiffFile] = []
    omissions = []
    old = new = shown = 0
    in_hunk = False
    for text in diff.removesuffix("\n").split("\n") if diff else []:
        if text.startswith("["):
            omissions.append(_revealed(text[1:-1]))
            continue
        if text.startswith("diff --git ") or not files:
            files.append(DiffFile(_path(text)))
            in_hunk = False
        file = files[-1]
        if hunk := _HUNK.match(text):
            in_hunk, old, new = True, int(hunk[1]), int(hunk[2])
            line = DiffLine("hunk", None, None, text)
        elif not in_hunk:
            file.notes += [note for start, note in _NOTES.items() if text.startswith(start)]
            continue
        elif text.startswith("+"):
            line = DiffLine("added", None, new, text[1:])
            new, file.added = new + 1, file.added + 1
        elif text.startswith("-"):
            line = DiffLine("removed", old, None, text[1:])
            old, file.removed = old + 1, file.removed + 1
        elif text.startswith(" "):
            line = DiffLine("same", old, new, text[1:])
            old, new = old + 1, new + 1
        else:
            line = DiffLine("hunk", None, None, text)
        if (shown := shown + 1) <= SHOWN_LINES:
            file.lines.append(line._replace(text=_revealed(line.text.removesuffix("\r"))))
        else:
            file.left_out += 1
    return Diff(files, omissions)


def _revealed(text: str) -> str:
    """Spells out the invisible characters that make code read otherwise than it runs."""
    return _HIDDEN.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def _path(header: str) -> str:
    """The file of a `diff --git` line. Both halves name the same one, since a rename comes as two files."""
    both = header.removeprefix("diff --git ")
    return _unquoted(both[len(both) // 2 + 1 :]).removeprefix("b/") if both != header else ""


def _unquoted(path: str) -> str:
    if path.startswith('"'):
        path = codecs.decode(path[1:-1].encode(), "unicode_escape", "replace")
        path = path.encode("latin-1", "replace").decode(errors="replace")
    return _revealed(path)
