"""A plan's separate commits: failed tasks' kept work, and with `branch_per_task` a pull request each."""

from dataclasses import replace

from bot.core.errors import InputError
from bot.core.order import Order
from bot.core.plan import Plan, find_cycle, in_order, without
from bot.core.result import RunResult
from bot.core.task_lists import plan_in_document
from bot.publish.checks import show_checks
from bot.publish.refs import issue_branch
from bot.publish.tasks import builds_on, keep_tasks, offer_tasks, offered_tasks, task_report
from bot.report import backlog
from bot.server.decision.facts import Facts
from bot.server.decision.steps import Record, Restack, ended, moved
from bot.server.effects.status import dispensable
from bot.server.fetching.context import JobContext
from bot.store import blobs
from bot.store.records import Memory, Run, TaskPull


async def publish_tasks(context: JobContext, facts: Facts, run: Run, result: RunResult) -> Record | None:
    """None once only the run's own change is left to publish."""

    async def read_blob(sha: str) -> bytes:
        return await blobs.content(context.services.database, run.id, blobs.FILES + sha)

    order = run.ordered
    if any(task.change and task.change.commit not in run.terms.kept for task in result.tasks):
        result, commits = await keep_tasks(context.repo, order, facts.report(run), read_blob)
        kept = {task.change.commit: commits[task.id] for task in result.tasks if task.change}
        return Record(run.but(result=result).under(kept=kept))
    if not offered_tasks(order, result):
        return None
    if run.needs_approval:
        return Record(moved(run, "waiting", "approval"))
    return await _offer(context, facts, run)


async def _offer(context: JobContext, facts: Facts, run: Run) -> Record:
    order, stem, memory = run.ordered, issue_branch(facts.job.number), facts.memory
    result, pulls = await offer_tasks(context.repo, order, facts.report(run), stem, run.terms.base_branch)
    numbers = {task: pull.number for task, pull in pulls.items()}
    run = ended(run.under(task_pulls=numbers), result)
    stack = [pull for pull in memory.task_pulls if pull.number not in numbers.values()]
    for task in result.tasks:
        if task.id in pulls:
            report = task_report(order, facts.report(run), task)
            async with dispensable(context):
                await show_checks(context.repo, facts.report(run).task_commits[task.id], report)
            needs = [numbers[name] for name in builds_on(result, task)]
            stack.append(TaskPull(task=task.id, run_id=run.id, number=numbers[task.id], needs=needs))
    planned = {task.id: task.depends_on for task in result.tasks} | memory.task_order
    return _with_stack(run, memory.but(task_order=planned), stack)


async def restack(context: JobContext, facts: Facts, step: Restack) -> Record:
    for number, base in step.bases.items():
        async with dispensable(context):
            await context.repo.pulls.edit(number, base=base)
    merged = [p.run_id for p in step.stack if p.state == "merged" and p not in facts.memory.task_pulls]
    return replace(_with_stack(None, facts.memory, step.stack), merged=merged)


def _with_stack(run: Run | None, memory: Memory, stack: list[TaskPull]) -> Record:
    still_open = sum(pull.state == "open" for pull in stack)
    return Record(run, memory.but(task_pulls=stack), job={"task_pulls": still_open})


def less_offered(order: Order, memory: Memory) -> Order:
    """Without the tasks that have a pull request, or build on an open one. Raises Halt if none is left."""
    brief, continues = order.brief, order.start != order.base
    if continues:
        order = order.but(config=order.config.but(branch_per_task=False))
    offered = {pull.task: pull.state for pull in memory.task_pulls if pull.state != "closed"}
    if not offered or (continues and brief.has_feedback):
        return order
    try:
        listed = Plan(tasks=[part.task for part in brief.parts]) if brief.parts else None
        listed = listed or plan_in_document(brief.body, "The issue", is_issue=True)
    except InputError as error:
        raise backlog.no_plan(str(error)) from error
    if listed is None:
        return order
    ids = {task.id for task in listed.tasks}
    tasks = [
        task.after([*task.depends_on, *(name for name in memory.task_order.get(task.id, []) if name in ids)])
        for task in listed.tasks
    ]
    if find_cycle({task.id: task.depends_on for task in tasks}):
        tasks = listed.tasks
    unmerged: set[str] = set()
    for task in in_order(tasks):
        if offered.get(task.id) == "open" or unmerged.intersection(task.depends_on):
            unmerged.add(task.id)
    if not (left := without(tasks, unmerged | set(offered))):
        raise backlog.every_task_offered()
    return order.but(plan=Plan(tasks=left), brief=brief.but(lacks_tasks=brief.lacks_tasks or bool(unmerged)))
