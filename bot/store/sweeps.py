"""How far GitHub's list of failed deliveries has been worked through."""

import time
from collections.abc import Collection

from sqlalchemy import Connection, delete, select, update

from bot.store.database import upsert
from bot.store.tables import sweeps, swept

OVERLAP_SECONDS = 600
"""How far each search reaches back. GitHub lists an attempt late, and by its own clock."""


def begin(db: Connection, app_id: int, now: float) -> float | None:
    """From when to search. None the first time, since no webhook was due to a new database."""
    until: float | None = db.scalar(select(sweeps.c.swept_until).where(sweeps.c.app_id == app_id))
    if until is None:
        db.execute(upsert(db, sweeps).values(app_id=app_id, swept_until=now).on_conflict_do_nothing())
    return until and until - OVERLAP_SECONDS


def taken_among(db: Connection, deliveries: Collection[str]) -> set[str]:
    return set(db.scalars(select(swept.c.delivery).where(swept.c.delivery.in_(deliveries))))


def mark_taken(db: Connection, deliveries: Collection[str], now: float) -> None:
    rows = [{"delivery": delivery, "at": now} for delivery in sorted(deliveries)]
    db.execute(upsert(db, swept).on_conflict_do_nothing(), rows)


def advance(db: Connection, app_id: int, until: float) -> None:
    behind = update(sweeps).where(sweeps.c.app_id == app_id, sweeps.c.swept_until < until)
    db.execute(behind.values(swept_until=until))
    db.execute(delete(swept).where(swept.c.at < until - 2 * OVERLAP_SECONDS))


def probe(db: Connection) -> None:
    """A write that reaches the disk and means nothing, since no delivery has an empty id."""
    row = upsert(db, swept).values(delivery="", at=time.time())
    db.execute(row.on_conflict_do_update(index_elements=["delivery"], set_={"at": row.excluded.at}))
