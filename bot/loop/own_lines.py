"""Tells this run's lines from those that the branch already had, which a worker must not be asked to drop."""

import re
from collections.abc import Sequence

from bot.core.proof import Block
from bot.workspace import Repository

MOST_FILES = 100
"""A worker is not asked about more files than this at once."""
_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))?", re.MULTILINE)


async def own_to_review(
    repository: Repository, start: str, commit: str, blocks: Sequence[Block]
) -> list[Block]:
    """The blocks that need review, and in which `commit` differs from the run's `start`."""
    asked = [block for block in blocks if block.needs_review]
    places: dict[str, list[range]] = {}
    for path in list(dict.fromkeys(block.path for block in asked))[:MOST_FILES]:
        patch = await repository.git("diff-tree", "-r", "-p", "-U0", "--text", start, commit, "--", path)
        hunks = ((int(first), int(length or 1)) for first, length in _HUNK.findall(patch))
        # Git puts a deletion at the line before it, and a block at the line after.
        places[path] = [range(first, first + (length or 2)) for first, length in hunks]
    return [
        block
        for block in asked
        if any(lines.start <= block.end and block.start < lines.stop for lines in places.get(block.path, []))
    ]
