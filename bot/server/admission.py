"""Keeps the reconciler off the jobs of accounts that are not served."""

import logging
import time

from bot.github.errors import GitHubError
from bot.server.decision.steps import Rest
from bot.server.fetching.context import JobContext
from bot.store import jobs

LONGEST_PAUSE = 60

log = logging.getLogger(__name__)


async def held_back(context: JobContext, installation_id: int) -> Rest | None:
    """None if the job may go on. A run that has begun may always end."""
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
    # Else listing the account later would start all that it has ever asked for.
    await services.database.write(jobs.drop_requests, job.id)
    return Rest()
