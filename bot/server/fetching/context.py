"""Fetches the facts of one job while its lease is held."""

import math
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, TypeVar

from sqlalchemy import Connection

from bot.core.config import CONFIG_PATH, WORKFLOW_PATH, Config
from bot.core.errors import InputError
from bot.core.workflow import run_title
from bot.core.yaml_file import parse_config
from bot.github.briefs import read_threads
from bot.github.errors import NoAccess, NotFound, Refused
from bot.github.models import CheckRun, Issue, PullRequest, RepositoryInfo, WorkflowRun
from bot.github.repository import Repository
from bot.publish.refs import issue_branch
from bot.publish.tasks import issue_of_task_pull
from bot.report.ending import QUESTION
from bot.server.commands import Command, Mistake, parse_command
from bot.server.decision.facts import Branch, Facts, Heard
from bot.server.fetching.holds import with_hold
from bot.server.logs import about
from bot.server.notices import issue_of_pull
from bot.server.services import Services
from bot.store import jobs, launches, runs
from bot.store.jobs import Lease
from bot.store.records import Job, Launch, Request

T = TypeVar("T")

_LABEL_LINE = re.compile(r"""^label:[ \t]*["']?([^"'#\r\n]+)""", re.MULTILINE | re.IGNORECASE)


class JobContext:
    """GitHub is asked each thing once, until a webhook or a publication may have changed it."""

    job: Job
    repo: Repository

    def __init__(self, services: Services, lease: Lease) -> None:
        self.services = services
        self._lease = lease
        self._known: dict[object, Any] = {}
        self._known_as_of: object = None

    async def stored_facts(self) -> Facts | None:
        """None once the lease has passed to another."""
        facts = await self.services.database.read(self._stored)
        if facts.job.fence != self._lease.fence:
            return None
        self.job, self.repo = facts.job, self.services.repository(facts.job)
        delivery, launch = facts.request and facts.request.delivery, facts.launch and facts.launch.id
        about(repository=self.job.repository, issue=self.job.number)
        about(run=self.job.run_id, launch=launch, delivery=delivery)
        is_publishing = facts.run is not None and facts.run.state == "publishing"
        as_of = (facts.job.hinted_at, facts.memory.proven, is_publishing)
        if as_of != self._known_as_of:
            self._known, self._known_as_of = {}, as_of
        return facts

    async def facts(self) -> Facts | None:
        if (facts := await self.stored_facts()) is None:
            return None
        if facts.request:
            return await self.with_request(facts, facts.request)
        hinted = self.job.hinted_at + facts.timing.settle > self.job.looked_at
        if facts.launch and _is_at_work(facts, facts.launch) and not hinted:
            return facts
        if facts.active or facts.memory.asks or self.job.pull_number:
            facts = await self.with_issue(facts)
        if any(pull.state != "merged" for pull in facts.memory.task_pulls):
            pulls = [await self._pull(pull.number) for pull in facts.memory.task_pulls]
            facts = replace(facts, task_pulls=pulls)
        if (run := facts.active) and (run.awaits_turn or facts.launch) and not run.terms.stopped_by:
            facts = await with_hold(self, facts, run)
        if (launch := facts.launch) and _may_have_a_job(facts, launch):
            return replace(facts, actions_runs=await self.actions_runs(launch))
        if not facts.active and (pull := facts.open_pull):
            return replace(facts, branch=await self.once("branch", lambda: self._branch(pull)))
        return facts

    async def with_request(self, facts: Facts, request: Request) -> Facts:
        facts = replace(facts, request=request, heard=await self._hear(facts, request))
        return await self.with_issue(facts) if facts.heard.meant else facts

    async def info(self) -> RepositoryInfo:
        try:
            return await self.once("info", self.repo.info)
        except NotFound as error:
            # A token outlives the access that it was made for.
            raise NoAccess(error.status, error.message, self.job.repository) from error

    async def can_write(self, login: str) -> bool:
        return await self.once(("can write", login), lambda: self.repo.can_write(login))

    async def config(self) -> Config:
        """Always that of the default branch. Raises InputError."""
        return parse_config(await self._config_file(), CONFIG_PATH)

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
        run = runs.get(db, job.run_id) if job.run_id else None
        launch = launches.find(db, run.launch_id) if run and run.launch_id else None
        return Facts(
            now=time.time(),
            timing=self.services.timing,
            site=self.services.settings.server_url,
            listening_since=self.services.started_at,
            job=job,
            dashboard=self.services.settings.dashboard_url,
            run=run,
            launch=launch,
            unread=runs.messages(db, launch.run_id, launch.inbox_read) if launch and launch.ending else [],
            request=jobs.next_request(db, job.id),
        )

    async def with_issue(self, facts: Facts) -> Facts:
        number = self.job.pull_number
        return replace(facts, issue=await self._issue(), pull=await self._pull(number) if number else None)

    async def _hear(self, facts: Facts, request: Request) -> Heard:
        command = parse_command(request.text) if request.kind in ("comment", "review") else None
        match request.kind:
            case "label":
                meant = request.text.casefold() == (await self._label()).casefold()
            case "comment":
                meant = command is not None or _awaits_answer(facts, request)
            case "review":
                command = command or await self._inline_command(request)
                meant = command is not None or request.wants_changes
            case "button":
                meant = True
        if not meant:
            return Heard()
        task_of = None
        if (await self._issue()).pull_request:
            pull = await self._pull(self.job.number)
            if pull.user.login == await self.repo.login() and (home := issue_of_pull(pull)):
                return Heard(home=home)
            task_of = issue_of_task_pull(pull)
        if not await self.can_write(request.sender):
            return Heard(meant=True, command=command)
        threads = []
        if request.kind == "review":
            threads = await read_threads(self.repo, request.place, request.source_id, request.at)
        return Heard(meant=True, by_writer=True, command=command, threads=threads, task_of=task_of)

    async def _inline_command(self, review: Request) -> Command | Mistake | None:
        comments = await self.repo.pulls.review_comments(review.place)
        own = (comment.body for comment in comments if comment.pull_request_review_id == review.source_id)
        return next(filter(None, map(parse_command, own)), None)

    async def _label(self) -> str:
        try:
            return (await self.config()).label
        except InputError:
            # A broken config is reported to whoever applies the label that it seems to name.
            try:
                named = _LABEL_LINE.search((await self._config_file()).decode("utf-8-sig", errors="replace"))
            except InputError:
                named = None
            return named[1].strip() if named else Config().label

    async def _config_file(self) -> bytes:
        branch = (await self.info()).default_branch
        try:
            return await self.once("config", lambda: self.repo.file(CONFIG_PATH, branch)) or b""
        except Refused as error:
            if error.status != 413:
                raise
            raise InputError(f"{error.message}.") from error

    async def _issue(self) -> Issue:
        issue = await self.once("issue", lambda: self.repo.issues.find(self.job.number))
        if not issue.title:
            # It is not deleted if the whole repository is out of sight.
            await self.info()
        return issue

    async def _pull(self, number: int) -> PullRequest:
        return await self.once(("pull", number), lambda: self.repo.pulls.get(number))

    async def _branch(self, pull: PullRequest) -> Branch | None:
        head = await self.repo.git.branch_head(issue_branch(self.job.number))
        if head is None or head != self.job.memory.proven:
            return Branch(head) if head else None
        checks = await self._ci(head)
        red = [check for check in checks if check.is_red]
        base = await self.repo.git.branch_head(pull.base.ref) if red else None
        return Branch(
            head,
            red=red,
            ci_pending=any(check.status != "completed" for check in checks),
            red_on_base={check.name for check in await self._ci(base) if check.is_red} if base else set(),
        )

    async def _ci(self, sha: str) -> list[CheckRun]:
        own = self.services.settings.github_app_id
        return [check for check in await self.repo.checks.on_commit(sha) if check.app.id != own]

    async def once(self, key: object, fetch: Callable[[], Awaitable[T]]) -> T:
        if key not in self._known:
            self._known[key] = await fetch()
        known: T = self._known[key]
        return known


def _awaits_answer(facts: Facts, comment: Request) -> bool:
    run = facts.run
    if not (run and run.result and run.ended_at and run.result.reason_code == QUESTION):
        return False
    return not facts.memory.halted and comment.at >= math.floor(run.ended_at) - facts.timing.settle


def _is_at_work(facts: Facts, launch: Launch) -> bool:
    """A server that has just started forgives a runner its silence, so it asks GitHub about the job."""
    return launch.state == "claimed" and facts.now < launch.heard_at + facts.timing.runner_silence


def _may_have_a_job(facts: Facts, launch: Launch) -> bool:
    """Whether GitHub may know something new about the Actions job."""
    waited = facts.now - launch.heard_at >= facts.timing.actions_look
    if launch.state == "dispatched":
        return waited or facts.job.hinted_at > launch.created_at
    return launch.state == "claimed"
