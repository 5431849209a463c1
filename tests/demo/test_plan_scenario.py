"""A plan, with the real server and runner."""

import io
from dataclasses import replace

from rich.console import Console

from bot.demo import plan_story, sample
from bot.demo.play import play
from bot.demo.scenarios import SCENARIOS
from tests.support.server import status
from tests.support.tools import tool


async def played(github, folder, scenario):
    tool("bwrap")
    console = Console(file=io.StringIO(), width=200)
    stage = await play(scenario, github, folder, console)
    assert stage.result.outcome == "verified", console.file.getvalue()
    return stage.repo, console.file.getvalue()


async def test_parallel_tasks_conflict_and_the_third_sees_both(github, tmp_path):
    repo, shown = await played(github, tmp_path, SCENARIOS["plan"])

    [pull] = repo.pulls
    assert shown.index("conflicts in bills.py") < shown.index("Resolver says") < shown.index("receipt]")
    assert all(f"def {name}(" in repo.files(pull.head)[sample.CODE] for name in ("with_tip", "with_tax"))
    text = status(repo.issues[1])
    assert all(part in text for part in (f"[x] {plan_story.RECEIPT}", "```mermaid", "t0 --> t2", "t1 --> t2"))


async def test_with_a_branch_per_task_the_stack_follows_its_merges(github, tmp_path):
    async def story(stage):
        await SCENARIOS["plan"].story(stage)
        tip, tax, receipt = stage.repo.pulls
        assert (tip.base, tax.base, receipt.base) == ("main", "main", tip.head)
        assert f"against the base [`{tip.head_sha[:7]}`]" in receipt.body
        tip.merge()
        await stage.until(lambda: receipt.base == tax.head)

    await played(github, tmp_path, replace(SCENARIOS["plan"], story=story, config={"branch_per_task": True}))
