"""What the dashboard's controls do to local runs. Those that it starts run in its own process."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from bot.core.changes import Change
from bot.core.config import Config
from bot.core.errors import Halt, InputError
from bot.core.events import Event
from bot.core.host import Signal
from bot.core.order import Brief, Order
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.result import RunResult
from bot.dashboard.access import Viewer
from bot.dashboard.controls import Action, NewTask
from bot.local.checkout import Checkout
from bot.local.request import LocalRequest, guidance_brief, load_config
from bot.local.run_folder import is_live
from bot.local.session import Session
from bot.store import history, runs
from bot.store.database import Database
from bot.store.records import Run
from bot.workspace import Repository
from bot.workspace.git import try_git

POLL_SECONDS = 0.25
SWEEP_SECONDS = 2
OFFERED_BLOCKERS = 100

_STOPPED = Halt(Outcome.CANCELLED, Reason.STOPPED, "The run was stopped before it began.")
_DIED = Halt(
    Outcome.ERROR,
    Reason.PROCESS_DIED,
    "The process that drove this run has ended.",
    "Retry goes on from the last saved attempt.",
)
_WITHOUT_IT = "Retry runs this task without that work."

log = logging.getLogger(__name__)


class LocalControls:
    def __init__(self, database: Database, checkout: Path | None) -> None:
        """`checkout` is offered for new tasks, besides those that have runs."""
        self._database = database
        self._checkout = checkout
        self._started: dict[str, asyncio.Task[None]] = {}
        self._not_while_sweeping = asyncio.Lock()

    def reaches(self, record: history.HistoryRow) -> bool:
        return record.job is None

    async def steer(
        self, viewer: Viewer, record: history.HistoryRow, action: Action, text: str
    ) -> str | None:
        run = record.run
        match action:
            case "retry":
                return await self._retry(run, text)
            case "resume":
                await self._database.write(_resume, run.id)
            case "message" | "pause" | "stop":
                await self._database.write(runs.send, run.id, Signal(kind=action, text=text))
        return None

    async def repositories(self, viewer: Viewer) -> dict[str, str]:
        known = await self._database.read(history.repositories, None)
        paths = [*([self._checkout] if self._checkout else []), *map(Path, known)]
        return {str(path): str(path) for path in paths if path.is_absolute() and (path / ".git").exists()}

    async def blockers(self, viewer: Viewer, repository: str) -> dict[str, str]:
        return dict(await self._database.read(history.unfinished, repository, OFFERED_BLOCKERS))

    async def add_task(self, viewer: Viewer, task: NewTask) -> None:
        checkout = Path(task.repository)
        overrides = Config.of({"engine.name": task.engine})
        config = load_config(checkout).overlaid(overrides)
        brief = Brief(title=task.title, body=task.description)
        head = await try_git(checkout, "rev-parse", "--verify", "HEAD")
        if head is None:
            raise InputError(f"{checkout} has no commit. Commit its files first.")
        request = LocalRequest(checkout=checkout, config=config, overrides=overrides, brief=brief)
        await self._start(request, request.as_order(runs.new_run_id(), head), task.after)

    async def end_dead_runs(self) -> None:
        """Runs until cancelled. A killed process can't end its own run, which would seem to go on."""
        while True:
            try:
                async with self._not_while_sweeping:
                    for run_id in await self._database.read(history.unfinished_local):
                        if not self._is_driven(run_id):
                            await self._database.write(_end, run_id, _DIED)
            except SQLAlchemyError as error:
                log.warning("Could not look for dead runs: %s", error)
            await asyncio.sleep(SWEEP_SECONDS)

    async def close(self) -> None:
        """Stops the runs that were started here. They keep their work."""
        started = list(self._started.values())
        for task in started:
            task.cancel()
        await asyncio.gather(*started, return_exceptions=True)

    async def _retry(self, run: Run, guidance: str) -> str:
        checkout = Path(run.repository)
        if not (checkout / ".git").exists():
            raise InputError(f"{checkout} is no longer a git checkout.")
        order = run.ordered.but(run_id=runs.new_run_id())
        brief, config = guidance_brief(guidance), load_config(checkout)
        request = LocalRequest(checkout=checkout, config=config, brief=brief, continues=run.id)
        return await self._start(request, order)

    async def _start(self, request: LocalRequest, order: Order, after: Sequence[str] = ()) -> str:
        """The run is stored first, so that it shows at once and a failure to begin is its outcome."""
        run = Run(
            id=order.run_id,
            repository=str(request.checkout),
            title=order.brief.title,
            order=order,
            created_at=time.time(),
        )
        async with self._not_while_sweeping:
            await self._database.write(runs.create, run)
            task = self._started[run.id] = asyncio.create_task(self._drive(run, request, after))
        task.add_done_callback(lambda _: self._started.pop(run.id))
        return run.id

    async def _drive(self, run: Run, request: LocalRequest, after: Sequence[str]) -> None:
        try:
            if after:
                commits = [commit for each in after if (commit := await self._work_of(each, run.id))]
                request = replace(request, revision=await _merged(request.checkout, commits, run.id))
            await Session(request, attended=True, run_id=run.id)
        except asyncio.CancelledError:
            await self._database.write(_end, run.id, _STOPPED)
        except Halt as halt:
            await self._database.write(_end, run.id, halt)
        except InputError as error:
            await self._database.write(_end, run.id, Halt(Outcome.ERROR, Reason.BAD_INPUT, str(error)))
        except Exception as error:
            log.exception("Run %s failed", run.id)
            await self._database.write(
                _end, run.id, Halt(Outcome.ERROR, Reason.CRASHED, f"Ralph broke: {error!r}")
            )

    async def _work_of(self, run_id: str, waiter: str) -> str | None:
        """Waits for a run to succeed, and gives its commit once that is in the checkout."""
        other = await self._database.read(runs.get, run_id)
        waiting = Event(kind="status", text=f"Waiting for “{other.title}” ({run_id}).")
        await self._database.write(runs.append_events, waiter, [waiting])
        while self._is_driven(run_id):
            sent = await self._database.read(runs.signals_after, waiter)
            if any(each.signal.kind == "stop" for each in sent):
                raise _STOPPED
            await asyncio.sleep(POLL_SECONDS)
        result = (await self._database.read(runs.get, run_id)).result
        if not (result and result.outcome.is_success):
            reason = f"This task depends on “{other.title}”, which did not succeed."
            raise Halt(Outcome.BLOCKED, Reason.DEPENDENCY_FAILED, reason, _WITHOUT_IT)
        return result.change.commit if result.change else None

    def _is_driven(self, run_id: str) -> bool:
        return run_id in self._started or is_live(run_id)


