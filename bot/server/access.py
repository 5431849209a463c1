"""Jobs that Ralph may not work on: their account is not served, or the App has lost their repository."""

import logging
import time
from dataclasses import replace

from bot.core.host import Signal
from bot.github.errors import GitHubError
from bot.github.registration import installation_of
from bot.report import halts
from bot.server.decision.steps import Rest, SaveChanges, halted
from bot.server.effects.record import record
from bot.server.fetching.context import JobContext
from bot.store import jobs
from bot.store.jobs import Lease

LONGEST_PAUSE = 60
LOOK_AGAIN_SECONDS = 3600

log = logging.getLogger(__name__)


async def held_back(context: JobContext, installation_id: int) -> Rest | None:
    """Holds back a job whose account is not served. A run that has begun may always end."""
    services = context.services
    if installation_id in services.accounts.served:
        return None
    if (facts := await context.stored_facts()) is None or (facts.run and not facts.run.terms.announced):
        return None
    job = facts.job
    try:
        if await services.accounts.serves(job.installation_id, job.repository):
            return None
    except GitHubError as error:
        # This is no failure of the job, so it is never set aside for it.
        log.warning("%s#%d waits until GitHub says who owns the App: %s", job.repository, job.number, error)
        now = time.time()
        pause = max(services.timing.first_retry, (now - job.hinted_at) / 4)
        return Rest(until=now + min(pause, LONGEST_PAUSE))
    # Otherwise, listing the account later would start all that it has ever asked for.
    await services.database.write(jobs.drop_requests, job.id)
    return Rest()


async def locked_out(context: JobContext, lease: Lease) -> Rest | None:
    """Handles a job that has lost access to its repository. None while the cause is unclear."""
    services = context.services
    if (facts := await context.stored_facts()) is None:
        return Rest()
    job, now = facts.job, time.time()
    installation = await installation_of(services.github, job.repository)
    if installation and installation.id != job.installation_id:
        log.info("The repository has moved to installation %d", installation.id)
        await record(context, facts, SaveChanges(job={"installation_id": installation.id}))
        return Rest(now)

    shut = SaveChanges(job={"is_locked_out": True})
    if installation and installation.suspended_at:
        log.warning("The App is suspended here, so the job waits")
        # The runner saves its work and goes. No writer has paused the run, so it resumes by itself.
        is_at_work = facts.launch and facts.launch.state == "claimed"
        await record(context, facts, replace(shut, signal=Signal(kind="pause") if is_at_work else None))
        return Rest(now + LOOK_AGAIN_SECONDS)

    if installation or now < (lease.failing_since or now) + services.timing.removal:
        return None
    log.warning("The App has been removed from the repository, so the job ends")
    await services.database.write(jobs.drop_requests, job.id)
    run = facts.active and halted(facts.active, halts.app_removed())
    await record(context, facts, replace(shut, run=run, job_state=facts.job_state.but(asks=[])))
    return Rest()
