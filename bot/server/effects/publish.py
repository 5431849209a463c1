"""Takes a run's result to GitHub: onto the branch and into a pull request, or aside under refs/ralph/."""

from contextlib import suppress
from dataclasses import replace

from bot.core.changes import Change
from bot.core.errors import Halt
from bot.core.result import RunResult
from bot.publish.commits import publish_change
from bot.publish.pulls import offer
from bot.publish.refs import Overtaken, Published, advance, work_ref
from bot.report import halts
from bot.report.commit import commit_message
from bot.server.decision.facts import Facts
from bot.server.decision.steps import SaveChanges, ended, halted, moved
from bot.server.effects.pictures import with_screenshots
from bot.server.effects.replay import on_new_base, on_new_head, rewound
from bot.server.effects.task_pulls import next_task_change, publish_tasks
from bot.server.fetching.context import JobContext
from bot.store import blobs
from bot.store.records import Run, StopCause


async def publish(context: JobContext, facts: Facts, run: Run, result: RunResult) -> SaveChanges:
    facts, run = await with_screenshots(context, facts, run, result)
    record = await _publish_work(context, facts, run, result)
    return replace(record, job_state=record.job_state or facts.job_state)


async def stop_publishing(
    context: JobContext, facts: Facts, run: Run, result: RunResult, cause: StopCause
) -> SaveChanges:
    """For work that a pull request already shows, the stop came too late: it gets its checks and report."""
    branch, change = next_task_change(context, run, result) or (context.branch, result.change)
    head = await context.repo.git.branch_head(branch)
    is_pushed = False
    if change and head and head != run.terms.branch_head and not run.needs_approval:
        is_pushed = (await context.repo.git.commit(head)).tree == change.tree
    if is_pushed and await context.repo.pulls.from_branch(branch):
        return await publish(context, facts, run, result)
    return SaveChanges(
        halted(run, halts.stopped(cause, has_published=is_pushed or bool(run.terms.task_pulls)))
    )


async def _publish_work(context: JobContext, facts: Facts, run: Run, result: RunResult) -> SaveChanges:
    if record := await publish_tasks(context, facts, run, result):
        return record
    change = result.change
    if change is None:
        return SaveChanges(ended(run, result.but(offered=False)))
    try:
        if not result.offered:
            return SaveChanges(ended(await _kept(context, facts, run, change), result))
        if result.proof and result.proof.tree != change.tree:
            raise halts.tree_mismatch(result.proof.tree, change.tree)
        if run.needs_approval:
            return SaveChanges(moved(await _kept(context, facts, run, change), "waiting", "approval"))
        return await _offer(context, facts, run, result, change)
    except Halt as halt:
        if again := await on_new_base(context, run, halt):
            return SaveChanges(again)
        run = halted(run, halt)
        if result.offered:
            # What kept it off the branch may not keep it from being saved.
            with suppress(Halt):
                run = await _kept(context, facts, run, change)
        return SaveChanges(run)


async def _offer(
    context: JobContext, facts: Facts, run: Run, result: RunResult, change: Change
) -> SaveChanges:
    branch = context.branch
    ref = f"refs/heads/{branch}"
    base = facts.open_pull.base.ref if facts.open_pull else run.terms.base_branch
    if not await context.repo.git.branch_head(base):
        raise halts.missing_base(base)
    pushed = await rewound(context, run) or await _commit(context, facts, run, change, ref)
    if isinstance(pushed, Overtaken):
        return SaveChanges(await on_new_head(context, run, pushed.head))
    run = ended(run.with_handling(commit=pushed.commit), result)
    pull = await offer(context.repo, branch, base, facts.report(run))
    return SaveChanges(
        run.with_handling(pull_number=pull.number),
        facts.job_state.but(
            proven=pushed.commit, proven_by=run.id, marked_stale=None, closes=facts.report(run).closes
        ),
        job={"pull_number": pull.number, "base_branch": pull.base.ref},
    )


async def _kept(context: JobContext, facts: Facts, run: Run, change: Change) -> Run:
    ref = work_ref(run.id, change.commit[:12])
    kept = await _commit(context, facts, run, change, ref)
    return run.with_handling(commit=kept.commit) if isinstance(kept, Published) else run


async def _commit(
    context: JobContext, facts: Facts, run: Run, change: Change, ref: str
) -> Published | Overtaken:
    if run.terms.commit:
        # The very commit that was approved.
        return await advance(context.repo, ref, run.terms.commit)

    order, read_blob = run.ordered, context.blob_reader(run, blobs.FILES)
    known = {order.base: order.base, order.start: order.start}
    message = commit_message(facts.report(run), change)
    return await publish_change(
        context.repo, change, ref, message, read_blob, known, order.config.boundaries.never_touch
    )
