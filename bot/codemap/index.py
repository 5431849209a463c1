"""Builds code maps from live folders, parsing each content once."""

import asyncio
import hashlib
import os
import stat
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bot.codemap.graph import CodeMap
from bot.codemap.languages import BY_SUFFIX, is_manifest, suffix_of
from bot.codemap.layout import Layout
from bot.codemap.outline import Outline
from bot.codemap.parsing import parse
from bot.workspace import Folder, TooLarge, Worktree, leftovers
from bot.workspace.git import run_git
from bot.workspace.sources import ANY_OWNER

MAX_FILE_BYTES = 2**20
"""The largest file that is mapped. Larger sources are generated or vendored."""
MAX_TOTAL_BYTES = 256 * 2**20
MINIFIED_LINE_BYTES = 500
SETTLED_NANOSECONDS = 50_000_000
"""The age below which a file can change again and keep its timestamp."""

_LIST = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
_SKIPPED_FOLDERS = frozenset({".git", *leftovers.FOLDERS})


class _Seen(NamedTuple):
    stamp: tuple[int, int, int]
    sha: str


class Indexer:
    """Builds code maps and caches what it parses. Keep one for a whole run."""

    def __init__(self) -> None:
        self._outlines: dict[tuple[str, str], Outline] = {}
        self._manifests: dict[str, str] = {}
        self._on_disk: dict[Path, dict[str, _Seen]] = {}
        self._indexing = asyncio.Lock()

    async def of_worktree(self, tree: Worktree) -> CodeMap:
        """Maps the agent's live tree. Git lists the files in the sandbox, and they are read as hostile."""
        name = f"files-{uuid.uuid4().hex}"
        listing = ["sh", "-c", 'exec git "$@" >"$0"', f"{tree.scratch_inside}/{name}", *_LIST]
        done = await tree.run(listing, network=False, read_only=True, timeout=60)
        try:
            paths = _split(tree.scratch_files.read(name) or b"")
        finally:
            tree.scratch_files.remove(name)
        return await self._of_folder(tree.files, paths if done.ok else tree.files.walk(skip=_SKIPPED_FOLDERS))

    async def of_checkout(self, root: Path) -> CodeMap:
        """Maps the user's own checkout, with what is not yet committed."""
        return await self._of_folder(Folder(root), _split(await run_git(root, *_LIST, env=ANY_OWNER)))

    async def _of_folder(self, folder: Folder, paths: list[str]) -> CodeMap:
        async with self._indexing:
            shas, contents = await asyncio.to_thread(self._read_changed, folder, paths)
            return await self._build(
                (path for path in paths if path in shas or not _is_wanted(path)), shas, contents
            )

    def _read_changed(self, folder: Folder, paths: list[str]) -> tuple[dict[str, str], dict[str, bytes]]:
        seen = self._on_disk.setdefault(folder.root, {})
        shas, contents, total = {}, {}, 0
        settled = time.time_ns() - SETTLED_NANOSECONDS
        for path in filter(_is_wanted, paths):
            with suppress(OSError, ValueError):
                status = os.lstat(f"{folder.root}/{path}")
                if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
                    continue
                if (total := total + status.st_size) > MAX_TOTAL_BYTES:
                    raise TooLarge("The source code to be mapped", MAX_TOTAL_BYTES)
                stamp = status.st_ino, status.st_ctime_ns, status.st_size
                if (known := seen.get(path)) and known.stamp == stamp and self._knows(path, known.sha):
                    shas[path] = known.sha
                elif file := folder.open(path):
                    with file:
                        content = file.read(MAX_FILE_BYTES)
                    shas[path] = sha = hashlib.sha1(content).hexdigest()
                    contents[sha] = content
                    if status.st_ctime_ns < settled:
                        seen[path] = _Seen(stamp, sha)
        return shas, contents

    def _knows(self, path: str, sha: str) -> bool:
        suffix = suffix_of(path)
        parsed = suffix not in BY_SUFFIX or (suffix, sha) in self._outlines
        return parsed and (sha in self._manifests or not is_manifest(path))

    async def _build(self, paths: Iterable[str], shas: dict[str, str], contents: dict[str, bytes]) -> CodeMap:
        keys = {path: (suffix_of(path), shas[path]) for path in sorted(shas) if suffix_of(path) in BY_SUFFIX}
        new = list({key for key in keys.values() if key not in self._outlines})
        outlines = await parse([(suffix, unless_minified(contents[sha])) for suffix, sha in new])
        self._outlines.update(zip(new, outlines, strict=True))
        manifests = {path: sha for path, sha in shas.items() if is_manifest(path)}
        for sha in set(manifests.values()) - self._manifests.keys():
            self._manifests[sha] = contents[sha].decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        return CodeMap(
            Layout(
                {path: self._outlines[key] for path, key in keys.items()},
                {path: self._manifests[sha] for path, sha in manifests.items()},
                frozenset(paths),
            )
        )


def _split(listing: bytes) -> list[str]:
    return [
        path for path in listing.decode(errors="replace").split("\0") if path and not path.startswith("/")
    ]


def _is_wanted(path: str) -> bool:
    return (suffix_of(path) in BY_SUFFIX or is_manifest(path)) and _SKIPPED_FOLDERS.isdisjoint(
        path.split("/")
    )


def unless_minified(content: bytes) -> bytes:
    return b"" if len(content) > MINIFIED_LINE_BYTES * (content.count(b"\n") + 4) else content
