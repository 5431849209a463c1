"""What all agent programs share, shown on Claude Code, which starts fastest, and on a small ACP agent."""

import asyncio
import json

import pytest
from pydantic import BaseModel

from bot.core.config import EngineConfig, Limits
from bot.core.errors import Halt
from bot.core.masking import Mask
from bot.core.outcomes import Outcome
from bot.demo.model import FinalAnswer, ModelError, Say, ShellToolCall, Use, hang
from bot.engines import turns
from bot.engines.base import Tool
from bot.engines.monitor import CallMonitor
from bot.engines.registry import open_engine
from tests.support.engines import DONE, call, real_engine, until
from tests.support.repos import PATH, open_workspace, write_files

pytestmark = pytest.mark.slow

ACP_AGENT = """
import json, os, sys
def send(**message): print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
def update(**fields): send(method="session/update", params={"update": fields})
print("Starting...\\n[]\\n" + '{"id": []}\\n{"id": 99}\\n{"id": 98, "method": 5}')
for message in map(json.loads, sys.stdin):
    if message.get("method") == "session/prompt":
        if os.environ.get("OWN_KEY") == "revoked-key":
            send(id=message["id"], error={"code": -32000, "message": "Authentication required"})
            continue
        if "acp" in sys.argv:
            send(id="question", method="cursor/ask_question", params={})
            reply = next(each for each in map(json.loads, sys.stdin) if each["id"] == "question")
            assert reply["result"]["outcome"]["outcome"] == "skipped"
            assert os.path.exists(os.path.expanduser("~/.config/cursor/auth.json"))
        for piece in ('{"status": ', '"done"}'):
            update(sessionUpdate="agent_message_chunk", content={"text": piece})
        update(sessionUpdate="usage_update", cost={"amount": 0.5, "currency": "USD"})
    if "method" in message:
        send(id=message["id"], result={"sessionId": "one", "stopReason": "end_turn"})
"""


class Count(BaseModel):
    up_to: int


async def test_messages_reach_claude_mid_run_even_as_it_answers(model, tree, monkeypatch):
    messages = asyncio.Queue()

    def telling(text, move):
        async def step(request):
            messages.put_nowait(text)
            await until(messages.empty)
            await asyncio.sleep(0.5)  # a model takes a while, so the program has read the message by then
            return move

        return step

    early = telling("Use-tabs", ShellToolCall("true"))
    late = telling("Stop-now", FinalAnswer(DONE))
    model.load({"Stop-now": [FinalAnswer({"status": "blocked"})], "": [early, late]})

    reply = await real_engine("claude", model.environ).call(call(tree, messages=messages))

    assert "Use-tabs" in model.requests[-1].text
    assert reply.answer.status == "blocked"
    assert messages.empty()

    # With no tool used, the wait for a busy provider is followed by a fresh start.
    monkeypatch.setattr(turns, "PAUSES", [0])
    busy = ModelError(500, {"type": "api_error", "message": "Busy"}, {"x-should-retry": "false"})
    model.load({"Stop-now": [busy, FinalAnswer({"status": "blocked"})], "": [late, FinalAnswer(DONE)]})
    reply = await real_engine("claude", model.environ).call(call(tree, messages=messages))
    assert reply.answer.status == "blocked"


async def test_a_message_that_was_not_taken_up_goes_back_to_the_queue(model, tree):
    messages = asyncio.Queue()
    model.load([hang])
    task = asyncio.create_task(real_engine("claude", model.environ).call(call(tree, messages=messages)))
    await until(lambda: model.requests)
    messages.put_nowait("Use tabs")
    await until(messages.empty)
    task.cancel()
    await asyncio.wait([task])
    assert messages.get_nowait() == "Use tabs"


async def test_the_budget_is_asked_before_each_request(model, tree):
    model.load([ShellToolCall("echo usage limit reached")])
    events = []

    def is_spent():
        return sum(event.kind == "usage" for event in events) >= 2

    reply = await real_engine("claude", model.environ).call(
        call(tree, emit=events.append, over_budget=is_spent)
    )

    assert (reply.failure.kind, len(model.requests)) == ("over_budget", 2)


async def test_a_result_that_says_success_but_carries_an_error_is_a_failure(model, tree):
    model.load(
        [ModelError(400, {"type": "invalid_request_error", "message": "prompt is too long: 9 tokens > 8"})]
    )
    reply = await real_engine("claude", model.environ).call(call(tree))
    assert (reply.failure.kind, reply.session) == ("context_too_long", None)


async def test_prose_gets_one_reminder_and_a_later_call_resumes(model, tree):
    engine = real_engine("codex", model.environ)
    model.load([Say("All done!"), FinalAnswer(DONE)])
    first = await engine.call(call(tree, prompt="First-prompt"))
    assert first.answer.status == "done"

    model.load([Say("All done!")])
    assert (await engine.call(call(tree, session=first.session))).failure.kind == "unreadable_answer"
    assert len(model.requests) == 2
    assert "First-prompt" in model.requests[0].text


