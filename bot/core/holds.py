"""Why an issue must wait before work on it starts."""

from typing import Literal

from bot.core.model import Model

HoldReason = Literal["blocker", "has_pull_request", "queue"]

EXACT_POSITIONS = 3


class QueueHold(Model):
    """Issues and pull requests are named as on GitHub: `#12`, or `owner/name#12` in another repository."""

    reason: HoldReason
    waits_for: list[str] = []
    """The open blockers, or the open pull requests that close the issue."""
    cycle: list[str] = []
    """Issues that each wait for the next. The last is the first again."""
    position: int = 0
    lacks: Literal["runner", "review"] = "runner"
    max_runs: int = 0
    max_open_prs: int = 0
    at: float = 0
    """When the hold was found, in seconds since the epoch."""

    @property
    def gist(self) -> "QueueHold":
        """The part of the hold whose change people are told. Far back in the queue, the position counts
        only when it has halved, so each step of a queue of n costs about log n edits."""
        if self.position <= EXACT_POSITIONS:
            return self.but(at=0)
        return self.but(at=0, lacks="runner", position=1 << self.position.bit_length())
