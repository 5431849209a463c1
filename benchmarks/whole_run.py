"""Whole runs: from a label to a proven pull request, and large work through `ralph run` and the Python API.

The run to compare with is Ralph's own, cold, but its suite and its agent take turns at a lock. So it does
exactly the same steps, one after another. The CPU figures leave out what runs inside the sandboxes.
"""

import asyncio
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.table import Row, show
from bot import Task, run_task
from bot.demo.github import StandIn, WorkflowRun
from tests.proof.support import HONEST, PROJECT, PYTEST
from tests.support.chain import DONE, Chain, runner_surroundings, shell_agent, writing
from tests.support.repos import PATH, make_repo, write_files

SECONDS = 20
FILES = (500, 2000)
TASKS = (10, 50)
BARE_PYTEST = {"commands": {"test": PYTEST}, "env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}}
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

    def play(job: WorkflowRun) -> Any:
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


async def command_line(checkout: Path, config: dict[str, Any], titles: list[str]) -> str:
    tasks = [{"title": title, "parallel_group": 1} for title in titles]
    write_files(
        checkout.parent, {"config.yml": json.dumps(config), "tasks.yml": json.dumps({"tasks": tasks})}
    )
    work = ["--yaml", "../tasks.yml", "--parallel"] if len(titles) > 1 else titles
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "bot", "run", "--json", "--config", "../config.yml", *work),
        cwd=checkout,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
    )
    return str(json.loads((await process.communicate())[0])["outcome"])


async def python_api(checkout: Path, config: dict[str, Any], titles: list[str]) -> str:
    tasks = [Task(id=f"t{number}", title=title) for number, title in enumerate(titles)]
    return (await run_task(tasks if len(titles) > 1 else titles[0], cwd=checkout, config=config)).outcome


def many_files(count: int) -> tuple[dict[str, Any], list[str]]:
    modules = (
        f'mkdir -p parts; for n in $(seq {count - len(HONEST)}); do seq -f "v%g = $n" 50 >parts/m$n.py; done'
    )
    return {"engine": shell_agent(f"{modules}\n{writing(HONEST)}{DONE}"), **BARE_PYTEST}, ["Make the change"]


def many_tasks(count: int) -> tuple[dict[str, Any], list[str]]:
    """With a gate that costs nothing, since it runs twice for each task."""
    engine = shell_agent(f'echo "$RALPH_TASK" >"$RALPH_TASK.txt"\n{DONE}')
    config = {"engine": engine, "commands": {"test": "true"}, "limits": {"calls_per_hour": 10 * count}}
    return config, [f"Add part {number}" for number in range(count)]


async def large_work(
    folder: Path, unit: str, sizes: tuple[int, int], work: Callable[[int], Any], ending: str
) -> list[Row]:
    rows = []
    for name, door in (("ralph run", command_line), ("Python API", python_api)):
        for size in sizes:
            checkout = make_repo(folder / f"{door.__name__}-{size}" / "checkout", PROJECT)
            started, cpu = time.perf_counter(), sum(os.times()[:4])
            outcome = await door(checkout, *work(size))
            seconds, cpu = time.perf_counter() - started, sum(os.times()[:4]) - cpu
            assert outcome == ending, outcome
            figure = f"{seconds:.1f} s; each {seconds / size * 1000:.1f} ms, CPU {cpu / size * 1000:.1f} ms"
            rows.append((f"{name}, {size:,} {unit}", "no more each" if size == sizes[1] else "", figure))
    return rows


async def measure(folder: Path) -> list[Row]:
    os.environ |= {"PATH": PATH, "RALPH_HOME": str(folder / "home")}
    return [
        *await beside_one_after_another(folder),
        *await large_work(folder / "files", "files", FILES, many_files, "verified"),
        *await large_work(folder / "tasks", "tasks", TASKS, many_tasks, "needs_review"),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        show("Whole runs", asyncio.run(measure(Path(scratch))))
