"""Events as people read them: tool calls folded together, and what says nothing new left out."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from bot.core.events import Event, Progress

_FOLDED = ("tool_use", "tool_result", "thinking")


@dataclass(frozen=True)
class Entry:
    number: int
    event: Event

    @property
    def is_folded(self) -> bool:
        """An answer comes as the agent's message, then as its result, and a critic's as a critique too."""
        kind = self.event.kind
        is_repeated = kind == "message" or (kind == "result" and self.event.role == "critic")
        return kind in _FOLDED or (is_repeated and self.answer is not None)

    @property
    def answer(self) -> str | None:
        """The words in an agent's final answer, which is JSON."""
        try:
            answer = json.loads(self.event.text)
        except (ValueError, RecursionError):
            answer = None
        said = answer.get("summary") or answer.get("reason") if isinstance(answer, dict) else None
        return said if isinstance(said, str) else None


@dataclass(frozen=True)
class Fold:
    """What one task's agent did between two things that it said."""

    task: str | None
    entries: list[Entry] = field(default_factory=list)

    @property
    def calls(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.event.kind == "tool_use"]


def timeline(entries: Iterable[Entry], progress: Progress | None) -> list[Entry | Fold]:
    """`progress` is the last one before these events."""
    items: list[Entry | Fold] = []
    # Tasks that run at once take turns to call tools, and each keeps its own fold.
    folds: dict[str | None, Fold] = {}
    for entry in entries:
        event = entry.event
        if entry.is_folded:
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
        return before is None or now.phase != before.phase or now.attempt > before.attempt
    return bool(event.step or event.critique or event.text.strip())
