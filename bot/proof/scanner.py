"""Runs kingfisher, the secret scanner, on a folder of blobs. It never tries a secret out."""

import asyncio
import fcntl
import json
import os
import shutil
import tempfile
import termios
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import kingfisher  # type: ignore[import-untyped]

from bot.core.concurrency import cancel_all
from bot.core.errors import Halt
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason

FOUND_SOMETHING = 200
MOST_STANDING_BY = 4
LONG_CALL_SECONDS = 1
POLL_SECONDS = 0.005
_FLAGS = (
    "--no-validate", "--no-update-check", "--no-ignore", "--no-dedup", "--git-history=none",
    "--format=jsonl", "--jobs=1", "--quiet",
)  # fmt: skip


class Secret(NamedTuple):
    file: str
    line: int
    kind: str
    digest: int
    """Tells two secrets apart without holding either."""


def _rule_cache() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return caches / "ralph" / f"kingfisher-{kingfisher.__version__}"


class Scanner:
    """Kingfisher takes far longer to load its rules than to scan, so it can be started ahead of the work."""

    def __init__(self) -> None:
        self._standing_by: list[asyncio.Task[_Scan]] = []
        self._calls = 0

    async def __aenter__(self) -> Self:
        self._warming = asyncio.create_task(_warm())
        return self

    async def __aexit__(self, *_: object) -> None:
        await cancel_all(self._warming)
        for started in await asyncio.gather(*self._standing_by, return_exceptions=True):
            if isinstance(started, _Scan):
                await started.close()

    @contextmanager
    def expecting_work(self) -> Iterator[None]:
        """Around a worker's call. Quick calls share one scanner, and a long one gets its own."""
        self._calls += 1
        self.stand_by()
        timer = asyncio.get_running_loop().call_later(LONG_CALL_SECONDS, lambda: self.stand_by(self._calls))
        try:
            yield
        finally:
            self._calls -= 1
            timer.cancel()

    def stand_by(self, wanted: int = 1) -> None:
        """Starts one more scanner, if fewer than `wanted` are waiting."""
        if len(self._standing_by) < min(wanted, MOST_STANDING_BY) and _has_rules():
            self._standing_by.append(asyncio.create_task(_Scan.start()))

    async def loaded(self) -> None:
        """Returns once the next scan can begin at once. Files that have turned up by then can share it."""
        await asyncio.shield(self._warming)
        self.stand_by()
        for starting in self._standing_by[:1]:
            with suppress(OSError):  # `scan` starts another
                await (await asyncio.shield(starting)).loaded()

    async def scan(self, folder: Path) -> list[Secret]:
        await asyncio.shield(self._warming)
        if self._standing_by:
            await asyncio.wait(self._standing_by[:1])
        if self._standing_by:
            with suppress(Halt, OSError):
                return await (await self._standing_by.pop(0)).read(folder)
        return await (await _Scan.start(folder)).read()


@dataclass
class _Scan:
    home: Path
    process: asyncio.subprocess.Process

    @classmethod
    async def start(cls, folder: Path | None = None) -> Self:
        """With its rules loaded, it reads an empty list from its input, and so waits until that is closed."""
        home = Path(tempfile.mkdtemp(prefix="ralph-scan-"))
        (home / "files").mkdir()
        with (home / "report").open("wb") as report:
            process = await asyncio.create_subprocess_exec(
                *(kingfisher.get_binary_path(), "scan", ".", f"--rule-cache-dir={_rule_cache()}", *_FLAGS),
                *([] if folder else ["--skip-aws-account-file=/dev/stdin"]),
                cwd=folder or home / "files",
                env={"HOME": str(home), "TMPDIR": str(home)},
                stdin=asyncio.subprocess.PIPE,
                stdout=report,
                stderr=asyncio.subprocess.PIPE,
                start_new_session=True,  # after Ctrl-C, the work still has to pass the guards
            )
        return cls(home, process)

    async def loaded(self) -> None:
        """It has loaded its rules when it takes an empty line from its input."""
        assert self.process.stdin
        pipe = self.process.stdin.get_extra_info("pipe")
        self.process.stdin.write(b"\n")
        while not pipe.closed and any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4))):
            await asyncio.sleep(POLL_SECONDS)

    async def read(self, late: Path | None = None) -> list[Secret]:
        """`late` holds the files for a scan that was started without any."""
        try:
            if late:
                shutil.copytree(late, self.home / "files", copy_function=os.link, dirs_exist_ok=True)
            _, complaint = await self.process.communicate(b"\n")
            with (self.home / "report").open("rb") as report:
                is_sound = self.process.returncode in (0, FOUND_SOMETHING)
                secrets, scanned = _read_report(report if is_sound else [])
        finally:
            await self.close()
        # A scanner that did not wait has missed files.
        if not is_sound or (late and scanned < len(list(late.iterdir()))):
            reason = f"The secret scanner ended with exit code {self.process.returncode}."
            fix = f"Remove {_rule_cache()} and try again."
            raise Halt(
                Outcome.ERROR, Reason.SCANNER_FAILED, reason, fix, complaint[-2000:].decode(errors="replace")
            )
        return secrets

    async def close(self) -> None:
        if self.process.returncode is None:
            self.process.kill()
            await self.process.communicate()
        shutil.rmtree(self.home, ignore_errors=True)


def _has_rules() -> bool:
    return any(_rule_cache().glob("*.vscdb"))


async def _warm() -> None:
    """The first scan on a machine takes seconds to compile its rules."""
    if not _has_rules():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "sample").write_text("sample\n")
            await (await _Scan.start(Path(folder))).read()


def _read_report(report: Iterable[bytes]) -> tuple[list[Secret], int]:
    """What was found, and in how many files it was looked for."""
    secrets, scanned = [], 0
    for record in map(json.loads, report):
        if found := record.get("finding"):
            file = Path(found["path"]).parts[0].partition("!")[0]
            secrets.append(Secret(file, found["line"], record["rule"]["name"], hash(found["snippet"])))
        for source in record.get("audit", {}).get("repositories", []):
            scanned += source.get("stats", {}).get("blobs_scanned", 0)
    return secrets, scanned
