"""What happens during a run. All text here is plain, and already masked."""

import time
from typing import Literal

from pydantic import Field

from bot.core.critique import Critique
from bot.core.model import Model
from bot.core.proof import Step
from bot.core.spend import Spend
from bot.core.tasks import TaskState

MAX_EVENT_TEXT = 16_000

Phase = Literal["setting_up", "planning", "working", "proving", "merging"]
EngineEventKind = Literal[
    "message", "thinking", "tool_use", "tool_result", "usage", "status", "error", "result"
]
EventKind = Literal[EngineEventKind, "progress", "step", "critique", "feedback"]


class Breaker(Model):
    """How near the work is to `stalled`: attempts in a row, each with the count that opens the breaker."""

    without_new_tree: int
    max_without_new_tree: int
    with_same_error: int
    max_with_same_error: int


class Progress(Model):
    """The whole state of a live run, so a reader needs only the newest one."""

    phase: Phase
    tasks: list[TaskState] = []
    attempt: int = 0
    """The highest attempt among the tasks now running."""
    max_attempts: int = 0
    spend: Spend = Spend()
    breaker: Breaker | None = None
    last_critique: Critique | None = None
    last_feedback: str = ""
    """One line on why the last attempt was sent back."""


class Event(Model):
    kind: EventKind
    text: str = ""
    at: float = Field(default_factory=time.time)
    task: str | None = None
    role: str | None = None
    tool: str | None = None
    spend: Spend | None = None
    """For a `usage` event, what was spent since the last one."""
    progress: Progress | None = None
    step: Step | None = None
    critique: Critique | None = None
