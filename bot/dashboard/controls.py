"""What a person can do from the dashboard. The server and the local runner each carry it out their way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from bot.core.commands import COMMANDS, Button
from bot.core.goals import ProveOnly
from bot.dashboard.access import Viewer
from bot.store.history import HistoryRow

Action = str
"""The `action` of a `Button`."""


@dataclass(frozen=True)
class NewTask:
    repository: str
    """The repository's key, as in `Run.repository`."""
    title: str
    description: str
    engine: str | None
    after: Sequence[str]
    """What the task waits for, as keys from `Controls.blockers`."""


class Controls(Protocol):
    """Carries out what people ask for in the dashboard. They are shown any `InputError`."""

    def reaches(self, record: HistoryRow) -> bool:
        """Whether this run is one that `steer` can act on."""

    async def steer(self, viewer: Viewer, record: HistoryRow, action: Action, text: str) -> str | None:
        """Acts on a run. Returns the id of the run that this started, if that is known already."""

    async def repositories(self, viewer: Viewer) -> dict[str, str]:
        """The names of the repositories where a task can be added, by key."""

    async def blockers(self, viewer: Viewer, repository: str) -> dict[str, str]:
        """The titles of what a new task could wait for, by key."""

    async def add_task(self, viewer: Viewer, task: NewTask) -> None: ...


def buttons_for(record: HistoryRow) -> dict[Action, Button]:
    """The controls that fit the run as it stands, in the order of the table of commands."""
    run = record.run
    if run.state in ("stopping", "publishing") or (record.job and record.job.run_id != run.id):
        return {}
    waits_for_a_person = run.waiting_for in ("paused", "approval", "has_pull_request")
    situation = "ended" if run.state == "done" else run.waiting_for if waits_for_a_person else "at_work"
    buttons = (spec.button for spec in COMMANDS.values() if spec.button)
    if record.job and record.job.kind == "proof":
        buttons = (button for button in buttons if button.action in ("stop", "retry"))
    elif run.order and isinstance(run.order.goal, ProveOnly):
        # No agent could get a message, or go on from it.
        buttons = (button for button in buttons if button.action not in ("message", "retry"))
    return {button.action: button for button in buttons if situation in button.shown_when}
