"""What Ralph says of issues that wait, and of a plan's separate pull requests."""

import re
from collections.abc import Sequence

from bot.core.holds import EXACT_POSITIONS, QueueHold
from bot.report.escape import code
from bot.report.words import moment

SHOWN_REFERENCES = 20

REVIEW_EACH = (
    "Review them, and merge each after the one that it builds on. "
    "`/ralph retry` here does the tasks that have no pull request."
)


def hold_headline(hold: QueueHold) -> tuple[str, str]:
    """A held issue's state in a word, and the reason as Markdown."""
    if hold.reason == "queue":
        return "Queued", _place_in_queue(hold)
    if hold.reason == "has_pull_request":
        return "Waiting", f"{why_held(hold)} Comment `/ralph retry` to have Ralph work on it all the same."
    if hold.cycle:
        return "Waiting", (
            f"{why_held(hold)} Remove one of the links, or edit out a `Depends on` line and comment "
            "`/ralph retry` on that issue."
        )
    when = "it closes" if len(hold.waits_for) == 1 else "they have closed"
    return "Waiting", f"{why_held(hold)} Ralph holds no runner, and starts by itself when {when}."


def why_held(hold: QueueHold) -> str:
    if hold.cycle:
        return f"These issues wait for each other in a cycle: {' → '.join(map(_linked, hold.cycle))}."
    if hold.reason == "has_pull_request":
        return f"An open pull request already closes this or a part of it: {listed(hold.waits_for)}."
    return f"This is blocked by {listed(hold.waits_for)}."


def listed(references: Sequence[str]) -> str:
    more = len(references) - SHOWN_REFERENCES
    shown = ", ".join(map(_linked, references[:SHOWN_REFERENCES]))
    return f"{shown} and {more:,} more" if more > 0 else shown


def _linked(reference: str) -> str:
    # A link into another repository would leave a mention there.
    return reference if re.fullmatch(r"#\d+", reference) else code(reference)


def _place_in_queue(hold: QueueHold) -> str:
    runs = f"`limits.max_runs` ({hold.max_runs})"
    pulls = f"`limits.max_open_prs` ({hold.max_open_prs})"
    if hold.position > EXACT_POSITIONS:
        return (
            f"Number {hold.position:,} in the queue at {moment(hold.at)}. "
            f"Issues start in the order asked, as {runs} and {pulls} allow."
        )
    if hold.lacks == "review":
        why = f"Ralph's pull requests, open or on their way, have reached {pulls}. Merge or close one."
    else:
        why = f"This repository has reached {runs}, so this waits until a run ends."
    return f"Number {hold.position} in the queue. {why}"
