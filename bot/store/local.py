"""A run that has no job: one that a terminal or the Python API drives."""

import asyncio
import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from bot.core.checkpoint import Checkpoint
from bot.core.events import Event
from bot.core.host import CallGrant, Signal
from bot.core.order import Order
from bot.core.result import RunResult, Suspension
from bot.core.spend import Spend
from bot.store import blobs, budget, runs
from bot.store.database import Database
from bot.store.records import Run

INBOX_POLL_SECONDS = 0.25


@dataclass
class LocalRun:
    database: Database
    order: Order
    _inbox_read: int = 0

    @classmethod
    async def create(cls, database: Database, order: Order, repository: str) -> "LocalRun":
        """Stores a new run. `repository` is what the limits count by, such as the checkout's path."""
        run = Run(
            id=order.run_id,
            repository=repository,
            title=order.brief.title,
            state="running",
            order=order,
            created_at=time.time(),
        )
        await database.write(_begin, run)
        return cls(database, order)

    @property
    def id(self) -> str:
        return self.order.run_id

    async def append(self, events: Sequence[Event]) -> None:
        await self.database.write(runs.append_events, self.id, events)

    async def save(self, checkpoint: Checkpoint, bundle: Path | None) -> None:
        name = None
        if bundle:
            with bundle.open("rb") as source:
                digest = await asyncio.to_thread(hashlib.file_digest, source, "sha256")
                name = blobs.BUNDLES + digest.hexdigest()
                source.seek(0)
                await blobs.put(self.database, self.id, name, source)
        await self.database.write(runs.save_checkpoint, self.id, checkpoint, name)

    async def reserve(self, spend: Spend) -> CallGrant:
        return await self.database.write(budget.reserve, self.id, spend, self.order.config.limits)

    async def send(self, signal: Signal) -> None:
        await self.database.write(runs.send, self.id, signal)

    async def next_signal(self) -> Signal:
        """Waits for the next signal. It polls, since another process may be the sender."""
        while not (sent := await self.database.read(runs.signals_after, self.id, self._inbox_read)):
            await asyncio.sleep(INBOX_POLL_SECONDS)
        self._inbox_read = sent[0].number
        return sent[0].signal

    async def finish(self, ending: RunResult | Suspension) -> None:
        if isinstance(ending, RunResult):
            await self.database.write(runs.end, self.id, ending)
        elif ending.reason != "time_limit":
            await self.database.write(
                runs.change, self.id, state="waiting", waiting_for=ending.reason, until=ending.until
            )

    async def must_wait(self) -> bool:
        """Whether the run still waits: nobody has resumed it, and no stop is in its inbox."""
        unread = await self.database.read(runs.signals_after, self.id, self._inbox_read)
        is_stopped = any(sent.signal.kind == "stop" for sent in unread)
        return not is_stopped and (await self.database.read(runs.get, self.id)).state == "waiting"

    async def resume(self) -> Run:
        """Ends a wait. The run that it returns has the checkpoint and the spend to go on from."""
        await self.database.write(runs.change, self.id, state="running", waiting_for=None, until=None)
        return await self.database.read(runs.get, self.id)


def _begin(db: Connection, run: Run) -> None:
    """Creates the run, or updates the queued one that `ralph ui` has stored beforehand."""
    if runs.find(db, run.id):
        runs.change(db, run.id, state=run.state, order=run.order)
    else:
        runs.create(db, run)
