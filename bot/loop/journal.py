"""Everything that a run tells its host or leaves in its folder goes through here, and is masked."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NoReturn

from bot.core.checkpoint import Checkpoint
from bot.core.critique import Critique
from bot.core.events import MAX_EVENT_TEXT, Event, Phase, Progress
from bot.core.host import Host
from bot.core.masking import Mask
from bot.core.order import Order
from bot.core.plan import slug
from bot.core.tasks import Task, TaskState
from bot.loop.budget import Budget
from bot.loop.state import LoopState
from bot.loop.stop_rules import breaker
from bot.workspace.repository import Repository

MAX_REASON = 500
SHORT_PLAN = 20
QUIET_SECONDS_PER_TASK = 0.05
"""The pause between two progress events, for each task beyond `SHORT_PLAN`."""
SAVE_DELAY_SECONDS = 1
"""The time within which changes share one checkpoint."""

_task_at_hand: ContextVar[str | None] = ContextVar("task_at_hand", default=None)


class Journal:
    def __init__(
        self, order: Order, state: LoopState, repository: Repository, host: Host, budget: Budget, folder: Path
    ) -> None:
        self._order = order
        self._state = state
        self._repository = repository
        self._host = host
        self._budget = budget
        self._folder = folder
        self._saving = asyncio.Lock()
        self._unsaved = asyncio.Event()
        self._bundled: set[str] = set()
        self._phase: Phase = "setting_up"
        self._last_critique: Critique | None = None
        self._last_feedback = ""
        self._quiet_until = 0.0
        self._next_progress: asyncio.TimerHandle | None = None
        self.mask = Mask()
        (folder / "prompts").mkdir(parents=True, exist_ok=True)

    @contextmanager
    def about(self, task: Task) -> Iterator[None]:
        """Labels the events of the code within, and of all that it starts, if the plan has several tasks."""
        tasks = self._state.tasks
        token = _task_at_hand.set(task.id if len(tasks) > 1 and task.id in tasks else None)
        try:
            yield
        finally:
            _task_at_hand.reset(token)

    def emit(self, event: Event) -> None:
        event = self.mask.model(event)
        if not event.progress:
            event = event.but(task=_task_at_hand.get())
        if len(event.text) > MAX_EVENT_TEXT:
            event = event.but(text=event.text[: MAX_EVENT_TEXT - 1] + "…")
        if event.kind == "critique":
            self._last_critique = event.critique
        if event.kind == "feedback":
            self._last_feedback = event.text.partition("\n")[0][:MAX_REASON]
        self._write("events.jsonl", "a", event.model_dump_json(exclude_none=True) + "\n")
        self._host.emit(event)

    def keep_prompt(self, task: Task, role: str, prompt: str) -> None:
        name = f"{self._budget.spend.calls:03}-{slug(task.id)}-{slug(role)}.md"
        self._write(f"prompts/{name}", "w", self.mask(prompt))

    def _write(self, name: str, mode: str, text: str) -> None:
        """Writes a file that is only for people to read. A full disk must not cost the work for its sake."""
        with suppress(OSError), (self._folder / name).open(mode, encoding="utf-8") as file:
            file.write(text)

    def progress(self, phase: Phase | None = None) -> None:
        """Reports the run's state. Each report lists every task, so a long plan reports less often."""
        self._phase = phase or self._phase
        if self._next_progress is None:
            wait = self._quiet_until - time.monotonic()
            if wait > 0:
                self._next_progress = asyncio.get_running_loop().call_later(wait, self.flush)
            else:
                self._report_progress()

    def flush(self) -> None:
        """Reports at once any progress that is held back."""
        if self._next_progress:
            self._next_progress.cancel()
            self._next_progress = None
            self._report_progress()

    def _report_progress(self) -> None:
        tasks = self._state.planned
        self._quiet_until = time.monotonic() + (len(tasks) - SHORT_PLAN) * QUIET_SECONDS_PER_TASK
        states = [self._task_state(task) for task in tasks]
        running = [record for record in self._state.records if record.origin and not record.ending]
        progress = Progress(
            phase=self._phase,
            tasks=states,
            attempt=max((record.attempts for record in running), default=0),
            max_attempts=1 + self._order.config.limits.max_retries,
            spend=self._budget.spend,
            breaker=breaker(running),
            last_critique=self._last_critique,
            last_feedback=self._last_feedback,
        )
        self.emit(Event(kind="progress", progress=progress))

    def save_soon(self) -> None:
        self._unsaved.set()

    async def keep_saving(self) -> NoReturn:
        """Saves a checkpoint shortly after each call of `save_soon`."""
        while True:
            await self._unsaved.wait()
            await asyncio.sleep(SAVE_DELAY_SECONDS)
            if self._unsaved.is_set():
                await self.save()

    async def save(self) -> None:
        async with self._saving:
            self._unsaved.clear()
            # All is read before the first await, since tasks change the state meanwhile.
            state = self.mask.model(self._state).model_dump(mode="json")
            checkpoint = Checkpoint(
                start=state["start"], base=self._order.base, notes=state["notes"], state=state
            )
            known_to_host = {checkpoint.start, self._order.base}
            commits = self._state.commits - known_to_host
            bundle = self._folder / "checkpoint.bundle"
            if commits and commits != self._bundled:
                self._bundled = set()  # in case the writing is cut short
                await self._repository.bundle(sorted(commits), sorted(known_to_host), bundle)
                self._bundled = commits
            await self._host.save(checkpoint, bundle if commits else None)

    def _task_state(self, task: Task) -> TaskState:
        record = self._state.tasks[task.id]
        ending = record.ending if record.status == "ended" else None
        # A merged task has no outcome until the final tree is proven.
        return TaskState(
            id=task.id,
            title=task.title,
            depends_on=task.depends_on,
            status=record.status,
            merged=record.merged,
            attempts=record.attempts,
            outcome=ending.outcome if ending and not (record.merged and ending.outcome.is_proven) else None,
            reason=ending.reason[:MAX_REASON] if ending and not ending.outcome.is_proven else "",
        )
