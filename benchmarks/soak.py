"""Two replicas on PostgreSQL turn issues into pull requests while everything around them fails.

The servers are real processes with their real timers. The runners speak the real protocol and have no agent.
It exits with 1 if anything was lost or doubled. The default sizes take about ten minutes.
"""

import argparse
import asyncio
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

import aiohttp
from sqlalchemy import Connection, func, select

from benchmarks.chaos import Chaos
from benchmarks.replica import Replica
from benchmarks.table import show
from bot.core import wire
from bot.core.config import CONFIG_PATH
from bot.core.events import Event
from bot.demo.github import FakeIssue, FakeWorkflowRun, StandIn
from bot.store import tables
from bot.store.database import Database, open_database
from tests.support.postgres import running_postgres
from tests.support.server import FILES, PatientRunner, Ralph, Refused, leftovers, said

REPOSITORIES, INSTALLATIONS = 50, 10
UNFINISHED_AT_ONCE = 200
WEBHOOK_SENDERS = 16
RUNNER_DEATHS = 0.04
"""At each of a runner's steps."""
SECONDS_ALLOWED = (600, 3)
"""In all, and for each issue."""


@dataclass(frozen=True)
class Figures:
    lost: list[str]
    doubled: list[str]
    seconds: float
    cpu_seconds: float
    megabytes: float
    counts: Counter[str]


class Runners:
    def __init__(self, ralph: Ralph, chaos: Chaos) -> None:
        self._ralph, self._chaos = ralph, chaos
        self._deaths: Counter[str] = Counter()
        self.events: Counter[str] = Counter()
        """By run, those that the server has acknowledged, and its own for each lost runner."""

    async def play(self, job: FakeWorkflowRun) -> str:
        runner = PatientRunner(self._ralph, job)
        try:
            await runner.claim()
            try:
                return await self._work(runner, runner.order.run_id)
            finally:
                self.events[runner.order.run_id] += runner.events_sent
        except Refused as refusal:
            if refusal.status != wire.FENCED:
                raise
            return "success"

    async def _work(self, runner: PatientRunner, run_id: str) -> str:
        async def hand_in() -> None:
            await runner.finish(await runner.proven())

        talk = [Event(kind="message", text=text) for text in ("Reading", "Editing", "Testing")]
        for step in (lambda: runner.reach("working"), lambda: runner.emit(*talk), runner.save, hand_in):
            await asyncio.sleep(self._chaos.random.random())
            # A third loss would rightly end the run.
            if self._deaths[run_id] < 2 and self._chaos.random.random() < RUNNER_DEATHS:
                self._deaths[run_id] += 1
                self._chaos.counts["Runners killed"] += 1
                self.events[run_id] += 1
                return "failure"
            await step()
        return "success"


