"""What each role is asked to answer. The critic's answer is `core.critique.Critique`."""

from typing import Literal

from pydantic import Field

from bot.core.browser import BrowserCheck
from bot.core.model import Model
from bot.core.section import Texts

WorkerStatus = Literal["done", "continue", "blocked", "no_change"]


class ThreadReply(Model):
    thread: int
    reply: str


class WorkerAnswer(Model):
    status: WorkerStatus
    summary: str = Field("", description="What you did. With `blocked`, your question.")
    notes: str = Field("", description="What a later attempt should know")
    replies: list[ThreadReply] = Field([], description="One for each review thread, if there are any")
    flow: BrowserCheck | None = Field(None, description="For Ralph's browser, only if the prompt offers it")


class SetUpAnswer(Model):
    setup: str = Field("", max_length=4000, description="Installs what the tests need")
    test: str = Field(max_length=4000, description="Runs all tests. Empty if that can't be done here.")


class PlannedTask(Model, coerce_numbers_to_str=True):
    id: str
    title: str = Field(min_length=1)
    description: str = ""
    depends_on: Texts = []
    trivial: bool = Field(False, description="True if a small, cheap model could do it")


class PlannerAnswer(Model):
    tasks: list[PlannedTask]
