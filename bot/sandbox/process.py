"""A child process with streams, whose end is the end of all that it started."""

import asyncio
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import BinaryIO


class _Protocol(asyncio.subprocess.SubprocessStreamProtocol):
    """asyncio's own `wait` also waits for the pipes, so it hangs on output that nobody reads."""

    def __init__(self, buffer_bytes: int) -> None:
        super().__init__(buffer_bytes, asyncio.get_running_loop())
        self.exited = asyncio.Event()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        # Input that the process left unread is no error, but Debian 12's Python prints a traceback.
        super().pipe_connection_lost(fd, None if fd == 0 else exc)

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()


class Process:
    def __init__(self, transport: asyncio.SubprocessTransport, protocol: _Protocol) -> None:
        self._transport = transport
        self._protocol = protocol
        self.stdout = protocol.stdout or _ended_stream()
        self.stderr = protocol.stderr or _ended_stream()

    @property
    def stdin(self) -> asyncio.StreamWriter:
        assert self._protocol.stdin, "stdin was given as a file"
        return self._protocol.stdin

    @property
    def exit_code(self) -> int | None:
        return self._transport.get_returncode()

    def send_all(self, data: bytes) -> None:
        """Queues `data` as the whole input. It is no error if the process never reads it."""
        self.stdin.write(data)
        self.stdin.close()

    async def wait(self) -> int:
        await self._protocol.exited.wait()
        assert self.exit_code is not None
        return self.exit_code

    async def kill(self) -> None:
        if self.exit_code is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._transport.get_pid(), signal.SIGKILL)
        await self.wait()
        self._transport.close()


def _ended_stream() -> asyncio.StreamReader:
    stream = asyncio.StreamReader()
    stream.feed_eof()
    return stream


async def start(
    argv: Sequence[str],
    environment: Mapping[str, str],
    *,
    cwd: Path | None = None,
    stdin: BinaryIO | None = None,
    merge_stderr: bool = False,
    pass_fds: Sequence[int] = (),
    buffer_bytes: int = 2**18,
) -> Process:
    transport, protocol = await asyncio.get_running_loop().subprocess_exec(
        lambda: _Protocol(buffer_bytes),
        *argv,
        env=environment,
        cwd=cwd,
        stdin=stdin or PIPE,
        stdout=PIPE,
        stderr=STDOUT if merge_stderr else PIPE,
        pass_fds=pass_fds,
        start_new_session=True,
    )
    return Process(transport, protocol)
