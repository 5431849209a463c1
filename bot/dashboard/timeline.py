"""Events as people read them: tool calls folded together, and what says nothing new left out."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from bot.core.events import Event, Progress
from bot.report.words import activity, has_run

_FOLDED = ("tool_use", "tool_result", "thinking")


@dataclass(frozen=True)
class TimelineEntry:
    number: int
    event: Event


@dataclass(frozen=True)
class Fold:
    """What one task's agent did between two things that it said."""

    task: str | None
    entries: list[TimelineEntry] = field(default_factory=list)

    @property
    def calls(self) -> list[TimelineEntry]:
        return [entry for entry in self.entries if entry.event.kind == "tool_use"]


def timeline(entries: Iterable[TimelineEntry], progress: Progress | None) -> list[TimelineEntry | Fold]:
    """Folds and filters events. `progress` is the last one before them."""
    items: list[TimelineEntry | Fold] = []
    # Tasks that run at once take turns to call tools, and each keeps its own fold.
    folds: dict[str | None, Fold] = {}
    for entry in entries:
        event = entry.event
        if event.kind in _FOLDED:
            if event.task not in folds:
                folds[event.task] = Fold(event.task)
                items.append(folds[event.task])
            folds[event.task].entries.append(entry)
        elif _says_something(event, progress):
            items.append(entry)
            folds.clear()
        progress = event.progress or progress
    return items


def _says_something(event: Event, before: Progress | None) -> bool:
    if now := event.progress:
        return before is None or not activity(before).startswith(activity(now))
    if event.step:
        return has_run(event.step)
    if event.kind == "result" and event.role == "critic":
        return False  # Its `critique` event follows.
    return bool(event.critique or event.text.strip())
