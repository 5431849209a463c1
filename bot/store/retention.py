"""Deleting what is past its time. A run's row stays, with its result, so lists and totals keep their past."""

from sqlalchemy import Connection, delete, select

from bot.store import runs
from bot.store.budget import DAY
from bot.store.tables import blobs, events, jobs, launches, requests, spend
from bot.store.tables import runs as run_rows

REDELIVERY_SECONDS = 8 * DAY
"""How long requests are kept at least. GitHub can send a webhook again for up to a week."""


def expired_runs(db: Connection, ended_before: float) -> list[str]:
    """The server's runs that are past their time, except those behind an open pull request."""
    ended = select(run_rows.c.id).join(jobs, jobs.c.id == run_rows.c.job_id)
    old = ended.where(run_rows.c.is_pruned.is_(False), run_rows.c.ended_at < ended_before)
    return list(db.scalars(old.where(jobs.c.base_branch.is_(None), jobs.c.task_pulls == 0)))


def ownerless_blobs(db: Connection) -> set[str]:
    """The ids of runs whose images are stored but which are not, or not yet."""
    return set(db.scalars(select(blobs.c.run_id).except_(select(run_rows.c.id))))


def prune_run(db: Connection, run_id: str) -> None:
    runs.change(db, run_id, is_pruned=True, event_count=0, bundle=None)
    db.execute(delete(events).where(events.c.run_id == run_id))
    db.execute(delete(launches).where(launches.c.run_id == run_id))
    db.execute(delete(blobs).where(blobs.c.run_id == run_id))


def prune_records(db: Connection, now: float, seconds: float) -> None:
    db.execute(delete(requests).where(requests.c.consumed_at < now - max(seconds, REDELIVERY_SECONDS)))
    db.execute(delete(spend).where(spend.c.at < now - DAY))
