"""Asks the planner for a plan, and runs no worker."""

from bot.core.ending import Ending
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.result import RunResult
from bot.loop.goals.base import GoalRunner
from bot.loop.planner import ask_planner, first_plan
from bot.loop.result import ResultBuilder


class _PlanResult(ResultBuilder):
    async def result(self) -> RunResult:
        return (await super().result()).but(plan=self._state.plan)


class PlanOnlyRunner(GoalRunner):
    result_builder = _PlanResult

    async def work(self) -> Ending:
        run, plan = self._run, first_plan(self._run)
        await run.guidance.check(plan.tasks)
        self._state.adopt((await ask_planner(run, plan)).first(run.order.max_tasks))
        return Ending(outcome=Outcome.NO_CHANGE, reason_code=Reason.DRY_RUN, reason="This was a dry run.")
