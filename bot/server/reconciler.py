"""Leases the jobs that are due and works on each by itself, so that none waits for another."""

import asyncio
import logging
import time
from collections import Counter

from sqlalchemy.exc import SQLAlchemyError

from bot.github.errors import RateLimited
from bot.server.admission import held_back
from bot.server.decide import decide, set_aside
from bot.server.effects import apply
from bot.server.looking import Looking
from bot.server.services import Services
from bot.server.steps import Rest
from bot.store import jobs
from bot.store.jobs import Lease

MAX_JOBS = 128
MAX_JOBS_PER_INSTALLATION = 16
STEPS_PER_LEASE = 100
SET_ASIDE_FAILURES = 5
"""As well as `Timing.set_aside`, which a server that was down would pass with two."""

_SOUND = {"failures": 0, "failing_since": None}

log = logging.getLogger(__name__)


class Reconciler:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._database = services.database
        self._timing = services.timing
        self._working: dict[Lease, asyncio.Task[None]] = {}

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._keep_leases())
            while True:
                pause = self._timing.poll
                try:
                    looked_at = time.time()
                    for lease in await self._take_leases():
                        self._working[lease] = tasks.create_task(self._hold(lease))
                        self._services.jobs_due.ring()
                    if timer := await self._database.read(jobs.next_timer, looked_at):
                        pause = min(pause, timer - time.time())
                except SQLAlchemyError:
                    log.exception("Could not look for jobs that are due")
                await self._services.jobs_due.wait(pause)

    async def _take_leases(self) -> list[Lease]:
        held = Counter(lease.installation_id for lease in self._working)
        busy = [installation for installation, count in held.items() if count >= MAX_JOBS_PER_INSTALLATION]
        room = min(MAX_JOBS - len(self._working), MAX_JOBS_PER_INSTALLATION // 2)
        return await self._database.write(jobs.lease_due, self._timing.lease, room, busy)

    async def _keep_leases(self) -> None:
        """Work ends as soon as its lease can't be renewed, which is before anyone else may take it."""
        while True:
            await asyncio.sleep(self._timing.lease / 3)
            if not (working := dict(self._working)):
                continue
            kept: list[Lease] = []
            try:
                async with asyncio.timeout(self._timing.lease / 2):
                    kept = await self._database.write(jobs.renew, list(working), self._timing.lease)
            except (SQLAlchemyError, TimeoutError):
                log.exception("Could not renew the leases")
            for lease, task in working.items():
                if lease not in kept:
                    task.cancel()

    async def _hold(self, lease: Lease) -> None:
        try:
            await self._work(lease)
        except SQLAlchemyError:
            log.exception("Could not release job %d; its lease will run out", lease.job_id)
        finally:
            del self._working[lease]
            self._services.jobs_due.ring()

    async def _work(self, lease: Lease) -> None:
        began = time.time()
        try:
            due_at = await self._reconcile(lease)
        except asyncio.CancelledError:
            await self._database.write(jobs.release, lease, began)
            raise
        except RateLimited as limit:
            log.warning("Job %d waits for GitHub's rate limit", lease.job_id)
            await self._database.write(jobs.release, lease, limit.retry_at)
        except Exception as error:
            log.exception("Job %d failed", lease.job_id)
            await self._back_off(lease, error)
        else:
            await self._database.write(jobs.release, lease, due_at, looked_at=began, **_SOUND)

    async def _reconcile(self, lease: Lease) -> float | None:
        """Fetch facts, decide, apply, until there is nothing to do. Returns when to look again."""
        looking = Looking(self._services, lease)
        for _ in range(STEPS_PER_LEASE):
            if held := await held_back(looking, lease.installation_id):
                return held.until
            if (facts := await looking.facts()) is None:
                return None
            step = decide(facts)
            if isinstance(step, Rest):
                return step.until
            log.debug("%s#%d: %s", facts.job.repository, facts.job.number, type(step).__name__)
            try:
                await apply(looking, facts, step)
            except jobs.Outdated:
                log.debug("Job %d changed meanwhile", lease.job_id)
        return time.time()

    async def _back_off(self, lease: Lease, error: Exception) -> None:
        now, timing = time.time(), self._timing
        failures, since = lease.failures + 1, lease.failing_since or now
        # Once even saying so has failed for long, the job sleeps until its next webhook.
        for_good = failures >= 2 * SET_ASIDE_FAILURES and now - since > 3 * timing.set_aside
        if for_good or (failures >= SET_ASIDE_FAILURES and now - since > timing.set_aside):
            log.error("Job %d is set aside after %d failures", lease.job_id, failures)
            looking = Looking(self._services, lease)
            try:
                if facts := await looking.stored_facts():
                    await apply(looking, facts, set_aside(facts, error))
            except Exception:
                log.exception("Could not set job %d aside", lease.job_id)
        if for_good:
            await self._database.write(jobs.release, lease, None, **_SOUND)
        else:
            pause = min(max(timing.first_retry, now - since), timing.longest_retry)
            await self._database.write(
                jobs.release, lease, now + pause, failures=failures, failing_since=since
            )
