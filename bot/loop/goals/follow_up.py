"""Goes on with a branch that already holds work: merges the base into it, and acts on feedback."""

from bot.core.ending import Ending
from bot.core.order import Order
from bot.core.plan import Plan
from bot.core.tasks import Task, request_as_task
from bot.loop.goals.implement import ImplementRunner
from bot.loop.planner import requested_plan

BASE = Task(id="base", title="Merge the base branch")


def follow_up_plan(order: Order) -> Plan:
    """Feedback is one task, whatever tasks the issue lists."""
    if order.brief.has_feedback and not order.plan:
        return Plan(tasks=[request_as_task(order.brief.title)])
    return requested_plan(order)


class FollowUpRunner(ImplementRunner):
    async def _first_plan(self) -> Plan:
        order = self._run.order
        has_base = await self._run.repository.is_ancestor(order.base, order.start)
        return follow_up_plan(order) if has_base or order.brief.has_feedback else Plan()

    async def _catch_up(self) -> Ending | None:
        state, base = self._state, self._run.order.base
        if failure := await super()._catch_up():
            return failure
        if not await self._run.repository.is_ancestor(base, state.head):
            if isinstance(merged := await self._merger.merge(state.head, base, BASE), Ending):
                return merged
            state.head = merged
        return None
