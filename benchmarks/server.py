"""How quickly `ralph serve` turns a label into a dispatch and a stop into a signal, and its idle memory."""

import asyncio
import os
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import aiohttp

from benchmarks.table import Row, show
from bot.demo.github import StandIn
from bot.demo.github.repository import Repository
from tests.support.server import FILES, Ralph, Runner

LABELS = 100
STOPS = 20


def resident_megabytes(pid: int) -> float:
    found = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


async def label_to_dispatch(repo: Repository) -> float:
    issue = repo.open_issue("Fix the total", "total([1, 2]) gives 2.")
    dispatched: list[float] = []
    repo.github.faults.after("POST .*/dispatches", lambda: dispatched.append(time.perf_counter()))
    started = time.perf_counter()
    issue.label("ralph")
    await repo.github.until(lambda: issue.app_comments)
    return dispatched[0] - started


async def stop_to_runner(ralph: Ralph, repo: Repository, number: int) -> float:
    runner = Runner(ralph, repo.runs[number - 1])
    await runner.claim()
    started = time.perf_counter()
    repo.issues[number].comment("/ralph stop")
    assert (await runner.signal()).kind == "stop"
    return time.perf_counter() - started


async def measure(folder: Path) -> list[Row]:
    async with StandIn(folder) as github, aiohttp.ClientSession() as http:
        settings = github.settings() | {"PORT": "0", "RALPH_HOME": str(folder / "home")}
        server = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "bot", "serve"),
            env={"PATH": os.defpath, **settings},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
        )
        try:
            assert server.stdout
            ralph = Ralph(github, http)
            ralph.url = (await server.stdout.readline()).decode().split()[-1]
            github.webhooks.url = f"{ralph.url}/webhook"
            await asyncio.sleep(2)
            fresh = resident_megabytes(server.pid)
            repo = github.create_repository("acme/shop", FILES)
            labels = [await label_to_dispatch(repo) for _ in range(LABELS)]
            stops = [await stop_to_runner(ralph, repo, number) for number in range(1, STOPS + 1)]
            await asyncio.sleep(5)
            used = resident_megabytes(server.pid)
        finally:
            server.terminate()
            await server.wait()
    return [
        ("Label to dispatch, median", "", f"{statistics.median(labels) * 1000:.0f} ms"),
        ("Label to dispatch, p95", "200 ms", f"{statistics.quantiles(labels, n=20)[-1] * 1000:.0f} ms"),
        (f"Stop to the runner, slowest of {STOPS}", "5 s", f"{max(stops):.2f} s"),
        ("Idle memory, first start", "90 MB", f"{fresh:.0f} MB"),
        (f"Idle memory, after {LABELS} labels", "90 MB", f"{used:.0f} MB"),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        show("Server", asyncio.run(measure(Path(scratch))))
