"""Starts commands under bubblewrap or, where the user asked for that, without it."""

import asyncio
import ctypes
import json
import os
import shutil
import signal
import socket
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from bot.workspace import inside
from bot.workspace.bridge import Bridge, Handler
from bot.workspace.errors import SandboxUnavailable
from bot.workspace.process import LONGEST_LINE_BYTES, Process, start
from bot.workspace.system import USER_ID
from bot.workspace.toolchains import Toolchains

PYTHON = Path(sys.executable).resolve()
SCRIPTS_INSIDE = Path("/ralph/scripts")

# Pythons that are built for old systems, such as conda's, have no functions for these calls.
_PIDFD_SEND_SIGNAL, _PIDFD_OPEN = 424, 434
_syscall = ctypes.CDLL(None).syscall

_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
    *(
        "--die-with-parent",
        "--new-session",
        "--hostname",
        "sandbox",
        "--uid",
        str(USER_ID),
        "--gid",
        str(USER_ID),
    ),
)


@dataclass(frozen=True)
class Mount:
    source: Path
    target: Path | None = None
    """By default the source's own path, which is the only choice that also works without a sandbox."""
    writable: bool = False
    hides: bool = False
    """Covers a path that an earlier mount would show."""

    @property
    def inside(self) -> Path:
        return self.target or self.source

    @property
    def arguments(self) -> list[str]:
        if not self.hides:
            return ["--bind" if self.writable else "--ro-bind", str(self.source), str(self.inside)]
        if self.source.is_symlink() or not self.source.exists():
            return []
        cover = ["--tmpfs"] if self.source.is_dir() else ["--ro-bind", os.devnull]
        return [*cover, str(self.inside)]


def mounts_of(tools: Toolchains) -> list[Mount]:
    return [Mount(path, hides=not is_shown) for path, is_shown in tools.paths.items()]


@dataclass(frozen=True)
class ProcessSpec:
    argv: Sequence[str]
    cwd: Path
    environment: Mapping[str, str]
    mounts: Sequence[Mount] = ()
    services: Mapping[int, Handler] = field(default_factory=dict)
    merge_stderr: bool = False

    @property
    def buffer_bytes(self) -> int:
        """Merged output is read in pieces; an agent's by the line, and a line can hold a whole file."""
        return 2**18 if self.merge_stderr else LONGEST_LINE_BYTES


class Launcher(Protocol):
    def start(self, launch: ProcessSpec) -> AbstractAsyncContextManager[Process]:
        """When the block ends, the command and all that it started are gone."""


