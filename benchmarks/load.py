"""One replica with many live runs, each sending an event a second, while webhooks come in.

The runners and the stand-in GitHub share one other process, whose own delays count against the server.
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import aiohttp

from benchmarks.replica import Replica
from benchmarks.table import Row, show
from bot.core import wire
from bot.core.config import CONFIG_PATH
from bot.core.events import Event
from bot.demo.github import FakeIssue, FakeWorkflowRun, StandIn
from tests.support.postgres import running_postgres
from tests.support.server import FILES, Ralph, Runner

RUNS_PER_REPOSITORY = 10
WEBHOOKS_A_SECOND = 20
START_SECONDS = 600
EVENT = Event(kind="tool_result", tool="Bash", text="tests/test_cart.py ....... [100%]\n" * 10)


async def listen(runner: Runner) -> None:
    while True:
        await runner.call("GET", wire.INBOX)


async def talk(runner: Runner, start: float, seconds: int) -> None:
    for second in range(seconds):
        await asyncio.sleep(start + second - time.monotonic())
        await runner.emit(EVENT)


async def comment(issues: list[FakeIssue], start: float, seconds: int) -> None:
    """Each is stored as a request before it is answered, and then looked at."""
    for number in range(seconds * WEBHOOKS_A_SECOND):
        await asyncio.sleep(start + number / WEBHOOKS_A_SECOND - time.monotonic())
        issues[number % len(issues)].comment("Looks good so far.")


async def measure(size: int, seconds: int, folder: Path, settings: dict[str, str]) -> list[Row]:
    files = FILES | {CONFIG_PATH: f"limits: {{max_runs: {RUNS_PER_REPOSITORY}}}"}
    async with (
        StandIn(folder / "github") as github,
        Replica(github, folder, settings) as server,
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http,
    ):
        ralph, runners = Ralph(github, http), []
        ralph.url = server.url

        async def play(job: FakeWorkflowRun) -> None:
            runner = Runner(ralph, job)
            await runner.claim()
            runners.append(runner)
            await listen(runner)

        count = -(-size // RUNS_PER_REPOSITORY)
        repos = [github.create_repository(f"team-{n % 10}/shop-{n}", files) for n in range(count)]
        github.on_dispatch, github.webhooks.url = play, f"{server.url}/webhook"
        # GitHub doesn't wait for one answer before it sends the next webhook.
        for _ in range(WEBHOOKS_A_SECOND):
            github.spawn(github.webhooks.deliver_forever())
        issues = [repos[n % count].open_issue("Fix the total", labels=["ralph"]) for n in range(size)]
        await github.until(lambda: len(runners) == size, START_SECONDS)
        print(f"{size} runs are live", file=sys.stderr)
        await github.webhooks.delivered()
        await github.until(lambda: time.monotonic() - github.requests[-1].at > 11, START_SECONDS)

        earlier, cpu_before, start = len(github.webhooks.deliveries), server.cpu_seconds, time.monotonic()
        talking = (talk(runner, start + n / size, seconds) for n, runner in enumerate(runners))
        async with asyncio.timeout(10 * seconds):
            await asyncio.gather(comment(issues, start, seconds), *talking)
            took = max(seconds, time.monotonic() - start)
            await github.webhooks.delivered()
        deliveries = github.webhooks.deliveries[earlier:]
        answers = [delivery.seconds * 1000 for delivery in deliveries]
        rows = [
            ("Live runs", "500", str(sum(job.status == "in_progress" for r in repos for job in r.runs))),
            ("Events stored a second", str(size), f"{sum(r.events_sent for r in runners) / took:.0f}"),
            ("Webhooks refused", "0", str(sum(not delivery.succeeded for delivery in deliveries))),
            ("Webhook answered, median", "", f"{statistics.median(answers):.0f} ms"),
            ("Webhook answered, p99", "50 ms", f"{statistics.quantiles(answers, n=100)[-1]:.0f} ms"),
            ("Share of one core", "", f"{(server.cpu_seconds - cpu_before) / took:.0%}"),
            ("Peak memory", "250 MB", f"{server.peak_megabytes:.0f} MB"),
        ]
        github.webhooks.url = None
        await github.end_jobs()
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=int, default=500)
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--postgres", action="store_true", help="in place of SQLite")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder, settings = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        if options.postgres:
            settings["DATABASE_URL"] = stack.enter_context(running_postgres(durable=True)).new_database()
        rows = asyncio.run(measure(options.runs, options.seconds, folder, settings))
    show(f"Load on {'PostgreSQL' if options.postgres else 'SQLite'}", rows)


if __name__ == "__main__":
    main()
