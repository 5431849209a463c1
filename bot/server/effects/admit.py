"""Gives a run one of its repository's places."""

from sqlalchemy import Connection

from bot.github.issue_briefs import without_closed
from bot.server.decision.facts import Facts
from bot.server.decision.steps import SaveChanges, moved
from bot.server.effects.record import write
from bot.server.effects.replay import on_base
from bot.server.fetching.context import JobContext
from bot.store import jobs, queue, runs
from bot.store.database import take_turns
from bot.store.records import Run


async def admit(context: JobContext, facts: Facts, run: Run) -> None:
    """Admits the run, or raises Outdated if another has taken the place."""
    job, limits = facts.job, (await context.current_config(run)).limits
    is_stale = run.terms.needs_fresh_base and not (run.terms.pull_number or run.result)
    # A run with a result has waited to open its next task's pull request.
    admitted = moved(
        await _refreshed(context, run) if is_stale else run, "publishing" if run.result else "queued"
    )

    def store(db: Connection) -> None:
        # Counting and taking are one turn, so two replicas can't both take the last place.
        take_turns(db, "jobs")
        if job.id in queue.read(db, job.repository_id, job.id).holds(limits.max_runs, limits.max_open_prs):
            raise jobs.Outdated
        write(
            db, facts, SaveChanges(admitted.with_handling(admitted=True, hold=None, needs_fresh_base=False))
        )
        if is_stale and run.checkpoint and not run.bundle:
            # It holds no work, and would only tie its tasks to the old base.
            runs.change(db, run.id, checkpoint=None)

    await context.services.database.write(store)


async def _refreshed(context: JobContext, run: Run) -> Run:
    """The run with the same frozen text, on the current base and under the current config."""
    order = run.ordered
    tip = await context.repo.git.branch_head(run.terms.base_branch) or order.base
    config = (await context.current_config(run)).but(branch_per_task=order.config.branch_per_task)
    brief = await without_closed(context.repo, order.brief)
    return run.but(order=on_base(order, tip).but(config=config, brief=brief))
