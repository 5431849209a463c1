"""Whole local runs on the real agent programs, against the scripted model."""

import time

import pytest

import bot
from bot.demo.model import FinalAnswer, ModelError, ScriptedModel, ShellToolCall, Use
from tests.support.agents import FIXED, NO_GATES, project, trusted
from tests.support.repos import git
from tests.support.tools import path_with

pytestmark = pytest.mark.slow

DONE = FinalAnswer({"status": "done", "summary": "Fixed."})
FIX = ShellToolCall("sed -i 's/a - b/a + b/' calc.py")


def start(checkout, name, model, **extra):
    environ = {"PATH": path_with(name), **model.environ, **extra}
    return bot.start_task("Make add add", cwd=trusted(checkout), environ=environ)


@pytest.mark.parametrize(("name", "sandbox"), [("claude", True), ("codex", True), ("codex", False)])
async def test_a_lead_cannot_write_and_its_worker_can_and_both_have_the_code_map(tmp_path, name, sandbox):
    checkout = project(
        tmp_path, name, pm_mode=True, codemap=True, critique=False, sandbox=sandbox, **NO_GATES
    )
    delegate = Use("delegate", {"instructions": "Flip the sign"})
    lead = [ShellToolCall("echo x > by-lead.txt"), delegate, ShellToolCall("echo x >> calc.py"), DONE]
    worker = [Use("find_symbol", {"name": "double"}), FIX, DONE]
    async with ScriptedModel({"Your lead asks for this": worker, "": lead}) as model:
        result = await start(checkout, name, model)

    assert git(checkout, "diff", "--name-only", "HEAD", result.branch) == "calc.py", result.reason
    assert git(checkout, "show", f"{result.branch}:calc.py") == FIXED.strip()
    assert any("calc.py:5" in request.text for request in model.requests)
    assert (result.details.spend.calls, result.details.spend.output_tokens) == (2, 7 * 50)


async def test_a_usage_limit_is_waited_out_and_the_work_goes_on(tmp_path):
    checkout = project(tmp_path, "codex", critique=False, **NO_GATES)
    limit = ModelError(429, {"type": "usage_limit_reached", "resets_at": int(time.time()) + 1})
    async with ScriptedModel([FIX, limit, DONE]) as model:
        session = start(checkout, "codex", model)
        said = [event.text async for event in session.events() if event.kind == "status"]
        result = await session

    assert any("usage limit is reached" in text for text in said)
    assert result.details.attempts == 1
    assert git(checkout, "show", f"{result.branch}:calc.py") == FIXED.strip()
