"""What the dashboard's controls do to local runs. Those that it starts run in its own process."""

import asyncio
import logging
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from bot.core.concurrency import cancel_all
from bot.core.config import Config
from bot.core.errors import InputError
from bot.core.host import Signal
from bot.core.order import Brief, Order
from bot.dashboard.access import Viewer
from bot.dashboard.controls import Action, NewTask
from bot.local.consent import require_agreement_to
from bot.local.history import change_handling, end_dead_runs
from bot.local.orders import continued_order
from bot.local.request import LocalRequest, guidance_brief, load_config
from bot.local.run_folder import RunFolder, reclaim_dead_folders
from bot.local.session import Session
from bot.store import history, runs
from bot.store.database import Database
from bot.store.records import Run, RunHandling
from bot.workspace.git import try_git

SWEEP_SECONDS = 2
OFFERED_BLOCKERS = 100

log = logging.getLogger(__name__)


class LocalControls:
    def __init__(self, database: Database, checkout: Path | None) -> None:
        """`checkout` is offered for new tasks, besides those that have runs."""
        self._database = database
        self._checkout = checkout
        self._started: set[asyncio.Task[None]] = set()

    def reaches(self, record: history.HistoryRow) -> bool:
        return record.job is None

    async def steer(
        self, viewer: Viewer, record: history.HistoryRow, action: Action, text: str
    ) -> str | None:
        run = record.run
        match action:
            case "retry":
                return await self._retry(run, text)
            case "resume":
                await self._database.write(_resume, run.id)
            case "message" | "pause" | "stop":
                await self._database.write(runs.send, run.id, Signal(kind=action, text=text))
        return None

    async def repositories(self, viewer: Viewer) -> dict[str, str]:
        known = await self._database.read(history.repositories, None)
        paths = [*([self._checkout] if self._checkout else []), *map(Path, known)]
        return {str(path): str(path) for path in paths if path.is_absolute() and (path / ".git").exists()}

    async def blockers(self, viewer: Viewer, repository: str) -> dict[str, str]:
        return dict(await self._database.read(history.unfinished, repository, OFFERED_BLOCKERS))

    async def add_task(self, viewer: Viewer, task: NewTask) -> None:
        checkout = Path(task.repository)
        overrides = Config.of({"engine.name": task.engine})
        config = load_config(checkout).overlaid(overrides)
        brief = Brief(title=task.title, body=task.description)
        if not (head := await try_git(checkout, "rev-parse", "--verify", "HEAD")):
            raise InputError(f"{checkout} has no commit. Commit its files first.")
        request = LocalRequest(checkout=checkout, config=config, overrides=overrides, brief=brief)
        await self._start(request, request.as_order(runs.new_run_id(), head), task.after)

    async def keep_sweeping(self) -> None:
        """Keeps ending the runs whose process was killed, and deleting their worktrees."""
        while True:
            try:
                if await self._database.write(end_dead_runs):
                    await reclaim_dead_folders()
            except SQLAlchemyError as error:
                log.warning("Could not look for dead runs: %s", error)
            await asyncio.sleep(SWEEP_SECONDS)

    async def close(self) -> None:
        """Stops the runs that were started here. They keep their work."""
        await cancel_all(*self._started)

    async def _retry(self, run: Run, guidance: str) -> str:
        checkout = Path(run.repository)
        if not (checkout / ".git").exists():
            raise InputError(f"{checkout} is no longer a git checkout.")
        brief, config = guidance_brief(guidance), load_config(checkout)
        request = LocalRequest(checkout=checkout, config=config, brief=brief, continues=run.id)
        run_id = await self._start(request, continued_order(request, run, runs.new_run_id()), run.terms.after)
        await self._database.write(change_handling, run.id, continued_by=run_id)
        return run_id

    async def _start(self, request: LocalRequest, order: Order, after: Sequence[str]) -> str:
        """Stores a run as queued and starts it. So it shows at once, and a failure to begin ends it."""
        require_agreement_to(order, request.checkout, os.environ)
        folder = RunFolder(order.run_id)
        run = Run(
            id=folder.run_id,
            repository=str(request.checkout),
            title=order.brief.title,
            terms=RunHandling(after=list(after)),
            order=order,
            created_at=time.time(),
        )
        await self._database.write(runs.create, run)
        task = asyncio.create_task(_until_ended(Session(request, attended=True, folder=folder)))
        self._started.add(task)
        task.add_done_callback(self._started.remove)
        return run.id


async def _until_ended(session: Session) -> None:
    with suppress(Exception):  # the session has stored it as the run's ending
        await session


def _resume(db: Connection, run_id: str) -> None:
    if runs.get(db, run_id).state == "waiting":
        runs.change(db, run_id, state="running", waiting_for=None, until=None)
