import asyncio
import shutil
import stat
import threading
import time
from io import BytesIO
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, select, text
from sqlalchemy.exc import DBAPIError

from bot.core.errors import InputError
from bot.core.events import Event
from bot.store import blobs, migrations, runs
from bot.store.database import DatabaseUnusable, GroupCommit, open_database, revision, take_turns
from bot.store.hints import JobHint, store_hints
from bot.store.migrations import upgrade
from bot.store.records import Request, Run
from bot.store.tables import REVISION, metadata
from tests.support.postgres import on_postgres


async def test_the_migrations_build_exactly_the_tables(database_url):
    def compare(db):
        upgrade(db)
        context = MigrationContext.configure(db)
        return context.get_current_revision(), compare_metadata(context, metadata)

    async with open_database(database_url, migrates=False) as database:
        assert await database.write(compare) == (REVISION, [])


async def test_the_default_is_a_private_file_in_the_state_folder(ralph_home):
    async with open_database():
        assert stat.S_IMODE((ralph_home / "ralph.db").stat().st_mode) == 0o600


async def test_several_may_open_a_new_database_at_once(database_url):
    async def version():
        async with open_database(database_url) as database:
            return await database.read(lambda db: db.scalar(text("SELECT * FROM alembic_version")))

    assert await asyncio.gather(*(version() for _ in range(4))) == [REVISION] * 4


def contents(db):
    rows = {name: db.execute(select(table)).all() for name, table in metadata.tables.items()}
    columns = [column["name"] for column in inspect(db).get_columns("runs")]
    return rows, columns, revision(db)


@pytest.fixture
async def populated(database):
    request = Request(kind="label", sender="maintainer", at=0, received_at=0)
    await database.write(store_hints, [JobHint(9, 5, "o/r", 1, request=request, opens_job=True)])
    await database.write(runs.create, Run(id="one", job_id=1, repository="9", title="Fix", created_at=0))
    await database.write(runs.append_events, "one", [Event(kind="message", text="Editing")])
    await blobs.put(database, "one", blobs.BUNDLES + "first", BytesIO(b"the work"))
    return await database.read(contents)


@pytest.fixture
def next_version(tmp_path, monkeypatch):
    """Gives Ralph one more migration, which adds a column and then does what it is given."""

    def add(last_step):
        folder = shutil.copytree(Path(migrations.__file__).parent, tmp_path / "migrations")
        (folder / "versions/next.py").write_text(
            f"""from alembic import op
revision, down_revision = "next", "{REVISION}"
def upgrade():
    op.execute("ALTER TABLE runs ADD COLUMN stars INTEGER NOT NULL DEFAULT 0")
    op.execute("{last_step}")
"""
        )
        monkeypatch.setattr(migrations, "__file__", str(folder / "__init__.py"))
        monkeypatch.setattr("bot.store.database.REVISION", "next")

    return add


async def start(url):
    async with open_database(url):
        pass


async def test_racing_replicas_migrate_a_populated_database_once(
    database, database_url, populated, next_version
):
    next_version("UPDATE runs SET stars = stars + 1")
    await asyncio.gather(*(start(database_url) for _ in range(4)))
    rows, columns, _ = populated
    assert await database.read(contents) == (rows, [*columns, "stars"], "next")
    assert await database.read(lambda db: db.scalar(text("SELECT stars FROM runs"))) == 1


async def test_a_migration_that_fails_leaves_nothing(database, database_url, populated, next_version):
    next_version("UPDATE no_such_table SET stars = 1")
    with pytest.raises(InputError, match="no_such_table"):
        await start(database_url)
    assert await database.read(contents) == populated


async def test_a_newer_database_is_refused_untouched(database, database_url, populated):
    await database.write(lambda db: db.execute(text("UPDATE alembic_version SET version_num = '9999'")))
    with pytest.raises(InputError, match="newer Ralph"):
        await start(database_url)
    assert await database.read(contents) == (*populated[:2], "9999")


@on_postgres
async def test_a_frozen_replica_loses_its_locks(database_url, monkeypatch):
    monkeypatch.setattr("bot.store.database.STALL_SECONDS", 1)
    has_lock, may_go_on = threading.Event(), threading.Event()

    def freeze(db):
        take_turns(db, "jobs")
        has_lock.set()
        may_go_on.wait(60)

    async with open_database(database_url) as database:
        frozen = asyncio.create_task(database.write(freeze))
        await asyncio.to_thread(has_lock.wait)
        await database.write(take_turns, "jobs")
        may_go_on.set()
        with pytest.raises(DBAPIError):
            await frozen


async def test_a_postgresql_that_is_not_there_is_explained_without_its_password(tmp_path):
    with pytest.raises(InputError, match="Check DATABASE_URL") as refusal:
        await start(f"postgresql://ralph:hunter2@/ralph?host={tmp_path}&password=hunter2")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("url", ["nonsense", "mysql://user:hunter2@host/name", "sqlite://"])
async def test_a_wrong_address_is_explained_without_its_password(url):
    with pytest.raises(InputError, match="DATABASE_URL must look like") as refusal:
        async with open_database(url):
            pass
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("start", "end", "byte", "problem"),
    [(0, 16, b"x", "damaged"), (4096, None, b"\xff", "damaged"), (18, 19, b"\x03", "read-only")],
    ids=["no database", "damaged after its schema", "read-only by its header"],
)
async def test_a_file_that_sqlite_cannot_use_gets_one_message(ralph_home, start, end, byte, problem):
    async with open_database():
        pass
    path = ralph_home / "ralph.db"
    content = bytearray(path.read_bytes())
    content[start:end] = byte * len(content[start:end])
    path.write_bytes(content)
    with pytest.raises(DatabaseUnusable, match=rf"^The database \S+ralph\.db is {problem}\. [^\n]+$"):
        async with open_database() as database:
            await database.write(runs.create, Run(id="one", repository="9", title="Fix", created_at=0))


async def test_a_database_that_cannot_grow_says_so():
    def fill(db):
        db.exec_driver_sql("PRAGMA max_page_count = 1")
        blobs.put_small(db, "one", {"large": bytes(100_000)})

    async with open_database() as database:
        with pytest.raises(DatabaseUnusable, match="disk is full"):
            await database.write(fill)


@on_postgres
async def test_a_read_only_postgresql_says_so(database):
    def write(db):
        db.execute(text("SET TRANSACTION READ ONLY"))
        blobs.put_small(db, "one", {"small": b""})

    with pytest.raises(DatabaseUnusable, match="is read-only"):
        await database.write(write)


async def test_items_that_arrive_between_spaced_commits_share_the_next(database):
    group = GroupCommit(database, lambda db, items: (time.monotonic(), items), spacing=0.2)
    began = time.monotonic()
    await group.add("first")
    (at, items), _ = await asyncio.gather(group.add("second"), group.add("third"))
    assert (items, at - began >= 0.2) == (["second", "third"], True)


async def test_items_that_arrive_together_share_a_commit_and_its_failure(database):
    commits = []

    def store(db, items):
        if "bad" in items:
            raise OSError("disk full")
        commits.append(list(items))

    group = GroupCommit(database, store)
    await asyncio.gather(*map(group.add, range(50)))
    failures = await asyncio.gather(group.add("good"), group.add("bad"), return_exceptions=True)
    await group.add("later")
    assert commits == [list(range(50)), ["later"]]
    assert [str(failure) for failure in failures] == ["disk full"] * 2
