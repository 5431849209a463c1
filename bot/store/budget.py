"""The limits that all of a repository's runs share: calls per hour and dollars per day."""

import time

from sqlalchemy import Connection, func, insert, select, update

from bot.core.config import Limits
from bot.core.host import CallGrant
from bot.core.spend import Spend
from bot.store.database import take_turns
from bot.store.tables import runs, spend

HOUR = 3600
DAY = 24 * HOUR


def record(db: Connection, run_id: str, total: Spend) -> Spend:
    """Takes what the run has spent in all, and returns the new total. A late report never lowers it."""
    this_run = runs.c.id == run_id
    repository, known = db.execute(
        select(runs.c.repository, runs.c.spend).where(this_run).with_for_update(key_share=True)
    ).one()
    merged = Spend(**{name: max(value, getattr(total, name)) for name, value in known})
    if merged != known:
        listed = {"usd": merged.usd, "is_priced": merged.cost_usd is not None}
        db.execute(update(runs).where(this_run).values(spend=merged, **listed))
    if merged.usd > known.usd:
        _add(db, repository, usd=merged.usd - known.usd)
    return merged


def reserve(db: Connection, run_id: str, total: Spend, limits: Limits, *, counted: bool = False) -> CallGrant:
    """Asks for one more engine call. `counted` says that this very call has been granted before."""
    record(db, run_id, total)
    repository = db.execute(select(runs.c.repository).where(runs.c.id == run_id)).scalar_one()
    take_turns(db, f"budget {repository}")
    now = time.time()
    ours = spend.c.repository == repository
    today = db.scalar(select(func.sum(spend.c.usd)).where(ours, spend.c.at > now - DAY)) or 0
    usd_left = max(0, limits.usd_per_day - today)
    if counted:
        return CallGrant(usd_left_today=usd_left)
    calls = select(spend.c.at).where(ours, spend.c.at > now - HOUR, spend.c.calls > 0)
    first_to_lapse = db.scalar(calls.order_by(spend.c.at.desc()).offset(limits.calls_per_hour - 1).limit(1))
    if first_to_lapse is not None:
        return CallGrant(usd_left_today=usd_left, retry_at=first_to_lapse + HOUR)
    _add(db, repository, calls=1)
    return CallGrant(usd_left_today=usd_left)


def _add(db: Connection, repository: str, calls: int = 0, usd: float = 0) -> None:
    db.execute(insert(spend).values(repository=repository, at=time.time(), calls=calls, usd=usd))
