"""Finds what holds a run back: a blocker, a pull request that closes its issue, or the queue."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from bot.core.config import Config
from bot.core.errors import InputError
from bot.core.holds import Hold
from bot.github.links import blocker_hold, pull_request_hold
from bot.server.decision.facts import Facts
from bot.store import queue
from bot.store.records import Run

if TYPE_CHECKING:
    from bot.server.fetching.context import JobContext


async def with_hold(context: "JobContext", facts: Facts, run: Run) -> Facts:
    terms, brief = run.terms, run.ordered.brief
    if terms.hold and terms.hold.reason == "has_pull_request":
        return replace(facts, hold=terms.hold)

    async def blockers() -> Hold | None:
        # What has a pull request has begun, and nothing should keep its reviews from being answered.
        if terms.pull_number:
            return None
        return await context.once((run.id, "blockers"), lambda: blocker_hold(context.repo, brief))

    if not run.awaits_turn:
        return replace(facts, hold=await blockers())
    limits = (await current_config(context, run)).limits
    line = await context.services.database.read(queue.read, facts.job.repository_id, facts.job.id)
    place = line.holds(limits.max_runs, limits.max_open_prs).get(facts.job.id)

    async def rivals() -> Hold | None:
        is_unasked = terms.cause == "label" and not (terms.pull_number or terms.workflow_branch)
        if not is_unasked or (terms.hold and place):
            return None
        return await context.once((run.id, "rivals"), lambda: pull_request_hold(context.repo, brief))

    rival, blocker = await asyncio.gather(rivals(), blockers())
    return replace(facts, hold=rival or blocker or place, behind_unread=line.arriving > 0)


async def current_config(context: "JobContext", run: Run) -> Config:
    """A config that has broken meanwhile leaves the run with the one that it was given."""
    with suppress(InputError):
        return (await context.config()).with_engine(run.terms.engine, run.terms.model)
    return run.ordered.config
