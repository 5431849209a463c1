"""Ralph's part of a pull request's description, between two markers. The rest belongs to people.

The closing marker lists a checksum for each line that Ralph wrote, so a line that a person adds or
changes between the markers is told apart and kept.
"""

import re
from dataclasses import dataclass
from zlib import crc32

from bot.report.layout import size

MAX_BODY_BYTES = 65_000

_BEGIN = "<!-- ralph:description -->"
_END = re.compile(r"<!-- /ralph:description (?P<extent>whole|partial) (?P<sums>[0-9a-f]*) -->")


@dataclass(frozen=True)
class Description:
    """What a new report is set between."""

    above: str = ""
    below: str = ""
    partial: bool = False
    """Whether the last report said that tasks are missing."""

    @classmethod
    def read(cls, body: str) -> "Description":
        body = body.replace("\r\n", "\n")
        end = _END.search(body)
        if end is None:
            return cls(below=body.replace(_BEGIN, "").strip())
        above, begin, report = body[: end.start()].partition(_BEGIN)
        if not begin:
            above, report = "", above
        sums = set(re.findall(".{6}", end["sums"]))
        added = "\n".join(line if _checksum(line) not in sums else "" for line in report.split("\n"))
        below = [re.sub(r"\n{3,}", "\n\n", added).strip("\n"), body[end.end() :].strip("\n")]
        return cls(above.strip("\n"), _joined(*below), end["extent"] == "partial")

    @property
    def room(self) -> int:
        return MAX_BODY_BYTES - size(self.above) - size(self.below)

    def around(self, report: str, partial: bool) -> str:
        sums = "".join(dict.fromkeys(_checksum(line) for line in report.split("\n") if line.strip()))
        end = f"<!-- /ralph:description {'partial' if partial else 'whole'} {sums} -->"
        return _joined(self.above, f"{_BEGIN}\n{report}", end, self.below)


def _checksum(line: str) -> str:
    return f"{crc32(line.strip().encode()):08x}"[:6]


def _joined(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part.strip())
