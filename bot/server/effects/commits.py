"""Chooses a run's base and start, so that its change is the branch's own work against the base as it is now.

Where the branch holds foreign commits, the run's base is a bridge: a commit with the base's files, whose
parents are the base's tip and those commits. Merging it measures the branch from them, so what the base has
dropped leaves the branch too. That is an ordinary merge, for a runner of any version.
"""

from collections.abc import Sequence

from bot.core.goals import FollowUp
from bot.github.errors import Refused
from bot.publish.refs import advance, work_ref
from bot.publish.rules import forbids_merges
from bot.report import halts
from bot.server.fetching.context import JobContext
from bot.server.fetching.history import foreign_commits, is_spent, proven_run
from bot.store.records import Cause, Run

_BRIDGE_MESSAGE = "Take the base branch as it is now"


async def with_first_commits(context: JobContext, run: Run, causes: Sequence[Cause]) -> Run:
    """A new run, on its commits. Only some causes are a reason to merge the base. Raises Halt."""
    git, branch, base_branch = context.repo.git, context.branch, run.terms.base_branch
    tip, head = run.ordered.base, await git.branch_head(branch)
    if head and not await git.contains(tip, head):
        head = await _head_unless_spent(context, tip, head)
    proven = await proven_run(context)
    run = run.with_handling(branch_head=head, bridges=proven.terms.bridges if proven and head else {})
    if head is None or (shared := (await git.compare(tip, head)).merge_base) == head:
        return _on(run, tip, tip)
    if shared is None:
        raise halts.unrelated_history(branch, base_branch)
    foreign = await foreign_commits(context, base_branch, tip, head)
    is_feedback = run.terms.pull_number and all(cause in ("review", "instruction") for cause in causes)
    if run.terms.their_branch and run.terms.place == context.job.number:
        is_feedback = False  # it is about their pull request as that is now
    if not foreign and (shared == tip or is_feedback):
        return _on(run, shared, head)
    if not await forbids_merges(context.repo, branch):
        return await _bridged(context, run, tip, head, foreign)
    if foreign or "conflict" in causes:
        raise halts.merge_forbidden(branch, base_branch)
    return _on(run, shared, head)


async def fork_point(context: JobContext, base_branch: str, branch: str, head: str) -> str:
    """Where a pull request's head left its base branch, from which GitHub shows its diff. Raises Halt."""
    if (tip := await context.repo.git.branch_head(base_branch)) is None:
        raise halts.missing_base(base_branch)
    if (shared := (await context.repo.git.compare(tip, head)).merge_base) is None:
        raise halts.unrelated_history(branch, base_branch)
    return shared


async def on_their_head(context: JobContext, run: Run, branch: str, head: str) -> Run:
    """The run on the head of someone else's branch, with nothing to merge into it. Raises Halt."""
    base = await fork_point(context, run.terms.base_branch, branch, head)
    return _on(run.with_handling(branch_head=head), base, head)


async def on_tip(context: JobContext, run: Run, tip: str) -> Run:
    """The run on a newer base. Work that is on no branch yet starts there, with no merge commit."""
    if not isinstance(run.ordered.goal, FollowUp):
        return _on(run, tip, tip)
    start = run.ordered.start
    foreign = await foreign_commits(context, run.terms.base_branch, tip, start, run)
    # The run's saved work may have merged its old base, even if the branch has not.
    dropped = [] if await context.repo.git.contains(tip, run.built_on) else [run.built_on]
    return await _bridged(context, run, tip, start, list(dict.fromkeys([*foreign, *dropped])))


async def on_head(context: JobContext, run: Run, head: str) -> Run:
    """The run on a head that a person has pushed. Raises Halt."""
    git, base, base_branch = context.repo.git, run.built_on, run.terms.base_branch
    run = run.with_handling(branch_head=head)
    if tip := await git.branch_head(base_branch):
        if (shared := (await git.compare(tip, head)).merge_base) is None:
            raise halts.unrelated_history(context.branch, base_branch)
        if foreign := await foreign_commits(context, base_branch, tip, head, run):
            return await _bridged(context, run, tip, head, foreign)
        # The person may have merged a newer base, whose commits are no part of the pull request.
        base = shared if await git.contains(shared, base) else base
    return _on(run, base, head)


async def _head_unless_spent(context: JobContext, tip: str, head: str) -> str | None:
    """Deletes a spent branch, unless that would close a pull request that builds on it, or is forbidden."""
    git, branch = context.repo.git, context.branch
    if not await is_spent(context, tip, head) or await context.repo.pulls.onto(branch):
        return head
    # GitHub can't make a deletion depend on the head, so that is read again at the last moment.
    if (latest := await git.branch_head(branch)) != head:
        return latest
    try:
        await git.delete_ref(f"refs/heads/{branch}")
    except Refused:
        return head
    return None


async def _bridged(context: JobContext, run: Run, tip: str, head: str, foreign: list[str]) -> Run:
    if not foreign:
        return _on(run, tip, head)
    git = context.repo.git
    bridge = await git.create_commit(_BRIDGE_MESSAGE, (await git.commit(tip)).tree, [tip, *foreign])
    await advance(context.repo, work_ref(run.id, f"base-{bridge[:12]}"), bridge)
    run = run.with_handling(bridges=run.terms.bridges | dict.fromkeys(foreign, bridge))
    # A branch with no work of its own has nothing to merge.
    return _on(run, tip, bridge) if head in foreign else _on(run, bridge, head).with_handling(bridged_tip=tip)


def _on(run: Run, base: str, start: str) -> Run:
    return run.but(order=run.ordered.moved_to(base=base, start=start)).with_handling(bridged_tip=None)
