import pytest

from bot.store.database import open_database


@pytest.fixture
async def database():
    async with open_database() as opened:
        yield opened
