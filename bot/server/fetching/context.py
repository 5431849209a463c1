"""One job while its lease is held: its stored facts, its repository and GitHub's answers so far."""

import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Literal, TypeVar

from sqlalchemy import Connection

from bot.core.config import CONFIG_PATH, WORKFLOW_PATH, Config
from bot.core.errors import InputError
from bot.core.workflow import run_title
from bot.core.yaml_file import parse_config
from bot.github.errors import NoAccess, NotFound, Refused
from bot.github.models import Issue, PullRequest, RepositoryInfo, WorkflowRun
from bot.github.repository import GitHubRepository
from bot.publish.refs import issue_branch
from bot.publish.trees import ReadBlob
from bot.server.decision.facts import Facts
from bot.server.fetching.task_run import run_of
from bot.server.logs import about
from bot.server.services import Services
from bot.store import blobs, jobs, launches, runs
from bot.store.jobs import Lease
from bot.store.records import Job, Launch, Run

T = TypeVar("T")


class JobContext:
    """Reads a job's facts. GitHub is asked each thing once, until it may have changed."""

    job: Job
    repo: GitHubRepository

    def __init__(self, services: Services, lease: Lease) -> None:
        self.services = services
        self._lease = lease
        self._known: dict[object, Any] = {}
        self._known_as_of: object = None

    @property
    def branch(self) -> str:
        return self.job.task_branch or issue_branch(self.job.number)

    def blob_reader(self, run: Run, folder: str) -> ReadBlob:
        return lambda sha: blobs.content(self.services.database, run.id, folder + sha)

    async def stored_facts(self) -> Facts | None:
        """The facts that the store holds. None once the lease has passed to another."""
        facts = await self.services.database.read(self._stored)
        if facts.job.fence != self._lease.fence:
            return None
        self.job, self.repo = facts.job, self.services.repository(facts.job)
        delivery, launch = facts.request and facts.request.delivery, facts.launch and facts.launch.id
        about(repository=self.job.repository, issue=self.job.number)
        about(run=self.job.run_id, launch=launch, delivery=delivery)
        is_publishing = facts.run is not None and facts.run.state == "publishing"
        as_of = (facts.job.hinted_at, facts.job_state.proven, is_publishing)
        if as_of != self._known_as_of:
            self._known, self._known_as_of = {}, as_of
        return facts

    async def info(self) -> RepositoryInfo:
        try:
            return await self.once("info", self.repo.info)
        except NotFound as error:
            # A token outlives the access that it was made for.
            raise NoAccess(error.status, error.message, self.job.repository) from error

    async def can_write(self, login: str) -> bool:
        return await self.once(("can write", login), lambda: self.repo.can_write(login))

    async def config(self) -> Config:
        """The config of the default branch. Raises InputError."""
        return parse_config(await self._config_file(), CONFIG_PATH)

    async def current_config(self, run: Run) -> Config:
        """The config as it is now or, if that has broken meanwhile, as the run was given it."""
        with suppress(InputError):
            return (await self.config()).with_engine(run.terms.engine, run.terms.model)
        return run.ordered.config

    async def actions_runs(self, launch: Launch) -> list[WorkflowRun]:
        async def fetch() -> list[WorkflowRun]:
            if launch.actions_run:
                found = await self.repo.actions.run(launch.actions_run)
                return [found] if found else []
            try:
                title = run_title(launch.id)
                return await self.repo.actions.dispatched_runs(WORKFLOW_PATH, title, launch.created_at)
            except NotFound:
                return []

        return await self.once((launch.id, launch.state), fetch)

    def _stored(self, db: Connection) -> Facts:
        job = jobs.get(db, self._lease.job_id)
        run = run_of(db, job, job.run_id) if job.run_id else None
        launch = launches.find(db, run.launch_id) if run and run.launch_id else None
        issue = jobs.state_of(db, job.repository_id, job.task_of) if job.task_of else None
        return Facts(
            now=time.time(),
            timing=self.services.timing,
            github_url=self.services.settings.server_url,
            listening_since=self.services.started_at,
            job=job,
            dashboard=self.services.settings.dashboard_url,
            run=run,
            launch=launch,
            messages=runs.messages(db, launch.run_id, launch.inbox_after) if launch and launch.ending else [],
            request=jobs.next_request(db, job.id),
            issue_stopped_at=issue.stopped_at if issue else None,
        )

    async def setting(self, key: Literal["label", "prove"]) -> str:
        """A setting that starts runs. A broken config gives what it seems to say, for a run to report."""
        with suppress(InputError):
            return str(getattr(await self.config(), key))
        with suppress(InputError):
            text = (await self._config_file()).decode("utf-8-sig", errors="replace")
            if named := re.search(
                rf"""^{key}:[ \t]*["']?([^"'#\r\n]+)""", text, re.MULTILINE | re.IGNORECASE
            ):
                return named[1].strip()
        return str(getattr(Config(), key))

    async def _config_file(self) -> bytes:
        branch = (await self.info()).default_branch
        try:
            return await self.once("config", lambda: self.repo.file(CONFIG_PATH, branch)) or b""
        except Refused as error:
            if error.status != 413:
                raise
            raise InputError(f"{error.message}.") from error

    async def issue(self) -> Issue:
        issue = await self.once("issue", lambda: self.repo.issues.find(self.job.issue))
        if not issue.title:
            # This raises if the whole repository is out of sight, and the issue only seems deleted.
            await self.info()
        return issue

    async def pull(self, number: int) -> PullRequest:
        return await self.once(("pull", number), lambda: self.repo.pulls.get(number))

    async def once(self, key: object, fetch: Callable[[], Awaitable[T]]) -> T:
        if key not in self._known:
            self._known[key] = await fetch()
        known: T = self._known[key]
        return known
