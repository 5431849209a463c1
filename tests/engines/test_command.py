import asyncio
import json
import subprocess
import sys
import tracemalloc
from uuid import uuid4

import pytest
from pathspec import GitIgnoreSpec

from bot.core.config import EngineConfig, Limits
from bot.core.errors import Halt, InputError
from bot.engines.registry import open_engine
from tests.support.engines import DONE, call, running, until
from tests.support.repos import PATH, open_workspace, write_files

pytestmark = pytest.mark.slow

ANSWER = f"echo '{json.dumps(DONE)}'"


def engine(command, root=None, environ=None, secrets=(), **limits):
    config = EngineConfig(name="command", command=command, secrets=list(secrets))
    return open_engine(config, {"PATH": PATH, **(environ or {})}, limits=Limits(**limits), root=root)


def shell(script, **options):
    return engine(["sh", "-c", script], **options)


async def test_contract_with_a_program_outside_the_repository(tree, tmp_path):
    script = """
import json, os, sys
seen = [os.environ["RALPH_ROLE"], os.environ["RALPH_TASK"], sys.stdin.read(), open("README.md").read()]
json.dump([*seen, os.access(__file__, os.W_OK)], open("seen.json", "w"))
print('{"status": "blocked"}')
print('{"status": "done", "summary": "Finished.", "cost_usd": 0.25, "more": 1}', end="\\r\\n\\r\\n")
"""
    write_files(tmp_path / "elsewhere", {"agent.py": script, "shot.png": b"pixels"})
    events = []
    request = call(tree, role="tester", images=[tmp_path / "elsewhere/shot.png"], emit=events.append)

    reply = await engine(["python3", str(tmp_path / "elsewhere/agent.py")]).call(request)

    assert reply.answer.model_dump() == DONE
    assert (reply.spend.calls, reply.spend.cost_usd) == (1, 0.25)
    assert [event.kind for event in events] == ["usage", "result"]
    role, title, prompt, readme, could_change_itself = json.loads(tree.files.read("seen.json"))
    assert (role, title, readme, could_change_itself) == ("tester", "A task", "A sample.\n", False)
    assert prompt.startswith("Do it.")
    assert str(tree.scratch_inside / "images/1/shot.png") in prompt
    assert tree.scratch_files.read("images/1/shot.png") == b"pixels"


@pytest.mark.parametrize("cost", ["", ', "cost_usd": -1', ', "cost_usd": "free"', ', "cost_usd": true'])
async def test_cost_is_unknown_unless_given_and_the_prompt_need_not_be_read(tree, cost):
    reply = await shell(f"""echo '{{"status": "done"{cost}}}'""").call(call(tree, prompt="x" * 2**21))
    assert reply.answer.status == "done"
    assert reply.spend.cost_usd is None


@pytest.mark.parametrize(
    ("script", "kind", "says"),
    [
        ("echo All done, usage limit reached", "unreadable_answer", "All done"),
        (f"{ANSWER}; echo Bye", "unreadable_answer", "Bye"),
        ("""echo '{"status": "finished"}'""", "unreadable_answer", "status"),
        ("true", "unreadable_answer", "(nothing)"),
        ("sleep 600 & echo Left behind", "unreadable_answer", "Left behind"),
        (f"{ANSWER}; echo Broke >&2; exit 3", "crashed", "code 3. Broke"),
    ],
)
async def test_endings_that_are_no_answer(tree, script, kind, says):
    reply = await shell(script).call(call(tree))
    assert (reply.answer, reply.failure.kind) == (None, kind)
    assert says in reply.failure.message


async def test_finishes_on_the_answer_though_the_program_never_exits(tree, monkeypatch):
    monkeypatch.setattr("bot.engines.command.LINGER_SECONDS", 0.2)
    pause = f"sleep 600.{uuid4().int % 10**9}"
    reply = await shell(f"{ANSWER}; {pause}").call(call(tree))
    assert reply.answer.status == "done"
    assert not running(pause)


@pytest.mark.parametrize(
    ("script", "limit", "kind"),
    [("sleep 600", "idle_timeout", "idle"), ("yes", "attempt_timeout", "timeout")],
)
async def test_timeouts(tree, script, limit, kind):
    reply = await shell(script, **{limit: 0.5}).call(call(tree))
    assert reply.failure.kind == kind
    assert limit in reply.failure.fix


@pytest.mark.parametrize("sandbox", [True, False])
async def test_cancelling_ends_every_process(tmp_path, sandbox):
    pause = f"sleep 600.{uuid4().int % 10**9}"
    async with (
        open_workspace(tmp_path, {"a": ""}, {"sandbox": sandbox}) as workspace,
        workspace.worktree(workspace.base, setup=False) as tree,
    ):
        task = asyncio.create_task(shell(f"trap '' TERM; setsid {pause} & wait").call(call(tree)))
        await until(lambda: running(pause))
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled()
        assert not running(pause)


async def test_huge_and_broken_output_is_not_kept(tree):
    events, size = [], 300 * 2**20
    script = f"printf '\\377\\376\\n' >&2; head -c {size} /dev/zero; echo; seq 100000; {ANSWER}"
    tracemalloc.start()
    try:
        reply = await shell(script).call(call(tree, emit=events.append))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert reply.answer.status == "done"
    assert peak < size * 0.6
    assert len(events) < 50_000
    assert "\ufffd\ufffd" in [event.text for event in events]


async def test_only_named_secrets_are_handed_over_and_they_are_masked(tree):
    environ, events = {"AGENT_KEY": "agent-key-value", "ANTHROPIC_API_KEY": "model-key-value"}, []
    script = 'echo "[$AGENT_KEY] [$ANTHROPIC_API_KEY]"'
    await shell(script, environ=environ, secrets=["AGENT_KEY"]).call(call(tree, emit=events.append))
    assert events[0].text == "[***] []"
    with pytest.raises(Halt, match="AGENT_KEY, which is not set"):
        shell(script, secrets=["AGENT_KEY"])


async def test_a_script_that_is_not_committed_is_taken_from_the_checkout(tree, tmp_path):
    write_files(tmp_path / "checkout", {"my agent.sh": f"#!/bin/sh\n{ANSWER}"})
    for command in ("sh 'my agent.sh'", ["./my agent.sh"]):
        assert (await engine(command, root=tmp_path / "checkout").call(call(tree))).answer.status == "done"


@pytest.mark.parametrize(
    ("command", "steers"),
    [
        (["python3", "./tools/agent.py", "--in", "src", "."], "tools/agent.py"),
        (["sh", "-c", "python3 tools/agent.py src"], "tools/agent.py"),
        (["python3", "-m", "tools.agent"], "tools/agent.py"),
        (["python3", "--config=a [1].toml"], "a [1].toml"),
    ],
)
def test_steering_is_the_files_that_the_command_names(command, steers):
    paths = ["tools/agent.py", "a [1].toml", "src/app.py", "src/tools/agent.py"]
    assert list(GitIgnoreSpec.from_lines(engine(command).steering).match_files(paths)) == [steers]


def test_a_missing_program_is_reported_before_any_work(tmp_path):
    with pytest.raises(InputError, match="needs a program"):
        engine([])
    for program in ("no-such-program", "./agent.sh", "/no/such/program"):
        with pytest.raises(Halt, match="was not found"):
            engine([program], root=tmp_path)


def test_opening_it_imports_neither_library_that_takes_half_a_second():
    script = """
import sys
from bot.core.config import EngineConfig, Limits
from bot.engines.registry import open_engine
open_engine(EngineConfig(name="command", command=["sh"]), {}, limits=Limits())
print(sorted({"mcp", "acp"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
