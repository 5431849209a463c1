"""How quickly `ralph serve` turns a label into a dispatch and a stop into a signal, and its idle memory."""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

import aiohttp

from benchmarks.replica import Replica
from benchmarks.table import Row, show
from bot.core.config import CONFIG_PATH
from bot.demo.github import StandIn
from bot.demo.github.repository import FakeRepository
from tests.support.server import FILES, Ralph, Runner

LABELS = 100
STOPS = 20


async def label_to_dispatch(repo: FakeRepository) -> float:
    issue = repo.open_issue("Fix the total", "total([1, 2]) gives 2.")
    dispatched: list[float] = []
    repo.github.faults.after("POST .*/dispatches", lambda: dispatched.append(time.perf_counter()))
    started = time.perf_counter()
    issue.label("ralph")
    await repo.github.until(lambda: issue.app_comments)
    return dispatched[0] - started


async def stop_to_runner(ralph: Ralph, repo: FakeRepository, number: int) -> float:
    runner = Runner(ralph, repo.runs[number - 1])
    await runner.claim()
    started = time.perf_counter()
    repo.issues[number].comment("/ralph stop")
    assert (await runner.signal()).kind == "stop"
    return time.perf_counter() - started


async def measure(folder: Path) -> list[Row]:
    async with StandIn(folder) as github, Replica(github, folder) as server, aiohttp.ClientSession() as http:
        ralph = Ralph(github, http)
        ralph.url = server.url
        github.webhooks.url = f"{ralph.url}/webhook"
        await asyncio.sleep(2)
        fresh = server.megabytes
        limits = f"limits: {{max_runs: {LABELS}, max_open_prs: {LABELS}}}"
        repo = github.create_repository("acme/shop", FILES | {CONFIG_PATH: limits})
        labels = [await label_to_dispatch(repo) for _ in range(LABELS)]
        stops = [await stop_to_runner(ralph, repo, number) for number in range(1, STOPS + 1)]
        await asyncio.sleep(5)
        used = server.megabytes
    return [
        ("Label to dispatch, median", "", f"{statistics.median(labels) * 1000:.0f} ms"),
        ("Label to dispatch, p95", "200 ms", f"{statistics.quantiles(labels, n=20)[-1] * 1000:.0f} ms"),
        (f"Stop to the runner, slowest of {STOPS}", "5 s", f"{max(stops):.2f} s"),
        ("Idle memory, first start", "", f"{fresh:.0f} MB"),
        (f"Idle memory, after {LABELS} labels", "", f"{used:.0f} MB"),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        show("Server", asyncio.run(measure(Path(scratch))))
