"""`ralph run --continue`, after the world has moved on."""

import pytest

from bot.core.config import Config
from bot.core.errors import InputError
from bot.core.host import Signal
from bot.dashboard.controls import buttons_for
from bot.local.controls import LocalControls
from bot.local.proving import proof_request
from bot.local.request import LocalRequest, brief_of, guidance_brief, load_config
from bot.local.session import Session
from bot.store import runs
from bot.store.database import open_database
from bot.store.history import HistoryRow
from tests.support.agents import NO_GATES, agent, environment, project
from tests.support.repos import commit, git

pytestmark = pytest.mark.slow

WORKER = "write('NEWS.md', 'News') if 'Add news' in prompt else fix()"


@pytest.fixture
def checkout(tmp_path):
    return project(tmp_path, agent(tmp_path, WORKER), critique=False, **NO_GATES)


def run(checkout, brief, continues=None):
    request = LocalRequest(checkout=checkout, config=load_config(checkout), brief=brief, continues=continues)
    return Session(request, environ=environment())


def changed(checkout, result):
    return git(checkout, "diff", "--name-only", "main", result.branch).split()


async def test_work_that_was_squashed_and_then_deleted_does_not_come_back(checkout):
    first = await run(checkout, brief_of("Make add add"))
    git(checkout, "merge", "--squash", first.branch)
    commit(checkout, {}, "Squashed")
    tip = commit(checkout, {"tests/test_add.py": None})

    same = await run(checkout, guidance_brief(None), first.run_id)
    more = await run(checkout, guidance_brief("Add news"), first.run_id)

    assert (same.outcome, same.branch) == ("no_change", None)
    assert (changed(checkout, more), more.details.change.parents, more.proof.base) == (
        ["NEWS.md"],
        [tip],
        tip,
    )


async def test_a_message_that_the_run_never_took_reaches_the_next_on_a_rewound_branch(checkout):
    commit(checkout, {"dropped.txt": ""})
    first = await run(checkout, brief_of("Make add add"))
    async with open_database() as database:
        await database.write(runs.send, first.run_id, Signal(kind="message", text="Add news"))
    git(checkout, "reset", "--hard", "HEAD~")

    second = await run(checkout, guidance_brief(None), first.run_id)

    assert changed(checkout, second) == ["NEWS.md", "calc.py", "tests/test_add.py"]


async def test_the_dashboard_starts_no_agent_from_a_proof(checkout):
    commit(checkout, {"NEWS.md": "News"})
    overrides = Config.of({"critique.enabled": False})
    request = proof_request(checkout, "HEAD", overrides, each=False, text=None, refactor=False)
    result = await Session(request, environ=environment())

    async with open_database() as database:
        row = HistoryRow(run=await database.read(runs.get, result.run_id), job=None, event_count=0, merged=0)
        assert buttons_for(row) == {}
        with pytest.raises(InputError, match="only proved a change"):
            await LocalControls(database, checkout).steer(None, row, "retry", "")
