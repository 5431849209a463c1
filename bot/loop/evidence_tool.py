"""The tool with which a worker sees, before it answers, which of its lines the tests need."""

from pydantic import BaseModel

from bot.core.errors import Halt
from bot.engines.base import Tool
from bot.loop import feedback
from bot.loop.assignment import Assignment
from bot.loop.browsing import checks_of
from bot.loop.context import RunContext
from bot.loop.own_lines import own_to_review
from bot.proof.pipeline import Candidate
from bot.workspace import Worktree

DESCRIPTION = (
    "Runs the tests on your files as they are now, undoes each changed block, and says which blocks no "
    "test needs. It takes a run of the whole suite or more, so call it when you think that you are done."
)


class _Nothing(BaseModel, defer_build=True):
    pass


def evidence_tool(run: RunContext, assignment: Assignment, worktree: Worktree) -> Tool | None:
    """The tool, where it can be of use. Its runs are kept by tree, so the proof doesn't repeat them."""
    prover = assignment.prover
    # A worker keeps its turn at the shared services until it ends, so the tool's tests would wait for ever.
    if run.config.network.ports or run.order.read_only or "test" not in prover.gates:
        return None
    if not (assignment.answers_request and run.engines.worker.has_tools):
        return None

    async def show(_: _Nothing) -> str:
        try:
            tree, title = await worktree.snapshot(), assignment.task.title
            commit = await run.repository.commit(tree, assignment.parents, title)
            labelled = await prover.label(Candidate(commit, checks_of(run, assignment)))
            own = await own_to_review(run.repository, run.order.start, commit, labelled.blocks)
            return feedback.on_request(labelled, own)
        except Halt as halt:
            return run.journal.mask(f"{halt.ending.reason} {halt.ending.fix}".strip())

    return Tool("evidence", DESCRIPTION, _Nothing, show)
