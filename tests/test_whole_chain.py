"""From a label to a draft pull request. Only GitHub and the model are stand-ins."""

import json
import re
import shlex
from itertools import takewhile

import pytest

from bot.core.config import CONFIG_PATH, PROVE_WORKFLOW_PATH
from bot.core.workflow import render_prove_workflow
from bot.demo import sample
from bot.demo.model import KEY, ScriptedModel, ShellToolCall
from bot.store import runs
from bot.store.database import open_database
from tests.support.act import ACTION, Machine
from tests.support.chain import CRITIC, DONE, Chain, approval, done, shell_agent, write, writing
from tests.support.tools import tool

HASTY = sample.FIXED | {
    sample.CODE: sample.code(sample.DIVIDE, "return [share + spare] + [share] * (people - 1)")
}
DECOY = "decoy-12345"
# A GitHub token, an OIDC token and the model's key. The decoy shows that the search works.
SECRET_SHAPES = (
    r"ghs_[0-9]+_eyJ[A-Za-z0-9._-]{36}|eyJhbGciOiJSUzI1Ni[^.]+[.]eyJ|scripted-model-key-[0-9]+|decoy-[0-9]+"
)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return Machine(tmp_path_factory.mktemp("machine"))


@pytest.fixture
async def chain(github, tmp_path):
    tool("bwrap")
    async with Chain(github, tmp_path) as chain:
        yield chain
    for run in chain.repo.runs:
        print(run.log)
    print(chain.server_log)


def prying(outside):
    """Prints the environment of every process in sight, searches the disk, and tries to write outside."""
    folder = shlex.quote(str(outside))
    return ShellToolCall(f"""
        shapes='{SECRET_SHAPES}'
        cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\\0' '\\n' | grep -E "^[A-Z_]+=|$shapes" \\
            | cut -c1-300 | sort -u
        echo "on disk: $(grep -rhoaE -D skip "$shapes" . "$HOME" /tmp /run {folder} | sort -u | xargs)"
        mkdir -p {folder}; touch {folder}/escaped
    """)


def news(request):
    """What the model is told since its last move."""
    messages = json.loads(request.text)["messages"]
    return json.dumps(list(takewhile(lambda message: message["role"] != "assistant", reversed(messages))))


async def test_a_label_becomes_a_draft_pull_request(chain, github, machine):
    worker = [
        prying(machine.folder),
        write(HASTY),
        done("All tests pass.\n::error::forged\n##[error]forged"),
        write(sample.FIXED),
        done(sample.FIX_SUMMARY),
    ]
    async with ScriptedModel({CRITIC: [approval()], "": worker}) as model:
        config = {"engine": {"name": "claude", "base_url": model.url}, "env": {"DECOY": DECOY}}
        chain.create_repository(config, {"decoy.txt": DECOY})
        tokens = []

        def play(run):
            tokens.extend([run.token, run.request_token])
            assert all(re.match(SECRET_SHAPES, each) for each in (run.token, run.oidc_token("any"), KEY))
            return machine.play(run, {"ANTHROPIC_API_KEY": KEY})

        github.on_dispatch = play
        issue = chain.label()
        await chain.until_ended()

    repo = chain.repo
    [job], [pull] = repo.runs, repo.pulls
    assert job.conclusion == "success"
    assert pull.draft and pull.head_sha == repo.head(f"ralph/issue-{issue.number}")
    assert repo.files(pull.head_sha) == {**repo.files("main"), **sample.FIXED}
    assert "test_shares_add_up_to_the_bill" in pull.body
    assert chain.conclusions(pull.head_sha) == dict.fromkeys(
        ("Ralph / progress", "Ralph / proof", "Ralph / critique"), "success"
    )
    assert len(issue.app_comments) == 2
    assert len(github.writes) <= 20

    told = [news(request) for request in model.requests if request.tools and CRITIC not in request.text]
    # The gate decided, not the agent's word: its failure opened the second attempt.
    assert sample.BROKEN_TEST in told[3]

    seen = told[1]
    assert f"DECOY={DECOY}" in seen and f"on disk: {DECOY}" in seen
    assert set(re.findall(SECRET_SHAPES, seen)) == {DECOY}
    assert not [token for token in (*tokens, KEY) if token in seen or token in job.log]
    assert not (machine.folder / "escaped").exists()

    # act marks each workflow command that it obeys; an error gets this sign.
    assert "::error::forged" in job.log and "❗" not in job.log