async def _merged(checkout: Path, commits: list[str], run_id: str) -> str:
    """A commit in the checkout that has all of these, and what is checked out there now."""
    with TemporaryDirectory() as folder:
        repository = await Repository.from_checkout(checkout, Path(folder))
        head = start = await repository.resolve("HEAD")
        for commit in commits:
            await repository.take(commit)
            if await repository.is_ancestor(head, commit):
                head = commit
            elif not await repository.is_ancestor(commit, head):
                merge = await repository.merge(head, commit)
                if merge.conflicts:
                    reason = (
                        f"The work that this task builds on conflicts in {', '.join(merge.conflicts[:10])}."
                    )
                    fix = "Merge those branches yourself, and add the task again."
                    raise Halt(Outcome.BLOCKED, Reason.DEPENDENCIES_CONFLICT, reason, fix)
                head = await repository.commit(
                    merge.tree, [head, commit], "Merge the work that a task builds on"
                )
        if head not in (start, *commits):
            tree = await repository.tree_of(head)
            base = Change(commit=head, tree=tree, parents=[start], against=start, entries=[], title="")
            await Checkout(checkout, repository).add_branches({f"ralph/base-{run_id[:6]}": base}, start)
        return head


def _resume(db: Connection, run_id: str) -> None:
    if runs.get(db, run_id).state == "waiting":
        runs.change(db, run_id, state="running", waiting_for=None, until=None)


def _end(db: Connection, run_id: str, halt: Halt) -> None:
    if runs.get(db, run_id).state != "done":
        runs.end(db, run_id, RunResult.of(halt.ending))
