"""A `ralph serve` process in front of the stand-in GitHub, and what it has used."""

import asyncio
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from bot.demo.github import StandIn


class Replica:
    """Use it with `async with`. Its log goes to a file in `folder`."""

    def __init__(self, github: StandIn, folder: Path, settings: Mapping[str, str] | None = None) -> None:
        own = {"PATH": os.defpath, "PORT": "0", "RALPH_HOME": str(folder / "home"), "RALPH_ACCOUNTS": "*"}
        self._environment = {**own, **github.settings(), **(settings or {})}
        self.log = folder / "server.log"
        self.url = ""
        """Empty while it is down."""

    async def __aenter__(self) -> "Replica":
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.kill()

    async def start(self) -> None:
        with self.log.open("a") as log:
            self.process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "bot", "serve"),
                cwd=self.log.parent,
                env=self._environment,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
            )
        assert self.process.stdout
        greeting = (await self.process.stdout.readline()).decode()
        if not greeting:
            raise RuntimeError(f"The server did not start: {self.log.read_text()[-2000:]}")
        self.url = greeting.split()[-1]

    async def kill(self) -> None:
        self.url = ""
        if self.process.returncode is None:
            self.process.kill()
        await self.process.wait()

    @property
    def megabytes(self) -> float:
        return memory_of(self.process.pid)

    @property
    def peak_megabytes(self) -> float:
        return memory_of(self.process.pid, "VmHWM")

    @property
    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def memory_of(pid: int, kind: str = "VmRSS") -> float:
    """In megabytes."""
    found = re.search(rf"{kind}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6
