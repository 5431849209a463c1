"""Writes a `Record`: the one way in which the reconciler changes a run."""

import logging

from sqlalchemy import Connection

from bot.server.facts import Facts
from bot.server.looking import Looking
from bot.server.steps import Record, with_errands
from bot.store import blobs, jobs, launches, runs
from bot.store.records import Cancellation, Run

# The other columns are the runner's, and may have changed since they were read.
_COLUMNS = ("state", "waiting_for", "until", "launch_id", "terms", "order", "result")

log = logging.getLogger(__name__)


async def record(looking: Looking, facts: Facts, change: Record) -> None:
    """Raises Outdated, and writes nothing, if the lease is gone or a runner has claimed or finished."""
    await looking.services.database.write(write, facts, change)
    if facts.launch:
        looking.services.inbox_news.ring()
    if (run := change.run) and facts.run and run.state != facts.run.state:
        state = run.result.outcome if run.result and run.state == "done" else run.state
        log.info("%s#%d, run %s: %s", facts.job.repository, facts.job.number, run.id, state)


def write(db: Connection, facts: Facts, change: Record) -> None:
    memory, launch, before = change.memory or facts.memory, facts.launch, facts.run
    lets_go = change.run is not None and change.run.launch_id is None
    fenced = launch if launch and lets_go and launch.state != "finished" else None
    if fenced:
        memory = with_errands(memory, Cancellation(launch_id=fenced.id))
    jobs.change(db, facts.job, memory=memory, **change.job)
    if fenced:
        launches.change(db, fenced, state="fenced")
    if before and change.run:
        _save(db, before, change.run)
    if before and change.signal:
        runs.send(db, before.id, change.signal, change.consumed.sender if change.consumed else "")
    if change.merged:
        runs.change(db, change.merged, merged=True)
    if change.consumed:
        jobs.consume(db, change.consumed.id)


def _save(db: Connection, before: Run, run: Run) -> None:
    if changed := {
        name: getattr(run, name) for name in _COLUMNS if getattr(run, name) != getattr(before, name)
    }:
        runs.change(db, run.id, **changed)
    if run.state == "done" != before.state and run.result:
        runs.end(db, run.id, run.result)
        if run.terms.commit:
            blobs.remove(db, run.id, blobs.FILES)
