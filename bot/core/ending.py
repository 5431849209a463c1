"""How a run, or a piece of its work, has ended."""

from pydantic import AliasChoices, Field

from bot.core.model import Model
from bot.core.outcomes import Outcome


class Ending(Model):
    """An outcome with its cause and the next step, all in plain text."""

    outcome: Outcome
    reason_code: str = Field(validation_alias=AliasChoices("reason_code", "code"))
    """A `Reason`. Checkpoints of format 0001 store it as `code`."""
    reason: str
    """For `needs_review`, the point to check. For an agent's `blocked`, its question."""
    fix: str = ""
    """The next step, where there is a better one than a retry."""
    log: str = ""
    """The end of the output that shows the cause."""
