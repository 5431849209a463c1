"""How a run ends."""

from collections.abc import Iterable
from enum import StrEnum

USAGE_EXIT_CODE = 2


class Outcome(StrEnum):
    """In order from best to worst."""

    NO_CHANGE = "no_change"
    VERIFIED = "verified"
    NEEDS_REVIEW = "needs_review"
    BLOCKED = "blocked"
    FAILED = "failed"
    STALLED = "stalled"
    OUT_OF_BUDGET = "out_of_budget"
    CANCELLED = "cancelled"
    ERROR = "error"

    @property
    def conclusion(self) -> str:
        """The conclusion of the run's check on GitHub."""
        return _MEANING[self][0]

    @property
    def exit_code(self) -> int:
        return _MEANING[self][1]

    @property
    def is_proven(self) -> bool:
        """Whether the work may be offered in a pull request."""
        return self in (Outcome.VERIFIED, Outcome.NEEDS_REVIEW)

    @property
    def is_success(self) -> bool:
        return self.is_proven or self is Outcome.NO_CHANGE


_MEANING = {
    Outcome.VERIFIED: ("success", 0),
    Outcome.NEEDS_REVIEW: ("neutral", 3),
    Outcome.NO_CHANGE: ("neutral", 3),
    Outcome.BLOCKED: ("action_required", 1),
    Outcome.FAILED: ("failure", 1),
    Outcome.STALLED: ("failure", 1),
    Outcome.OUT_OF_BUDGET: ("failure", 1),
    Outcome.CANCELLED: ("cancelled", 1),
    Outcome.ERROR: ("failure", 4),
}


def worst(outcomes: Iterable[Outcome]) -> Outcome:
    return max(outcomes, key=list(Outcome).index)
