"""From a label to a proven pull request, with a slow suite and a slow agent.

The run to compare with is Ralph's own, cold, but its suite and its agent take turns at a lock. So it does
exactly the same steps, one after another.
"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.interfaces import BARE_PYTEST
from benchmarks.table import Row, show
from bot.demo.github import FakeWorkflowRun, StandIn
from tests.proof.support import HONEST, PROJECT
from tests.support.chain import DONE, Chain, runner_surroundings, shell_agent, writing
from tests.support.repos import PATH, write_files

SECONDS = 20
SLOW_TESTS = f"""
import time

import pytest


@pytest.mark.parametrize("number", range({SECONDS}))
def test_slow(number):
    time.sleep(1)
"""


async def label_to_pull_request(folder: Path, *, in_turns: bool) -> float:
    write_files(folder, {"bin/turn": ""})
    turn = f"flock {'--exclusive' if in_turns else '--shared'} {folder}/bin/turn"
    locking = f"import fcntl\nturn = open('{folder}/bin/turn')\nfcntl.flock(turn, fcntl.LOCK_EX)\n"
    engine = shell_agent(f"{writing(HONEST)}{DONE}")
    engine["command"][-1] = f"{turn} sleep {SECONDS}\n{engine['command'][-1]}"

    def play(job: FakeWorkflowRun) -> Any:
        # The sandbox shows the folders on PATH.
        own = {"PATH": f"{folder}/bin:{PATH}", "RALPH_URL": chain.url, "RALPH_LAUNCH": job.inputs["launch"]}
        return job.execute([sys.executable, "-m", "bot", "work"], runner_surroundings(folder) | own)

    async with StandIn(folder / "github") as github, Chain(github, folder) as chain:
        suite = {"tests/test_slow.py": SLOW_TESTS, "conftest.py": locking if in_turns else ""}
        chain.create_repository({"engine": engine, **BARE_PYTEST}, PROJECT | suite)
        github.on_dispatch = play
        started = time.perf_counter()
        chain.label()
        await chain.until_ended()
        seconds = time.perf_counter() - started
    assert "**Verified.**" in chain.repo.pulls[0].body, chain.repo.runs[0].log
    return seconds


async def beside_one_after_another(folder: Path) -> list[Row]:
    ours, serial = await asyncio.gather(
        label_to_pull_request(folder / "ours", in_turns=False),
        label_to_pull_request(folder / "serial", in_turns=True),
    )
    return [
        (f"Suite and agent calls of {SECONDS} s, one after another", "", f"{serial:.1f} s"),
        ("  label to proven pull request", "0.50", f"{ours:.1f} s = {ours / serial:.2f}"),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        show("Whole run", asyncio.run(beside_one_after_another(Path(scratch))))
