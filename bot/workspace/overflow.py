"""Deletes the huge files that a command wrote up to a cap, so that the work beside them can be stored."""

import os
import shutil
import signal
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bot.core.text import named
from bot.sandbox import ProcessSpec
from bot.sandbox.caps import MB, Caps
from bot.sandbox.process import Process
from bot.workspace.folder import Folder

SMALLEST_DELETED = MB // 4
"""A smaller file may well be source code."""
_ENDED_BY_FILE_SIZE = 128 + signal.SIGXFSZ
_FREED_BY_OTHERS = 1024 * MB


class _Written(NamedTuple):
    root: Path
    path: str
    size: int


def may_have_overflowed(process: Process, caps: Caps) -> bool:
    """A quick test that spares most commands the search. Many programs go on after a refused write."""
    free = shutil.disk_usage(caps.disk).free
    has_written_much = caps.free_at_start - free + _FREED_BY_OTHERS >= caps.file_size / 2
    return has_written_much or free < caps.least_free or process.exit_code == _ENDED_BY_FILE_SIZE


def clear_overflow(
    process: Process, spec: ProcessSpec, since: float, tracked: Mapping[Path, set[str]]
) -> str | None:
    """The cap that an ended command hit, if any, and what was deleted. Tracked files always stay."""
    caps = spec.caps
    written = [file for mount in spec.mounts if mount.writable for file in _written_in(mount.source, since)]
    huge = [file for file in written if file.size == caps.file_size]
    cause = caps.too_large_a_file if huge or process.exit_code == _ENDED_BY_FILE_SIZE else None
    if shutil.disk_usage(caps.disk).free < caps.least_free:
        cause = cause or caps.disk_is_full
        # If something else filled the disk, this command's files are not to blame.
        if sum(file.size for file in written) > (caps.free_at_start - caps.least_free) / 4:
            least = max(SMALLEST_DELETED, *(file.size // 16 for file in written))
            huge = [file for file in written if file.size >= min(least, caps.file_size)]
    deleted = [file for file in huge if file.path not in tracked.get(file.root, ())]
    for file in deleted:
        Folder(file.root).remove(file.path)
    cause = process.cap or cause
    return f"{cause} Ralph deleted {named(sorted(file.path for file in deleted))}." if deleted else cause


def large_new_files(tree: Path, since: float, tracked: set[str]) -> list[str]:
    """The untracked files that are too large to be source code, largest first."""
    written = sorted(_written_in(tree, since), key=lambda file: -file.size)
    large = (file.path for file in written if file.size >= SMALLEST_DELETED)
    return [path for path in large if path not in tracked and not path.startswith(".git/")]


def _written_in(root: Path, since: float) -> Iterator[_Written]:
    waiting = [""]
    while waiting:
        folder = waiting.pop()
        with suppress(OSError), os.scandir(root / folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(f"{folder}{entry.name}/")
                elif (status := entry.stat(follow_symlinks=False)).st_mtime >= since:
                    yield _Written(root, folder + entry.name, status.st_size)
