"""One local run from start to end, with the handles to watch and steer it."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Generator, Mapping
from contextlib import closing
from typing import Any

from bot.core.config import CONFIG_PATH
from bot.core.errors import Halt, InputError
from bot.core.events import Event
from bot.core.home import ralph_home
from bot.core.host import Signal
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.result import RunResult, Suspension
from bot.local.checkout import Checkout
from bot.local.delivery import deliver, keep_pictures
from bot.local.host import LocalHost, change_handling, end_unless_ended
from bot.local.orders import earlier_run, order_for
from bot.local.request import LocalRequest, earlier_files
from bot.local.result import Result
from bot.local.run_folder import RunFolder, is_live
from bot.loop.environment import Critic, RunEnvironment
from bot.loop.run import as_halt, run_order
from bot.store import runs
from bot.store.database import Database, open_database
from bot.store.local import LocalRun
from bot.workspace import Repository

WAIT_POLL_SECONDS = 0.25


class Session:
    """A local run, which starts at once. Await it for the result."""

    def __init__(
        self,
        request: LocalRequest,
        *,
        critic: Critic | None = None,
        environ: Mapping[str, str] | None = None,
        attended: bool = False,
        folder: RunFolder | None = None,
    ) -> None:
        """An `attended` run waits for the hour's calls to free up. Any other ends, with its work kept.

        `folder` is that of a run which is already stored as queued.
        """
        self._folder = folder or RunFolder()
        self.run_id, self.folder = self._folder.run_id, self._folder.path
        self.waiting: Suspension | None = None
        self._request = request
        self._attended = attended
        self._is_stopped = False
        environ, account = os.environ if environ is None else environ, request.account
        self._environment = RunEnvironment(
            folder=self.folder,
            environ=account.without_token(environ) if account else dict(environ),
            held=[account.token] if account else [],
            images=self.folder / "images",
            cache=ralph_home() / "cache",
            checkout=request.checkout,
            critic=critic,
        )
        self._signals: asyncio.Queue[Signal] = asyncio.Queue()
        self._readers: list[asyncio.Queue[Event | None]] = []
        self._running = asyncio.ensure_future(self._run())
        self._running.add_done_callback(lambda _: self._broadcast(None))

    def __await__(self) -> Generator[Any, None, Result]:
        return self._result().__await__()

    def events(self) -> AsyncIterator[Event]:
        """Every event from this call on, until the run ends."""
        queue: asyncio.Queue[Event | None] = asyncio.Queue()
        self._readers.append(queue)
        if self._running.done():
            queue.put_nowait(None)

        async def read() -> AsyncIterator[Event]:
            try:
                while event := await queue.get():
                    yield event
            finally:
                self._readers.remove(queue)

        return read()

    def send(self, message: str) -> None:
        """Sends the agent a message: at once where its program allows, and else at its next attempt."""
        self._signals.put_nowait(Signal(kind="message", text=message))

    def stop(self) -> None:
        """Ends the run as `cancelled`. Its work is kept."""
        self._is_stopped = True
        self._signals.put_nowait(Signal(kind="stop"))

    async def _result(self) -> Result:
        try:
            return await asyncio.shield(self._running)
        except asyncio.CancelledError:
            self.stop()
            await asyncio.wait([self._running])
            raise

    def _broadcast(self, event: Event | None) -> None:
        for queue in self._readers:
            queue.put_nowait(event)

    async def _run(self) -> Result:
        with closing(self._folder):
            async with open_database() as database:
                try:
                    return await self._carry_out(database)
                except Exception as error:
                    await database.write(end_unless_ended, self.run_id, as_halt(error))
                    raise

    async def _carry_out(self, database: Database) -> Result:
        request = self._request
        earlier = await earlier_run(request, database)
        waiter = earlier or await database.read(runs.find, self.run_id)
        # A run with a checkpoint has begun, so its start already holds the work that it waited for.
        after = waiter.terms.after if waiter and not waiter.checkpoint else []
        builds_on = [await self._work_of(run_id, database) for run_id in after]
        order, repository = await order_for(request, self.run_id, earlier, builds_on, database)
        publication = await request.offer.prepare(order) if request.offer else None
        checkout = Checkout(request.checkout, repository)
        stored = await LocalRun.create(database, order, str(request.checkout))
        if earlier:
            await database.write(change_handling, earlier.id, continued_by=self.run_id)
        host = LocalHost(stored, self._broadcast, waits_for_calls=self._attended)
        for text in [] if request.goal else await _what_is_left_out(request, checkout):
            host.emit(Event(kind="status", text=text))
        forwarding = asyncio.ensure_future(self._forward_signals(stored))
        try:
            details = await self._launch_until_ended(stored, repository, host)
        finally:
            forwarding.cancel()
        if details.reason_code == Reason.BAD_INPUT and not details.changes:
            raise InputError(details.reason)
        pictures = await keep_pictures(details, repository, database, self.run_id, self.folder)
        result = Result(run_id=self.run_id, details=details, folder=self.folder, screenshots=pictures)
        result = await deliver(result, order, checkout, request.delivery, approved=request.approved)
        if result.branch:
            await database.write(change_handling, self.run_id, ref=f"refs/heads/{result.branch}")
        if publication and result.details is details:
            return await publication.publish(result, repository, approved=request.approved)
        return result

    async def _work_of(self, run_id: str, database: Database) -> str:
        """Waits for a run of any process, or for its retry, and gives the commit that it ended on."""
        other = await database.read(runs.get, run_id)
        waiting = Event(kind="status", text=f"Waiting for “{other.title}” ({run_id}).")
        if await database.read(runs.find, self.run_id):
            await database.write(runs.append_events, self.run_id, [waiting])
        while is_live(run_id):
            sent = await database.read(runs.signals_after, self.run_id)
            if self._is_stopped or any(each.signal.kind == "stop" for each in sent):
                raise Halt(Outcome.CANCELLED, Reason.STOPPED, "The run was stopped before it began.")
            await asyncio.sleep(WAIT_POLL_SECONDS)
        other = await database.read(runs.get, run_id)
        if other.result and other.result.outcome.is_success:
            return other.result.change.commit if other.result.change else other.ordered.start
        if other.terms.continued_by:
            return await self._work_of(other.terms.continued_by, database)
        reason = f"This task depends on “{other.title}”, which did not succeed."
        raise Halt(Outcome.BLOCKED, Reason.DEPENDENCY_FAILED, reason, "Retry that task, then this one.")

    async def _launch_until_ended(
        self, stored: LocalRun, repository: Repository, host: LocalHost
    ) -> RunResult:
        order = stored.order
        while isinstance(ending := await run_order(order, repository, host, self._environment), Suspension):
            self.waiting = ending
            host.emit(Event(kind="status", text=_waiting_text(ending)))
            await _sit_out(ending, stored)
            self.waiting = None
            run = await stored.resume()
            order = order.but(checkpoint=run.checkpoint, spend=run.spend, reopen=False)
        return ending

    async def _forward_signals(self, stored: LocalRun) -> None:
        while True:
            await stored.send(await self._signals.get())


async def _what_is_left_out(request: LocalRequest, checkout: Checkout) -> list[str]:
    notices = []
    if await checkout.has_uncommitted_changes():
        notices.append("The run starts from the last commit, without your uncommitted changes.")
    if not (request.checkout / CONFIG_PATH).exists():
        files = earlier_files(request.checkout)
        notices += [f"The settings in {name} don't apply until `ralph init` converts them." for name in files]
    return notices


def _waiting_text(wait: Suspension) -> str:
    if wait.until is None:
        return "Paused. Resume it in `ralph ui`."
    limit = "The model's usage limit" if wait.reason == "usage_limit" else "The limit of calls per hour"
    return f"{limit} is reached. The run goes on at {time.strftime('%H:%M', time.localtime(wait.until))}."


async def _sit_out(wait: Suspension, stored: LocalRun) -> None:
    """Waits until the time has come, someone has resumed the run, or a stop is in its inbox."""
    while wait.until is None or time.time() < wait.until:
        if not await stored.must_wait():
            return
        await asyncio.sleep(WAIT_POLL_SECONDS)
