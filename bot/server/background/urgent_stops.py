"""Passes a stop on to the runner at once, even while its job waits for a slow write to GitHub.

This reads ahead, without the job's lease, and tells the runner. It changes nothing else: the reconciler
comes to the same decision when it gets there.
"""

import asyncio
import logging
import time

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from bot.core.host import Signal
from bot.github.errors import GitHubError
from bot.server.decision.decide import answer
from bot.server.decision.steps import SaveChanges
from bot.server.fetching.context import JobContext
from bot.server.fetching.fetch import with_issue, with_request
from bot.server.logs import about
from bot.server.services import Services
from bot.store import jobs, runs
from bot.store.jobs import Lease
from bot.store.records import Job

log = logging.getLogger(__name__)


async def relay_stops(services: Services) -> None:
    timing = services.timing
    seen: set[tuple[int, float, bool]] = set()
    async with asyncio.TaskGroup() as tasks:
        while True:
            await asyncio.sleep(timing.poll / 2)
            now = time.time()
            try:
                waiting = await services.database.read(jobs.kept_waiting, now - timing.poll / 2)
            except SQLAlchemyError:
                log.exception("Could not look for stops that are held up")
                continue
            # Each hint is looked at twice: at once, and when GitHub's answers have caught up with it.
            news = {(job.id, job.hinted_at, now > job.hinted_at + timing.settle): job for job in waiting}
            for key in news.keys() - seen:
                tasks.create_task(_relay(services, news[key]))
            seen = set(news)


async def _relay(services: Services, job: Job) -> None:
    about(repository=job.repository, issue=job.number, run=job.run_id)
    try:
        if run_id := await _run_to_stop(JobContext(services, Lease(job.id, job.installation_id, job.fence))):
            await services.database.write(_send_stop, run_id)
            services.inbox_news.wake()
    except (GitHubError, SQLAlchemyError) as error:
        log.warning("Could not read ahead for a stop: %s", error)
    except Exception:
        log.exception("Could not read ahead for a stop")


async def _run_to_stop(context: JobContext) -> str | None:
    facts = await context.stored_facts()
    if not (facts and (run := facts.active)) or run.terms.stopped_by:
        return None
    for request in await context.services.database.read(jobs.pending_requests, facts.job.id):
        step = answer(await with_request(context, facts, request), request)
        if isinstance(step, SaveChanges) and step.signal and step.signal.kind == "stop":
            return run.id
    return run.id if (await with_issue(context, facts)).withdrawn(run) else None


def _send_stop(db: Connection, run_id: str) -> None:
    if not any(sent.signal.kind == "stop" for sent in runs.signals_after(db, run_id)):
        runs.send(db, run_id, Signal(kind="stop"))
