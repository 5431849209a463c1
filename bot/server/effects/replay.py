"""Work that can't be published as it is goes back to a runner, to be moved and proven again."""

from bot.core.errors import Halt
from bot.core.goals import FollowUp
from bot.core.order import Order
from bot.core.reasons import Reason
from bot.publish.refs import Overtaken
from bot.report import halts
from bot.server.decision.steps import moved
from bot.server.fetching.context import JobContext
from bot.store.records import Run

MAX_NEW_BASES = 3


async def rewound(context: JobContext, run: Run) -> Overtaken | None:
    """Detects a branch that a person has moved back, whose dropped commits a push would restore."""
    git, began_at = context.repo.git, run.terms.branch_head
    head = await git.branch_head(context.branch) if began_at else None
    if began_at and head and head != began_at and (await git.compare(head, began_at)).head_contains_base:
        return Overtaken(head)
    return None


async def on_new_head(context: JobContext, run: Run, head: str) -> Run:
    """The run, queued again on a head that a person has pushed. Raises Halt."""
    git, order = context.repo.git, run.ordered
    base = order.base
    # The person may have merged a newer base, whose commits are no part of the pull request.
    if tip := await git.branch_head(run.terms.base_branch):
        if (shared := (await git.compare(tip, head)).merge_base) is None:
            raise halts.unrelated_history(context.branch, run.terms.base_branch)
        if (await git.compare(base, shared)).head_contains_base:
            base = shared
    return _again(run, order.moved_to(base=base, start=head)).with_handling(
        branch_head=head, relaunched_for="overtaken"
    )


async def on_new_base(context: JobContext, run: Run, refusal: Halt) -> Run | None:
    """The run, queued again on the newest base, if GitHub refused it for lagging behind a workflow."""
    if refusal.ending.reason_code != Reason.WORKFLOW_MOVED or run.terms.new_bases >= MAX_NEW_BASES:
        return None
    order, tip = run.ordered, await context.repo.git.branch_head(run.terms.base_branch)
    if tip is None or tip == order.base:
        return None
    return _again(run, on_base(order, tip)).with_handling(
        relaunched_for="base_moved", new_bases=run.terms.new_bases + 1
    )


def on_base(order: Order, tip: str) -> Order:
    """The order on a new base. Work that is on no branch yet starts there, with no merge commit."""
    return order.moved_to(base=tip, start=order.start if isinstance(order.goal, FollowUp) else tip)


def _again(run: Run, order: Order) -> Run:
    return moved(run, "queued").but(order=order, result=None).with_handling(commit=None, kept={})
