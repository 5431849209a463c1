"""When Ralph gives up, as a table."""

import pytest

from bot.core.config import Limits
from bot.loop import stop_rules
from bot.loop.state import Feedback, WorkRecord

FEEDBACK = {
    "a": lambda _: Feedback(code="tests_failed", headline="Failing: `test_a`."),
    "b": lambda _: Feedback(code="tests_failed", headline="Failing: `test_b`."),
    "c": lambda attempt: Feedback(code="critic", headline=f"The critic objects, in wording {attempt}."),
    "u": lambda _: Feedback(code="unfinished", headline="The agent had not finished."),
}


def first_stop(attempts, record, max_retries):
    """Each attempt is a tree's number and a key of `FEEDBACK`. The work began with tree 0."""
    for tree, feedback in attempts.split():
        record.attempts += 1
        stop_rules.count_tree(record, tree)
        stop_rules.count_feedback(record, FEEDBACK[feedback](record.attempts))
        if ending := stop_rules.reason_to_stop(record, Limits(max_retries=max_retries)):
            return f"{ending.outcome} {ending.reason_code} after {record.attempts}"
    return None


@pytest.mark.parametrize(
    ("attempts", "max_retries", "wanted"),
    [
        ("1a 2b 3a", 3, None),
        ("1a 2b 3a 4b", 3, "failed out_of_attempts after 4"),
        ("1a", 0, "failed out_of_attempts after 1"),
        ("0a 0b 0a", 9, "stalled no_progress after 3"),
        ("1a 2b 1a 2b 0a", 9, "stalled no_progress after 5"),
        ("1a 1b 1a 2b 2a 2b", 9, None),
        ("1a 2a 3a 4a 5a", 9, "stalled same_error after 5"),
        ("1a 2a 3a 4a 5b 6a", 9, None),
        ("1c 2c 3c 4c 5c", 9, "stalled same_error after 5"),
        ("1u 2u 3u 4u 5u 6u", 9, None),
    ],
)
def test_when_work_stops(attempts, max_retries, wanted):
    assert first_stop(attempts, WorkRecord(trees=["0"]), max_retries) == wanted


def test_an_attempt_that_a_message_caused_is_free():
    record = WorkRecord(trees=["0"], extra_attempts=1)
    assert first_stop("1a 2b 3a", record, 1) == "failed out_of_attempts after 3"


@pytest.mark.parametrize(("attempts", "wanted"), [("0a", "stalled no_progress after 1"), ("1a 1a", None)])
def test_after_a_stall_the_first_attempt_must_make_progress(attempts, wanted):
    record = WorkRecord(trees=["0"])
    stop_rules.half_open(record)
    assert first_stop(attempts, record, 9) == wanted
