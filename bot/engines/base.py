"""What the loop asks of an engine, and what it gets back."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel

from bot.core.events import Event
from bot.core.model import Model
from bot.core.spend import Spend
from bot.workspace.worktree import Worktree

A = TypeVar("A", bound=BaseModel)

FailureKind = Literal[
    "bad_key",
    "no_credit",
    "bad_model",
    "rate_limit",
    "usage_limit",
    "overloaded",
    "unreachable",
    "context_too_long",
    "timeout",
    "idle",
    "over_budget",
    "crashed",
    "unreadable_answer",
]


class Failure(Model):
    kind: FailureKind
    message: str
    fix: str = ""
    reset_at: float | None = None
    """When a limit lifts, in seconds since the epoch, if the provider said so."""


@dataclass(frozen=True)
class Tool:
    """Runs in the harness, and reaches the agent over MCP. No timeout of the call runs meanwhile."""

    name: str
    description: str
    parameters: type[BaseModel]
    run: Callable[[Any], Awaitable[str]]
    """Gets an instance of `parameters`."""


@dataclass(frozen=True, kw_only=True)
class Call(Generic[A]):
    prompt: str
    role: str
    title: str
    worktree: Worktree
    answer: type[A]
    read_only: bool = False
    model: str | None = None
    session: str | None = None
    images: Sequence[Path] = ()
    tools: Sequence[Tool] = ()
    chromium: Path | None = None
    """The browser for agent-browser to drive."""
    messages: asyncio.Queue[str] | None = None
    """What people say mid-run. Whatever the program doesn't take stays here."""
    emit: Callable[[Event], None] = lambda event: None
    over_budget: Callable[[], bool] = lambda: False

    @property
    def is_critic(self) -> bool:
        return self.role == "critic"


@dataclass(frozen=True, kw_only=True)
class Reply(Generic[A]):
    """Has an answer or a failure."""

    answer: A | None = None
    failure: Failure | None = None
    session: str | None = None
    """Pass it to a later call in the same worktree to go on with the conversation."""
    spend: Spend = Spend(calls=1, unmetered_calls=1)  # noqa: RUF009 (frozen)


class Engine(ABC):
    secrets: Sequence[str] = ()
    """Values to mask."""
    cheap_model: str | None = None
    steering: Sequence[str] = ()
    """Gitignore patterns of the files in a tree that the program loads as instructions, hooks or code."""
    has_tools: bool = False

    @abstractmethod
    async def call(self, call: Call[A]) -> Reply[A]:
        """Run the agent once. Cancelling ends all of its processes."""
