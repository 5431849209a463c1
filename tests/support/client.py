"""Ralph's GitHub client, pointed at the stand-in."""

import aiohttp
import pytest

from bot.github import transport
from bot.github.app import App


@pytest.fixture
async def session():
    async with aiohttp.ClientSession() as session:
        yield session


@pytest.fixture
def app(github, session):
    return App(session, github.app.id, github.app.private_key, github.api_url)


@pytest.fixture
def shop(github):
    """The repository as people use it."""
    return github.create_repository("acme/shop", {"README.md": "A shop\n", "src/cart.py": "total = 1\n"})


@pytest.fixture
def repo(app, shop):
    """The same repository, through the client."""
    return app.repository(shop.installation.id, shop.id, shop.full_name)


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(transport, "RETRY_PAUSES", (0, 0, 0))
