"""What the loop needs on a fresh machine, all fetched at once."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path

from bot.core import wire
from bot.core.config import Config
from bot.core.errors import Halt
from bot.core.events import Event
from bot.core.outcomes import Outcome
from bot.engines.install import install, own_program, pinned
from bot.loop.site import Site
from bot.runner.connection import Connection
from bot.runner.job import Job
from bot.runner.waiting import together
from bot.workspace import HostileTree, Repository


async def prepare(
    job: Job,
    claim: wire.Claim,
    connection: Connection,
    repository: Repository,
    site: Site,
    emit: Callable[[Event], None],
) -> None:
    emit(Event(kind="status", text="Fetching the code."))
    assert site.images
    await together(
        *(_install(name, site.environ, emit) for name in _engines(claim.order.config)),
        _fetch_work(job, claim, connection, repository),
        _fetch_images(claim.order.brief.images, connection, site.images),
    )


def _engines(config: Config) -> set[str]:
    critic = config.critique.enabled and config.critique.engine
    return {config.engine.name, (critic or config.engine).name}


async def _install(name: str, environ: Mapping[str, str], emit: Callable[[Event], None]) -> None:
    if name in pinned() and not own_program(name):
        emit(Event(kind="status", text=f"Installing {name}."))
        await asyncio.to_thread(install, name, environ)


async def _fetch_work(job: Job, claim: wire.Claim, connection: Connection, repository: Repository) -> None:
    order = claim.order
    commits = [order.start, order.base, *([order.checkpoint.start] if order.checkpoint else [])]
    url = f"{job.github_url}/{claim.repository}.git"
    await Repository.fetch(url, list(dict.fromkeys(commits)), job.github_token, repository.folder)
    if claim.bundle:
        bundle = repository.folder.with_name("checkpoint.bundle")
        bundle.write_bytes(await connection.call("GET", wire.BUNDLE, digest=claim.bundle))
        try:
            await repository.unbundle(bundle)
        except HostileTree as error:
            reason = f"The saved work could not be restored. {error.reason}"
            raise Halt(Outcome.ERROR, "checkpoint_damaged", reason, "Retry, which starts afresh.") from None
        bundle.unlink()


async def _fetch_images(names: list[str], connection: Connection, folder: Path) -> None:
    folder.mkdir()
    for name in names:
        (folder / Path(name).name).write_bytes(await connection.call("GET", wire.IMAGE, name=name))
