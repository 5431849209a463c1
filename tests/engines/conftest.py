import pytest

from bot.demo.model import ScriptedModel
from tests.support.repos import open_workspace


@pytest.fixture
async def model():
    async with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
async def workspace(tmp_path):
    async with open_workspace(tmp_path, {"README.md": "A sample.\n"}) as opened:
        yield opened


@pytest.fixture
async def tree(workspace):
    async with workspace.worktree(workspace.base, setup=False) as worktree:
        yield worktree
