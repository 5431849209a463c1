"""The loop's `Host` for a local run, and the other changes that are made to its stored record."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from bot.core.checkpoint import Checkpoint
from bot.core.errors import Halt
from bot.core.events import Event
from bot.core.host import CallGrant, Signal
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.result import RunResult, Suspension
from bot.core.spend import Spend
from bot.report.words import moment
from bot.store import runs
from bot.store.local import LocalRun


class LocalHost:
    def __init__(self, stored: LocalRun, on_event: Callable[[Event], None], *, waits_for_calls: bool) -> None:
        self._stored = stored
        self._on_event = on_event
        self._waits_for_calls = waits_for_calls
        self._unwritten: list[Event] = []
        self._writing: asyncio.Task[None] | None = None

    def emit(self, event: Event) -> None:
        self._on_event(event)
        self._unwritten.append(event)
        if self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._write_events())

    async def save(self, checkpoint: Checkpoint, bundle: Path | None) -> None:
        await self._stored.save(checkpoint, bundle)

    async def next_signal(self) -> Signal:
        return await self._stored.next_signal()

    async def reserve(self, spend: Spend) -> CallGrant:
        grant = await self._stored.reserve(spend)
        if grant.retry_at and not self._waits_for_calls:
            calls = self._stored.order.config.limits.calls_per_hour
            raise Halt(
                Outcome.OUT_OF_BUDGET,
                Reason.CALLS_PER_HOUR,
                f"This checkout has used the {calls} engine calls that it may make in an hour.",
                f"Raise limits.calls_per_hour in the config, or go on after {moment(grant.retry_at)}.",
            )
        return grant

    async def finish(self, ending: RunResult | Suspension) -> None:
        if self._writing:
            await self._writing
        await self._stored.finish(ending)

    async def _write_events(self) -> None:
        while self._unwritten:
            batch, self._unwritten = self._unwritten, []
            await self._stored.append(batch)


def change_handling(db: Connection, run_id: str, /, **fields: Any) -> None:
    runs.change(db, run_id, terms=runs.get(db, run_id).terms.but(**fields))


def end_unless_ended(db: Connection, run_id: str, halt: Halt) -> None:
    if (run := runs.find(db, run_id)) and run.state != "done":
        runs.end(db, run_id, RunResult.of(halt.ending))
