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
    """A function that Ralph offers the agent over MCP. The call's timeouts pause while it runs."""

    name: str
    description: str
    parameters: type[BaseModel]
    run: Callable[[Any], Awaitable[str]]
    """The function, which gets an instance of `parameters`."""


@dataclass(frozen=True, kw_only=True)
class Call(Generic[A]):
    """One job for an agent, which ends with an answer of type `A`."""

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
    """Messages that people send during the call. Those that the program doesn't take stay here."""
    emit: Callable[[Event], None] = lambda event: None
    over_budget: Callable[[], bool] = lambda: False

    @property
    def is_critic(self) -> bool:
        return self.role == "critic"


@dataclass(frozen=True, kw_only=True)
class Reply(Generic[A]):
    """The result of a call: an answer or a failure."""

    answer: A | None = None
    failure: Failure | None = None
    session: str | None = None
    """The conversation's handle. A later call in the same worktree can resume with it."""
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
