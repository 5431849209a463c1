"""Reads and writes in a folder that sandboxed code can write to.

That code can leave a link to any file of the host, or a FIFO that blocks for ever. So each step of a path is
opened without following links, and only regular files count as present.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from bot.workspace.errors import TooLarge

MAX_READ_BYTES = 16 * 2**20
MAX_WALK_FILES = 100_000
MAX_WALK_DEPTH = 64

_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


@dataclass(frozen=True)
class Folder:
    root: Path

    def open(self, path: str) -> BinaryIO | None:
        """The regular file at `path`, or None if there is anything else or nothing."""
        try:
            *parents, name = _parts(path)
            with self._directory(parents) as parent:
                descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
        except (OSError, ValueError):
            return None
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            return None
        return os.fdopen(descriptor, "rb")

    def read(self, path: str, limit: int = MAX_READ_BYTES) -> bytes | None:
        """Like `open`, but gives the content. Raises `TooLarge` past `limit`."""
        file = self.open(path)
        if file is None:
            return None
        with file:
            size = os.fstat(file.fileno()).st_size
            if size > limit:
                raise TooLarge(path, limit)
            return file.read(size)

    def write(self, path: str, content: bytes | str, *, executable: bool = False) -> None:
        """Makes a new file in place of any file or link at `path`. Raises `OSError` if a parent is a link."""
        *parents, name = _parts(path)
        with self._directory(parents, create=True) as parent:
            with suppress(FileNotFoundError):
                os.unlink(name, dir_fd=parent)
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with os.fdopen(os.open(name, flags, 0o755 if executable else 0o644, dir_fd=parent), "wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)

    def remove(self, path: str) -> None:
        """Removes the file or link at `path`, if there is one."""
        *parents, name = _parts(path)
        with suppress(OSError), self._directory(parents) as parent:
            os.unlink(name, dir_fd=parent)

    def walk(self, path: str = "", skip: frozenset[str] = frozenset()) -> list[str]:
        """The regular files under `path`, relative to the root, leaving out folders named in `skip`."""
        return sorted(islice(self._walk(_parts(path), skip), MAX_WALK_FILES))

    def _walk(self, parts: list[str], skip: frozenset[str]) -> Iterator[str]:
        folders = []
        with suppress(OSError), self._directory(parts) as directory, os.scandir(directory) as entries:
            for entry in entries:
                if entry.is_file(follow_symlinks=False):
                    yield "/".join([*parts, entry.name])
                elif entry.is_dir(follow_symlinks=False) and entry.name not in skip:
                    folders.append(entry.name)
        if len(parts) < MAX_WALK_DEPTH:
            for name in folders:
                yield from self._walk([*parts, name], skip)

    @contextmanager
    def _directory(self, parts: list[str], *, create: bool = False) -> Iterator[int]:
        current = os.open(self.root, _DIRECTORY)
        try:
            for name in parts:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=current)
                child = os.open(name, _DIRECTORY, dir_fd=current)
                os.close(current)
                current = child
            yield current
        finally:
            os.close(current)


def _parts(path: str) -> list[str]:
    relative = PurePosixPath(path)
    if relative.is_absolute() or ".." in relative.parts:
        raise ValueError(f"{path!r} is not a path inside the folder")
    return list(relative.parts)
