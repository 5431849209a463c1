"""Leases the jobs that are due and works on each by itself, so that none waits for another."""

import asyncio
import logging
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy.exc import SQLAlchemyError

from bot.github.errors import GitHubError, NoAccess, RateLimited
from bot.server.access import held_back, locked_out
from bot.server.decision.decide import decide, set_aside
from bot.server.decision.steps import PutOff, Rest
from bot.server.effects.apply import apply
from bot.server.fetching.context import JobContext
from bot.server.fetching.fetch import fetch_facts
from bot.server.github_session import Permit, write_permit
from bot.server.logs import about
from bot.server.services import Services
from bot.store import jobs
from bot.store.jobs import Lease

MAX_JOBS = 128
MAX_JOBS_PER_INSTALLATION = 16
LEASES_AT_ONCE = 8
STEPS_PER_LEASE = 100
SET_ASIDE_FAILURES = 5
"""How often a job must have failed, besides for `Timing.set_aside`, before it is given up on."""

_NO_FAILURES = {"failures": 0, "failing_since": None}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Work:
    task: asyncio.Task[None]
    permit: Permit


class Reconciler:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._database = services.database
        self._timing = services.timing
        self._working: dict[Lease, _Work] = {}
        self.is_draining = False
        self._taking = asyncio.Lock()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._keep_leases())
            while not self.is_draining:
                pause = self._timing.poll
                try:
                    looked_at = time.time()
                    async with self._taking:
                        leases = await self._take_leases()
                        for lease in leases:
                            permit = Permit(self._writes_end(looked_at))
                            self._working[lease] = _Work(tasks.create_task(self._hold(lease, permit)), permit)
                    if len(leases) == LEASES_AT_ONCE:
                        continue
                    if timer := await self._database.read(jobs.next_timer, looked_at):
                        pause = min(pause, timer - time.time())
                except SQLAlchemyError:
                    log.exception("Could not look for jobs that are due")
                await self._services.jobs_due.wait(pause)

    async def drain(self) -> None:
        """Takes no more jobs, and gives each that it holds some time to end its step and be handed on."""
        self.is_draining = True
        with suppress(TimeoutError):
            async with asyncio.timeout(self._timing.drain), self._taking:
                if tasks := [work.task for work in self._working.values()]:
                    await asyncio.wait(tasks)

    async def _take_leases(self) -> list[Lease]:
        room = min(MAX_JOBS - len(self._working), LEASES_AT_ONCE)
        return await self._database.write(jobs.lease_due, self._timing.lease, room, self._busy())

    def _busy(self) -> list[int]:
        """The installations that have their full share of jobs. One more share always stays free."""
        held = Counter(lease.installation_id for lease in self._working)
        share = min(MAX_JOBS_PER_INSTALLATION, MAX_JOBS // (len(held) + 1))
        return [installation for installation, count in held.items() if count >= share]

    def _writes_end(self, leased_at: float) -> float:
        """When a holder must stop writing, so that the next one sees its last write."""
        return leased_at + self._timing.lease * 2 / 3

    async def _keep_leases(self) -> None:
        """Renews the leases, and ends the work on any that is lost before another replica may take it."""
        while True:
            await asyncio.sleep(self._timing.lease / 5)
            if not (working := dict(self._working)):
                continue
            kept: list[Lease] = []
            asked_at = time.time()
            try:
                async with asyncio.timeout(self._timing.lease / 2):
                    kept = await self._database.write(jobs.renew, list(working), self._timing.lease)
            except (SQLAlchemyError, TimeoutError):
                log.exception("Could not renew the leases")
            for lease, work in working.items():
                if lease in kept:
                    work.permit.until = self._writes_end(asked_at)
                else:
                    work.task.cancel()

    async def _hold(self, lease: Lease, permit: Permit) -> None:
        write_permit.set(permit)
        about(job=lease.job_id)
        try:
            await self._work(lease, permit)
        except Exception:
            # Raising would end every other job's work, and the server.
            log.exception("Could not release the job; its lease will run out")
        finally:
            del self._working[lease]
            self._services.jobs_due.wake()

    async def _work(self, lease: Lease, permit: Permit) -> None:
        began = time.time()
        try:
            rest = await self._reconcile(lease, permit)
        except asyncio.CancelledError:
            await self._release(lease, began, **self._doubt(permit, is_answered=False))
            raise
        except RateLimited as limit:
            log.warning("The job waits for GitHub's rate limit")
            self._services.metrics.incidents.labels("rate_limit").inc()
            await self._release(lease, limit.retry_at, **self._doubt(permit))
        except NoAccess as error:
            await self._without_access(lease, permit, error)
        except Exception as error:
            # GitHub's own words say all there is to know.
            log.error("The job failed: %s", error, exc_info=not isinstance(error, GitHubError))
            await self._back_off(lease, permit, error)
        else:
            # A pass that was cut short has not seen all that there is.
            failures = {} if isinstance(rest, PutOff) else _NO_FAILURES
            seen = {} if self.is_draining else {"looked_at": began, "is_locked_out": False, **failures}
            await self._release(lease, rest.until, **seen)

    async def _reconcile(self, lease: Lease, permit: Permit) -> Rest:
        """Fetches facts, decides and applies until there is nothing to do. Returns when to look again."""
        context = JobContext(self._services, lease)
        for _ in range(STEPS_PER_LEASE):
            if self.is_draining:
                break
            if held := await held_back(context, lease.installation_id):
                return held
            if (facts := await fetch_facts(context)) is None:
                return Rest()
            step = decide(facts)
            if isinstance(step, Rest):
                return step
            log.debug("Step: %s", type(step).__name__)
            try:
                await apply(context, facts, step)
            except jobs.Outdated:
                log.debug("The job changed meanwhile")
            permit.is_used = False
        return Rest(time.time())

    async def _without_access(self, lease: Lease, permit: Permit, error: NoAccess) -> None:
        rest = None
        with suppress(GitHubError, jobs.Outdated):
            rest = await locked_out(JobContext(self._services, lease), lease)
        if rest:
            await self._release(lease, rest.until, **_NO_FAILURES, **self._doubt(permit))
        else:
            log.warning("GitHub gives no access to the repository: %s", error)
            await self._back_off(lease, permit, error)

    async def _back_off(self, lease: Lease, permit: Permit, error: Exception) -> None:
        now, timing, incidents = time.time(), self._timing, self._services.metrics.incidents
        incidents.labels("job_failed").inc()
        failures, since = lease.failures + 1, lease.failing_since or now
        # Once even saying so has failed for long, the job sleeps until its next webhook.
        for_good = failures >= 2 * SET_ASIDE_FAILURES and now - since > 3 * timing.set_aside
        if for_good or (failures >= SET_ASIDE_FAILURES and now - since > timing.set_aside):
            log.error("The job is set aside after %d failures", failures)
            incidents.labels("job_set_aside").inc()
            context = JobContext(self._services, lease)
            try:
                if facts := await context.stored_facts():
                    await apply(context, facts, set_aside(facts, error))
            except Exception:
                log.exception("Could not set the job aside")
        doubt = self._doubt(permit, is_answered=not isinstance(error, GitHubError) or error.status != 0)
        if for_good:
            await self._release(lease, None, **_NO_FAILURES, **doubt)
        else:
            pause = min(max(timing.first_retry, now - since), timing.longest_retry)
            await self._release(lease, now + pause, failures=failures, failing_since=since, **doubt)

    def _doubt(self, permit: Permit, is_answered: bool = True) -> dict[str, float]:
        """Until when a step that wrote and then failed must not be repeated: GitHub may not show it yet."""
        wait = self._timing.settle + (0 if is_answered else self._timing.late_write)
        return {"in_doubt_until": time.time() + wait} if permit.is_used else {}

    async def _release(self, lease: Lease, due_at: float | None, **fields: Any) -> None:
        await self._database.write(jobs.release, lease, due_at, **fields)
