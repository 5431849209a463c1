"""The Linux sandbox. No other module knows bubblewrap's options."""

import asyncio
import ctypes
import json
import os
import shutil
import signal
import socket
import sys
import tempfile
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager
from pathlib import Path

from bot.sandbox import inside
from bot.sandbox.base import PYTHON, Mount, ProcessSpec, SandboxUnavailable
from bot.sandbox.bridge import Bridge
from bot.sandbox.process import Process, start
from bot.sandbox.system import HOME_INSIDE, USER_ID, system_mounts
from bot.sandbox.toolchains import SYSTEM_FOLDERS

# Pythons that are built for old systems, such as conda's, have no functions for these calls.
_PIDFD_SEND_SIGNAL, _PIDFD_OPEN = 424, 434
_syscall = ctypes.CDLL(None).syscall

_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--die-with-parent"),
    *("--new-session", "--hostname", "sandbox", "--uid", str(USER_ID), "--gid", str(USER_ID)),
    *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"),
)


class Bubblewrap:
    remaps_paths = private_network = enforces_read_only = runs_may_overlap = True

    def __init__(
        self, search_path: str, folder: Path, hidden: Iterable[Path], certificates: Iterable[Path]
    ) -> None:
        if sys.platform != "linux":
            raise SandboxUnavailable("it needs Linux.", "Run Ralph in a Linux virtual machine.")
        program = shutil.which("bwrap", path=f"{search_path}:{os.defpath}")
        if program is None:
            fix = "Install it, for example with `sudo apt-get install bubblewrap`."
            raise SandboxUnavailable("bubblewrap is not installed.", fix)
        self._program = program
        self._scripts = Mount(inside.FOLDER, self.path_inside(inside.FOLDER, "start"))
        self._system = [*system_mounts(folder / "etc", hidden, certificates), self._scripts]

    def path_inside(self, path: Path, name: str) -> Path:
        # Under a root of its own, so that no toolchain's path leads through a folder that commands can write.
        return HOME_INSIDE.parent / name

    async def probe(self) -> None:
        async with self.start(
            ProcessSpec(["/bin/sh", "-c", ":"], Path("/"), {}, merge_stderr=True)
        ) as process:
            message = (await process.stdout.read()).decode(errors="replace").strip()
            if await process.wait():
                raise SandboxUnavailable(f"{message}.", _fix_for(message))

    @asynccontextmanager
    async def start(self, spec: ProcessSpec) -> AsyncIterator[Process]:
        info, their_info = socket.socketpair()
        channel, their_channel = socket.socketpair()
        with info, channel:
            with their_info, their_channel:
                process = await self._start(spec, their_info.fileno(), their_channel.fileno())
            init = None
            try:
                init = await _open_init(info)
                async with Bridge() as bridge:
                    for handler in spec.services.values():
                        if listener := await _receive_listener(channel):
                            bridge.serve(listener, handler)
                    yield process
            finally:
                await asyncio.shield(_end(init, process))

    async def _start(self, spec: ProcessSpec, info: int, channel: int) -> Process:
        arguments = [*_ISOLATION, "--info-fd", str(info), *_system_folders()]
        for mount in (*self._system, *spec.mounts):
            arguments += _mount_arguments(mount)
        arguments += ["--remount-ro", "/", "--chdir", str(spec.cwd)]
        for name, value in spec.environment.items():
            arguments += ["--setenv", name, value]
        if any("\0" in argument for argument in arguments):
            raise ValueError("a path or variable for the sandbox holds a NUL character")
        argv, shared = ["/bin/sh", "-c", 'exec "$@"', "sh", *spec.argv], [info]
        if spec.services:
            ports = ",".join(map(str, spec.services))
            argv = [str(PYTHON), "-ISB", f"{self._scripts.inside}/listen.py", str(channel), ports, *spec.argv]
            shared.append(channel)
        # Through a descriptor, so that no process list shows the variables. Bubblewrap's own environment
        # can be read inside, at /proc/1/environ, so it has none.
        with tempfile.TemporaryFile() as file:
            file.write(b"".join(os.fsencode(argument) + b"\0" for argument in arguments))
            file.seek(0)
            return await start(
                [self._program, "--args", str(file.fileno()), "--", *argv],
                {},
                merge_stderr=spec.merge_stderr,
                pass_fds=[file.fileno(), *shared],
                buffer_bytes=spec.buffer_bytes,
            )


def _system_folders() -> Iterator[str]:
    for folder in SYSTEM_FOLDERS:
        if folder.is_symlink():
            yield from ("--symlink", str(folder.readlink()), str(folder))
        elif folder.is_dir():
            yield from _mount_arguments(Mount(folder))


def _mount_arguments(mount: Mount) -> list[str]:
    if not mount.hides:
        return ["--bind" if mount.writable else "--ro-bind", str(mount.source), str(mount.inside)]
    if mount.source.is_symlink() or not mount.source.exists():
        return []
    cover = ["--tmpfs"] if mount.source.is_dir() else ["--ro-bind", os.devnull]
    return [*cover, str(mount.inside)]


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
    """Kills the sandbox's first process, which the kernel reports as ended once all others are gone."""
    if init is not None:
        _syscall(_PIDFD_SEND_SIGNAL, init, signal.SIGKILL, None, 0)
        await _readable(init)
        os.close(init)
    await process.kill()
