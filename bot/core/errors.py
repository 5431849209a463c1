"""Failures that a person can act on. Any other exception is a fault in Ralph."""

from bot.core.ending import Ending
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason


class InputError(Exception):
    """A config, task list or flag is wrong. The message names the place, the cause and the fix."""


class Halt(Exception):
    """An `Ending` as an exception, which ends the run from wherever it is raised."""

    def __init__(self, outcome: Outcome, code: Reason, reason: str, fix: str = "", log: str = "") -> None:
        super().__init__(f"{reason} {fix}".strip())
        self.ending = Ending(outcome=outcome, reason_code=code, reason=reason, fix=fix, log=log)
