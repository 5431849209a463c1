"""Runs Kingfisher, the secret scanner, on a folder of blobs. It never tries a secret out."""

import asyncio
import hashlib
import json
import os
import tempfile
from pathlib import Path
from typing import NamedTuple, Self

import kingfisher  # type: ignore[import-untyped]

from bot.core.concurrency import cancel_all
from bot.core.errors import Halt
from bot.core.model import Model
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.proof.file_cache import FileCache

FOUND_SOMETHING = 200
"""Kingfisher's exit code when it has findings."""
CLEAN_SECONDS = 24 * 3600
_FLAGS = (
    "--no-validate", "--no-update-check", "--no-ignore", "--no-dedup", "--git-history=none",
    "--format=jsonl", "--jobs=1", "--quiet",
)  # fmt: skip


class Secret(NamedTuple):
    file: str
    line: int
    kind: str
    digest: int
    """A hash of its value, which tells two secrets apart without holding either."""


class Scanner:
    """An async context manager. On a new machine, entering it starts to compile the rules, which is slow."""

    async def __aenter__(self) -> Self:
        self._compiling = asyncio.create_task(_compile_rules())
        return self

    async def __aexit__(self, *_: object) -> None:
        await cancel_all(self._compiling)

    async def scan(self, folder: Path) -> list[Secret]:
        """The secrets in a folder whose files are named by the hash of their content.

        The scanner takes half a second to start, so files that were clean are not scanned again.
        """
        clean = FileCache(_rule_cache() / "clean", Model, CLEAN_SECONDS)
        key = hashlib.sha256(
            " ".join([*_FLAGS, *sorted(file.name for file in folder.iterdir())]).encode()
        ).hexdigest()
        if clean.read(key):
            return []
        await asyncio.shield(self._compiling)
        if not (secrets := await _scan(folder)):
            clean.write(key, Model())
        return secrets


def _rule_cache() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return caches / "ralph" / f"kingfisher-{kingfisher.__version__}"


async def _compile_rules() -> None:
    if not any(_rule_cache().glob("*.vscdb")):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "sample").write_text("sample\n")
            await _scan(Path(folder))


async def _scan(folder: Path) -> list[Secret]:
    with tempfile.TemporaryDirectory(prefix="ralph-scan-") as home, tempfile.TemporaryFile() as report:
        process = await asyncio.create_subprocess_exec(
            *(kingfisher.get_binary_path(), "scan", ".", f"--rule-cache-dir={_rule_cache()}", *_FLAGS),
            cwd=folder,
            env={"HOME": home, "TMPDIR": home},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=report,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,  # after Ctrl-C, the work still has to pass the guards
        )
        try:
            _, complaint = await process.communicate()
        finally:
            if process.returncode is None:
                process.kill()
                await process.communicate()
        if process.returncode not in (0, FOUND_SOMETHING):
            reason = f"The secret scanner ended with exit code {process.returncode}."
            log = complaint[-2000:].decode(errors="replace")
            raise Halt(
                Outcome.ERROR, Reason.SCANNER_FAILED, reason, f"Remove {_rule_cache()} and try again.", log
            )
        report.seek(0)
        return [
            # A finding inside an archive has the path `archive!member`.
            Secret(
                Path(found["path"]).parts[0].partition("!")[0],
                found["line"],
                record["rule"]["name"],
                hash(found["snippet"]),
            )
            for record in map(json.loads, report)
            if (found := record.get("finding"))
        ]
