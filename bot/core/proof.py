"""What Ralph ran on a tree and what it showed. All text here is plain, never Markdown."""

from typing import Literal

from bot.core.model import Model, Sha
from bot.core.pictures import Page, Picture

StepName = Literal[
    "guards", "setup", "test", "lint", "typecheck", "build", "fails_before", "base_tests", "canary", "browser"
]
Status = Literal["passed", "failed", "needs_review", "not_applicable", "not_run"]
"""`failed` is fed back to the agent. `needs_review` is not: it names a point for a person."""


class Finding(Model):
    message: str
    level: Literal["notice", "warning", "failure"] = "notice"
    test: str | None = None
    path: str | None = None
    line: int | None = None
    diff: str = ""
    """Both versions of an edited test, as a unified diff."""


class Step(Model):
    name: StepName
    status: Status
    summary: str
    code: str = ""
    """Why it did not pass, as a word for programs."""
    fix: str = ""
    """What would let it pass or run."""
    command: str | None = None
    seconds: float = 0
    findings: list[Finding] = []
    log: str = ""
    """The end of the command's output."""


class Proof(Model):
    tree: Sha
    base: Sha
    steps: list[Step]
    fail_to_pass: list[str] = []
    failing_on_base: list[str] = []
    flaky: list[str] = []
    sandboxed: bool = True
    blocked_hosts: list[str] = []
    pages: list[Page] = []
    """What the browser step saw."""
    pictures_in: Sha | None = None
    """The runner's commit that holds their pictures, and so takes them into a checkpoint."""

    @property
    def pictures(self) -> list[Picture]:
        return [picture for page in self.pages for picture in page.pictures]

    def having(self, status: Status) -> list[Step]:
        return [step for step in self.steps if step.status == status]
