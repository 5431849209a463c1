"""One piece of work for the attempt loop."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.core.tasks import Task
from bot.loop.state import WorkRecord
from bot.proof.prover import Prover


@dataclass(frozen=True, kw_only=True)
class Assignment:
    kind: Literal["task", "merge", "repair"]
    """A merge or a repair begins with work in place, and needs no agent if that passes as it is."""
    task: Task
    record: WorkRecord
    parents: Sequence[str]
    """Of each attempt's commit. None builds on another's, so a refused file leaves no history."""
    prover: Prover
    compared_with: str
    """The other side of the critic's diff."""
    scope: Sequence[Task] = ()
    """The tasks that the critic is to judge, if not the whole request."""
    conflicts: Sequence[str] = ()
    finish: Callable[[str], Awaitable[str]] | None = None
    """Ralph's own last edits to a commit. Nothing may change a tree after its proof."""

    @property
    def origin(self) -> str:
        assert self.record.origin
        return self.record.origin

    @property
    def newest(self) -> str:
        """The commit that the next attempt starts from."""
        return self.record.commit or self.origin
