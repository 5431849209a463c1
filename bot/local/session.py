"""One local run from start to end, with the handles to watch and steer it."""

import asyncio
import fcntl
import os
import shutil
import time
from collections.abc import AsyncIterator, Generator, Mapping
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any

from bot.core.errors import BAD_INPUT, InputError
from bot.core.events import Event
from bot.core.home import ralph_home
from bot.core.host import Signal
from bot.core.order import Order
from bot.core.result import RunResult, Wait
from bot.local.browser import keep_pictures
from bot.local.checkout import Checkout
from bot.local.delivery import deliver
from bot.local.host import LocalHost
from bot.local.request import Request
from bot.local.result import Result
from bot.loop.run import run_order
from bot.loop.site import Critic, Site
from bot.store import blobs, runs
from bot.store.database import Database, open_database
from bot.store.local import LocalRun
from bot.store.records import Terms
from bot.workspace import Repository

WAIT_POLL_SECONDS = 0.25


class Session:
    """Starts at once. Await it for the result."""

    def __init__(
        self,
        request: Request,
        *,
        critic: Critic | None = None,
        environ: Mapping[str, str] | None = None,
        attended: bool = False,
        run_id: str | None = None,
        disposal: Executor | None = None,
    ) -> None:
        """An `attended` run waits for the hour's calls to free up. Any other ends, with its work kept."""
        self.run_id = run_id or runs.new_run_id()
        self.folder = ralph_home() / "runs" / self.run_id
        self.waiting: Wait | None = None
        self._request = request
        self._attended = attended
        environ, account = os.environ if environ is None else environ, request.account
        self._site = Site(
            folder=self.folder,
            environ=account.hidden_from(environ) if account else dict(environ),
            held=[account.token] if account else [],
            images=self.folder / "images",
            cache=ralph_home() / "cache",
            checkout=request.checkout,
            critic=critic,
            disposal=disposal,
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
        self.folder.mkdir(mode=0o700, parents=True)
        # The lock ends with this process, which tells `ralph ui` a live run from a dead one.
        lock = os.open(self.folder, os.O_RDONLY)
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            async with open_database() as database:
                order, repository = await self._prepare(database)
                publication = await request.offer.prepare(order) if request.offer else None
                checkout = Checkout(request.checkout, repository)
                stored = await LocalRun.create(database, order, str(request.checkout))
                host = LocalHost(stored, self._broadcast, waits_for_calls=self._attended)
                if await checkout.has_uncommitted_changes():
                    host.emit(
                        Event(
                            kind="status",
                            text="The run starts from the last commit, without your uncommitted changes.",
                        )
                    )
                forwarding = asyncio.ensure_future(self._forward_signals(stored))
                try:
                    details = await self._launch_until_ended(stored, repository, host)
                finally:
                    forwarding.cancel()
                if details.reason_code == BAD_INPUT and not details.changes:
                    raise InputError(details.reason)
                pictures = await keep_pictures(details, repository, database, self.run_id, self.folder)
                result = Result(run_id=self.run_id, details=details, folder=self.folder, screenshots=pictures)
                result = await deliver(result, order, checkout, request.delivery, approved=request.approved)
                if result.branch:
                    await database.write(
                        runs.change, self.run_id, terms=Terms(ref=f"refs/heads/{result.branch}")
                    )
                if publication and result.details is details:
                    return await publication.publish(result, repository, approved=request.approved)
                return result
        finally:
            # The trusted repository also holds what the guards refused.
            shutil.rmtree(self.folder / "repository", ignore_errors=True)
            (self.folder / "checkpoint.bundle").unlink(missing_ok=True)
            self._remove_empty_folders()
            if self._site.disposal:
                self._site.disposal.submit(self._remove_empty_folders)
            os.close(lock)

    def _remove_empty_folders(self) -> None:
        for folder in (self.folder / "work", self.folder):
            with suppress(OSError):
                folder.rmdir()

    async def _prepare(self, database: Database) -> tuple[Order, Repository]:
        request = self._request
        if request.continues:
            return await self._take_up(database, request.continues)
        repository = await Repository.from_checkout(
            request.checkout, self.folder / "repository", request.revision
        )
        start = await repository.resolve("HEAD")
        for name, content in (request.images or {}).items():
            (self.folder / "images").mkdir(exist_ok=True)
            (self.folder / "images" / name).write_bytes(content)
        order = Order(
            run_id=self.run_id,
            brief=request.brief,
            config=request.config,
            base=start,
            start=start,
            plan=request.plan,
            strict=request.strict,
            max_tasks=request.max_tasks,
            retry_delay=request.retry_delay,
            read_only=request.read_only,
            dry_run=request.dry_run,
        )
        return order, repository

    async def _take_up(self, database: Database, run_id: str) -> tuple[Order, Repository]:
        request = self._request
        earlier = await database.read(runs.find, run_id)
        if earlier is None or earlier.order is None or earlier.repository != str(request.checkout):
            raise InputError(f"This checkout has no run '{run_id}'. `ralph ui` lists the runs and their ids.")
        repository = await Repository.from_checkout(
            request.checkout, self.folder / "repository", earlier.order.start
        )
        if earlier.bundle:
            bundle = self.folder / "checkpoint.bundle"
            bundle.write_bytes(await blobs.content(database, run_id, earlier.bundle))
            await repository.unbundle(bundle)
        if (images := self.folder.with_name(run_id) / "images").is_dir():
            shutil.copytree(images, self.folder / "images")
        changes = {
            "run_id": self.run_id,
            "guidance": "\n\n".join(remark.text for remark in request.brief.instructions),
            "config": earlier.order.config.overlaid(request.config),
            "checkpoint": earlier.checkpoint,
            "reopen": True,
            "dry_run": False,
        }
        return earlier.order.but(**changes), repository

    async def _launch_until_ended(
        self, stored: LocalRun, repository: Repository, host: LocalHost
    ) -> RunResult:
        order = stored.order
        while isinstance(ending := await run_order(order, repository, host, self._site), Wait):
            self.waiting = ending
            host.emit(Event(kind="status", text=waiting_text(ending)))
            await _sit_out(ending, stored)
            self.waiting = None
            run = await stored.resume()
            order = order.model_copy(
                update={"checkpoint": run.checkpoint, "spend": run.spend, "reopen": False}
            )
        return ending

    async def _forward_signals(self, stored: LocalRun) -> None:
        while True:
            await stored.send(await self._signals.get())


def waiting_text(wait: Wait) -> str:
    if wait.until is None:
        return "Paused. Resume it in `ralph ui`."
    limit = "The model's usage limit" if wait.reason == "usage_limit" else "The limit of calls per hour"
    return f"{limit} is reached. The run goes on at {time.strftime('%H:%M', time.localtime(wait.until))}."


async def _sit_out(wait: Wait, stored: LocalRun) -> None:
    """Until the time has come, someone has resumed the run, or a stop is in its inbox."""
    while wait.until is None or time.time() < wait.until:
        if not await stored.must_wait():
            return
        await asyncio.sleep(WAIT_POLL_SECONDS)
