"""Ends a command that goes past its caps.

An ordinary user has no cgroup to put it in, and a limit on address space stops Node, Go, Java and Chromium
from starting. So a thread measures what the command's processes really use.
"""

import os
import re
import shutil
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from itertools import islice
from pathlib import Path

from bot.sandbox.caps import IN_MEMORY, MB, Caps, machine_memory
from bot.sandbox.process import Process

INTERVAL_SECONDS = 0.2
FASTEST_DISK = 4096 * MB
"""Bytes a second. The less room a disk has, the more often it is measured."""


@asynccontextmanager
async def watched(process: Process, caps: Caps) -> AsyncIterator[None]:
    """Watches a supervised process during the block. If it is ended, `process.cap` says why."""
    done = threading.Event()
    threading.Thread(target=_watch, args=(process, caps, done), daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _watch(process: Process, caps: Caps, done: threading.Event) -> None:
    due, cause = time.monotonic() + INTERVAL_SECONDS, None
    with suppress(FileNotFoundError):  # the worktree has been deleted
        while not cause:
            room = shutil.disk_usage(caps.disk).free - caps.least_free
            if room < 0:
                cause = caps.disk_is_full
            elif done.wait(min(INTERVAL_SECONDS, 0.005 + room / FASTEST_DISK)):
                return
            elif time.monotonic() >= due:
                cause, due = _measure(process.pid, caps), time.monotonic() + INTERVAL_SECONDS
        if not done.is_set():
            process.end_at_cap(cause)


def _measure(supervisor: int, caps: Caps) -> str | None:
    """The cap that the supervisor's descendants are past, if any."""
    threads = list(islice(_threads_under(supervisor), caps.processes + 1))
    if len(threads) > caps.processes:
        return caps.too_many_processes
    pids = list(dict.fromkeys(threads))
    in_folders = {folder: _used_in(folder, pids, caps) for folder in IN_MEMORY}
    for folder, used in in_folders.items():
        if used >= caps.temporary:
            return caps.filled(folder)
    # The first figures are quick to read, but count a page once for each process that shares it.
    for file, own, shared in (
        ("status", "RssAnon|VmSwap", "RssShmem"),
        ("smaps_rollup", "Pss_Anon|SwapPss", "Pss_Shmem"),
    ):
        texts = "".join(_read(f"/proc/{pid}/{file}") for pid in pids)
        used = _total(own, texts) + max(_total(shared, texts), sum(in_folders.values()))
        available = _total("MemAvailable", _read("/proc/meminfo"))
        if used <= caps.memory and not starves_machine(used, available, machine_memory()):
            return None
    if used > caps.memory:
        return caps.too_much_memory
    return f"The command used {used // MB:,} MB of memory, and the machine had almost none left."


def starves_machine(used: int, available: int, total: int) -> bool:
    """Whether a command must end although it is under its cap, because several large ones run at once."""
    return available < min(total / 20, 1024 * MB) and used > total / 8


def _threads_under(supervisor: int) -> Iterator[int]:
    """The id of each descendant, once for each of its threads."""
    waiting = [supervisor]
    while waiting:
        pid = waiting.pop()
        with suppress(OSError):  # it has ended
            for thread in Path(f"/proc/{pid}/task").iterdir():
                waiting += map(int, _read(f"{thread}/children").split())
                if pid != supervisor:
                    yield pid


def _used_in(folder: str, pids: list[int], caps: Caps) -> int:
    """The bytes in the sandbox's own `folder`, which is told from the machine's by its size."""
    for pid in pids[:3]:  # the first ones make the sandbox, and may stand outside it
        with suppress(OSError):
            usage = os.statvfs(f"/proc/{pid}/root{folder}")
            if usage.f_blocks * usage.f_frsize == caps.temporary:
                return (usage.f_blocks - usage.f_bfree) * usage.f_frsize
    return 0


def _read(path: str) -> str:
    with suppress(OSError):
        return Path(path).read_text(errors="replace")
    return ""


def _total(names: str, text: str) -> int:
    """The sum of the named lines of a file in /proc, in bytes."""
    return 1024 * sum(map(int, re.findall(rf"^(?:{names}):\s+(\d+) kB", text, re.MULTILINE)))
