"""`ralph prove --pull-request`: proves the pull request of an ordinary Actions job, with no server."""

import asyncio
import signal
from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp
from typing import TextIO

from pydantic import AliasChoices, AliasPath, Field, ValidationError

from bot.core.checkpoint import Checkpoint
from bot.core.config import CONFIG_PATH, MISNAMED_CONFIG_PATH, RENAME_CONFIG, Config
from bot.core.errors import InputError
from bot.core.events import Event
from bot.core.goals import pull_request_goal
from bot.core.host import CallGrant, Signal
from bot.core.model import Model, Sha
from bot.core.order import Brief, Order
from bot.core.outcomes import Outcome
from bot.core.result import RunResult, Suspension
from bot.core.spend import Spend
from bot.core.yaml_file import parse_config
from bot.loop.environment import RunEnvironment
from bot.loop.run import as_halt, run_order
from bot.report.model import Report
from bot.report.proof_check import proof_check
from bot.runner.job import TOKEN_NAMES
from bot.runner.joblog import JobLog
from bot.workspace import Repository, discard
from bot.workspace.git import try_git

EVENTS = ("pull_request", "merge_group")
"""Only these keep secrets from a fork's code. `pull_request_target` hands them out."""

_REQUIRED = ("GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH", "GITHUB_SERVER_URL", "GITHUB_REPOSITORY")


def _end(side: str) -> AliasChoices:
    return AliasChoices(AliasPath("pull_request", side, "sha"), AliasPath("merge_group", f"{side}_sha"))


class ChangeEvent(Model):
    """The part of the job's event that names the change."""

    base: Sha = Field(validation_alias=_end("base"))
    head: Sha = Field(validation_alias=_end("head"))
    title: str = Field("The merge queue's commit", validation_alias=AliasPath("pull_request", "title"))


@dataclass(frozen=True)
class ProveJob:
    change: ChangeEvent
    repository_url: str
    fails_on_needs_review: bool
    temp: str | None
    summary: Path | None
    github_token: str | None = field(repr=False)
    tokens: list[str] = field(repr=False)

    @classmethod
    def take_from(cls, environ: MutableMapping[str, str]) -> "ProveJob":
        """Removes the job's tokens from `environ`, so that no child process inherits them."""
        github_token = environ.get("GITHUB_TOKEN")
        tokens = [environ.pop(name) for name in TOKEN_NAMES if name in environ]
        if not all(map(environ.get, _REQUIRED)):
            raise InputError("--pull-request is for a job on GitHub Actions. In a terminal, leave it out.")
        if (event := environ["GITHUB_EVENT_NAME"]) not in EVENTS:
            raise InputError(f"This action runs on `pull_request` and `merge_group`, not on `{event}`.")
        choice = environ.get("RALPH_FAIL_ON_NEEDS_REVIEW", "").strip().lower() or "false"
        if choice not in ("true", "false"):
            raise InputError("The action's `fail-on-needs-review` input must be true or false.")
        try:
            change = ChangeEvent.model_validate_json(Path(environ["GITHUB_EVENT_PATH"]).read_bytes())
        except (OSError, ValidationError):
            raise InputError("The event in GITHUB_EVENT_PATH names no base and head to prove.") from None
        summary = environ.get("GITHUB_STEP_SUMMARY")
        return cls(
            change=change,
            repository_url=f"{environ['GITHUB_SERVER_URL'].rstrip('/')}/{environ['GITHUB_REPOSITORY']}",
            fails_on_needs_review=choice == "true",
            temp=environ.get("RUNNER_TEMP"),
            summary=Path(summary) if summary else None,
            github_token=github_token,
            tokens=tokens,
        )

    def exit_code(self, outcome: Outcome) -> int:
        """As for the App's check, an outcome that is neutral there passes here, unless the input says not."""
        is_refused = outcome is Outcome.NEEDS_REVIEW and self.fails_on_needs_review
        return 0 if outcome.is_success and not is_refused else outcome.exit_code


class LogHost:
    """The loop's host where there is only a log. Nothing is saved, since no later job goes on from this."""

    def __init__(self, log: JobLog) -> None:
        self._log = log
        self._stopped = asyncio.Event()

    def stop(self) -> None:
        self._stopped.set()

    def emit(self, event: Event) -> None:
        self._log.event(event)

    async def save(self, checkpoint: Checkpoint, bundle: Path | None) -> None:
        pass

    async def next_signal(self) -> Signal:
        await self._stopped.wait()
        return Signal(kind="stop", text="The Actions job was cancelled, or reached its time limit.")

    async def reserve(self, spend: Spend) -> CallGrant:
        return CallGrant(usd_left_today=0)

    async def finish(self, ending: RunResult | Suspension) -> None:
        pass


async def prove_pull_request(job: ProveJob, environ: Mapping[str, str], output: TextIO) -> int:
    """Proves the change, reports it in the job's log, annotations and summary, and gives the exit code."""
    folder = Path(mkdtemp(prefix="ralph-", dir=job.temp))
    with JobLog(output) as log:
        log.hide(job.tokens)
        try:
            result = await _prove(
                job, RunEnvironment(folder=folder / "run", environ=environ, held=job.tokens), log
            )
        except Exception as error:
            result = log.mask.model(RunResult.of(as_halt(error).ending))
        finally:
            await discard(folder)
        log.ending(result)
    report = Report(
        run_id="",
        title=job.change.title,
        repository_url=job.repository_url,
        is_proof=True,
        result=result,
        commit=job.change.head,
    )
    check = proof_check(report).output
    log.annotate(check.annotations)
    if job.summary:
        with job.summary.open("a", encoding="utf-8") as summary:
            print(check.summary, file=summary)
    return job.exit_code(result.outcome)


async def _prove(job: ProveJob, environment: RunEnvironment, log: JobLog) -> RunResult:
    change, folder = job.change, environment.folder.with_name("repository")
    url = f"{job.repository_url}.git"
    repository = await Repository.fetch(url, [change.head, change.base], job.github_token, folder)
    if (base := await try_git(folder, "merge-base", change.base, change.head)) is None:
        raise InputError("The pull request shares no history with its base, so there is no change to prove.")
    # The base's newest config counts, or a branch could choose an old one by where it starts.
    config = (await _config_at(repository, change.base)).without_agents()
    order = Order(
        run_id=change.head[:12],
        goal=pull_request_goal(change.title, base, change.head, config),
        brief=Brief(title=change.title),
        config=config,
        base=base,
        start=change.head,
    )
    host = LogHost(log)
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, host.stop)
    result = await run_order(order, repository, host, environment)
    assert isinstance(result, RunResult), "only a model or a pause makes a run wait"
    return result


async def _config_at(repository: Repository, commit: str) -> Config:
    config = parse_config(await repository.read(commit, CONFIG_PATH) or b"", f"{CONFIG_PATH} in {commit:.7}")
    if config == Config() and await repository.read(commit, MISNAMED_CONFIG_PATH):
        raise InputError(RENAME_CONFIG)
    return config
