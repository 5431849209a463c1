"""The credentials of the App that the set-up page registered. They arrive here already encrypted."""

from typing import NamedTuple

from sqlalchemy import Connection, select, update

from bot.store.database import upsert
from bot.store.tables import registration

_ONLY_ROW = 1


class Registration(NamedTuple):
    app_id: int
    sealed: str


def find(db: Connection) -> Registration | None:
    row = db.execute(select(registration.c.app_id, registration.c.sealed)).first()
    return Registration(*row) if row else None


def create(db: Connection, new: Registration) -> bool:
    """Stores the registration. False if an App was registered first, which then stays."""
    insert = upsert(db, registration).values(id=_ONLY_ROW, **new._asdict()).on_conflict_do_nothing()
    return db.execute(insert.returning(registration.c.id)).first() is not None


def reseal(db: Connection, sealed: str) -> None:
    db.execute(update(registration).values(sealed=sealed))
