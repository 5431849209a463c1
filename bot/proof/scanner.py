"""Runs kingfisher, the secret scanner, on a folder of blobs. It never tries a secret out."""

import asyncio
import json
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

import kingfisher  # type: ignore[import-untyped]

from bot.core.errors import Halt
from bot.core.outcomes import Outcome

FOUND_SOMETHING = 200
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


async def warm() -> None:
    """The first scan on a machine takes seconds to compile its rules."""
    if not any(_rule_cache().glob("*.vscdb")):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "sample").write_text("sample\n")
            await scan(Path(folder))


async def scan(folder: Path) -> list[Secret]:
    with tempfile.TemporaryFile() as report, tempfile.TemporaryDirectory() as home:
        process = await asyncio.create_subprocess_exec(
            *(kingfisher.get_binary_path(), "scan", ".", f"--rule-cache-dir={_rule_cache()}", *_FLAGS),
            cwd=folder,
            env={"HOME": home, "TMPDIR": home},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=report,
            stderr=asyncio.subprocess.PIPE,
        )
        try:
            _, complaint = await process.communicate()
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        if process.returncode not in (0, FOUND_SOMETHING):
            reason = f"The secret scanner ended with exit code {process.returncode}."
            fix = f"Remove {_rule_cache()} and try again."
            raise Halt(
                Outcome.ERROR, "scanner_failed", reason, fix, complaint[-2000:].decode(errors="replace")
            )
        report.seek(0)
        return [
            Secret(
                Path(found["path"]).parts[0].partition("!")[0],
                found["line"],
                record["rule"]["name"],
                hash(found["snippet"]),
            )
            for record in map(json.loads, report)
            if (found := record.get("finding"))
        ]
