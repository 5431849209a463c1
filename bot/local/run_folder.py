"""A local run's folder. Its lock ends with the process, which tells a live run from a dead one."""

import asyncio
import fcntl
import os
import shutil
from contextlib import suppress
from pathlib import Path

from bot.core.errors import InputError
from bot.core.home import ralph_home
from bot.workspace import discard

LITTLE_ROOM_BYTES = 2**30
_WORKTREES = "work/worktrees-*"


def folder_of(run_id: str) -> Path:
    return ralph_home() / "runs" / run_id


class RunFolder:
    """The folder of a new run, made and locked. That comes first, so that no stored run looks dead."""

    def __init__(self, run_id: str) -> None:
        self.run_id = run_id
        self.path = folder_of(self.run_id)
        try:
            self.path.mkdir(mode=0o700, parents=True)
        except OSError as error:
            raise InputError(
                f"{self.path} can't be made: {error.strerror}. Set RALPH_HOME to another folder."
            ) from None
        self._lock = os.open(self.path, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)

    def make_room(self) -> None:
        """On a disk that is nearly full, deletes at once the worktrees that would go in the background."""
        if shutil.disk_usage(self.path).free < LITTLE_ROOM_BYTES:
            for worktrees in self.path.glob(_WORKTREES):
                shutil.rmtree(worktrees, ignore_errors=True)

    def close(self) -> None:
        """Unlocks the folder, and leaves only the run's prompts, events and logs in it."""
        # The trusted repository also holds what the guards refused.
        shutil.rmtree(self.path / "repository", ignore_errors=True)
        (self.path / "checkpoint.bundle").unlink(missing_ok=True)
        for maybe_empty in (self.path / "work", self.path):
            with suppress(OSError):
                maybe_empty.rmdir()
        os.close(self._lock)


async def reclaim_dead_folders() -> None:
    """Deletes what killed runs have left, but for their prompts, events and logs. Their work is stored."""
    runs = ralph_home() / "runs"
    patterns = (_WORKTREES, "repository", "checkpoint.bundle")
    left = [path for pattern in patterns for path in runs.glob(f"*/{pattern}")]
    await asyncio.gather(*(discard(path) for path in left if not is_live(path.relative_to(runs).parts[0])))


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
