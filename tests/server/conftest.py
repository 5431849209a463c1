import logging
import shutil

import pytest
from sqlalchemy import create_engine

from bot.store.migrations import upgrade
from tests.support.server import FILES, running_ralph


@pytest.fixture
def failures():
    """What the server has logged as an error. A test that causes some on purpose clears them."""
    logged = []
    handler = logging.Handler(logging.ERROR)
    handler.emit = lambda record: logged.append(handler.format(record))
    logging.getLogger().addHandler(handler)
    yield logged
    logging.getLogger().removeHandler(handler)
    assert not logged, logged[0]


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """A migrated SQLite file, since migrating would take a tenth of each test's time."""
    home = tmp_path_factory.mktemp("migrated")
    engine = create_engine(f"sqlite:///{home}/ralph.db")
    with engine.begin() as db:
        upgrade(db)
    engine.dispose()
    return home / "ralph.db"


@pytest.fixture
async def ralph(github, failures, database_url, empty_database, ralph_home):
    if not database_url:
        shutil.copy(empty_database, ralph_home)
    async with running_ralph(github) as server:
        yield server


@pytest.fixture
def repo(github, ralph):
    return github.create_repository("acme/shop", FILES)


@pytest.fixture
def issue(repo):
    return repo.open_issue("The total misses the first price", "total([1, 2]) gives 2.")


@pytest.fixture
async def runner(ralph, repo, issue):
    """At work on the labelled issue."""
    issue.label("ralph")
    claimed = await ralph.runner(repo)
    await ralph.settled()
    return claimed


@pytest.fixture
async def pull(runner, repo):
    """Ralph's draft for the issue."""
    await runner.succeed()
    [opened] = repo.pulls
    return opened
