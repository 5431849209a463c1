"""A pull request's description: Ralph's report between two markers, and around it what people own.

The closing marker lists a checksum for each line that Ralph wrote, so a line that a person adds or
changes between the markers is told apart and kept.
"""

import asyncio
import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from zlib import crc32

from bot.github.models import FolderItem
from bot.github.repository import GitHubRepository
from bot.report.escape import inert
from bot.report.layout import size

MAX_BODY_BYTES = 65_000
MAX_TEMPLATE_BYTES = 30_000
TEMPLATE_PLACES = (".github", "", "docs")
TEMPLATE_NAME = "pull_request_template"
TEMPLATE_CHOICES = ("ralph", "default", TEMPLATE_NAME)
"""The names that are preferred, in this order, in a folder of several templates."""

_BEGIN = "<!-- ralph:description -->"
_END = re.compile(r"<!-- /ralph:description (?P<extent>whole|partial) (?P<sums>[0-9a-f]*) -->")


@dataclass(frozen=True)
class Description:
    """The text that people own, above and below Ralph's report."""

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


async def template(repo: GitHubRepository) -> str:
    """The repository's template, left for a person to fill in. Empty if there is none, or no clear choice."""
    branch = (await repo.info()).default_branch
    listings = await asyncio.gather(*(repo.folder(place, branch) for place in TEMPLATE_PLACES))
    named = [item for listing in listings for item in listing if _stem(item) == TEMPLATE_NAME]
    files = [item for item in named if item.type != "dir"]
    if named and not files:
        files = _chosen([item for item in await repo.folder(named[0].path, branch) if item.type != "dir"])
    if not files or files[0].size > MAX_TEMPLATE_BYTES:
        return ""
    text = (await repo.file(files[0].path, branch) or b"").decode("utf-8-sig", errors="replace")
    # A sample such as "Fixes #123" would close that issue.
    return f"---\n\n{inert(text).strip()}".replace("\r\n", "\n") if text.strip() else ""


def _chosen(items: list[FolderItem]) -> list[FolderItem]:
    texts = [item for item in items if _stem(item) not in ("", "readme")]
    return (
        texts
        if len(texts) == 1
        else [item for name in TEMPLATE_CHOICES for item in texts if _stem(item) == name]
    )


def _stem(item: FolderItem) -> str:
    """A file's name without its suffix, in lower case. Empty unless the file is Markdown or plain text."""
    path = PurePosixPath(item.name.lower())
    return path.stem if path.suffix in ("", ".md", ".txt") else ""