class Bubblewrap:
    def __init__(self, search_path: str, system: Sequence[str]) -> None:
        """`system` is the bubblewrap arguments for the files that every sandbox sees."""
        if sys.platform != "linux":
            raise SandboxUnavailable("it needs Linux.", "Run Ralph in a Linux virtual machine.")
        program = shutil.which("bwrap", path=f"{search_path}:{os.defpath}")
        if program is None:
            fix = "Install it, for example with `sudo apt-get install bubblewrap`."
            raise SandboxUnavailable("bubblewrap is not installed.", fix)
        self._program = program
        self._system = [*system, *Mount(inside.FOLDER, SCRIPTS_INSIDE).arguments]

    async def probe(self) -> None:
        async with self.start(
            ProcessSpec(["/bin/sh", "-c", ":"], Path("/"), {}, merge_stderr=True)
        ) as process:
            message = (await process.stdout.read()).decode(errors="replace").strip()
            if await process.wait():
                raise SandboxUnavailable(f"{message}.", _fix_for(message))

    @asynccontextmanager
    async def start(self, launch: ProcessSpec) -> AsyncIterator[Process]:
        info, their_info = socket.socketpair()
        channel, their_channel = socket.socketpair()
        with info, channel:
            with their_info, their_channel:
                process = await self._start(launch, their_info.fileno(), their_channel.fileno())
            init = None
            try:
                init = await _open_init(info)
                async with Bridge() as bridge:
                    for handler in launch.services.values():
                        if listener := await _receive_listener(channel):
                            bridge.serve(listener, handler)
                    yield process
            finally:
                await asyncio.shield(_end(init, process))

    async def _start(self, launch: ProcessSpec, info: int, channel: int) -> Process:
        arguments = [*_ISOLATION, "--info-fd", str(info), *self._system]
        for mount in launch.mounts:
            arguments += mount.arguments
        arguments += ["--remount-ro", "/", "--chdir", str(launch.cwd)]
        for name, value in launch.environment.items():
            arguments += ["--setenv", name, value]
        if any("\0" in argument for argument in arguments):
            raise ValueError("a path or variable for the sandbox holds a NUL character")
        argv, shared = ["/bin/sh", "-c", 'exec "$@"', "sh", *launch.argv], [info]
        if launch.services:
            ports = ",".join(map(str, launch.services))
            argv = [str(PYTHON), "-ISB", f"{SCRIPTS_INSIDE}/listen.py", str(channel), ports, *launch.argv]
            shared.append(channel)
        # Through a descriptor, so that no process list shows the variables. Bubblewrap's own environment
        # can be read inside, at /proc/1/environ, so it has none.
        with tempfile.TemporaryFile() as file:
            file.write(b"".join(os.fsencode(argument) + b"\0" for argument in arguments))
            file.seek(0)
            return await start(
                [self._program, "--args", str(file.fileno()), "--", *argv],
                {},
                merge_stderr=launch.merge_stderr,
                pass_fds=[file.fileno(), *shared],
                buffer_bytes=launch.buffer_bytes,
            )


def _fix_for(message: str) -> str:
    if "Unknown option" in message:
        return "Install bubblewrap 0.8 or newer."
    return (
        "Bubblewrap needs unprivileged user namespaces. On Ubuntu, allow them with "
        "`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`; in Docker, use `--privileged`."
    )


async def _readable(descriptor: int) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)


async def _open_init(info: socket.socket) -> int | None:
    """A descriptor for the sandbox's first process, unless that never started or has already ended."""
    report = b""
    while b"}" not in report:
        await _readable(info.fileno())
        if not (chunk := info.recv(4096)):
            return None
        report += chunk
    descriptor: int = _syscall(_PIDFD_OPEN, json.loads(report)["child-pid"], 0)
    return descriptor if descriptor >= 0 else None


async def _receive_listener(channel: socket.socket) -> socket.socket | None:
    await _readable(channel.fileno())
    _, descriptors, _, _ = socket.recv_fds(channel, 1, 1)
    return socket.socket(fileno=descriptors[0]) if descriptors else None


async def _end(init: int | None, process: Process) -> None:
    """The kernel reports the first process as ended only once the whole namespace is empty."""
    if init is not None:
        _syscall(_PIDFD_SEND_SIGNAL, init, signal.SIGKILL, None, 0)
        await _readable(init)
        os.close(init)
    await process.kill()


class NoSandbox:
    """Still a clean environment and a process tree that ends, but nothing is hidden or read-only."""

    @asynccontextmanager
    async def start(self, launch: ProcessSpec) -> AsyncIterator[Process]:
        async with Bridge() as bridge:
            for port, handler in launch.services.items():
                bridge.serve(socket.create_server(("127.0.0.1", port)), handler)
            lifeline, theirs = socket.socketpair()
            with lifeline:
                with theirs:
                    process = await start(
                        [
                            str(PYTHON),
                            "-ISB",
                            f"{inside.FOLDER}/supervise.py",
                            str(theirs.fileno()),
                            *launch.argv,
                        ],
                        launch.environment,
                        cwd=launch.cwd,
                        merge_stderr=launch.merge_stderr,
                        pass_fds=[theirs.fileno()],
                        buffer_bytes=launch.buffer_bytes,
                    )
                try:
                    yield process
                finally:
                    lifeline.close()
                    await process.wait()
                    await process.kill()
