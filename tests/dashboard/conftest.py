import aiohttp
import pytest

from bot.local.ui import serving_ui
from bot.store.database import open_database
from tests.dashboard.browsing import chromium
from tests.support.server import FILES, running_ralph


@pytest.fixture
async def browser():
    async with chromium() as opened:
        yield opened
    assert opened.faults == []


@pytest.fixture
async def database():
    async with open_database() as opened:
        yield opened


@pytest.fixture
async def ui(database, tmp_path):
    """The address of `ralph ui`, with its token."""
    async with serving_ui(0, tmp_path) as url:
        yield url


@pytest.fixture
async def http():
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:
        yield session


@pytest.fixture
async def ralph(github):
    async with running_ralph(github, access_check=0.2) as server:
        yield server


@pytest.fixture
def shop(github, ralph):
    return github.create_repository("acme/shop", FILES)


@pytest.fixture
async def runner(ralph, shop):
    """One that has claimed the run of issue 1."""
    shop.open_issue("Totals are wrong", "The first price is left out.").label("ralph")
    return await ralph.runner(shop)
