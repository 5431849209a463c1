import pytest

from bot.store.database import open_database


def pytest_generate_tests(metafunc):
    if "database_url" in metafunc.fixturenames and not metafunc.definition.get_closest_marker("parametrize"):
        metafunc.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
async def database(database_url):
    async with open_database(database_url) as opened:
        yield opened
