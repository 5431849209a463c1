"""All that the loop knows of where it runs."""

from pathlib import Path
from typing import Literal, Protocol

from bot.core.checkpoint import Checkpoint
from bot.core.events import Event
from bot.core.model import Model
from bot.core.result import RunResult, Suspension
from bot.core.spend import Spend


class Signal(Model):
    kind: Literal["stop", "pause", "message", "time_limit"]
    text: str = ""


class CallGrant(Model):
    """The answer to a request for one more engine call."""

    usd_left_today: float
    retry_at: float | None = None
    """When to ask again, if the hour's calls are used up. This one was then not counted."""


class Host(Protocol):
    def emit(self, event: Event) -> None:
        """Pass on an event, without blocking."""

    async def save(self, checkpoint: Checkpoint, bundle: Path | None) -> None:
        """Store a checkpoint. There is no bundle while there is no work."""

    async def next_signal(self) -> Signal:
        """Wait for the next item in the run's inbox."""

    async def reserve(self, spend: Spend) -> CallGrant:
        """Record what the run has spent in all, and count one more call against the repository's limits."""

    async def finish(self, ending: RunResult | Suspension) -> None:
        """Take the launch's ending. This is the last call."""
