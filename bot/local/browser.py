"""The browser's pictures in a local run."""

from pathlib import Path

from bot.core.result import RunResult
from bot.proof.browser.album import export
from bot.store import blobs
from bot.store.database import Database
from bot.workspace import Repository


async def keep_pictures(
    result: RunResult, repository: Repository, database: Database, run_id: str, folder: Path
) -> list[Path]:
    """In the run's folder, and in the store for `ralph ui`."""
    files = await export(repository, result.pictures, folder / "screenshots")
    for picture, file in zip(result.pictures, files, strict=True):
        with file.open("rb") as source:
            await blobs.put(database, run_id, blobs.PICTURES + picture.sha, source)
    return files
