"""How far GitHub's list of failed deliveries has been worked through."""

from sqlalchemy import Connection, select, update

from bot.store.database import upsert
from bot.store.tables import sweeps


def begin(db: Connection, app_id: int, now: float) -> float | None:
    """None the first time, since nothing was due to this database before it existed."""
    until: float | None = db.scalar(select(sweeps.c.swept_until).where(sweeps.c.app_id == app_id))
    if until is None:
        db.execute(upsert(db, sweeps).values(app_id=app_id, swept_until=now).on_conflict_do_nothing())
    return until


def advance(db: Connection, app_id: int, until: float) -> None:
    behind = update(sweeps).where(sweeps.c.app_id == app_id, sweeps.c.swept_until < until)
    db.execute(behind.values(swept_until=until))
