"""Turns notices into stored requests and jobs that are due."""

import time
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import (
    BindParameter,
    Connection,
    Engine,
    Executable,
    bindparam,
    insert,
    select,
    union_all,
    update,
)

from bot.store import queue
from bot.store.database import among, take_turns, upsert
from bot.store.jobs import due_by
from bot.store.records import Request
from bot.store.tables import jobs, launches, requests, runs


class JobHint(NamedTuple):
    """What one webhook means to Ralph. It names its jobs by whatever the webhook knows."""

    repository_id: int
    installation_id: int
    repository: str
    number: int | None = None
    """Of an issue or of its pull request."""
    base_branch: str | None = None
    tasks_of: int | None = None
    """An issue whose tasks' open pull requests are meant: all, or only that of `task_branch`."""
    task_branch: str | None = None
    launch_id: str | None = None
    run_id: str | None = None
    commit: str | None = None
    """One that carries a job's newest check runs."""
    blocker: int | None = None
    """An issue or pull request that jobs may be waiting for."""
    request: Request | None = None
    key: str = ""
    """The same for every copy of the request."""
    opens_job: bool = False
    """Otherwise it is dropped unless Ralph already knows the issue."""


_Numbered = dict[tuple[int, int], list[int]]
"""Job ids by repository id and number."""


class _Statements(NamedTuple):
    find: Executable
    ask: Executable
    wake: Executable


@lru_cache(maxsize=4)
def _statements(db: Engine) -> _Statements:
    """Building a statement costs more than the rest of a webhook, so all webhooks share these."""
    by_number = [
        select(jobs.c.repository_id, column, jobs.c.id, jobs.c.number).where(
            among(db, jobs.c.repository_id, "repositories"), among(db, column, "numbers")
        )
        for column in (jobs.c.number, jobs.c.pull_number)
    ]
    now: BindParameter[float] = bindparam("now")
    wake = update(jobs).where(among(db, jobs.c.id, "ids")).values(hinted_at=now, due_at=due_by(now))
    return _Statements(union_all(*by_number), upsert(db, requests).on_conflict_do_nothing(), wake)


def take_notices(db: Connection, notices: Sequence[JobHint]) -> bool:
    """Whether any job was woken."""
    # Two batches could otherwise lock the same jobs in opposite orders.
    take_turns(db, "jobs")
    statements = _statements(db.engine)
    numbered = _jobs_numbered(db, notices)
    asked = []
    woken: dict[int, tuple[int, str] | None] = {}
    for notice in notices:
        found = _jobs_named(db, notice, numbered)
        if found and notice.request:
            asked.append({"key": notice.key, "job_id": found[0], "body": notice.request})
        for job_id in found:
            # A blocker's jobs may be in other repositories.
            woken[job_id] = (
                woken.get(job_id) if notice.blocker else (notice.installation_id, notice.repository)
            )
    if asked:
        db.execute(statements.ask, asked)
    now = time.time()
    for place in set(woken.values()):
        fresh = {"installation_id": place[0], "repository": place[1]} if place else {}
        ids = [job_id for job_id, its_place in woken.items() if its_place == place]
        db.execute(statements.wake, {"ids": ids, "now": now, **fresh})
    return bool(woken)


def _jobs_numbered(db: Connection, notices: Sequence[JobHint]) -> _Numbered:
    """A pull request's number names the job that it belongs to, before any job of its own."""
    by_issue: _Numbered = defaultdict(list)
    by_pull: _Numbered = defaultdict(list)
    if numbers := {notice.number for notice in notices} - {None}:
        wanted = {"repositories": [notice.repository_id for notice in notices], "numbers": list(numbers)}
        rows = db.execute(_statements(db.engine).find, wanted).all()
        for repository_id, number, job_id, its_issue in rows:
            (by_issue if number == its_issue else by_pull)[repository_id, number].append(job_id)
    return {**by_issue, **by_pull}


def _jobs_named(db: Connection, notice: JobHint, numbered: _Numbered) -> Sequence[int]:
    if notice.number is None:
        return _jobs_described(db, notice)
    key = (notice.repository_id, notice.number)
    if key not in numbered and notice.opens_job:
        row = {
            name: getattr(notice, name)
            for name in ("repository_id", "number", "installation_id", "repository")
        }
        numbered[key] = [db.execute(insert(jobs).returning(jobs.c.id), row).scalar_one()]
    return numbered.get(key, [])


def _jobs_described(db: Connection, notice: JobHint) -> Sequence[int]:
    ours = select(jobs.c.id).where(jobs.c.repository_id == notice.repository_id)
    if notice.blocker:
        return queue.waiting_for(db, notice.installation_id, notice.repository, notice.blocker)
    if notice.tasks_of:
        which = (
            jobs.c.task_branch == notice.task_branch
            if notice.task_branch
            else jobs.c.base_branch.is_not(None)
        )
        return db.scalars(ours.where(jobs.c.task_of == notice.tasks_of, which)).all()
    if notice.launch_id:
        its_job = select(runs.c.job_id).join(launches).where(launches.c.id == notice.launch_id)
        return db.scalars(ours.where(jobs.c.id.in_(its_job))).all()
    if notice.run_id:
        its_job = select(runs.c.job_id).where(runs.c.id == notice.run_id)
        return db.scalars(ours.where(jobs.c.id.in_(its_job))).all()
    if notice.commit:
        return db.scalars(ours.where(jobs.c.checks_on == notice.commit)).all()
    if notice.base_branch:
        return db.scalars(ours.where(jobs.c.base_branch == notice.base_branch)).all()
    return []
