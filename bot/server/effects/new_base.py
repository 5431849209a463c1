"""GitHub refuses an App a branch whose workflows lag behind the base. Then the work moves to the new base."""

from bot.core.errors import Halt
from bot.server.decision.steps import moved
from bot.server.fetching.context import JobContext
from bot.store.records import Run

MAX_NEW_BASES = 3


async def on_new_base(context: JobContext, run: Run, refusal: Halt) -> Run | None:
    """The run, queued to go on from its checkpoint and be proven again. None if that would not help."""
    if refusal.code != "workflow_moved" or run.terms.new_bases >= MAX_NEW_BASES:
        return None
    order, tip = run.ordered, await context.repo.git.branch_head(run.terms.base_branch)
    if tip is None or tip == order.base:
        return None
    # Work that is not on a branch yet needs no merge commit.
    order = order.but(base=tip, start=tip if order.start == order.base else order.start)
    again = moved(run, "queued").but(order=order, result=None)
    return again.under(
        commit=None, ref="", kept={}, relaunched_for="base_moved", new_bases=run.terms.new_bases + 1
    )
