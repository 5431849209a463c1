"""Takes a run's result to GitHub: onto the branch and into a pull request, or aside under refs/ralph/."""

from contextlib import suppress
from dataclasses import replace

from bot.core.changes import Change
from bot.core.errors import Halt
from bot.core.result import RunResult
from bot.publish.commits import publish_change
from bot.publish.pulls import offer
from bot.publish.refs import Overtaken, Published, advance, work_ref
from bot.report import messages
from bot.report.commit import commit_message
from bot.server.decision.facts import Facts
from bot.server.decision.steps import Record, ended, halted, moved
from bot.server.effects.new_base import on_new_base
from bot.server.effects.pictures import with_album
from bot.server.effects.task_pulls import publish_tasks
from bot.server.fetching.context import JobContext
from bot.store import blobs
from bot.store.records import Run


async def publish(context: JobContext, facts: Facts, run: Run, result: RunResult) -> Record:
    facts, run = await with_album(context, facts, run, result)
    record = await _publish_work(context, facts, run, result)
    return replace(record, memory=record.memory or facts.memory)


async def _publish_work(context: JobContext, facts: Facts, run: Run, result: RunResult) -> Record:
    if record := await publish_tasks(context, facts, run, result):
        return record
    change = result.change
    if change is None:
        return Record(ended(run, result.but(offered=False)))
    try:
        if not result.offered:
            return Record(ended(await _kept(context, facts, run, change), result))
        if result.proof and result.proof.tree != change.tree:
            raise messages.tree_mismatch(result.proof.tree, change.tree)
        if run.needs_approval:
            return Record(moved(await _kept(context, facts, run, change), "waiting", "approval"))
        return await _offer(context, facts, run, result, change)
    except Halt as halt:
        if again := await on_new_base(context, run, halt):
            return Record(again)
        run = halted(run, halt)
        if result.offered:
            # What kept it off the branch may not keep it from being saved.
            with suppress(Halt):
                run = await _kept(context, facts, run, change)
        return Record(run)


async def _offer(context: JobContext, facts: Facts, run: Run, result: RunResult, change: Change) -> Record:
    branch = context.branch
    ref = f"refs/heads/{branch}"
    pushed = await _rewound(context, run, branch) or await _commit(context, facts, run, change, ref)
    if isinstance(pushed, Overtaken):
        return Record(await _to_replay(context, run, pushed.head))
    run = ended(run.under(commit=pushed.commit, ref=ref), result)
    base = facts.open_pull.base.ref if facts.open_pull else run.terms.base_branch
    pull = await offer(context.repo, branch, base, facts.report(run))
    return Record(
        run.under(pull_number=pull.number),
        facts.memory.but(
            proven=pushed.commit, proven_by=run.id, marked_stale=None, closes=facts.report(run).closes
        ),
        job={"pull_number": pull.number, "base_branch": pull.base.ref},
    )


async def _kept(context: JobContext, facts: Facts, run: Run, change: Change) -> Run:
    ref = work_ref(run.id, change.commit[:12])
    kept = await _commit(context, facts, run, change, ref)
    return run.under(commit=kept.commit, ref=ref) if isinstance(kept, Published) else run


async def _commit(
    context: JobContext, facts: Facts, run: Run, change: Change, ref: str
) -> Published | Overtaken:
    if run.terms.commit:
        # The very commit that was approved.
        return await advance(context.repo, ref, run.terms.commit)

    async def read_blob(sha: str) -> bytes:
        return await blobs.content(context.services.database, run.id, blobs.FILES + sha)

    order = run.ordered
    known = {order.base: order.base, order.start: order.start}
    message = commit_message(facts.report(run), change)
    return await publish_change(
        context.repo, change, ref, message, read_blob, known, order.config.boundaries.never_touch
    )


async def _rewound(context: JobContext, run: Run, branch: str) -> Overtaken | None:
    """A fast-forward would bring back the commits that a person has just taken off the branch."""
    git, began_at = context.repo.git, run.terms.branch_head
    head = await git.branch_head(branch) if began_at else None
    if began_at and head and head != began_at and (await git.compare(head, began_at)).head_contains_base:
        return Overtaken(head)
    return None


async def _to_replay(context: JobContext, run: Run, head: str) -> Run:
    git, order = context.repo.git, run.ordered
    base = order.base
    # The person may have merged a newer base, whose commits are no part of the pull request.
    if tip := await git.branch_head(run.terms.base_branch):
        shared = (await git.compare(tip, head)).merge_base
        if (await git.compare(base, shared)).head_contains_base:
            base = shared
    again = moved(run, "queued").but(order=order.but(start=head, base=base), result=None)
    return again.under(branch_head=head, commit=None, ref="", relaunched_for="overtaken")
