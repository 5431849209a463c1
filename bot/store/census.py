"""How the server's work stands, over all replicas."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from bot.store.tables import jobs, runs


@dataclass(frozen=True)
class Census:
    active: dict[str, int]
    """Runs by state."""
    ended: dict[str, int]
    """Runs by outcome."""
    jobs: dict[str, int]
    longest_wait: float


def take(db: Connection) -> Census:
    now = time.time()
    active = select(runs.c.state, func.count()).where(runs.c.active_job_id.is_not(None))
    ended = select(runs.c.outcome, func.count()).where(runs.c.job_id.is_not(None), runs.c.state == "done")
    kinds = {
        "due": jobs.c.due_at <= now,
        "leased": jobs.c.leased_until.is_not(None),
        "failing": jobs.c.failures > 0,
        "locked_out": jobs.c.is_locked_out,
    }
    counts = db.execute(
        select(*(func.count().filter(kind) for kind in kinds.values())).select_from(jobs)
    ).one()
    return Census(
        active=dict(db.execute(active.group_by(runs.c.state)).all()),
        ended=dict(db.execute(ended.group_by(runs.c.outcome)).all()),
        jobs=dict(zip(kinds, counts, strict=True)),
        longest_wait=max(0, now - (db.scalar(select(func.min(jobs.c.due_at))) or now)),
    )
