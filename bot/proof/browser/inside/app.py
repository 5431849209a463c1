"""Seeds the data, starts the dev server and, once that answers, opens `<port>.sock` for the browser."""

import asyncio
import json
import os
import re
import shutil
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE, STDOUT

from .records import STOP_FILE, Exit
from .relay import serve_socks, to_loopback

POLL_SECONDS = 0.03
GUESS_AFTER_SECONDS = 2
"""How long a port that the server has not named must be open, since it may be a helper's."""

_SHELL = shutil.which("bash") or "/bin/sh"
_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
_ADDRESS = re.compile(rb"http://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{2,5})\D")
_NOT_YET = (b"502", b"503", b"504")


@dataclass
class AppJob:
    command: str
    seed: str | None
    port: int
    port_is_certain: bool
    secure: bool
    own_network: bool
    seconds: float
    link: str


class AppProcess:
    def __init__(self, job: AppJob, process: asyncio.subprocess.Process, open_before: set[int]) -> None:
        self._job = job
        self._process = process
        self._open_before = open_before
        self._named: dict[int, None] = {}
        self._open_since: dict[int, float] = {}
        self._copying = asyncio.create_task(self._copy_output())

    @property
    def has_died(self) -> bool:
        """A command that leaves its server in the background exits with 0, but the output stays open."""
        code = self._process.returncode
        return code is not None and (code != 0 or self._copying.done())

    async def report_exit(self) -> None:
        await asyncio.wait([self._copying], timeout=1)
        print(f"\n[exit code {self._process.returncode}]", flush=True)

    async def answering_port(self) -> int | None:
        """None if it dies first."""
        while not self.has_died:
            for port in self._candidates():
                if await _answers(port, self._job.secure):
                    return port
            await asyncio.sleep(POLL_SECONDS)
        return None

    def _candidates(self) -> list[int]:
        if self._job.port_is_certain:
            return [self._job.port]
        now = time.monotonic()
        guesses = [
            port
            for port in sorted(_listening() if self._job.own_network else ())
            if now - self._open_since.setdefault(port, now) > GUESS_AFTER_SECONDS
        ]
        return [port for port in (*self._named, self._job.port, *guesses) if port not in self._open_before]

    async def _copy_output(self) -> None:
        assert self._process.stdout
        recent = b""
        while chunk := await self._process.stdout.read(2**16):
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
            recent = recent[-100:] + chunk
            ports = map(int, _ADDRESS.findall(_COLOUR.sub(b"", recent)))
            self._named |= dict.fromkeys(port for port in ports if port < 2**16)


def _listening() -> set[int]:
    ports = set()
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            rows = [line.split() for line in Path("/proc/net", table).read_text().splitlines()[1:]]
            ports |= {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == "0A"}
    return ports


async def _answers(port: int, only_connect: bool) -> bool:
    with suppress(OSError, EOFError):
        reader, writer = await to_loopback(port)
        try:
            if only_connect:
                return True
            writer.write(b"HEAD / HTTP/1.1\r\nHost: localhost:%d\r\nConnection: close\r\n\r\n" % port)
            status = await reader.readexactly(12)
            return status.startswith(b"HTTP/") and not status.endswith(_NOT_YET)
        finally:
            writer.close()
    return False


async def run(job: AppJob) -> int:
    if await _answers(job.port, only_connect=True):
        return Exit.PORT_TAKEN
    if job.seed and await (await asyncio.create_subprocess_exec(_SHELL, "-c", job.seed)).wait():
        return Exit.SEED_FAILED
    open_before = _listening()
    # Some dev servers stop when their input ends.
    process = await asyncio.create_subprocess_exec(
        _SHELL, "-c", job.command, stdin=PIPE, stdout=PIPE, stderr=STDOUT
    )
    server = AppProcess(job, process, open_before)
    try:
        port = await asyncio.wait_for(server.answering_port(), job.seconds)
    except TimeoutError:
        print(f"\n[listening on: {', '.join(map(str, sorted(_listening() - open_before))) or 'no port'}]")
        return Exit.SILENT
    os.chdir(job.link)  # a socket's path must be short
    if port:
        await asyncio.start_unix_server(serve_socks, "opening")
        Path("opening").rename(f"{port}.sock")
    while not server.has_died:
        if Path(STOP_FILE).exists():
            return 0
        await asyncio.sleep(POLL_SECONDS)
    await server.report_exit()
    return Exit.DIED


def main() -> None:
    code = asyncio.new_event_loop().run_until_complete(run(AppJob(**json.load(sys.stdin))))
    sys.stdout.flush()
    os._exit(code)  # Ralph ends all that this process started
