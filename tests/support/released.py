"""What release 0.1.0 stored and sent, as recorded in tests/released/."""

import json
import sqlite3
from contextlib import closing

from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData

from bot.store.database import open_database
from tests.support.repos import git
from tests.support.tools import ROOT

FOLDER = ROOT / "tests/released/0.1.0"


def stored_rows(name):
    """Each table's rows as the release wrote them, with JSON as text."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript((FOLDER / f"{name}.sql").read_text())
        db.row_factory = sqlite3.Row
        tables = [row["name"] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {table: [dict(row) for row in db.execute(f"SELECT * FROM {table}")] for table in tables}


async def restore(name, home, postgres_url=None):
    """Puts the release's database where Ralph looks for it, without opening it as today's Ralph would."""
    if postgres_url:
        async with open_database(postgres_url, migrates=False) as database:
            await database.write(_copy_to_postgres, stored_rows(name))
        return
    with closing(sqlite3.connect(home / "ralph.db")) as db:
        db.executescript((FOLDER / f"{name}.sql").read_text())


def _copy_to_postgres(db, rows):
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", "bot.store:migrations")
    command.upgrade(config, rows.pop("alembic_version")[0]["version_num"])
    schema = MetaData()
    schema.reflect(db)
    for table in schema.sorted_tables:
        if rows.get(table.name):
            db.execute(table.insert(), rows[table.name])


def import_repository(folder):
    """Gives the git repository in `folder` the commits that the recorded runs began from, as `recorded`."""
    stream = (FOLDER / "repository.fast-export").read_text()
    git(folder, "fast-import", "--quiet", stdin=stream.replace("refs/heads/main", "refs/heads/recorded"))


def runner_calls(story):
    calls = map(json.loads, (FOLDER / "runner-calls.jsonl").read_text().splitlines())
    return [call for call in calls if call["story"] == story]


def lost(old, new, path=""):
    """The path of each value in `old` that `new` lacks or has changed. `new` may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [each for key in old for each in lost(old[key], new.get(key), f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [
            each for n, pair in enumerate(zip(old, new, strict=True)) for each in lost(*pair, f"{path}[{n}]")
        ]
    return [] if old == new else [path]
