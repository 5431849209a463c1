"""Hands each step to its effect, and records what that returns."""

import logging

from sqlalchemy import Connection

from bot.github.briefs import read_ci_failure
from bot.github.errors import NotFound
from bot.github.models import CheckRun
from bot.publish.comments import say
from bot.server.decision.facts import Facts
from bot.server.decision.steps import (
    Admit,
    Dispatch,
    Forward,
    MarkStale,
    Prune,
    Publish,
    Repair,
    Restack,
    SaveChanges,
    Send,
    Show,
    Start,
    Step,
    StopPublishing,
)
from bot.server.effects.admit import admit
from bot.server.effects.dispatch import dispatch
from bot.server.effects.pictures import prune
from bot.server.effects.publish import publish, stop_publishing
from bot.server.effects.record import record, write
from bot.server.effects.start_run import start_run
from bot.server.effects.status import dispensable, mark_stale, show
from bot.server.effects.task_pulls import restack
from bot.server.fetching.context import JobContext
from bot.store import launches
from bot.store.notices import JobHint, take_notices
from bot.store.records import Cancellation, OutboxItem, PendingReply, Reaction, Request, Trigger

log = logging.getLogger(__name__)


async def apply(context: JobContext, facts: Facts, step: Step) -> None:
    change: SaveChanges | None = None
    match step:
        case SaveChanges():
            change = step
        case Forward(request, issue):
            await context.services.database.write(_forward, facts, request, issue)
        case Send(errand):
            async with dispensable(context):
                await _send(context, errand)
            change = SaveChanges(memory=facts.memory.but(outbox=facts.memory.outbox[1:]))
        case Start():
            await start_run(context, facts)
        case Admit(run):
            await admit(context, facts, run)
        case Restack():
            change = await restack(context, facts, step)
        case Dispatch(run):
            await dispatch(context, facts, run)
        case Publish(run, result):
            change = await publish(context, facts, run, result)
        case StopPublishing(run, result, cause):
            change = await stop_publishing(context, facts, run, result, cause)
        case Show(run):
            change = await show(context, facts, run)
        case MarkStale(proven_by, head):
            change = await mark_stale(context, facts, proven_by, head)
        case Prune():
            change = await prune(context, facts)
        case Repair(checks):
            change = await _ask_for_repair(context, facts, checks)
    if change:
        await record(context, facts, change)


def _forward(db: Connection, facts: Facts, request: Request, issue: int) -> None:
    job = facts.job
    notice = JobHint(
        job.repository_id,
        job.installation_id,
        job.repository,
        number=issue,
        request=request,
        key=f"forwarded {request.id}",
        opens_job=True,
    )
    take_notices(db, [notice])
    write(db, facts, SaveChanges(consumed=request))


async def _send(context: JobContext, errand: OutboxItem) -> None:
    repo = context.repo
    match errand:
        case Reaction():
            try:
                await repo.issues.react(errand.comment_id, errand.content)
            except NotFound:
                log.info("Comment %d was deleted before Ralph could react", errand.comment_id)
        case PendingReply():
            await say(repo, errand.place, errand.key, errand.body)
        case Cancellation():
            launch = await context.services.database.read(launches.find, errand.launch_id)
            for job in await context.actions_runs(launch) if launch else []:
                if job.status != "completed":
                    await repo.actions.cancel(job.id)


async def _ask_for_repair(context: JobContext, facts: Facts, checks: list[CheckRun]) -> SaveChanges:
    memory = facts.memory
    failure = await read_ci_failure(context.repo, checks)
    ask = Trigger(
        cause="red_ci", place=facts.job.pull_number or facts.job.number, at=facts.now, ci_failure=failure
    )
    seen = [check.id for check in facts.branch.red] if facts.branch else []
    return SaveChanges(
        memory=memory.but(asks=[*memory.asks, ask], ci_seen=seen, ci_repairs=memory.ci_repairs + 1)
    )
