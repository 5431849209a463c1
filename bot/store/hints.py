"""Turns the hints that webhooks give into stored requests and jobs that are due."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, insert, select, update

from bot.store import queue
from bot.store.database import take_turns, upsert
from bot.store.jobs import due_by
from bot.store.records import JobKind, Request
from bot.store.tables import jobs, launches, requests, runs


class JobHint(NamedTuple):
    """What one webhook means to Ralph. It names its jobs by whatever the webhook knows."""

    repository_id: int
    installation_id: int
    repository: str
    number: int | None = None
    """The number of an issue or of its pull request."""
    base_branch: str | None = None
    tasks_of: int | None = None
    """An issue whose tasks' open pull requests are meant: all, or only that of `task_branch`."""
    task_branch: str | None = None
    launch_id: str | None = None
    run_id: str | None = None
    commit: str | None = None
    """A commit that carries a job's newest check runs."""
    blocker: int | None = None
    """An issue or pull request that jobs may be waiting for."""
    request: Request | None = None
    key: str = ""
    """What identifies the request, so that a second copy is dropped."""
    opens_job: bool = False
    """Whether to create the job. Otherwise the hint is dropped unless Ralph knows the issue."""
    kind: JobKind = "work"
    """The kind of job that `number` or `commit` names."""


def store_hints(db: Connection, hints: Sequence[JobHint]) -> bool:
    """Stores each hint's request and makes its jobs due. Returns whether there was any such job."""
    # Two batches could otherwise lock the same jobs in opposite orders.
    take_turns(db, "jobs")
    now, has_woken = time.time(), False
    for hint in hints:
        if not (ids := _jobs_described(db, hint) if hint.number is None else _jobs_numbered(db, hint)):
            continue
        if hint.request:
            row = {"key": hint.key, "job_id": ids[0], "body": hint.request}
            db.execute(upsert(db, requests).on_conflict_do_nothing(), row)
        # A blocker's jobs may be in other repositories.
        home = (
            {} if hint.blocker else {"installation_id": hint.installation_id, "repository": hint.repository}
        )
        db.execute(update(jobs).where(jobs.c.id.in_(ids)).values(hinted_at=now, due_at=due_by(now), **home))
        has_woken = True
    return has_woken


def _jobs_numbered(db: Connection, hint: JobHint) -> Sequence[int]:
    """The job that a pull request of this number belongs to, or else the number's own job."""
    ours = select(jobs.c.id).where(jobs.c.repository_id == hint.repository_id, jobs.c.kind == hint.kind)
    is_own = jobs.c.number == hint.number
    found = db.scalars(ours.where(jobs.c.pull_number == hint.number, ~is_own)).all()
    if (found := found or db.scalars(ours.where(is_own)).all()) or not hint.opens_job:
        return found
    names = ("repository_id", "number", "kind", "installation_id", "repository")
    row = {name: getattr(hint, name) for name in names}
    return db.scalars(insert(jobs).returning(jobs.c.id), row).all()


def _jobs_described(db: Connection, hint: JobHint) -> Sequence[int]:
    ours = select(jobs.c.id).where(jobs.c.repository_id == hint.repository_id)
    if hint.blocker:
        return queue.waiting_for(db, hint.installation_id, hint.repository, hint.blocker)
    if hint.tasks_of:
        which = (
            jobs.c.task_branch == hint.task_branch if hint.task_branch else jobs.c.base_branch.is_not(None)
        )
        return db.scalars(ours.where(jobs.c.task_of == hint.tasks_of, which)).all()
    if hint.launch_id:
        its_job = select(runs.c.job_id).join(launches).where(launches.c.id == hint.launch_id)
        return db.scalars(ours.where(jobs.c.id.in_(its_job))).all()
    if hint.run_id:
        its_job = select(runs.c.job_id).where(runs.c.id == hint.run_id)
        return db.scalars(ours.where(jobs.c.id.in_(its_job))).all()
    if hint.commit:
        return db.scalars(ours.where(jobs.c.checks_on == hint.commit, jobs.c.kind == hint.kind)).all()
    if hint.base_branch:
        return db.scalars(ours.where(jobs.c.base_branch == hint.base_branch)).all()
    return []
