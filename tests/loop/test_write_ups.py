"""The title and description of a whole change, and what a worker is told in order to write them."""

import pytest

from bot.core.config import Config
from bot.core.order import Brief, Order, Remark
from bot.core.plan import Plan
from bot.core.tasks import Task
from bot.core.write_up import WriteUp
from bot.engines.answers import request_for
from bot.loop.answers import worker_answer
from bot.loop.state import LoopState, TaskRecord
from bot.loop.write_ups import whole_write_up
from tests.support.agents import NO_GATES, Bench, agent, unit_test
from tests.support.repos import commit, git

SHA = "1" * 40


@pytest.mark.parametrize(
    ("earlier", "tasks", "whole"),
    [
        (("", ""), [("", "")], ("", "")),
        (("Old", "Was."), [("New", "Is.")], ("New", "Is.")),
        (("Old", "Was."), [("", "")], ("Old", "Was.\n\nSince then: Did it.")),
        (("", ""), [("A", "Is."), ("B", "")], ("", "## 0\n\nIs.\n\n## 1\n\nDid it.")),
    ],
)
def test_the_write_up_covers_earlier_runs_and_every_task(earlier, tasks, whole):
    order = Order(run_id="run", config=Config(), base=SHA, start=SHA, brief=Brief(title="Work"))
    records = {
        str(number): TaskRecord(write_up=WriteUp().revised(*said), summary="Did it.", commit=SHA, merged=True)
        for number, said in enumerate(tasks)
    }
    plan = Plan(tasks=[Task(id=name, title=name) for name in records])
    state = LoopState(start=SHA, head=SHA, plan=plan, tasks=records)

    assert whole_write_up(order.but(write_up=WriteUp().revised(*earlier)), state) == WriteUp().revised(*whole)


def test_the_schema_leaves_out_what_cannot_apply():
    request = request_for(worker_answer(frozenset({"flow", "replies", "answer"})))

    assert ("title" in request, "flow" in request, "thread" in request) == (True, False, False)
    assert len(request) < 1000


@pytest.mark.slow
async def test_a_worker_is_told_what_it_needs_and_its_title_outlasts_a_second_attempt(tmp_path):
    files = {
        "tests/test_old.py": unit_test("long_broken", "double(1)", 3),
        "tests/AGENTS.md": "One assert each.",
        "web/AGENTS.md": "Use rem.",
        ".github/copilot-instructions.md": "Be terse.",
        ".github/PULL_REQUEST_TEMPLATE.md": "## Motivation",
    }
    worker = """
    if attempt == 1:
        fix()
        answer("continue", title="Make add()\\nadd", description="It subtracted.")
    answer(summary="Rewrote one test.")
    """
    bench = Bench(tmp_path, files)
    commit(bench.checkout, {}, "calc: tidy up")
    config = {"network": {"allow": ["a.test"]}, "critique": False}
    result = await bench.run(agent(tmp_path, worker), config, brief=Brief(title="crash??"))

    assert result.write_up == WriteUp(title="Make add() add", description="It subtracted.")
    assert result.change.title == "Make add() add"
    first, second = bench.prompts("coder")
    told = ["Be terse.", "## Motivation", "calc: tidy up", "registries, a.test and no", "`web/AGENTS.md`"]
    assert [text for text in told if text not in first] == []
    told = ["One assert each.", "It subtracted.", "in `tests/test_old.py::Calc::test_long_broken`"]
    assert ([text for text in told if text not in second], "Use rem." in second) == ([], False)


@pytest.mark.slow
async def test_done_is_accepted_when_the_resolver_has_made_the_fix(tmp_path):
    bench = Bench(tmp_path, {"NEWS": "old\n"})
    git(bench.checkout, "switch", "--quiet", "--create", "work")
    head = commit(bench.checkout, {"NEWS": "ours\n"})
    git(bench.checkout, "switch", "--quiet", "main")
    base = commit(bench.checkout, {"NEWS": "theirs\n"})
    brief = Brief(title="News", instructions=[Remark(author="maintainer", text="Keep both lines.")])
    engine = agent(tmp_path, "pass", resolver="write('NEWS', 'ours\\ntheirs\\n')")
    result = await bench.run(engine, NO_GATES, base=base, start=head, brief=brief)

    assert (result.offered, len(bench.prompts("coder")), result.attempts) == (True, 1, 2)
    assert await bench.read(result.change, "NEWS") == "ours\ntheirs\n"
