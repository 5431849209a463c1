import asyncio
import sqlite3
import stat
import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, text

from bot.core.errors import InputError
from bot.store.database import GroupCommit, open_database
from bot.store.migrations import upgrade
from bot.store.tables import REVISION, metadata


def test_the_migrations_build_exactly_the_tables():
    with create_engine("sqlite://").begin() as db:
        upgrade(db)
        context = MigrationContext.configure(db)
        assert (context.get_current_revision(), compare_metadata(context, metadata)) == (REVISION, [])


async def test_alembic_takes_a_new_database_for_up_to_date(database):
    await database.write(upgrade)
    assert await database.read(lambda db: MigrationContext.configure(db).get_current_revision()) == REVISION


async def test_the_default_is_a_private_file_in_the_state_folder(ralph_home):
    async with open_database():
        assert stat.S_IMODE((ralph_home / "ralph.db").stat().st_mode) == 0o600


def test_a_new_or_up_to_date_database_opens_without_alembic():
    script = """
import asyncio, sys
from bot.store.database import open_database
async def main():
    async with open_database():
        print("alembic" in sys.modules)
asyncio.run(main())
"""
    for _ in range(2):
        assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


async def test_several_may_open_a_new_database_at_once():
    async def revision():
        async with open_database() as database:
            return await database.read(lambda db: db.scalar(text("SELECT * FROM alembic_version")))

    assert await asyncio.gather(*(revision() for _ in range(4))) == [REVISION] * 4


async def test_a_newer_database_is_refused_untouched(ralph_home):
    async with open_database() as database:
        await database.write(lambda db: db.execute(text("UPDATE alembic_version SET version_num = '9999'")))
    with pytest.raises(InputError, match="newer Ralph"):
        async with open_database():
            pass
    assert sqlite3.connect(ralph_home / "ralph.db").execute("SELECT * FROM alembic_version").fetchall() == [
        ("9999",)
    ]


@pytest.mark.parametrize("url", ["nonsense", "mysql://user:hunter2@host/name", "sqlite://"])
async def test_a_wrong_address_is_explained_without_its_password(url):
    with pytest.raises(InputError, match="DATABASE_URL must look like") as refusal:
        async with open_database(url):
            pass
    assert "hunter2" not in str(refusal.value)


async def test_a_file_that_is_no_database_is_named(ralph_home):
    (ralph_home / "ralph.db").write_text("not a database, though long enough to have a header" * 9)
    with pytest.raises(InputError, match=r"ralph\.db can't be opened"):
        async with open_database():
            pass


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