async def soak(size: int, seed: int, folder: Path, database_url: str) -> Figures:
    async with AsyncExitStack() as stack:
        github = await stack.enter_async_context(StandIn(folder / "github"))
        files = FILES | {CONFIG_PATH: f"limits: {{max_open_prs: {size}}}"}
        names = (f"team-{n % INSTALLATIONS}/shop-{n}" for n in range(REPOSITORIES))
        repos = [github.create_repository(name, files) for name in names]
        replicas = [Replica(github, folder, {"DATABASE_URL": database_url}) for _ in range(2)]
        for replica in replicas:
            await stack.enter_async_context(replica)
        database = await stack.enter_async_context(open_database(database_url))

        chaos = Chaos(github, replicas, seed)
        balancer = await asyncio.start_server(chaos.balance, "127.0.0.1", 0)
        stack.callback(balancer.close)
        http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True, limit=0))
        ralph = Ralph(github, await stack.enter_async_context(http))
        ralph.url = f"http://127.0.0.1:{balancer.sockets[0].getsockname()[1]}"
        runners = Runners(ralph, chaos)
        github.on_dispatch, github.webhooks.url = runners.play, f"{ralph.url}/webhook"
        senders = (github.webhooks.deliver_forever() for _ in range(WEBHOOK_SENDERS))
        for work in (chaos.jumble_webhooks(), chaos.strike_servers(), *senders):
            github.spawn(work)
        stack.push_async_callback(github.end_jobs)

        issues: list[FakeIssue] = []
        told = 0
        began, allowed = time.monotonic(), SECONDS_ALLOWED[0] + size * SECONDS_ALLOWED[1]
        while time.monotonic() - began < allowed:
            github.raise_crash()
            finished = sum(bool(said(issue)) for issue in issues)
            if finished // 50 > told:
                told = finished // 50
                print(f"{finished} of {size} issues", file=sys.stderr)
            chaos.spares_servers = finished > 0.95 * size
            if finished == size and not await database.read(_unsettled_jobs):
                break
            for number in range(len(issues), min(size, finished + UNFINISHED_AT_ONCE, len(issues) + 10)):
                issues.append(repos[number % REPOSITORIES].open_issue("Fix the total", labels=["ralph"]))
            await asyncio.sleep(0.5)
        seconds = time.monotonic() - began

        lost, doubled = await _audit(issues, runners, database)
        lost += ["an issue was never opened, for lack of time"] * (size - len(issues))
        chaos.counts["Webhooks not delivered"] = sum(
            not each.succeeded for each in github.webhooks.deliveries
        )
        return Figures(lost, doubled, seconds, chaos.cpu_seconds, chaos.peak_megabytes, chaos.counts)


def _unsettled_jobs(db: Connection) -> int:
    jobs = tables.jobs.c
    return db.scalar(select(func.count()).where(jobs.leased_until.is_not(None) | (jobs.failures > 0))) or 0


async def _audit(
    issues: list[FakeIssue], runners: Runners, database: Database
) -> tuple[list[str], list[str]]:
    lost, doubled = [], []
    for issue in issues:
        for what, count in leftovers(issue).items():
            (lost if count < 0 else doubled).append(f"{issue.repo.full_name}#{issue.number}: {what}")
    for repo in {issue.repo for issue in issues}:
        launches = Counter(job.inputs["launch"] for job in repo.runs)
        doubled += [f"{repo.full_name}: dispatch of {launch}" for launch, n in launches.items() if n > 1]
    by_run = select(tables.events.c.run_id, func.count()).group_by(tables.events.c.run_id)
    stored = Counter(dict(await database.read(lambda db: db.execute(by_run).all())))
    lost += [f"events of run {run_id}" for run_id in runners.events - stored]
    doubled += [f"events of run {run_id}" for run_id in stored - runners.events]
    return lost, doubled


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100, 1000], help="numbers of issues")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", type=Path, help="a file for the servers' log")
    options = parser.parse_args()
    has_failed = False
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch, running_postgres(durable=True) as postgres:
            figures = asyncio.run(soak(size, options.seed, Path(scratch), postgres.new_database()))
            if options.log:
                shutil.copy(Path(scratch) / "server.log", options.log)
        show(
            f"Soak of {size:,} issues",
            [
                ("Lost", "0", str(len(figures.lost))),
                ("Doubled", "0", str(len(figures.doubled))),
                ("Time", "", f"{figures.seconds:.0f} s"),
                ("Time for each issue", "no growth", f"{figures.seconds / size:.2f} s"),
                ("Servers' CPU for each issue", "no growth", f"{figures.cpu_seconds / size:.2f} s"),
                ("A replica's peak memory", "250 MB", f"{figures.megabytes:.0f} MB"),
                *((what, "", f"{count:,}") for what, count in sorted(figures.counts.items())),
            ],
        )
        for kind, findings in (("Lost", figures.lost), ("Doubled", figures.doubled)):
            has_failed |= bool(findings)
            print(*(f"{kind}: {finding}\n" for finding in findings[:20]), sep="", end="", flush=True)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
