"""The connection to the database, and the few things that SQLite and PostgreSQL spell differently."""

import asyncio
import shutil
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

import sqlalchemy
from sqlalchemy import URL, ColumnElement, Connection, Double, Engine, Table, event, literal_column, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from bot.core.errors import InputError
from bot.core.home import ralph_home
from bot.store.tables import REVISION

READERS = 2
POSTGRES_WRITERS = 4
BUSY_SECONDS = 30
STALL_SECONDS = 5
"""How long a frozen replica may keep a PostgreSQL transaction, and its locks."""
POSTGRES_TIMEOUTS = {"connect_timeout": "5", "keepalives_idle": "10", "tcp_user_timeout": "15000"}

LEAST_FREE_BYTES = 2**20

_NOT_OPENED = "can't be opened: {}. Check DATABASE_URL and RALPH_HOME."
_DAMAGED = "is damaged. Restore a backup, or move it away to start with an empty one."
_FULL = "can't grow, because its disk is full. Make room there."
_FAULTS: dict[int | str, str] = {
    sqlite3.SQLITE_READONLY: "is read-only. Give this user the right to write to it and to its folder.",
    sqlite3.SQLITE_CANTOPEN: "can't be opened. Give this user the right to write to it and to its folder.",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: "can't be read or written. Check its disk, and any quota on it.",
    "25006": "is read-only. Point DATABASE_URL at one that takes writes.",
    "53100": _FULL,
    "XX001": _DAMAGED,
}
"""What no retry mends, by SQLite's primary result code or PostgreSQL's SQLSTATE."""

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")


class DatabaseUnusable(InputError, SQLAlchemyError):
    """The database can't be opened, or is read-only, damaged or full. Any query may raise this."""


class Database:
    """Runs each query function in one transaction, off the event loop."""

    def __init__(self, url: URL) -> None:
        self._url = url
        is_sqlite = url.get_backend_name() == "sqlite"
        writers = 1 if is_sqlite else POSTGRES_WRITERS
        self._writing = _sqlite(url, "BEGIN IMMEDIATE") if is_sqlite else _postgres(url, writers)
        self._reading = _sqlite(url, "BEGIN") if is_sqlite else _postgres(url, READERS, "REPEATABLE READ")
        self._writers = ThreadPoolExecutor(writers, "store-write")
        self._readers = ThreadPoolExecutor(READERS, "store-read")

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs a query that sees one moment of the database."""
        return await self._run(self._readers, self._reading, lambda db: query(db, *args, **kwargs))

    async def write(
        self, query: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs a query that may write, and returns once its transaction is on disk."""
        return await self._run(self._writers, self._writing, lambda db: query(db, *args, **kwargs))

    def require_room(self) -> None:
        """Raises if SQLite's disk is full. A small write may not show that, since it can reuse old pages."""
        folder = Path(str(self._url.database)).parent
        if self._writing.name == "sqlite" and shutil.disk_usage(folder).free < LEAST_FREE_BYTES:
            raise _unusable(self._url, _FULL)

    async def _run(self, threads: ThreadPoolExecutor, engine: Engine, query: Callable[[Connection], T]) -> T:
        def in_transaction() -> T:
            with engine.begin() as db:
                return query(db)

        try:
            return await asyncio.get_running_loop().run_in_executor(threads, in_transaction)
        except DBAPIError as error:
            code = getattr(error.orig, "sqlstate", None) or getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
            if code in _FAULTS:
                raise _unusable(self._url, _FAULTS[code]) from error
            raise

    def close(self) -> None:
        for threads, engine in ((self._readers, self._reading), (self._writers, self._writing)):
            threads.shutdown()
            engine.dispose()


@asynccontextmanager
async def open_database(
    url: str | None = None, home: Path | None = None, *, migrates: bool = True
) -> AsyncIterator[Database]:
    """Opens and migrates the database. Without a URL, it is SQLite in Ralph's state folder."""
    address = (
        _address(url) if url else URL.create("sqlite", database=str((home or ralph_home()) / "ralph.db"))
    )
    try:
        database = Database(address)
    except (OSError, ImportError) as error:
        raise _unusable(address, _NOT_OPENED.format(error)) from error
    try:
        try:
            if await database.read(revision) != REVISION and migrates:
                await database.write(_bring_up_to_date)
        except DBAPIError as error:
            raise _unusable(address, _NOT_OPENED.format(error.orig)) from error
        yield database
    finally:
        await asyncio.to_thread(database.close)


