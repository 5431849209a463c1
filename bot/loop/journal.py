"""Everything that a run tells its host or leaves in its folder goes through here, and is masked."""

import asyncio
from pathlib import Path

from bot.core.checkpoint import Checkpoint
from bot.core.critique import Critique
from bot.core.events import MAX_EVENT_TEXT, Event, Phase, Progress
from bot.core.host import Host
from bot.core.masking import Mask
from bot.core.order import Order
from bot.core.plan import slug
from bot.core.tasks import Task, TaskState
from bot.loop.budget import Budget
from bot.loop.state import RunState
from bot.loop.stop_rules import breaker
from bot.workspace.repository import Repository

MAX_REASON = 500


class Journal:
    def __init__(
        self, order: Order, state: RunState, repository: Repository, host: Host, budget: Budget, folder: Path
    ) -> None:
        self._order = order
        self._state = state
        self._repository = repository
        self._host = host
        self._budget = budget
        self._folder = folder
        self._saving = asyncio.Lock()
        self._bundled: set[str] = set()
        self._phase: Phase = "setting_up"
        self._last_critique: Critique | None = None
        self._last_feedback = ""
        self.mask = Mask()
        (folder / "prompts").mkdir(parents=True, exist_ok=True)

    def emit(self, event: Event) -> None:
        event = self.mask.model(event)
        if event.task and len(self._state.tasks) < 2:
            event = event.but(task=None)
        if len(event.text) > MAX_EVENT_TEXT:
            event = event.but(text=event.text[: MAX_EVENT_TEXT - 1] + "…")
        if event.kind == "critique":
            self._last_critique = event.critique
        if event.kind == "feedback":
            self._last_feedback = event.text.partition("\n")[0][:MAX_REASON]
        with (self._folder / "events.jsonl").open("a", encoding="utf-8") as file:
            print(event.model_dump_json(exclude_none=True), file=file)
        self._host.emit(event)

    def keep_prompt(self, task: Task, role: str, prompt: str) -> None:
        name = f"{self._budget.spend.calls:03}-{slug(task.id)}-{slug(role)}.md"
        (self._folder / "prompts" / name).write_text(self.mask(prompt), encoding="utf-8")

    def progress(self, phase: Phase | None = None) -> None:
        self._phase = phase or self._phase
        tasks = self._state.plan.tasks if self._state.plan else []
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

    async def save(self) -> None:
        async with self._saving:
            state = self.mask.model(self._state.model_copy(deep=True))
            known_to_github = {self._order.start, self._order.base}
            commits = state.commits - known_to_github
            bundle = self._folder / "checkpoint.bundle"
            if commits and commits != self._bundled:
                await self._repository.bundle(sorted(commits), sorted(known_to_github), bundle)
                self._bundled = commits
            checkpoint = Checkpoint(start=state.start, notes=state.notes, state=state.model_dump(mode="json"))
            await self._host.save(checkpoint, bundle if commits else None)

    def _task_state(self, task: Task) -> TaskState:
        record = self._state.tasks[task.id]
        ending = record.ending if record.status in ("ended", "skipped") else None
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
