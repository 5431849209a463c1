"""Everything that a run needs, fixed when it was authorised."""

from typing import Any

from bot.core.checkpoint import Checkpoint
from bot.core.config import Config
from bot.core.model import Model, Sha
from bot.core.pictures import Asked
from bot.core.plan import Plan
from bot.core.spend import Spend
from bot.core.tasks import Task


class Remark(Model):
    author: str
    text: str
    trusted: bool = True
    """Whether the author had write access."""


class ReviewThread(Model):
    id: int
    """The id of the thread's first comment."""
    path: str
    start_line: int | None = None
    line: int | None = None
    diff_hunk: str = ""
    comments: list[Remark]


class Part(Model):
    """An issue that is one task of the request, such as a sub-issue."""

    issue: int
    task: Task
    trusted: bool = True
    comments: list[Remark] = []


class Brief(Model):
    """The frozen text of a request."""

    title: str
    body: str = ""
    trusted: bool = True
    """Whether the title and body are by someone with write access."""
    issue: int | None = None
    comments: list[Remark] = []
    instructions: list[Remark] = []
    """Guidance of a retry, an instruction, a review's body or the answer to a question."""
    threads: list[ReviewThread] = []
    ci_failure: str = ""
    """The name and the end of the log of each job that failed."""
    images: list[str] = []
    """File names. The host puts the files in one folder."""
    parts: list[Part] = []
    lacks_tasks: bool = False
    """Some of the issue's work is no part of this request, as a sub-issue in another repository isn't."""

    @property
    def has_feedback(self) -> bool:
        return bool(self.instructions or self.threads or self.ci_failure)

    @property
    def has_outsider_text(self) -> bool:
        threads = [comment for thread in self.threads for comment in thread.comments]
        remarks = [*self.comments, *self.instructions, *threads]
        remarks += [comment for part in self.parts for comment in part.comments]
        return not all([self.trusted, *(each.trusted for each in remarks), *(p.trusted for p in self.parts)])


class Order(Model):
    run_id: str
    brief: Brief
    config: Config
    overrides: dict[str, Any] = {}
    """The part of a local run's config that its flags set, for a run that continues this one."""
    base: Sha
    """What the proof compares with. If `start` doesn't contain it, it is merged in first."""
    start: Sha
    """Where the work begins, and the new commit's first parent: `base`, or the pull request's head."""
    plan: Plan | None = None
    """Without one, the tasks are those that an issue lists, or else the brief is the only task."""
    strict: bool = False
    """Stop at the first task that fails."""
    max_tasks: int | None = None
    read_only: bool = False
    """No agent may write, so the run can only report."""
    reopen: bool = False
    """The checkpoint is that of a run that has ended. Its unfinished tasks get fresh attempts."""
    guidance: str = ""
    """With `reopen`: a person's answer or further wish."""
    retry_delay: float = 0
    dry_run: bool = False
    """End as soon as there is a plan."""
    after_stall: bool = False
    """The last run stalled, so one more attempt without progress is enough to stop."""
    notes: str = ""
    """Working notes inherited from earlier runs."""
    browser_checks: list[Asked] = []
    """Those of the pull request's last proof."""
    spend: Spend = Spend()
    """What earlier launches of this run have spent."""
    checkpoint: Checkpoint | None = None
    """If it has another `start`, its work is replayed on this one and proven again."""

    def commit_title(self, has_tasks: bool) -> str:
        """A run without tasks only merges the base."""
        if self.start == self.base:
            return self.brief.title
        if self.brief.threads:
            return "Address the review"
        if self.brief.ci_failure:
            return "Repair the failing checks"
        return f"Follow up: {self.brief.title}" if has_tasks else "Merge the base branch"
