"""Decides what the tasks are."""

from bot.core.errors import Halt, InputError
from bot.core.events import Event
from bot.core.order import Order
from bot.core.outcomes import Outcome
from bot.core.plan import Plan, linked
from bot.core.reasons import Reason
from bot.core.task_lists import plan_in_document
from bot.core.tasks import WHOLE_REQUEST, Task, request_as_task
from bot.engines.base import Call
from bot.loop.answers import PlannedTask, PlannerAnswer
from bot.loop.context import RunContext
from bot.loop.prompts import render

TRIES = 2


def requested_plan(order: Order) -> Plan:
    """The tasks that the order or its issue lists, or else the request as one task. No model is called."""
    brief = order.brief
    if order.plan:
        return order.plan
    if brief.parts:
        return Plan(tasks=[part.task for part in brief.parts])
    if brief.issue is not None and (plan := plan_in_document(brief.body, "The issue", is_issue=True)):
        could_overlap = len(plan.tasks) > 1 and order.config.limits.max_parallel > 1
        return plan.but(ordering="planner") if plan.ordering == "written" and could_overlap else plan
    return Plan(tasks=[request_as_task(brief.title)])


def first_plan(run: RunContext) -> Plan:
    """The requested plan, which in PM mode the planner leads if the engine can't take the `delegate` tool."""
    plan = requested_plan(run.order)
    if not run.config.pm_mode or run.engines.worker.has_tools:
        return plan
    if [task.id for task in plan.tasks] == [WHOLE_REQUEST]:
        return Plan(ordering="planner")
    return plan.but(ordering="planner") if plan.ordering == "written" and len(plan.tasks) > 1 else plan


async def ask_planner(run: RunContext, given: Plan) -> Plan:
    run.journal.progress("planning")
    request, problem = request_as_task(run.order.brief.title), ""
    async with run.workspace.worktree(run.state.head, setup=False) as worktree:
        for _ in range(TRIES):
            call = Call(
                prompt=render(
                    "planner",
                    brief=run.order.brief,
                    config=run.config,
                    messages=run.state.messages,
                    tasks=given.tasks,
                    problem=problem,
                ),
                role="planner",
                title=request.title,
                worktree=worktree,
                answer=PlannerAnswer,
                read_only=True,
                images=run.images,
            )
            reply = await run.calls.make(run.engines.worker, request, call)
            try:
                if reply.answer is None:
                    raise InputError(reply.failure.message if reply.failure else "There was no answer.")
                tasks = checked_plan(reply.answer.tasks, given.tasks, run.engines.worker.cheap_model)
            except InputError as error:
                problem = str(error)
            else:
                return Plan(tasks=tasks, file=given.file)
    reason = f"The planner gave no usable plan in {TRIES} tries: {problem}"
    if not given.tasks:
        raise Halt(Outcome.FAILED, Reason.BAD_PLAN, reason, "Write the tasks as a checklist or as YAML.")
    run.journal.emit(
        Event(kind="error", role="planner", text=f"{reason} The tasks run in the order written.")
    )
    return given.but(ordering="written")


def checked_plan(planned: list[PlannedTask], given: list[Task], cheap_model: str | None) -> list[Task]:
    """The planner's tasks. To `given` ones it may only add dependencies and a model."""
    if not planned:
        raise InputError("The plan has no tasks.")
    tasks = linked(
        [
            Task(**entry.model_dump(exclude={"trivial"}), model=cheap_model if entry.trivial else None)
            for entry in planned
        ]
    )
    if not given:
        return tasks
    known = {task.title: task.id for task in given} | {task.id: task.id for task in given}
    ids: dict[str, str] = {}
    for task in tasks:
        if (name := known.get(task.id) or known.get(task.title)) is None or name in ids.values():
            raise InputError(f"'{task.title}' is not one of the given tasks, or is in the plan twice.")
        ids[task.id] = name
    found = {ids[task.id]: task for task in tasks}
    if dropped := [task.id for task in given if task.id not in found]:
        raise InputError(f"The plan leaves out {', '.join(dropped)}.")
    return linked(
        [
            task.after([*task.depends_on, *(ids[name] for name in found[task.id].depends_on)]).but(
                model=task.model or found[task.id].model
            )
            for task in given
        ]
    )
