"""One local run from start to end, with the handles to watch and steer it."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Generator, Mapping
from typing import Any

from bot.core.config import CONFIG_PATH
from bot.core.errors import InputError
from bot.core.events import Event
from bot.core.home import ralph_home
from bot.core.host import Signal
from bot.core.reasons import Reason
from bot.core.result import RunResult, Suspension
from bot.local.checkout import Checkout
from bot.local.delivery import deliver, keep_pictures
from bot.local.host import LocalHost
from bot.local.orders import order_for
from bot.local.request import LocalRequest, earlier_files
from bot.local.result import Result
from bot.local.run_folder import folder_of, held
from bot.loop.environment import Critic, RunEnvironment
from bot.loop.run import run_order
from bot.store import runs
from bot.store.database import open_database
from bot.store.local import LocalRun
from bot.store.records import RunHandling
from bot.workspace import Repository

WAIT_POLL_SECONDS = 0.25


class Session:
    """Starts at once. Await it for the result."""

    def __init__(
        self,
        request: LocalRequest,
        *,
        critic: Critic | None = None,
        environ: Mapping[str, str] | None = None,
        attended: bool = False,
        run_id: str | None = None,
    ) -> None:
        """An `attended` run waits for the hour's calls to free up. Any other ends, with its work kept."""
        self.run_id = run_id or runs.new_run_id()
        self.folder = folder_of(self.run_id)
        self.waiting: Suspension | None = None
        self._request = request
        self._attended = attended
        environ, account = os.environ if environ is None else environ, request.account
        self._site = RunEnvironment(
            folder=self.folder,
            environ=account.hidden_from(environ) if account else dict(environ),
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
        """Reaches the agent at once where its program allows, and else at its next attempt."""
        self._signals.put_nowait(Signal(kind="message", text=message))

    def stop(self) -> None:
        """The run ends as `cancelled`, and keeps its work."""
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
        request = self._request
        with held(self.folder):
            async with open_database() as database:
                order, repository = await order_for(request, self.run_id, database)
                publication = await request.offer.prepare(order) if request.offer else None
                checkout = Checkout(request.checkout, repository)
                stored = await LocalRun.create(database, order, str(request.checkout))
                host = LocalHost(stored, self._broadcast, waits_for_calls=self._attended)
                for text in await _what_is_left_out(request, checkout):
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
                    terms = RunHandling(ref=f"refs/heads/{result.branch}")
                    await database.write(runs.change, self.run_id, terms=terms)
                if publication and result.details is details:
                    return await publication.publish(result, repository, approved=request.approved)
                return result

    async def _launch_until_ended(
        self, stored: LocalRun, repository: Repository, host: LocalHost
    ) -> RunResult:
        order = stored.order
        while isinstance(ending := await run_order(order, repository, host, self._site), Suspension):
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
    """Until the time has come, someone has resumed the run, or a stop is in its inbox."""
    while wait.until is None or time.time() < wait.until:
        if not await stored.must_wait():
            return
        await asyncio.sleep(WAIT_POLL_SECONDS)
