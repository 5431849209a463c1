"""How much of the machine one command may use, and the words for a command that used more."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bot.core.config import Limits

MB = 2**20
IN_MEMORY = ("/tmp", "/dev/shm")
"""The folders of a sandbox whose files are kept in memory."""
LARGEST_FILE = 8192 * MB
DISK_RESERVE = 1024 * MB
LEAST_ROOM = 512 * MB
"""What a command may write even inside the reserve, so that work can still be stored on a full disk."""


def machine_memory() -> int:
    """The machine's memory, or its container's if that is less."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):  # there is no such file, or it says `max`
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return memory


def _default_memory() -> int:
    return machine_memory() * 3 // 4


def _default_processes() -> int:
    return 2048 + 512 * (os.cpu_count() or 1)


def loosened(limits: Limits) -> list[str]:
    """The keys of `limits` that allow a command more than this machine's defaults do."""
    is_looser = {
        "memory_mb": (limits.memory_mb or 0) * MB > _default_memory(),
        "processes": (limits.processes or 0) > _default_processes(),
        "file_size_mb": (limits.file_size_mb or 0) * MB > LARGEST_FILE,
        "disk_reserve_mb": 0 < (limits.disk_reserve_mb or 0) * MB < DISK_RESERVE,
    }
    return [key for key in is_looser if is_looser[key]]


@dataclass(frozen=True)
class Caps:
    """The caps of one command, with sizes in bytes."""

    memory: int
    processes: int
    """Threads count as processes."""
    file_size: int
    disk: Path
    """A folder on the disk that the command writes to."""
    free_at_start: int
    least_free: int
    """The space that must stay free on that disk."""

    @classmethod
    def of(cls, limits: Limits, disk: Path) -> Self:
        """The configured caps, and for the others ones that fit the machine as it is now."""
        free = shutil.disk_usage(disk).free
        reserve = limits.disk_reserve_mb * MB if limits.disk_reserve_mb else DISK_RESERVE
        room = max(free - reserve, min(LEAST_ROOM, free // 2))
        return cls(
            memory=limits.memory_mb * MB if limits.memory_mb else _default_memory(),
            processes=limits.processes or _default_processes(),
            # Less than the room, so that one endless log is stopped by the kernel, however fast it grows.
            file_size=MB * (limits.file_size_mb or max(1, min(LARGEST_FILE, room * 3 // 4) // MB)),
            disk=disk,
            free_at_start=free,
            least_free=free - room,
        )

    @property
    def temporary(self) -> int:
        """The size of each folder of `IN_MEMORY`."""
        return max(1, self.memory // 4 // MB) * MB

    def around(self, argv: list[str]) -> list[str]:
        """`argv` under the caps that the kernel keeps. If memory runs out, it is killed before Ralph is."""
        rules = f"ulimit -f {self.file_size // 512}; ulimit -Sc 0; echo 1000 >/proc/self/oom_score_adj"
        return ["/bin/sh", "-c", f'{{ {rules}; }} 2>/dev/null; exec "$@"', "sh", *argv]

    @property
    def too_much_memory(self) -> str:
        return f"The command used more than {_size(self.memory)} of memory (`limits.memory_mb`)."

    @property
    def too_many_processes(self) -> str:
        return f"The command ran more than {self.processes:,} processes and threads (`limits.processes`)."

    @property
    def too_large_a_file(self) -> str:
        return f"The command wrote a file up to the cap of {_size(self.file_size)} (`limits.file_size_mb`)."

    @property
    def disk_is_full(self) -> str:
        return f"The disk was down to its last {_size(self.least_free)} (`limits.disk_reserve_mb`)."

    def filled(self, folder: str) -> str:
        return f"The command filled {folder} with {_size(self.temporary)} (a quarter of `limits.memory_mb`)."


def _size(size: int) -> str:
    return f"{size // MB:,} MB"
