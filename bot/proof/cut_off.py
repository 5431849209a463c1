"""Ends an experiment once its tests are known to fail.

What follows tells no more: a coverage report, a linter, or a runner that a failed test keeps from exiting.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bot.core.concurrency import in_thread
from bot.ecosystems.cases import Case
from bot.proof import results
from bot.proof.cases import CommandRun
from bot.workspace import Worktree

POLL_SECONDS = 0.05
SHORTEST_PATIENCE = 2
READING_SHARE = 0.05
"""At most this share of the time goes to reading the results of a large run."""


class CutOff(NamedTuple):
    tests: Sequence[Case]
    patience: float
    """How long the run goes on if only some of them have failed. The command may run the others again."""
    enough: int
    """So many failures end it, whatever is left to run."""

    @classmethod
    def of(cls, tests: Sequence[Case], gate: CommandRun, enough: int | None = None) -> "CutOff":
        return cls(tests, SHORTEST_PATIENCE + gate.seconds, min(enough or len(tests), len(tests)))

    async def wait(self, tree: Worktree, outputs: str) -> None:
        """Returns when the run may end. It waits for a pause, as the last test may fail more than once."""
        last: list[Case | None] = []
        changed_at, pause = time.monotonic(), POLL_SECONDS
        while True:
            await asyncio.sleep(pause)
            started = time.monotonic()
            so_far = await in_thread(lambda: results.gather(tree, tree.scratch_files.walk(outputs), []))
            pause = max(POLL_SECONDS, (time.monotonic() - started) / READING_SHARE)
            by_id = {case.id: case for case in so_far}
            found = [by_id.get(case.id) for case in self.tests]
            statuses = Counter(case.status if case else "unfinished" for case in found)
            if found != last:
                last, changed_at = found, started
            quiet = started - changed_at
            if statuses["failed"] >= self.enough and (quiet or self.enough < len(found)):
                return
            if statuses["failed"] and not statuses["unfinished"] and quiet > self.patience:
                return
