"""Calls agents: within the budget, logged in the journal, and with people's messages."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from bot.core.config import Config
from bot.core.errors import Halt
from bot.core.events import Event
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.result import Suspension
from bot.core.spend import Spend
from bot.core.tasks import Task
from bot.engines.base import A, Call, Engine, Failure, Reply
from bot.engines.registry import open_engine
from bot.loop.budget import Budget, Suspend
from bot.loop.environment import RunEnvironment
from bot.loop.journal import Journal
from bot.loop.state import LoopState

UNSTATED_RESET_SECONDS = 3600
SHORTEST_WAIT_SECONDS = 5


@dataclass
class Engines:
    """A run's engines. Each is opened when first asked for, so one that is never used needs no key."""

    config: Config
    environment: RunEnvironment

    @cached_property
    def worker(self) -> Engine:
        config, environment = self.config, self.environment
        return open_engine(
            config.engine, environment.environ, limits=config.limits, root=environment.checkout
        )

    @cached_property
    def critic(self) -> Engine:
        if not self.config.critique.engine or self.environment.critic:
            return self.worker
        return replace(self, config=self.config.but(engine=self.config.critique.engine)).worker


class AgentCalls:
    def __init__(self, state: LoopState, budget: Budget, journal: Journal) -> None:
        self._state = state
        self._budget = budget
        self._journal = journal
        self._listeners: list[asyncio.Queue[str]] = []

    @property
    def spend(self) -> Spend:
        return self._budget.spend

    def tell(self, message: str) -> None:
        self._state.messages.append(message)
        self._journal.save_soon()
        self._journal.emit(Event(kind="status", role="maintainer", text=f"Message: {message}"))
        for queue in self._listeners:
            queue.put_nowait(message)

    @contextmanager
    def listening(self) -> Iterator[asyncio.Queue[str]]:
        """A queue of the messages that come during a call, whose prompt holds the earlier ones."""
        queue: asyncio.Queue[str] = asyncio.Queue()
        self._listeners.append(queue)
        try:
            yield queue
        finally:
            self._listeners.remove(queue)
        read = len(self._state.messages) - queue.qsize()
        self._state.messages_heard = max(self._state.messages_heard, read)

    async def make(self, engine: Engine, task: Task, call: Call[A]) -> Reply[A]:
        """Makes one call, and raises for a failure that another attempt can't mend."""
        await self._budget.reserve_call()
        self._journal.keep_prompt(task, call.role, call.prompt)

        counted = Spend(calls=1)

        def emit(event: Event) -> None:
            nonlocal counted
            with self._journal.about(task):
                self._journal.emit(event.but(role=call.role))
            if event.kind == "usage" and event.spend:
                counted += event.spend.but(calls=0)
                self._budget.spend += event.spend.but(calls=0)
                if event.spend.usd or event.spend.unpriced_tokens:
                    self._journal.progress()  # the caps must count it even if this machine is lost

        def is_over_budget() -> bool:
            return self._budget.is_spent() or call.over_budget()

        reply = await engine.call(replace(call, emit=emit, over_budget=is_over_budget))
        # A user's own engine may report its spend only at the end.
        self._budget.spend += reply.spend.beyond(counted)
        if reply.failure:
            self._raise_if_lasting(reply.failure)
        return reply

    def _raise_if_lasting(self, failure: Failure) -> None:
        match failure.kind:
            case "bad_key" | "no_credit" | "bad_model":
                raise Halt(Outcome.BLOCKED, Reason(failure.kind), failure.message, failure.fix)
            case "usage_limit":
                reset_at = failure.reset_at or time.time() + UNSTATED_RESET_SECONDS
                raise Suspend(
                    Suspension(reason="usage_limit", until=max(reset_at, time.time() + SHORTEST_WAIT_SECONDS))
                )
            case "over_budget":
                self._budget.check()
