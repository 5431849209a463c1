"""The label, colour and icon of each state."""

from typing import Literal, NamedTuple

from bot.core.browser import PageStatus
from bot.core.events import Progress
from bot.core.outcomes import Outcome
from bot.core.proof import Status
from bot.core.run_states import RunState
from bot.core.tasks import TaskState
from bot.report.words import OUTCOMES, PHASES, STATUSES

Tone = Literal["good", "warn", "bad", "live", "quiet"]


class Badge(NamedTuple):
    label: str
    tone: Tone
    icon: str


_OUTCOME_LOOKS: dict[Outcome, tuple[Tone, str]] = {
    Outcome.VERIFIED: ("good", "passed"),
    Outcome.NEEDS_REVIEW: ("warn", "look"),
    Outcome.NO_CHANGE: ("quiet", "passed"),
    Outcome.BLOCKED: ("warn", "alert"),
    Outcome.CANCELLED: ("quiet", "skipped"),
}
_STEP_LOOKS: dict[Status, tuple[Tone, str]] = {
    "passed": ("good", "passed"),
    "failed": ("bad", "failed"),
    "needs_review": ("warn", "look"),
    "not_applicable": ("quiet", "skipped"),
    "not_run": ("quiet", "pending"),
}
_TASKS = {
    "pending": Badge("Pending", "quiet", "pending"),
    "running": Badge("Running", "live", "busy"),
    "merging": Badge("Merging", "live", "busy"),
    "ended": Badge("Merged", "good", "merged"),
    "skipped": Badge("Skipped", "quiet", "skipped"),
}
_WAITS = {
    "paused": Badge("Paused", "warn", "paused"),
    "approval": Badge("Awaiting approval", "warn", "look"),
    "usage_limit": Badge("At the usage limit", "warn", "waiting"),
    "blocker": Badge("Waiting for a blocker", "quiet", "waiting"),
    "has_pull_request": Badge("Has a pull request", "warn", "look"),
    "queue": Badge("Queued", "quiet", "waiting"),
    "call_limit": Badge("At the hourly limit", "warn", "waiting"),
}


def of_outcome(outcome: Outcome) -> Badge:
    return Badge(OUTCOMES[outcome], *_OUTCOME_LOOKS.get(outcome, ("bad", "failed")))


def of_run(
    state: RunState, waiting_for: str | None, outcome: Outcome | None, progress: Progress | None
) -> Badge:
    if state == "done" and outcome:
        return of_outcome(outcome)
    if state == "running":
        return Badge(PHASES[progress.phase if progress else "setting_up"], "live", "busy")
    if state in ("queued", "waiting"):
        return _WAITS.get(waiting_for or "", Badge(state.capitalize(), "quiet", "waiting"))
    return Badge(state.capitalize(), "live", "busy")


def of_task(task: TaskState, is_live: bool) -> Badge:
    if task.outcome and task.status != "skipped":
        return of_outcome(task.outcome)
    if task.status in ("running", "merging") and not is_live:
        return Badge("Unfinished", "quiet", "paused")
    return _TASKS[task.status]


def of_step(status: Status) -> Badge:
    return Badge(STATUSES[status].capitalize(), *_STEP_LOOKS[status])


def of_page(status: PageStatus) -> Badge:
    return Badge("Not captured", "quiet", "pending") if status == "not_captured" else of_step(status)


def of_critique(approves: bool) -> Badge:
    return Badge("Approves", "good", "passed") if approves else Badge("Objects", "bad", "failed")
