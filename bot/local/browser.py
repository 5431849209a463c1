"""The browser's flags and pictures in a local run."""

from pathlib import Path

from bot.core.browser import local_address
from bot.core.errors import InputError
from bot.core.result import RunResult
from bot.proof.browser.album import export
from bot.store import blobs
from bot.store.database import Database
from bot.workspace import Repository


def app_address(flag: str) -> str:
    try:
        return local_address(flag)
    except ValueError as error:
        raise InputError(f"--browser-url is {flag!r}. {error}.") from None


async def keep_pictures(
    result: RunResult, repository: Repository, database: Database, run_id: str, folder: Path
) -> list[Path]:
    """In the run's folder, and in the store for `ralph ui`."""
    files = await export(repository, result.pictures, folder / "screenshots")
    for picture, file in zip(result.pictures, files, strict=True):
        with file.open("rb") as source:
            await blobs.put(database, run_id, blobs.PICTURES + picture.sha, source)
    return files