async def test_a_busy_provider_is_waited_for_but_not_again_if_it_stays_so(model, tree, monkeypatch):
    monkeypatch.setattr(turns, "PAUSES", [0])
    engine = real_engine("codex", model.environ)  # it gives up at the first such refusal
    busy = ModelError(429, {"type": "tokens", "code": "rate_limit_exceeded"})
    model.load([ShellToolCall("echo Half-$((1 + 1))"), busy, FinalAnswer(DONE)])
    assert (await engine.call(call(tree))).answer.status == "done"
    assert "Half-2" in model.requests[-1].text

    model.load([busy])
    for requests in (2, 3):
        assert (await engine.call(call(tree))).failure.kind == "rate_limit"
        assert len(model.requests) == requests


async def test_a_model_that_the_account_lacks_is_named_unless_ralph_chose_it(model, tree):
    engine = real_engine("claude", model.environ)
    engine.cheap_model = "claude-cheap"
    unknown = [ModelError(404, {"type": "not_found_error", "message": "No such model"})]
    model.load({'"model":"claude-cheap"': unknown, '"model":"claude-typo"': unknown, "": [FinalAnswer(DONE)]})
    assert (await engine.call(call(tree, model="claude-cheap"))).answer.status == "done"
    assert (await engine.call(call(tree, model="claude-typo"))).failure.kind == "bad_model"


async def test_sessions_that_are_corrupt_expired_or_foreign_start_afresh(model, tree):
    engine = real_engine("claude", model.environ)
    model.load([Say(json.dumps(DONE))])  # as text, not through the tool that it is asked to use
    first = await engine.call(call(tree, prompt="First-prompt"))
    assert first.answer.status == "done"
    stored = json.loads(first.session)
    for change in ({}, {"started": stored["started"] - 25 * 3600}, {"program": "codex"}, {"id": "--help"}):
        model.load([FinalAnswer(DONE)])
        assert (await engine.call(call(tree, session=json.dumps(stored | change)))).answer
        assert ("First-prompt" in model.requests[0].text) == (not change)


async def test_tools_check_their_input_and_their_exceptions_end_the_call_without_a_sandbox_too(
    model, tmp_path
):
    async def count(arguments):
        raise Halt(Outcome.OUT_OF_BUDGET, "usd_per_run", f"Spent at {arguments.up_to}.")

    model.load([Use("count", {"up_to": "many"}), Use("count", {"up_to": 3}), hang])
    async with (
        open_workspace(tmp_path, {"a": ""}, {"sandbox": False}) as workspace,
        workspace.worktree(workspace.base, setup=False) as tree,
    ):
        with pytest.raises(Halt, match="Spent at 3"):
            await real_engine("claude", model.environ).call(
                call(tree, tools=[Tool("count", "Count", Count, count)])
            )
    assert "integer" in json.dumps(json.loads(model.requests[1].text)["messages"][1:])


async def test_no_timeout_cuts_a_tool():
    monitor = CallMonitor(call(None), Limits(attempt_timeout=0.01, idle_timeout=0.01), Mask())
    finished = []

    async def slow_tool():
        finished.append(await asyncio.sleep(0.5, "Report"))

    async def work():
        await monitor.run_tool(slow_tool())
        await asyncio.Event().wait()

    assert (await monitor.supervise(work())).kind == "timeout"
    assert finished == ["Report"]


async def test_an_agent_that_ignores_the_proxy_is_not_counted_as_free(model, tree):
    config = EngineConfig(name="acp", command=["python3", "-c", ACP_AGENT])
    reply = await open_engine(config, {"PATH": PATH, **model.environ}, limits=Limits()).call(call(tree))
    assert reply.spend.cost_usd == 0.5


@pytest.mark.parametrize("key", ["working-key", "revoked-key"])
async def test_any_acp_agent_with_a_key_and_a_price_of_its_own(tree, key):
    config = EngineConfig(name="acp", command=["python3", "-c", ACP_AGENT], secrets=["OWN_KEY"])
    engine = open_engine(config, {"PATH": PATH, "OWN_KEY": key}, limits=Limits())

    reply = await engine.call(call(tree))

    assert engine.secrets == [key]
    if key == "working-key":
        assert (reply.answer.status, reply.spend.cost_usd) == ("done", 0.5)
    else:
        assert (reply.failure.kind, reply.spend.cost_usd) == ("bad_key", None)


async def test_cursor_as_its_installer_lays_it_out_with_a_copied_login(tree, tmp_path):
    """A stand-in: the real program can't be pinned."""
    home = tmp_path / "user"
    version = home / ".local/share/cursor-agent/versions/1"
    launcher = '#!/bin/sh\nexec python3 "$(dirname "$(realpath "$0")")/index" "$@"'
    write_files(version, {"cursor-agent": launcher, "index": ACP_AGENT})
    write_files(home, {".config/cursor/auth.json": "{}", ".local/bin/.keep": ""})
    (home / ".local/bin/cursor-agent").symlink_to(version / "cursor-agent")
    environ = {"PATH": f"{home}/.local/bin:{PATH}", "HOME": str(home)}

    engine = open_engine(EngineConfig(name="cursor", login=True), environ, limits=Limits())

    assert (await engine.call(call(tree))).failure is None
