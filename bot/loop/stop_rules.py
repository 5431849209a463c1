"""When to give up on a piece of work."""

from bot.core.config import Limits
from bot.core.ending import Ending
from bot.core.events import Breaker
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.text import count
from bot.loop.state import Feedback, WorkRecord

MAX_WITHOUT_NEW_TREE = 3
MAX_WITH_SAME_ERROR = 5


def count_tree(record: WorkRecord, tree: str) -> None:
    """Going back to an earlier tree is no progress either."""
    if tree in record.trees:
        record.attempts_without_new_tree += 1
    else:
        record.trees.append(tree)
        record.attempts_without_new_tree = 0


def count_feedback(record: WorkRecord, feedback: Feedback) -> None:
    # A critic never says the same thing twice in the same words, so only its code is compared.
    last = record.feedback
    is_same = (
        last is not None
        and last.code == feedback.code
        and (last.headline == feedback.headline or feedback.code == Reason.CRITIC)
    )
    record.attempts_with_same_error = record.attempts_with_same_error + 1 if is_same else 1
    if feedback.code == Reason.UNFINISHED:
        record.attempts_with_same_error = 0
    record.feedback = feedback


def may_go_on(record: WorkRecord, limits: Limits) -> bool:
    return _attempts_left(record, limits) > 0 and record.attempts_without_new_tree < MAX_WITHOUT_NEW_TREE


def breaker(records: list[WorkRecord]) -> Breaker:
    return Breaker(
        without_new_tree=max((record.attempts_without_new_tree for record in records), default=0),
        max_without_new_tree=MAX_WITHOUT_NEW_TREE,
        with_same_error=max((record.attempts_with_same_error for record in records), default=0),
        max_with_same_error=MAX_WITH_SAME_ERROR,
    )


def half_open(record: WorkRecord) -> None:
    """After a stall, one more attempt without a new tree is enough to stop."""
    record.attempts_without_new_tree = MAX_WITHOUT_NEW_TREE - 1


def _attempts_left(record: WorkRecord, limits: Limits) -> int:
    return 1 + limits.max_retries + record.extra_attempts - record.attempts


def reason_to_stop(record: WorkRecord, limits: Limits) -> Ending | None:
    if (last := record.feedback) is None or record.attempts == 0:
        return None
    if record.attempts_without_new_tree >= MAX_WITHOUT_NEW_TREE:
        outcome, code, cause = Outcome.STALLED, Reason.NO_PROGRESS, "The agent is making no progress."
    elif record.attempts_with_same_error >= MAX_WITH_SAME_ERROR:
        outcome, code = Outcome.STALLED, Reason.SAME_ERROR
        cause = f"{record.attempts_with_same_error} attempts in a row ended in the same way."
    elif _attempts_left(record, limits) <= 0:
        outcome, code = Outcome.FAILED, Reason.OUT_OF_ATTEMPTS
        cause = f"Gave up after {count(record.attempts, 'attempt')}."
    else:
        return None
    reason = f"{cause} {last.headline}"
    return Ending(outcome=outcome, reason_code=code, reason=reason, fix=last.fix, log=last.details[-4000:])
