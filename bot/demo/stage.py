"""Where a scenario plays: the real server and real runners, with the stand-in GitHub between them."""

import asyncio
import os
import re
import signal
import sys
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select

from bot.core.errors import Halt
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.result import RunResult
from bot.demo.github import FakeCheckRun, FakeIssue, FakePullRequest, FakeRepository, FakeWorkflowRun, StandIn
from bot.demo.terminal import Narrator
from bot.server.app import Server, serving
from bot.server.settings import Settings, Timing
from bot.store import runs, tables
from bot.store.records import Run

POLL_SECONDS = 0.1
SILENCE_SECONDS = 1200
MOST_SERVER_FAILURES = 3
TIMING = Timing(status_edits=1)
"""The server's timers, with quick status edits: the script takes seconds where an agent takes minutes."""
# Set when the demo itself runs on GitHub Actions, or beside a real installation.
_ABOUT_A_REAL_GITHUB = re.compile(r"(GITHUB|GH|ACTIONS|RUNNER)_.*")


class Stage:
    repo: FakeRepository
    issue: FakeIssue

    def __init__(self, folder: Path, github: StandIn, server: Server, narrator: Narrator) -> None:
        self.folder = folder
        self.github = github
        self.server = server
        self.narrator = narrator
        self.run: Run | None = None
        """The newest run."""
        self._ended: set[str] = set()
        self._events_shown: dict[str, int] = {}
        self._writes_shown = 0
        self._killed: asyncio.subprocess.Process | None = None
        self._server_failures = 0
        github.on_dispatch = self._run_job

    @property
    def result(self) -> RunResult:
        assert self.run and self.run.result
        return self.run.result

    @property
    def pull(self) -> FakePullRequest:
        if not self.repo.pulls:
            raise NoPullRequest
        return self.repo.pulls[-1]

    @property
    def has_ended(self) -> bool:
        """Whether one more run has ended, and GitHub shows all of it."""
        return bool(self.run and self.run.id not in self._ended and self.run.terms.announced)

    def button(self, identifier: str) -> FakeCheckRun | None:
        """The check that offers a button, if there is one."""
        return next((check for check in self.repo.check_runs if identifier in check.buttons), None)

    def tell(self, who: str, what: str) -> None:
        self.narrator.person(who, what)

    def kill_runner(self) -> bool:
        """Kills the newest job's process, and says whether there was one at work."""
        process = self.repo.runs[-1].process if self.repo.runs else None
        if process is None or process.returncode is not None:
            return False
        self._killed = process
        os.killpg(process.pid, signal.SIGKILL)
        return True

    async def run_ends(self) -> None:
        await self.until(lambda: self.has_ended)
        assert self.run
        self._ended.add(self.run.id)
        self.narrator.ending(self.result)

    async def until(self, condition: Callable[[], object]) -> None:
        """Prints what Ralph does until a condition holds."""
        active_at = time.monotonic()
        while True:
            if await self._catch_up():
                active_at = time.monotonic()
            if condition():
                return
            self._check_health(time.monotonic() - active_at)
            await asyncio.sleep(POLL_SECONDS)

    async def _catch_up(self) -> bool:
        database, events = self.server.services.database, []
        self.run, self._server_failures = await database.read(_newest_run)
        if self.run:
            seen = self._events_shown.get(self.run.id, 0)
            events = await database.read(runs.events_after, self.run.id, seen)
            self._events_shown[self.run.id] = seen + len(events)
        writes = self.github.writes[self._writes_shown :]
        self._writes_shown += len(writes)
        self.narrator.report(events, writes)
        return bool(events or writes)

    def _check_health(self, silence: float) -> None:
        self.github.raise_crash()
        for loop in self.server.loops:
            if loop.done():
                loop.result()
        if self._server_failures >= MOST_SERVER_FAILURES:
            raise Halt(
                Outcome.ERROR, Reason.DEMO_STUCK, "The server keeps failing, with the errors shown above."
            )
        if silence > SILENCE_SECONDS:
            log = self.repo.runs[-1].shown_log if self.repo.runs else ""
            raise Halt(
                Outcome.ERROR, Reason.DEMO_STUCK, f"Nothing has happened for {SILENCE_SECONDS} s.", log=log
            )

    async def _run_job(self, job: FakeWorkflowRun) -> str:
        temp = self.folder / f"runner-{job.id}"
        temp.mkdir()
        env = {**runner_environment(os.environ), "RUNNER_TEMP": str(temp)}
        env |= {"RALPH_URL": self.server.url, "RALPH_LAUNCH": job.inputs["launch"]}
        conclusion = await job.execute([sys.executable, "-m", "bot", "work"], env, temp)
        if conclusion == "failure" and job.process is not self._killed:
            self.narrator.job_failed(job.shown_log)
        return conclusion


class NoPullRequest(Exception):
    """The story can't go on, since the run before ended without one."""


def _newest_run(db: Connection) -> tuple[Run | None, int]:
    """The newest run, and how many times in a row the server has failed at the story's job."""
    jobs = select(tables.jobs.c.run_id, tables.jobs.c.failures).order_by(tables.jobs.c.run_id.is_(None))
    run_id, failures = db.execute(jobs).first() or (None, 0)
    return runs.get(db, run_id) if run_id else None, failures


def runner_environment(environ: Mapping[str, str]) -> dict[str, str]:
    """The user's environment, with this Python as `python3` and no proxy in front of loopback."""
    env = {name: value for name, value in environ.items() if not _ABOUT_A_REAL_GITHUB.fullmatch(name)}
    direct = ",".join(filter(None, ["127.0.0.1", environ.get("no_proxy") or environ.get("NO_PROXY")]))
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path(environ), os.defpath])
    return env | {"PATH": path, "NO_PROXY": direct, "no_proxy": direct}


def _settings(github: StandIn, home: Path) -> Settings:
    """The server's settings. Every field is given, so that none comes from a real server's environment."""
    values: dict[str, Any] = {name: field.default for name, field in Settings.model_fields.items()}
    values |= {name.lower(): value for name, value in github.settings().items()}
    values |= {"port": 0, "ralph_home": home}
    return Settings(**values)


@asynccontextmanager
async def staged(folder: Path, github: StandIn, narrator: Narrator) -> AsyncIterator[Stage]:
    async with serving(_settings(github, folder / "server"), TIMING) as server:
        github.webhooks.url = f"{server.url}/webhook"
        try:
            yield Stage(folder, github, server, narrator)
        finally:
            await github.end_jobs()
            await github.webhooks.delivered()
            github.webhooks.url = None
