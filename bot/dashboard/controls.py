"""What a person can do from the dashboard. The server and the local runner each carry it out their way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from bot.dashboard.access import Viewer
from bot.store.history import HistoryRow

Action = Literal["message", "pause", "resume", "stop", "retry", "approve"]


@dataclass(frozen=True)
class NewTask:
    repository: str
    """As in `Run.repository`."""
    title: str
    description: str
    engine: str | None
    after: Sequence[str]
    """Keys from `Controls.blockers`."""


class Controls(Protocol):
    """An `InputError` from any of these is shown to the person."""

    def reaches(self, record: HistoryRow) -> bool:
        """Whether this run is one that `steer` can act on."""

    async def steer(self, viewer: Viewer, record: HistoryRow, action: Action, text: str) -> str | None:
        """Returns the id of the run that this started, if that is known already."""

    async def repositories(self, viewer: Viewer) -> dict[str, str]:
        """The names of those where a task can be added, by key."""

    async def blockers(self, viewer: Viewer, repository: str) -> dict[str, str]:
        """The titles of what a new task could wait for, by key."""

    async def add_task(self, viewer: Viewer, task: NewTask) -> None: ...


def actions_for(record: HistoryRow) -> tuple[Action, ...]:
    run = record.run
    match run.state, run.waiting_for:
        case "done", _:
            return () if record.job and record.job.run_id != run.id else ("retry",)
        case "stopping" | "publishing", _:
            return ()
        case "waiting", "approval":
            return ("approve", "stop")
        case "waiting", "has_pull_request":
            return ("retry", "stop")
        case "waiting", "paused":
            return ("message", "resume", "stop")
        case _:
            return ("message", "pause", "stop")
