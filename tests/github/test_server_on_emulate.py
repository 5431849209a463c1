"""The real server, answering a webhook that a GitHub double by other authors sends and signs."""

import asyncio

import pytest

from bot.github.app import user_repository
from bot.server.app import serving
from bot.server.settings import Settings
from tests.support import emulate

pytestmark = pytest.mark.slow


async def test_a_label_in_a_repository_without_the_workflow(tmp_path, session):
    port = emulate.free_port()
    async with emulate.running_emulate(tmp_path, f"http://127.0.0.1:{port}/webhook") as github:
        settings = Settings(
            port=port,
            github_app_id=emulate.APP_ID,
            github_private_key=github.private_key,
            github_webhook_secret=emulate.WEBHOOK_SECRET,
            github_api_url=github.api_url,
            ralph_url="https://ralph.example",
            ralph_action="acme/ralph@" + "a" * 40,
        )
        async with serving(settings), asyncio.timeout(90):
            repo = user_repository(session, emulate.MAINTAINER_TOKEN, emulate.REPOSITORY, github.api_url)
            number = (await repo.api.write("POST", "/issues", {"title": "Totals are wrong"}))["number"]
            await repo.api.write("POST", "/issues/{n}/labels", {"labels": ["ralph"]}, n=number)
            while not (comments := await repo.issues.comments(number)):
                await asyncio.sleep(0.05)

    [comment] = comments
    assert comment.user.login == "ralph[bot]"
    assert "has no `.github/workflows/ralph.yml`" in comment.body
    assert "workflow_dispatch:" in comment.body
