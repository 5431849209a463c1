"""A task, and how far it has come."""

from collections.abc import Iterable
from typing import Literal, Self

from bot.core.browser import PagePath, Selectors
from bot.core.changes import Change
from bot.core.critique import Critique
from bot.core.model import Model
from bot.core.outcomes import Outcome
from bot.core.proof import Proof
from bot.core.section import Keyword, Section, Texts
from bot.core.write_up import WriteUp

WHOLE_REQUEST = "task"
"""The id of the task that a request is when it lists none."""


class Task(Section):
    title: str
    id: str = ""
    description: str = ""
    depends_on: Texts = []
    agent: Keyword | None = None
    """A role, in place of the one that the title would choose."""
    skills: Texts = []
    model: str | None = None
    verify_browser: bool | None = None
    """Whether to check the task in a browser. By default, true if another `verify_` key is set."""
    verify_url: PagePath | None = None
    verify_elements: Selectors = []
    verify_screenshot: bool | None = None
    """False keeps the check and leaves out its pictures."""

    def after(self, dependencies: Iterable[str]) -> Self:
        return self.but(depends_on=list(dict.fromkeys(dependencies)))


def request_as_task(title: str) -> Task:
    return Task(id=WHOLE_REQUEST, title=title or "The request")


class TaskState(Model):
    id: str
    title: str
    depends_on: list[str] = []
    status: Literal["pending", "running", "merging", "ended", "skipped"] = "pending"
    merged: bool = False
    attempts: int = 0
    outcome: Outcome | None = None
    reason: str = ""


class TaskResult(TaskState):
    reason_code: str = ""
    summary: str = ""
    write_up: WriteUp = WriteUp()
    change: Change | None = None
    """Work that gets a branch of its own: that of a failed task, or of every task with `branch_per_task`."""
    proof: Proof | None = None
    critique: Critique | None = None
