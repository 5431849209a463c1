"""Rebuilds a change's tree on GitHub, in few writes and with one file in memory beyond a batch."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import PurePosixPath

from bot.core.changes import SUBMODULE_MODE, Entry
from bot.github.errors import Refused
from bot.github.git import GitData
from bot.github.repository import GitHubRepository
from bot.report import halts

# GitHub gives up on a request after 10 s, which larger trees exceed.
BATCH_ENTRIES = 100
BATCH_BYTES = 2**20
INLINE_BYTES = 2**18
_ABOUT_CONTENT = (400, 409, 413, 422)

ReadBlob = Callable[[str], Awaitable[bytes]]
_Item = dict[str, str | None]


async def build_tree(repo: GitHubRepository, tree: str, entries: Sequence[Entry], read_blob: ReadBlob) -> str:
    """Apply the entries to `tree`, and give the new tree. Raises Halt, naming a file that GitHub refuses.

    A later try goes on from the last batch: under a rate limit, starting again each time might never end.
    """
    key = sha256(repr((repo.full_name, tree, entries)).encode()).hexdigest()
    done, tree = repo.tree_progress.get(key, (0, tree))
    deleted = [entry for entry in entries if entry.sha is None]
    written = [entry for entry in entries if entry.sha is not None]
    ordered = deleted + written
    # GitHub doesn't say what it makes of a path that is both a file and a folder in one request.
    swapped = _paths(deleted) & _folders(written) or _paths(written) & _folders(deleted)
    for end in (len(deleted), len(ordered)) if swapped else (len(ordered),):
        async for batch in _batches(repo.git, ordered[done:end], read_blob):
            repo.tree_progress[key] = done, tree
            done, tree = done + len(batch), await _apply(repo.git, tree, batch)
    return tree


async def _batches(git: GitData, entries: Sequence[Entry], read_blob: ReadBlob) -> AsyncIterator[list[_Item]]:
    batch: list[_Item] = []
    size = 0
    uploaded: set[str] = set()
    for entry in entries:
        kind = "commit" if entry.mode == SUBMODULE_MODE else "blob"
        item: _Item = {"path": entry.path, "mode": entry.mode, "type": kind, "sha": entry.sha}
        if entry.sha and entry.has_blob and entry.sha not in uploaded:
            content = await read_blob(entry.sha)
            if inline := _as_text(content):
                del item["sha"]
                item["content"] = inline
                size += len(content)
            else:
                await upload(git, entry.path, entry.sha, content)
                uploaded.add(entry.sha)
        batch.append(item)
        if len(batch) == BATCH_ENTRIES or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _as_text(content: bytes) -> str | None:
    if len(content) <= INLINE_BYTES and b"\0" not in content:
        with suppress(UnicodeDecodeError):
            return content.decode()
    return None


async def upload(git: GitData, path: str, sha: str, content: bytes) -> None:
    """Send a blob, unless GitHub has it: GitHub takes only 80 writes a minute."""
    if await git.has_blob(sha):
        return
    try:
        await git.create_blob(content)
    except Refused as error:
        if error.status not in _ABOUT_CONTENT:
            raise
        raise halts.file_refused(path, error.message) from error


async def _apply(git: GitData, tree: str, batch: list[_Item]) -> str:
    try:
        return await git.create_tree(tree, batch)
    except Refused as error:
        if error.status not in _ABOUT_CONTENT:
            raise
        if len(batch) == 1:
            raise halts.file_refused(str(batch[0]["path"]), error.message) from error
    # GitHub doesn't name the entry that it refused. Halving finds it.
    half = len(batch) // 2
    return await _apply(git, await _apply(git, tree, batch[:half]), batch[half:])


def _paths(entries: Sequence[Entry]) -> set[str]:
    return {entry.path for entry in entries}


def _folders(entries: Sequence[Entry]) -> set[str]:
    return {str(folder) for entry in entries for folder in PurePosixPath(entry.path).parents}
