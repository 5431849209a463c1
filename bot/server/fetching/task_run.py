"""The run of a task's own pull request: until it has one, its share of the plan's run."""

from sqlalchemy import Connection

from bot.core.order import Brief
from bot.core.plan import Plan
from bot.core.tasks import WHOLE_REQUEST, Task
from bot.publish.tasks import task_result
from bot.store import runs
from bot.store.records import Job, Run, TaskOrigin

_CONTEXT = (
    "This is one task of the issue below, which is quoted for context. Its other tasks are done elsewhere."
)


def run_of(db: Connection, job: Job, run_id: str) -> Run:
    """The run as this job sees it."""
    run, origin = runs.get(db, run_id), job.memory.origin
    return _share_of(run, origin, job.number) if origin and origin.run_id == run_id else run


def _share_of(run: Run, origin: TaskOrigin, pull_number: int) -> Run:
    """An ended run that did this task alone. It is never stored."""
    whole, order, commits = run.result, run.ordered, run.task_commits
    assert whole, "only a result opens pull requests"
    task = next(task for task in whole.tasks if task.id == origin.task.id)
    plan = Plan(tasks=[origin.task.but(id=WHOLE_REQUEST, description="", depends_on=[])])
    return run.but(
        title=task.title,
        state="done",
        waiting_for=None,
        order=order.but(brief=_brief_of(origin.task, order.brief), plan=plan),
        progress=None,
        result=task_result(whole, task, commits).but(notes=whole.notes),
        ended_at=origin.opened_at,
    ).with_handling(
        pull_number=pull_number, commit=commits[task.id], task_pulls={}, stopped_by=None, announced=True
    )


def _brief_of(task: Task, issue: Brief) -> Brief:
    """The issue's brief cut down to one task, since a critic judges the whole request."""
    part = next((part for part in issue.parts if part.task.id == task.id), None)
    return issue.but(
        title=task.title,
        body=f"{task.description}\n\n{issue.quoted_under(_CONTEXT)}".lstrip(),
        trusted=issue.trusted and (part is None or part.trusted),
        comments=[*issue.comments, *(part.comments if part else [])],
        parts=[],
    )
