"""The loop's `Host` for a local run."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sqlalchemy.exc import SQLAlchemyError

from bot.core.checkpoint import Checkpoint
from bot.core.concurrency import unless
from bot.core.errors import Halt
from bot.core.events import Event
from bot.core.host import CallGrant, Signal
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.result import RunResult, Suspension
from bot.core.spend import Spend
from bot.local.history import storing
from bot.report.words import moment
from bot.store.local import LocalRun


class LocalHost:
    def __init__(self, stored: LocalRun, on_event: Callable[[Event], None], *, waits_for_calls: bool) -> None:
        self._stored = stored
        self._on_event = on_event
        self._waits_for_calls = waits_for_calls
        self._unwritten: list[Event] = []
        self._writing: asyncio.Task[None] | None = None
        self._unstored_stop: asyncio.Future[None] = asyncio.Future()

    def emit(self, event: Event) -> None:
        self._on_event(event)
        self._unwritten.append(event)
        if self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._write_events())

    async def save(self, checkpoint: Checkpoint, bundle: Path | None) -> None:
        with storing():
            await self._stored.save(checkpoint, bundle)

    async def next_signal(self) -> Signal:
        with storing():
            return await unless(self._unstored_stop, self._stored.next_signal()) or Signal(kind="stop")

    async def reserve(self, spend: Spend) -> CallGrant:
        with storing():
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
        """Stores a suspension. The session stores a result, once it knows what was delivered."""
        if self._writing:
            await self._writing
        if isinstance(ending, Suspension):
            with storing():
                await self._stored.finish(ending)

    async def forward(self, signals: asyncio.Queue[Signal]) -> None:
        """Keeps putting this process's signals into the run's inbox."""
        while True:
            signal = await signals.get()
            try:
                await self._stored.send(signal)
            except SQLAlchemyError:
                if signal.kind == "stop":  # a full disk must not make a run unstoppable
                    self._unstored_stop.set_result(None)
                    return

    async def _write_events(self) -> None:
        while self._unwritten:
            batch, self._unwritten = self._unwritten, []
            with suppress(SQLAlchemyError):  # they have been shown, and are not worth the run
                await self._stored.append(batch)
