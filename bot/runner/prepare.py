"""What the loop needs on a fresh machine, all fetched at once."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path

from bot.core import wire
from bot.core.concurrency import together
from bot.core.config import CONFIG_PATH, WORKFLOW_PATH, Config
from bot.core.errors import Halt
from bot.core.events import Event
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.workflow import secret_line, secret_names
from bot.engines.install import install, own_program, pinned
from bot.loop.environment import RunEnvironment
from bot.runner.connection import Connection
from bot.runner.job import TOKEN_NAMES, ActionsJob
from bot.workspace import HostileTree, Repository


async def prepare(
    job: ActionsJob,
    claim: wire.Claim,
    connection: Connection,
    repository: Repository,
    environment: RunEnvironment,
    emit: Callable[[Event], None],
) -> None:
    _check_secrets(claim.order.config, environment.environ)
    config = claim.order.config
    needs_engine = claim.order.goal.calls_engine or config.critique.enabled
    engines = {engine.name for engine in config.engines if needs_engine}
    emit(Event(kind="status", text="Fetching the code."))
    assert environment.images
    await together(
        *(_install(name, environment.environ, emit) for name in engines),
        _fetch_work(job, claim, connection, repository),
        _fetch_images(claim.order.brief.images, connection, environment.images),
    )


def _check_secrets(config: Config, environ: Mapping[str, str]) -> None:
    if own := [name for name in secret_names(config) if name in TOKEN_NAMES]:
        raise Halt(
            Outcome.BLOCKED,
            Reason.JOB_TOKEN_AS_SECRET,
            f"The config names {own[0]} as a secret, but the job's own tokens never enter a sandbox.",
            f"Remove it from `{CONFIG_PATH}`. If the tests need a token, give them one under another name.",
        )
    # Without a secret, tests would fail on the base as well, and so not count against the change.
    if missing := [name for name in secret_names(config) if not environ.get(name)]:
        lines = ", ".join(f"`{secret_line(name)}`" for name in missing)
        raise Halt(
            Outcome.BLOCKED,
            Reason.MISSING_SECRET,
            f"The config names secrets that did not reach the runner: {', '.join(missing)}.",
            f"Add each as an Actions secret, and under `env:` in `{WORKFLOW_PATH}`: {lines}. Then retry.",
        )


async def _install(name: str, environ: Mapping[str, str], emit: Callable[[Event], None]) -> None:
    if name in pinned() and not own_program(name):
        emit(Event(kind="status", text=f"Installing {name}."))
        await asyncio.to_thread(install, name, environ)


async def _fetch_work(
    job: ActionsJob, claim: wire.Claim, connection: Connection, repository: Repository
) -> None:
    order = claim.order
    saved = (order.checkpoint.start, order.checkpoint.base) if order.checkpoint else ()
    commits = [order.start, order.base, *filter(None, saved)]
    url = f"{job.github_url}/{claim.repository}.git"
    await Repository.fetch(url, list(dict.fromkeys(commits)), job.github_token, repository.folder)
    if claim.bundle:
        bundle = repository.folder.with_name("checkpoint.bundle")
        bundle.write_bytes(await connection.call("GET", wire.BUNDLE, digest=claim.bundle))
        try:
            await repository.unbundle(bundle)
        except HostileTree as error:
            reason = f"The saved work could not be restored. {error.ending.reason}"
            raise Halt(
                Outcome.ERROR, Reason.CHECKPOINT_DAMAGED, reason, "Retry, which starts afresh."
            ) from None
        bundle.unlink()


async def _fetch_images(names: list[str], connection: Connection, folder: Path) -> None:
    folder.mkdir()
    for name in names:
        (folder / Path(name).name).write_bytes(await connection.call("GET", wire.IMAGE, name=name))
