"""Real server processes that are killed, frozen and stopped, and replicas that share one database."""

import asyncio
import json
import signal
import time

import aiohttp
import pytest
from yarl import URL

from benchmarks.replica import Replica
from bot.core.events import Event
from bot.server.github_session import Permit, github_session, write_permit
from bot.server.metrics import Metrics
from bot.store import runs
from tests.support.postgres import both_databases, on_postgres
from tests.support.server import FILES, Runner, leftovers, running_ralph


async def test_sigterm_lets_a_write_end_and_the_log_has_ids_but_no_secrets(github, tmp_path):
    repo = github.create_repository("acme/shop", FILES)
    leak = f"You sent Bearer ghs_{'x' * 36} and {github.app.webhook_secret}\nand more"
    github.faults.fail("POST .*/dispatches", 500, leak)

    async with Replica(github, tmp_path) as server, aiohttp.ClientSession() as http:

        async def stop_the_server():
            server.process.send_signal(signal.SIGTERM)
            while (await http.get(f"{server.url}/healthz")).status != 503:
                await asyncio.sleep(0.01)

        github.faults.before("POST .*/dispatches", stop_the_server)
        github.webhooks.url = f"{server.url}/webhook"
        repo.open_issue("Fix the total", labels=["ralph"])
        assert await server.process.wait() == 0
    github.webhooks.url = None

    async with running_ralph(github, {"ralph_home": tmp_path / "home"}) as ralph:
        [run] = await ralph.runs()
        await (await ralph.runner(repo)).succeed()
    assert len(repo.runs) == 1

    text = server.log.read_text()
    lines = {line["message"]: line for line in map(json.loads, text.splitlines())}
    [label] = [webhook for webhook in github.webhooks.sent if webhook.name == "issues.labeled"]
    assert lines["Took up a label by maintainer"]["delivery"] == label.guid
    asking = lines["Asking GitHub Actions for a runner"]
    assert (asking["run"], asking["launch"], asking["issue"]) == (run.id, repo.runs[0].inputs["launch"], 1)
    assert "You sent Bearer *** and ***" in text


@on_postgres
async def test_a_holder_that_cannot_renew_its_lease_writes_nothing_more(github, ralph, repo, issue, failures):
    await ralph.start(lease=3)
    may_go_on = asyncio.Event()
    stalled = github.faults.after("GET .*/issues/1/comments", may_go_on.wait, skip=1)
    issue.label("ralph")
    await github.until(lambda: stalled.strikes)
    write = ralph.database.write

    async def frozen(*args, **kwargs):
        await may_go_on.wait()
        return await write(*args, **kwargs)

    ralph.database.write = frozen
    async with running_ralph(github, poll=0.1) as second:
        await github.until(lambda: issue.app_comments)
        may_go_on.set()
        await ralph.stop()
        await (await second.runner(repo)).succeed()
    assert leftovers(issue) == {}
    failures.clear()


async def test_no_write_leaves_under_a_lease_that_is_running_out(github):
    issue = github.create_repository("acme/shop").open_issue("Fix the total")
    url, token = f"{issue.repo.url}/issues/1/comments", github.personal_token()

    async def comment(until):
        write_permit.set(Permit(until))
        async with github_session(github.api_url, Metrics()) as session:
            await session.post(url, json={"body": "Hello"}, headers={"Authorization": f"Bearer {token}"})

    with pytest.raises(aiohttp.ClientError):
        await asyncio.create_task(comment(time.time() - 1))
    await asyncio.create_task(comment(time.time() + 600))
    assert len(issue.comments) == 1


@on_postgres
async def test_any_replica_serves_a_runner_and_a_signed_in_dashboard(github, ralph, repo, issue, runner):
    run_id = runner.order.run_id
    async with (
        running_ralph(github) as second,
        aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as browser,
    ):
        await browser.get(github.sign_in.link("maintainer", f"{ralph.url}/auth/sign-in"))
        for path in ("/", "/?q=TOTAL", f"/runs/{run_id}"):
            assert issue.title in await (await browser.get(URL(second.url + path))).text()
        async with browser.ws_connect(f"{second.url}/runs/{run_id}/live", origin=second.url) as live:
            await runner.emit(Event(kind="message", text="Said to the first"))
            while "Said to the first" not in await live.receive_str():
                pass
        runner.ralph = second
        await runner.emit(Event(kind="message", text="Said to the second"))
        await runner.succeed()
    assert (len(await ralph.database.read(runs.events_after, run_id)), leftovers(issue)) == (2, {})


@both_databases
async def test_events_of_many_runners_share_commits_and_not_refusals(ralph, repo, runner):
    repo.open_issue("Another", labels=["ralph"])
    await ralph.settled()
    other = Runner(ralph, repo.runs[1])
    await other.claim()
    said = [Event(kind="message", text=str(number)) for number in range(3)]
    other.events_sent = 5
    copies = [runner.emit(*said[:count]) for count in (2, 3, 1, 3)]
    answers = await asyncio.gather(other.emit(*said), *copies, return_exceptions=True)
    assert ("next event is number 0" in str(answers[0]), answers[1:]) == (True, [None] * 4)
    assert await ralph.database.read(runs.events_after, runner.order.run_id) == said
