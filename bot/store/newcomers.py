"""Repositories that the App was installed on, until they have their label."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, update

from bot.store.database import upsert
from bot.store.tables import newcomers


class Newcomer(NamedTuple):
    repository_id: int
    installation_id: int
    repository: str
    due_at: float
    failures: int = 0


def add(db: Connection, arrived: Sequence[Newcomer]) -> None:
    insert = upsert(db, newcomers)
    fresh = {name: insert.excluded[name] for name in Newcomer._fields[1:]}
    rows = [newcomer._asdict() for newcomer in sorted(arrived)]
    db.execute(insert.on_conflict_do_update(index_elements=["repository_id"], set_=fresh), rows)


def first(db: Connection) -> Newcomer | None:
    columns = [newcomers.c[name] for name in Newcomer._fields]
    row = db.execute(select(*columns).order_by(newcomers.c.due_at).limit(1)).first()
    return Newcomer(*row) if row else None


def finish(db: Connection, newcomer: Newcomer, retry_at: float | None) -> None:
    """Deletes or postpones the row, unless a new installation or another replica has changed it."""
    same = (newcomers.c.repository_id == newcomer.repository_id, newcomers.c.due_at == newcomer.due_at)
    if retry_at is None:
        db.execute(delete(newcomers).where(*same))
    else:
        db.execute(update(newcomers).where(*same).values(due_at=retry_at, failures=newcomer.failures + 1))
