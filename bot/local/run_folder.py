"""A local run's folder. Its lock ends with the process, which tells a live run from a dead one."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.core.errors import InputError
from bot.core.home import ralph_home


def folder_of(run_id: str) -> Path:
    return ralph_home() / "runs" / run_id


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """Makes the folder. Afterwards only the artifacts are left in it."""
    try:
        folder.mkdir(mode=0o700, parents=True)
    except OSError as error:
        raise InputError(
            f"{folder} can't be made: {error.strerror}. Set RALPH_HOME to another folder."
        ) from None
    lock = os.open(folder, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    try:
        yield
    finally:
        # The trusted repository also holds what the guards refused.
        shutil.rmtree(folder / "repository", ignore_errors=True)
        (folder / "checkpoint.bundle").unlink(missing_ok=True)
        for maybe_empty in (folder / "work", folder):
            with suppress(OSError):
                maybe_empty.rmdir()
        os.close(lock)


def is_live(run_id: str) -> bool:
    try:
        lock = os.open(folder_of(run_id), os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(lock)
    return False
