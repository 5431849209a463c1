"""The work of single tasks: kept under refs/ralph/, or offered as a stack of pull requests."""

import re
from collections.abc import Mapping, Sequence

from bot.core.errors import Halt
from bot.core.order import Order
from bot.core.outcomes import Outcome, worst
from bot.core.plan import slug
from bot.core.reasons import Reason
from bot.core.result import RunResult
from bot.core.tasks import TaskResult
from bot.github.models import PullRequest
from bot.github.repository import GitHubRepository
from bot.publish.commits import publish_change
from bot.publish.pulls import offer
from bot.publish.refs import Published, advance, work_ref
from bot.publish.trees import ReadBlob
from bot.report import halts
from bot.report.commit import commit_message
from bot.report.model import Report

_TASK_BRANCH = re.compile(r"ralph/issue-([1-9][0-9]{0,8})-[0-9a-f]{6}-[0-9]+-[a-z0-9-]+")


def task_branch(stem: str, run_id: str, number: int, task_id: str) -> str:
    return f"{stem}-{run_id[:6]}-{number}-{slug(task_id)}"


def branch_of_task(stem: str, run_id: str, result: RunResult, task: TaskResult) -> str:
    return task_branch(stem, run_id, [each.id for each in result.tasks].index(task.id) + 1, task.id)


def issue_of_task_branch(branch: str) -> int | None:
    found = _TASK_BRANCH.fullmatch(branch)
    return int(found[1]) if found else None


def offered_tasks(order: Order, result: RunResult) -> list[TaskResult]:
    """Those that get a pull request each, every one after those that it builds on."""
    if not order.config.branch_per_task or result.outcome is Outcome.CANCELLED:
        return []
    return [task for task in result.tasks if task.change and task.outcome and task.outcome.is_proven]


def builds_on(result: RunResult, task: TaskResult) -> list[str]:
    ids = {other.change.commit: other.id for other in result.tasks if other.change}
    return [ids[parent] for parent in task.change.parents if parent in ids] if task.change else []


async def keep_tasks(
    repo: GitHubRepository, order: Order, report: Report, read_blob: ReadBlob
) -> tuple[RunResult, dict[str, str]]:
    """Gives GitHub's commit of each task's change, by the task's id. A change that can't be published is
    dropped from the result, and if it was proven, its task ends with the cause."""
    result, commits = report.ending, {}
    known = {order.base: order.base, order.start: order.start}
    for task in report.ending.tasks:
        if change := task.change:
            is_proven = bool(task.outcome and task.outcome.is_proven)
            ref, message = work_ref(order.run_id, change.commit[:12]), commit_message(report, change)
            try:
                if is_proven and task.proof and task.proof.tree != change.tree:
                    raise halts.tree_mismatch(task.proof.tree, change.tree)
                kept = await publish_change(
                    repo, change, ref, message, read_blob, known, order.config.boundaries.never_touch
                )
                if not isinstance(kept, Published):
                    raise halts.write_refused(f"to move `{ref}`", "it holds someone else's commit")
                commits[task.id] = known[change.commit] = kept.commit
            except Halt as halt:
                task = task.but(change=None)
                result = with_refusal(result, task, halt) if is_proven else _with_task(result, task)
    return result, commits


async def offer_tasks(
    repo: GitHubRepository, order: Order, report: Report, stem: str, base: str, draft: bool = True
) -> tuple[RunResult, dict[str, PullRequest]]:
    """Puts the commits that `keep_tasks` made on branches, with a pull request each."""
    result = report.ending
    pulls: dict[str, PullRequest] = {}
    for task in offered_tasks(order, result):
        needed = [pulls.get(name) for name in builds_on(result, task)]
        try:
            pulls[task.id] = await offer_task(repo, order, report, task, stem, base, needed, draft)
        except Halt as halt:
            result = with_refusal(result, task, halt)
    return result, pulls


async def offer_task(
    repo: GitHubRepository,
    order: Order,
    report: Report,
    task: TaskResult,
    stem: str,
    base: str,
    needed: Sequence[PullRequest | None],
    draft: bool = True,
) -> PullRequest:
    """`needed` are the pull requests of the tasks that it builds on. It targets the first that is open, or
    else `base`. Raises Halt."""
    if not all(pull and (pull.state == "open" or pull.merged_at) for pull in needed):
        raise Halt(
            Outcome.BLOCKED, Reason.SKIPPED, "A task that it builds on has no open or merged pull request."
        )
    branch = branch_of_task(stem, order.run_id, report.ending, task)
    await advance(repo, f"refs/heads/{branch}", report.task_commits[task.id])
    target = next((pull.head.ref for pull in needed if pull and pull.state == "open"), base)
    return await offer(repo, branch, target, task_report(order, report, task, needed), draft)


def task_result(whole: RunResult, task: TaskResult, commits: Mapping[str, str]) -> RunResult:
    """The result of a run that did this task alone. `commits` are those that `keep_tasks` gave."""
    proof = task.proof
    if proof and (needed := builds_on(whole, task)):
        # GitHub knows that work under another id.
        proof = proof.but(base=commits[needed[0]])
    return RunResult(
        outcome=task.outcome or whole.outcome,
        reason_code=Reason.TASK,
        reason=task.reason,
        summary=task.summary,
        attempts=task.attempts,
        spend=whole.spend,
        change=task.change,
        offered=True,
        proof=proof,
        critique=task.critique,
    )


def task_report(
    order: Order, report: Report, task: TaskResult, needed: Sequence[PullRequest | None]
) -> Report:
    """The report of a run that did this task alone."""
    return report.but(
        title=task.title,
        state="done",
        wait=None,
        result=task_result(report.ending, task, report.task_commits),
        commit=report.task_commits[task.id],
        task_commits={},
        task_pulls={},
        pull_request=report.task_pulls.get(task.id),
        is_one_task=True,
        builds_on=[pull.number for pull in needed if pull and pull.state == "open"],
        closes=[part.issue for part in order.brief.parts if part.task.id == task.id],
    )


def new_bases(pulls: Sequence[PullRequest], needs: Mapping[int, Sequence[int]]) -> dict[int, str]:
    """Where each open pull request belongs whose base has been merged: on the next of those that it `needs`
    that is still open, or else wherever that base went."""
    still_open = {pull.number: pull for pull in pulls if pull.state == "open"}
    bases = {}
    for number, pull in still_open.items():
        if (base := merged_into(pulls, pull.base.ref)) != pull.base.ref:
            others = (still_open[other].head.ref for other in needs[number] if other in still_open)
            bases[number] = next(others, base)
    return bases


def merged_into(pulls: Sequence[PullRequest], branch: str) -> str:
    """The branch that now holds this one's work, after those of `pulls` that are merged."""
    went_to = {pull.head.ref: pull.base.ref for pull in pulls if pull.merged_at}
    while branch in went_to:
        branch = went_to.pop(branch)
    return branch


def with_refusal(result: RunResult, task: TaskResult, halt: Halt) -> RunResult:
    """The task ends with the cause, and so does the run unless it has ended worse."""
    if worst([result.outcome, halt.ending.outcome]) is not result.outcome:
        reason = f"{task.title}: {halt.ending.reason}"
        result = result.but(
            outcome=halt.ending.outcome,
            reason_code=halt.ending.reason_code,
            reason=reason,
            fix=halt.ending.fix,
        )
    return _with_task(result, task.but(outcome=halt.ending.outcome, reason=halt.ending.reason))


def _with_task(result: RunResult, task: TaskResult) -> RunResult:
    return result.but(tasks=[task if each.id == task.id else each for each in result.tasks])