class GroupCommit(Generic[T, R]):
    """Writes the items that arrive during one commit in the next, so they share its wait for the disk."""

    def __init__(
        self, database: Database, query: Callable[[Connection, Sequence[T]], R], spacing: float = 0
    ) -> None:
        """`spacing` is the least time between two commits, in which other writers have the database."""
        self._spacing = spacing
        self._free_at = 0.0
        self._database = database
        self._query = query
        self._waiting: list[T] = []
        self._next: asyncio.Task[R] | None = None
        self._turn = asyncio.Lock()

    async def add(self, item: T) -> R:
        """Returns once the item is on disk, with the query's answer for the whole group."""
        self._waiting.append(item)
        self._next = self._next or asyncio.create_task(self._commit())
        return await asyncio.shield(self._next)

    async def _commit(self) -> R:
        async with self._turn:
            if (wait := self._free_at - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            self._free_at = time.monotonic() + self._spacing
            items, self._waiting, self._next = self._waiting, [], None
            return await self._database.write(self._query, items)


def upsert(db: Connection, table: Table) -> Any:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return (sqlite if db.dialect.name == "sqlite" else postgresql).insert(table)


def clock(db: Connection) -> ColumnElement[float]:
    """Seconds since the epoch by the database, which is the one clock that all replicas share."""
    if db.dialect.name == "sqlite":
        return literal_column("((julianday('now') - 2440587.5) * 86400)", Double())
    return literal_column("CAST(extract(epoch FROM clock_timestamp()) AS double precision)", Double())


def take_turns(db: Connection, name: str) -> None:
    """Takes a named lock until the transaction ends. SQLite needs none, having one writer at a time."""
    if db.dialect.name == "postgresql":
        db.execute(text("SELECT pg_advisory_xact_lock(hashtext(:name))"), {"name": name})


def revision(db: Connection) -> str | None:
    if not sqlalchemy.inspect(db).has_table("alembic_version"):
        return None
    return db.execute(text("SELECT version_num FROM alembic_version")).scalar()


def _bring_up_to_date(db: Connection) -> None:
    from bot.store.migrations import upgrade  # Alembic is slow to load, and seldom needed

    if db.dialect.name == "postgresql":
        db.execute(text("SET LOCAL idle_in_transaction_session_timeout = '5min'"))
    take_turns(db, "migrations")
    upgrade(db)


def _address(url: str) -> URL:
    wrong = InputError("DATABASE_URL must look like sqlite:///path/ralph.db or postgresql://user@host/name.")
    try:
        address = sqlalchemy.make_url(url)
    except (ArgumentError, ValueError):
        raise wrong from None
    if address.get_backend_name() in ("postgres", "postgresql"):
        return address.set(drivername="postgresql+psycopg")
    if address.get_backend_name() != "sqlite" or address.database in (None, "", ":memory:"):
        raise wrong
    return address.set(drivername="sqlite")


def _unusable(address: URL, problem: str) -> DatabaseUnusable:
    # The query may hold a password too.
    shown = address.database if address.get_backend_name() == "sqlite" else address.set(query={})
    return DatabaseUnusable(f"The database {shown} {problem}")


def _sqlite(url: URL, begin: str) -> Engine:
    # The file holds private code and transcripts. SQLite gives its side files the same mode.
    path = Path(str(url.database))
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    engine = sqlalchemy.create_engine(
        url, hide_parameters=True, connect_args={"timeout": BUSY_SECONDS, "isolation_level": None}
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        _use_write_ahead_log(connection)
        for pragma in ("synchronous=FULL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def start(db: Connection) -> None:
        db.exec_driver_sql(begin)

    return engine


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """Switches the journal's mode. If two do that to a new file at once, SQLite lets neither wait."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return


def _postgres(url: URL, size: int, isolation: str = "READ COMMITTED") -> Engine:
    engine = sqlalchemy.create_engine(
        url.set(query={**POSTGRES_TIMEOUTS, **url.query}),
        hide_parameters=True,
        pool_size=size,
        pool_pre_ping=True,
        isolation_level=isolation,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute(f"SET idle_in_transaction_session_timeout = '{STALL_SECONDS}s'")
        connection.commit()

    return engine
