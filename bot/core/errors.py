"""Failures that a person can act on. Any other exception is a fault in Ralph."""

from bot.core.outcomes import Outcome

BAD_INPUT = "bad_input"
"""The reason code of a run that an `InputError` ended."""


class InputError(Exception):
    """A config, task list or flag is wrong. The message names the place, the cause and the fix."""


class Halt(Exception):
    """Ends a run with a name, a reason and a next step, all in plain text."""

    def __init__(self, outcome: Outcome, code: str, reason: str, fix: str = "", log: str = "") -> None:
        super().__init__(f"{reason} {fix}".strip())
        self.outcome = outcome
        self.code = code
        self.reason = reason
        self.fix = fix
        self.log = log
