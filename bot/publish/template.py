"""The repository's pull request template. Its boxes are promises that only a person can make."""

import asyncio
from pathlib import PurePosixPath

from bot.github.models import FolderItem
from bot.github.repository import GitHubRepository
from bot.report.escape import inert

PLACES = (".github", "", "docs")
NAME = "pull_request_template"
CHOICES = ("ralph", "default", NAME)
"""Of several in a folder, the first with one of these names is taken."""
MAX_BYTES = 30_000


async def template(repo: GitHubRepository) -> str:
    """As it goes below the report. Empty if there is none, or no telling which one is meant."""
    branch = (await repo.info()).default_branch
    listings = await asyncio.gather(*(repo.folder(place, branch) for place in PLACES))
    named = [item for listing in listings for item in listing if _stem(item) == NAME]
    files = [item for item in named if item.type != "dir"]
    if named and not files:
        files = _chosen([item for item in await repo.folder(named[0].path, branch) if item.type != "dir"])
    if not files or files[0].size > MAX_BYTES:
        return ""
    text = (await repo.file(files[0].path, branch) or b"").decode("utf-8-sig", errors="replace")
    # A sample such as "Fixes #123" would close that issue.
    return f"---\n\n{inert(text).strip()}".replace("\r\n", "\n") if text.strip() else ""


def _chosen(items: list[FolderItem]) -> list[FolderItem]:
    texts = [item for item in items if _stem(item) not in ("", "readme")]
    return texts if len(texts) == 1 else [item for name in CHOICES for item in texts if _stem(item) == name]


def _stem(item: FolderItem) -> str:
    """In lower case, and empty unless the file is Markdown or plain text."""
    path = PurePosixPath(item.name.lower())
    return path.stem if path.suffix in ("", ".md", ".txt") else ""
