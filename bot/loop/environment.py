"""What a run's surroundings give it, besides the host."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.core.critique import Critique
from bot.core.order import Brief
from bot.core.tasks import Task


@dataclass(frozen=True)
class Submission:
    """What a critic judges."""

    brief: Brief
    task: Task
    diff: str
    screenshots: Sequence[Path] = ()
    """Ralph's pictures of the pages, before and after. The files last as long as the call."""


Critic = Callable[[Submission], Awaitable[Critique]]


@dataclass(frozen=True, kw_only=True)
class RunEnvironment:
    folder: Path
    """The folder for the run's prompts, events and gate output, and meanwhile its worktrees."""
    environ: Mapping[str, str]
    held: Sequence[str] = ()
    """Further secret values to mask."""
    images: Path | None = None
    """The folder with the brief's images."""
    cache: Path | None = None
    """The folder for what later runs can use again."""
    checkout: Path | None = None
    """The user's checkout, which no sandbox may see."""
    critic: Critic | None = None
    """A function that judges in place of an agent."""
