import time

import pytest
from sqlalchemy import select

from bot.core.config import CONFIG_PATH
from bot.core.errors import InputError
from bot.server.background import labels
from bot.server.settings import HostSettings, read_settings
from bot.store import newcomers, tables
from tests.support.server import FILES


async def labels_are_made(ralph):
    await ralph.github.webhooks.delivered()
    deadline = time.monotonic() + 60
    while await ralph.database.read(newcomers.first):
        assert time.monotonic() < deadline


async def test_the_label_is_created_on_install_under_the_config_s_name(github, ralph):
    await ralph.start(first_label=0)
    github.faults.fail("POST .*/labels$", 502, after=True)
    plain = github.create_repository("acme/shop")
    renamed = github.create_repository("acme/blog", {CONFIG_PATH: "label: agent\n"})
    broken = github.create_repository("acme/wiki", {CONFIG_PATH: "rules: [\n"})
    own = github.create_repository("acme/docs")
    own.label("Ralph", "ff0000")
    await labels_are_made(ralph)
    assert [list(repo.labels) for repo in (plain, renamed, broken)] == [["ralph"], ["agent"], ["ralph"]]
    assert [label["color"] for label in own.labels.values()] == ["ff0000"]


async def test_a_label_that_was_acknowledged_is_made_after_a_restart(github, ralph):
    await ralph.start(first_label=0)
    github.faults.fail("POST .*/labels$", 502, times=3)
    repo = github.create_repository()
    await github.webhooks.delivered()
    await ralph.start()
    await labels_are_made(ralph)
    assert list(repo.labels) == ["ralph"]


async def test_the_labels_of_a_large_installation_are_spread_out(github, ralph):
    installation = github.create_repository().installation
    many = [{**installation.repositories[0].brief(), "id": number} for number in range(1, 501)]
    installation.announce("installation", "created", repositories=many)
    await github.webhooks.delivered()
    due = await ralph.database.read(lambda db: db.scalars(select(tables.newcomers.c.due_at)).all())
    assert len(due) == 501
    assert labels.AT_ONCE < sum(moment < min(due) + 3600 for moment in due) < 200


async def test_another_account_is_ignored_until_it_is_listed(github, ralph, caplog):
    await ralph.start(first_label=0)
    repo = github.create_repository("stranger/shop", FILES)
    issue = repo.open_issue("Fix the total", labels=["ralph"])
    await labels_are_made(ralph)
    assert await ralph.outcomes() == []
    assert [request.line for request in github.requests if not request.path.startswith("/app")] == []
    assert "add stranger to RALPH_ACCOUNTS" in caplog.text

    await ralph.start({"ralph_accounts": "other, @Stranger"})
    issue.close()
    issue.reopen()
    assert await ralph.outcomes() == []
    issue.comment("/ralph retry")
    assert await ralph.outcomes() == ["starting"]


async def test_a_run_that_has_begun_ends_though_its_account_is_no_longer_listed(github, ralph):
    await ralph.start({"ralph_accounts": "*"})
    repo = github.create_repository("stranger/shop", FILES)
    repo.open_issue("Fix the total", labels=["ralph"])
    runner = await ralph.runner(repo)
    await ralph.start()
    await runner.succeed()
    assert await ralph.outcomes() == ["verified"]
    assert [check.status for check in repo.check_runs if check.status != "completed"] == []


async def test_work_waits_while_github_won_t_say_who_owns_the_app(github, ralph, repo, issue):
    await ralph.start(set_aside=0, first_retry=0.001)
    github.faults.fail("GET /app$", 403, times=8)
    issue.label("ralph")
    assert await ralph.outcomes() == ["starting"]
    assert [request.status for request in github.requests if request.path == "/app"][:9] == [403] * 8 + [200]


async def test_an_owner_that_was_renamed_meanwhile_is_still_served(github, ralph, repo, issue):
    await github.webhooks.delivered()
    github.webhooks.hold()
    issue.label("ralph")
    repo.former_names.append(repo.full_name)
    github.installations["acme-inc"], repo.owner.login = github.installations.pop("acme"), "acme-inc"
    github.webhooks.release()
    assert await ralph.outcomes() == ["starting"]


def test_a_repository_is_not_an_account():
    with pytest.raises(InputError, match="RALPH_ACCOUNTS: it must list users or organisations"):
        read_settings(HostSettings, ralph_accounts="acme/shop")
