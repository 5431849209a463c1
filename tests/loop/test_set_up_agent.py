"""The agent that proposes commands when none that Ralph found works."""

import pytest

from bot.core.order import Brief
from tests.support.agents import COMMANDS, OLD_TEST, Bench, agent

pytestmark = pytest.mark.slow

FILES = {"tests/test_calc.py": f"import os\nopen(os.environ['SETTINGS'])\n{OLD_TEST}"}
FOUND = {"commands": {}, "critique": {"enabled": False}}
TEST = f"SETTINGS=~/settings {COMMANDS['test']}"


async def test_its_commands_count_once_they_work_from_clean_and_serve_the_next_run(tmp_path):
    setup = f"""
        (pathlib.Path.home() / "settings").touch()
        reply(setup="touch ~/settings" if "FileNotFoundError" in prompt else "", test={TEST!r})
    """
    bench, engine = Bench(tmp_path, FILES), agent(tmp_path, "fix()", setup=setup)
    result = await bench.run(engine, FOUND, brief=Brief(title="A private title"))
    assert (result.outcome, result.attempts) == ("verified", 1)
    first, second = bench.prompts("setup")
    assert "KeyError: 'SETTINGS'" in first
    assert "A private title" not in first + second
    assert any(f'"test": "{TEST}"' in text for text in bench.host.texts("status"))

    again = await bench.run(agent(tmp_path, "answer('blocked')"), FOUND, recipe=result.recipe)
    assert (again.reason_code, bench.prompts("setup")) == ("question", [])


@pytest.mark.parametrize(
    ("setup", "config", "calls"),
    [
        ("fix()", FOUND, 1),
        ("reply(test='true')", FOUND, 2),
        ("reply(test='false', cost_usd=2)", FOUND, 1),
        (f"reply(setup='touch ~/settings', test={TEST!r})", {}, 0),
    ],
    ids=["does not know the role", "runs no test", "uses up its budget", "commands are configured"],
)
async def test_the_run_is_blocked_before_the_worker(tmp_path, setup, config, calls):
    bench = Bench(tmp_path, FILES)
    result = await bench.run(agent(tmp_path, "fix()", setup=setup), config)
    assert (result.outcome, result.reason_code, result.change) == ("blocked", "gate_cannot_run", None)
    assert (result.spend.calls, bench.prompts("coder")) == (calls, [])
    assert "KeyError: 'SETTINGS'" in result.reason
