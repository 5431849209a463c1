"""Brings two lines of work together: tasks with each other, and the run with a branch that has moved."""

from bot.core.ending import Ending
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.tasks import Task
from bot.loop.assignment import MergeAssignment
from bot.loop.attempts import Attempts
from bot.loop.context import RunContext
from bot.loop.state import WorkRecord
from bot.proof.prover import Prover
from bot.workspace import Repository


class Merger:
    """`merge` and `replay` give a commit that passes the gates, or the reason why there is none."""

    def __init__(self, run: RunContext, prover: Prover) -> None:
        self._run = run
        self._repository = run.repository
        self._prover = prover

    async def merge(self, ours: str, theirs: str, task: Task, name: str = "") -> str | Ending:
        """Merges two commits, with an agent's help if they conflict or break together.

        `name` finds the agent's work again in a later launch, if the two commits are made anew in each.
        """
        merge = await self._repository.merge(ours, theirs)
        origin = await self._repository.commit(merge.tree, [ours, theirs], task.title)
        record = self._run.state.repairs.setdefault(name or f"{ours} {theirs}", WorkRecord(origin=origin))
        assignment = MergeAssignment(
            task=task,
            record=record,
            parents=[ours, theirs],
            prover=self._prover,
            compared_with=ours,
            conflicts=merge.conflicts,
        )
        ending = await Attempts(self._run, assignment).until_ended()
        if ending.outcome.is_proven and record.commit:
            return record.commit
        if ending.outcome is Outcome.BLOCKED:
            return ending
        return ending.but(reason_code=Reason.MERGE_FAILED, reason=f"{task.title}: {ending.reason}")

    async def replay(self, work: str, old: str, new: str, task: Task) -> str | Ending:
        """Moves `work`, which was done on `old`, onto `new`. That is `new` itself if no work is left."""
        ours, theirs = await _sides_of_move(self._repository, work, old, new)
        if not await self._repository.changes(old, ours):
            return new
        if isinstance(merged := await self.merge(ours, theirs, task, f"{work} {new}"), Ending):
            return merged
        return await _moved(self._repository, await self._repository.tree_of(merged), merged, old, new)


async def carried(repository: Repository, work: str, old: str, new: str) -> tuple[str, list[str]]:
    """Like `Merger.replay`, with no gates and no agent. Also gives the conflicts, which stay as in `new`."""
    merge = await repository.merge(*await _sides_of_move(repository, work, old, new))
    tree = await repository.tree_with(merge.tree, await repository.entries_at(new, merge.conflicts))
    if tree == await repository.tree_of(new):
        return new, merge.conflicts
    return await _moved(repository, tree, work, old, new), merge.conflicts


async def _moved(repository: Repository, tree: str, work: str, old: str, new: str) -> str:
    """A commit of moved work. It keeps the work's history only if it lacks none of that history's content."""
    parents = [work, new] if await repository.is_ancestor(old, new) else [new]
    return await repository.commit(tree, parents, "Moved work")


async def _sides_of_move(repository: Repository, work: str, old: str, new: str) -> tuple[str, str]:
    """The two commits whose merge moves `work` from `old` to `new`, and brings back nothing that was dropped.

    The merge is measured from `old`, however the history was rewritten. A file's change that the history has
    taken at some point is left out, so that a later revert or deletion stands.
    """

    async def on_old(commit: str) -> str:
        return await repository.commit(await repository.tree_of(commit), [old], "Moved")

    async def edits(before: str, after: str) -> set[tuple[str, bool]]:
        return {(entry.path, entry.sha is None) for entry in await repository.changes(before, after)}

    if not await repository.is_ancestor(old, work):
        work = await on_old(work)
    own, taken = await edits(old, work), set[str]()
    query = "\n".join([new, f"^{old}", "--", *(path for path, _ in own if "\n" not in path), ""])
    history = (
        await repository.git("rev-list", "--full-history", "--stdin", stdin=query.encode()) if own else ""
    )
    for commit in history.split():
        merge = await repository.merge(work, await on_old(commit))
        lacking = {*merge.conflicts, *(path for path, _ in await edits(commit, merge.tree))}
        taken |= {path for path, _ in own & await edits(old, commit)} - lacking
    return await repository.restore(work, old, taken) if taken else work, await on_old(new)


async def merge_cleanly(repository: Repository, ours: str, theirs: str, message: str) -> str | list[str]:
    """The merge commit, made with no gates and no agent, or else the paths that conflict."""
    merge = await repository.merge(ours, theirs)
    return merge.conflicts or await repository.commit(merge.tree, [ours, theirs], message)


def merge_of(task: Task) -> Task:
    return Task(id=task.id, title=f"Merge: {task.title}", description=task.description)