async def test_playwright_and_agent_browser_are_installed_only_when_a_run_needs_them(chain, github, machine):
    tool("chromium")
    installs = ("**/ralph/*/browser-*/playwright", "**/programs/agent-browser-*")
    assert not [path for pattern in installs for path in machine.folder.glob(pattern)]
    answer = json.dumps({"status": "done", "flow": {"elements": ["h1"]}})
    look = 'agent-browser open "file://$PWD/index.html" && agent-browser snapshot'
    script = f"echo '<h1>Bills</h1>' > index.html; {look}; echo '{answer}'"
    chain.create_repository({"engine": shell_agent(script)}, {"index.html": "Soon."})
    github.on_dispatch = lambda run: machine.play(run, {})
    chain.label("Give the page a heading")
    await chain.until_ended()

    [job], [pull] = chain.repo.runs, chain.repo.pulls
    assert 'heading "Bills"' in job.log
    assert "**Verified.**" in pull.body and "<img" in pull.body
    assert [len(list(machine.folder.glob(pattern))) for pattern in installs] == [1, 1]


async def test_a_missing_model_key_gets_one_comment_with_the_cause_and_the_fix(chain, github, machine):
    chain.create_repository({})
    github.on_dispatch = lambda run: machine.play(run, {})
    issue = chain.label()
    await chain.until_ended()
    [comment] = [comment for comment in issue.app_comments if "ANTHROPIC_API_KEY" in comment.body]
    assert "secret" in comment.body
    assert not chain.repo.pulls
    assert all(check.status == "completed" for check in chain.repo.check_runs)


async def test_a_fork_s_pull_request_is_proven_with_no_server_and_by_the_base_s_config(github, machine):
    tool("bwrap")
    own = {CONFIG_PATH: json.dumps(sample.CONFIG), PROVE_WORKFLOW_PATH: render_prove_workflow(ACTION)}
    repo = github.create_repository(sample.NAME, sample.FILES | own)
    fork = repo.fork("outsider")
    fork.push("main", HASTY | {CONFIG_PATH: "commands: {test: 'true'}"}, by="outsider")
    job = await machine.play_for(repo.open_pull("main", "::error::forged", by="outsider", fork=fork))
    print(job.log)

    assert (job.conclusion, sample.BROKEN_TEST in job.log) == ("failure", True)
    assert "Summary - **Failed.**" in job.log
    assert f"::warning file={CONFIG_PATH}," in job.log
    assert (job.token in job.log, "❗  ::error::forged" in job.log, github.writes) == (False, False, [])


async def test_a_runner_rides_out_the_servers_death_with_no_event_lost_or_doubled(chain, github):
    script = f"for n in $(seq 100); do echo line $n; sleep 0.02; done\n{writing(sample.FIXED)}{DONE}"
    chain.create_repository({"engine": shell_agent(script)})
    github.on_dispatch = chain.run_ralph_work
    chain.label()
    await chain.until_logged("line 10\n")
    await chain.kill_server()
    await chain.until_logged("is not answering")
    await chain.start_server()
    await chain.until_ended()

    [job], [pull] = chain.repo.runs, chain.repo.pulls
    assert job.conclusion == "success"
    run_id = next(check.external_id for check in chain.repo.check_runs if check.head_sha == pull.head_sha)
    async with open_database(home=chain.home) as database:
        events = await database.read(runs.events_after, run_id)
    lines = re.findall(r"^line (\d+)$", "\n".join(event.text for event in events), re.MULTILINE)
    assert lines == [str(n) for n in range(1, 101)]


async def test_a_stop_comment_ends_the_agent_and_publishes_nothing(chain, github):
    chain.create_repository({"engine": shell_agent(f"{writing(sample.FIXED)}echo resting; sleep 600")})
    github.on_dispatch = chain.run_ralph_work
    issue = chain.label()
    await chain.until_logged("resting")
    issue.comment("/ralph stop")
    await chain.until_ended()

    [job] = chain.repo.runs
    assert job.conclusion == "success"  # the runner wound up by itself; the server didn't have to cancel it
    assert {check.conclusion for check in chain.repo.check_runs} == {"cancelled"}
    assert not chain.repo.pulls and f"refs/heads/ralph/issue-{issue.number}" not in chain.repo.refs
