"""What the loop asks of a goal."""

from abc import ABC, abstractmethod

from bot.core.ending import Ending
from bot.loop.context import RunContext
from bot.loop.result import ResultBuilder


class GoalRunner(ABC):
    result_builder = ResultBuilder
    """Makes the result from the state, also if the work was cut short or never began."""

    def __init__(self, run: RunContext) -> None:
        self._run = run
        self._state = run.state

    @abstractmethod
    async def work(self) -> Ending | None:
        """Does the work, and gives its ending as a whole, if it has one besides those of its tasks."""
