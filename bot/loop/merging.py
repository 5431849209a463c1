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

    async def merge(self, ours: str, theirs: str, task: Task) -> str | Ending:
        """Merges two commits, with an agent's help if they conflict or break together."""
        merge = await self._repository.merge(ours, theirs)
        origin = await self._repository.commit(merge.tree, [ours, theirs], task.title)
        record = self._run.state.repairs.setdefault(f"{ours} {theirs}", WorkRecord(origin=origin))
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
        """Moves `work`, which was done on `old`, onto `new`."""
        if isinstance(merged := await self.merge(work, await self._as_child(new, old), task), Ending):
            return merged
        tree = await self._repository.tree_of(merged)
        return await self._repository.commit(tree, [merged, new], task.title)

    async def carry_over(self, record: WorkRecord, old: str, new: str) -> None:
        """Moves failed work along if it doesn't conflict. Else its kept commit would undo `new`."""
        if record.commit and (moved := await self.carried(record.commit, old, new)):
            record.commit, record.proof, record.critique = moved, None, None

    async def carried(self, work: str, old: str, new: str) -> str | None:
        """Like `replay`, with no gates and no agent. None if there is a conflict."""
        merge = await self._repository.merge(work, await self._as_child(new, old))
        if merge.conflicts:
            return None
        return await self._repository.commit(merge.tree, [work, new], "Carried over")

    async def _as_child(self, new: str, old: str) -> str:
        """The tree of `new` as a child of `old`, so that a merge with it drops what a person has dropped."""
        return await self._repository.commit(await self._repository.tree_of(new), [old], "Moved")


async def merge_cleanly(repository: Repository, ours: str, theirs: str, message: str) -> str | list[str]:
    """The merge commit, made with no gates and no agent, or else the paths that conflict."""
    merge = await repository.merge(ours, theirs)
    return merge.conflicts or await repository.commit(merge.tree, [ours, theirs], message)


def merge_of(task: Task) -> Task:
    return Task(id=task.id, title=f"Merge: {task.title}", description=task.description)
