"""Carries out a step. Each effect looks before it acts and is recorded last, so it is safe to repeat."""

import logging
import secrets
import time
from dataclasses import replace

from sqlalchemy import Connection

from bot.core.config import WORKFLOW_PATH
from bot.core.errors import Halt
from bot.github.briefs import read_ci_failure
from bot.github.errors import NotFound, Refused
from bot.github.models import CheckRun
from bot.publish.comments import say
from bot.report import messages
from bot.server.decision.facts import Facts
from bot.server.decision.steps import (
    Admit,
    Dispatch,
    Forward,
    MarkStale,
    Prune,
    Publish,
    Record,
    Repair,
    Restack,
    Send,
    Show,
    Start,
    Step,
    halted,
    moved,
)
from bot.server.effects.admit import admit
from bot.server.effects.dispatch import offered_workflow
from bot.server.effects.pictures import prune
from bot.server.effects.publish import publish
from bot.server.effects.record import record, write
from bot.server.effects.start_run import start_run
from bot.server.effects.status import dispensable, mark_stale, show
from bot.server.effects.task_pulls import restack
from bot.server.fetching.context import JobContext
from bot.server.logs import about
from bot.store import launches
from bot.store.notices import Notice, take_notices
from bot.store.records import Ask, Cancellation, Errand, Launch, Reaction, Reply, Request, Run

log = logging.getLogger(__name__)


async def apply(context: JobContext, facts: Facts, step: Step) -> None:
    change: Record | None = None
    match step:
        case Record():
            change = step
        case Forward(request, issue):
            await context.services.database.write(_forward, facts, request, issue)
        case Send(errand):
            async with dispensable(context):
                await _send(context, errand)
            change = Record(memory=facts.memory.but(outbox=facts.memory.outbox[1:]))
        case Start():
            await start_run(context, facts)
        case Admit(run):
            await admit(context, facts, run)
        case Restack():
            change = await restack(context, facts, step)
        case Dispatch(run):
            await _dispatch(context, facts, run)
        case Publish(run, result):
            change = await publish(context, facts, run, result)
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
    notice = Notice(
        job.repository_id,
        job.installation_id,
        job.repository,
        number=issue,
        request=request,
        key=f"forwarded {request.id}",
        opens_job=True,
    )
    take_notices(db, [notice])
    write(db, facts, Record(consumed=request))


async def _send(context: JobContext, errand: Errand) -> None:
    repo = context.repo
    match errand:
        case Reaction():
            try:
                await repo.issues.react(errand.comment_id, errand.content)
            except NotFound:
                log.info("Comment %d was deleted before Ralph could react", errand.comment_id)
        case Reply():
            await say(repo, errand.place, errand.key, errand.body)
        case Cancellation():
            launch = await context.services.database.read(launches.find, errand.launch_id)
            for job in await context.actions_runs(launch) if launch else []:
                if job.status != "completed":
                    await repo.actions.cancel(job.id)


async def _dispatch(context: JobContext, facts: Facts, run: Run) -> None:
    """The launch is stored first and only its id is sent, so a doubled dispatch is harmless."""
    database, launch = context.services.database, facts.launch
    if launch is None:
        now = time.time()
        launch = Launch(id=secrets.token_hex(10), run_id=run.id, created_at=now, heard_at=now)
        run = moved(run.but(launch_id=launch.id), "starting")
        run = run.under(workflow_branch=(await context.info()).default_branch)
        await database.write(_store_launch, facts, run, launch)
        about(launch=launch.id)
        log.info("Asking GitHub Actions for a runner")
    elif await context.actions_runs(launch):
        await database.write(launches.change, launch, state="dispatched", heard_at=time.time())
        return
    try:
        await context.repo.actions.dispatch(WORKFLOW_PATH, run.terms.workflow_branch, {"launch": launch.id})
    except Refused as error:
        if error.status == 401:
            raise
        refused = halted(run, await _why_refused(context, run, error))
        await record(context, replace(facts, run=run, launch=launch), Record(refused))
    else:
        await database.write(launches.change, launch, state="dispatched", heard_at=time.time())


def _store_launch(db: Connection, facts: Facts, run: Run, launch: Launch) -> None:
    write(db, facts, Record(run))
    launches.create(db, launch)


async def _why_refused(context: JobContext, run: Run, error: Refused) -> Halt:
    if error.says("disabled workflow"):
        return messages.disabled_workflow()
    if not isinstance(error, NotFound):
        return messages.dispatch_refused(error.message)
    branch = run.terms.workflow_branch
    workflow = await offered_workflow(context.services.settings, context.repo, branch, run.ordered.config)
    return messages.missing_workflow(branch, workflow)


async def _ask_for_repair(context: JobContext, facts: Facts, checks: list[CheckRun]) -> Record:
    memory = facts.memory
    failure = await read_ci_failure(context.repo, checks)
    ask = Ask(
        cause="red_ci", place=facts.job.pull_number or facts.job.number, at=facts.now, ci_failure=failure
    )
    seen = [check.id for check in facts.branch.red] if facts.branch else []
    return Record(memory=memory.but(asks=[*memory.asks, ask], ci_seen=seen, ci_repairs=memory.ci_repairs + 1))
