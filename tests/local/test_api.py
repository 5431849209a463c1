"""The Python API, through the examples in its manual."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import bot
from tests.support.agents import NO_GATES, agent, environment, project

MANUAL = (Path(__file__).parents[2] / "docs/python-api.md").read_text()
EXAMPLES = re.findall(r"```python\n(.*?)```\s+Prints `(.*?)`", MANUAL, re.S)


def test_every_example_says_what_it_prints():
    assert len(EXAMPLES) == MANUAL.count("```python") > 0


@pytest.mark.slow
@pytest.mark.parametrize(("code", "printed"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(tmp_path, code, printed):
    checkout = project(tmp_path, agent(tmp_path, "fix()"))

    done = subprocess.run(
        [sys.executable, "-c", code], cwd=checkout, env=environment(), capture_output=True, text=True
    )

    assert done.stdout.splitlines()[-1:] == [printed], done.stderr


@pytest.mark.slow
async def test_a_run_can_be_watched_and_stopped(tmp_path):
    checkout = project(tmp_path, agent(tmp_path, "fix(); hang()"), **NO_GATES)

    session = bot.start_task("Fix", cwd=checkout, environ=environment())
    async for event in session.events():
        if event.text == "hanging":
            session.stop()
    result = await session

    assert result.outcome is bot.Outcome.CANCELLED
    assert result.branch


@pytest.mark.slow
async def test_a_bad_config_raises_before_anything_runs(tmp_path):
    with pytest.raises(bot.InputError, match="max_retries"):
        await bot.run_task("Fix", cwd=project(tmp_path, "command"), config={"limits": {"retries": 1}})
