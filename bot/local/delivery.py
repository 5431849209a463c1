"""Puts a run's work into the checkout, and its pictures into its folder."""

import dataclasses
from pathlib import Path

from bot.core.changes import Change
from bot.core.errors import Halt
from bot.core.order import Order
from bot.core.plan import slug
from bot.core.result import RunResult
from bot.local.checkout import Checkout
from bot.local.request import Delivery
from bot.local.result import Result
from bot.proof.browser.pictures import export
from bot.report.escape import printable
from bot.store import blobs
from bot.store.database import Database
from bot.workspace import Repository


async def deliver(
    result: Result, order: Order, checkout: Checkout, delivery: Delivery, *, approved: bool
) -> Result:
    details = result.details
    name = f"ralph/{slug(order.brief.title)}-{order.run_id[:6]}"
    own = {
        task.id: f"{name}-{number}-{slug(task.id)}"
        for number, task in enumerate(details.tasks, 1)
        if task.change
    }
    branches = {own[task.id]: task.change.commit for task in details.tasks if task.change}
    if details.change:
        branches[name] = details.change.commit
    if not branches:
        # A read-only run leaves only what the agent found.
        return result.with_remark(printable(details.summary)) if order.read_only else result
    try:
        await checkout.add_branches(branches, order.start)
    except Halt as halt:
        fix = f"Mend that, then get the work with: ralph run --continue {order.run_id}"
        return result.ended_by(halt, fix)

    branch, remarks = (name if details.change else None), []
    is_vouched = approved or not (order.brief.has_outsider_text and order.config.needs_approval(True))
    if details.offered and delivery != "branch" and not is_vouched:
        result = dataclasses.replace(result, awaits_approval=True)
        flag = "--merge" if delivery == "merge" else "--no-commit"
        remarks.append(
            "Your files are as they were, because the agent read text by someone without write access. "
            f"Read the change, then: ralph run --continue {order.run_id} {flag} --approve"
        )
    elif details.change and delivery != "branch":
        branch, remark = await _take_in(checkout, details.change, name, delivery, is_proven=details.offered)
        remarks.append(remark)
    elif delivery != "branch":
        remarks.append("Your files are as they were, because each task's work is on a branch of its own.")
    in_main = [task.id for task in details.tasks if task.merged or len(details.tasks) == 1]
    task_branches = (dict.fromkeys(in_main, branch) if branch else {}) | own
    if not details.change and len(own) == 1:
        [branch] = own.values()  # the only work that was kept
    return dataclasses.replace(result, branch=branch, task_branches=task_branches, remarks=remarks)


async def keep_pictures(
    result: RunResult, repository: Repository, database: Database, run_id: str, folder: Path
) -> list[Path]:
    """Saves the run's pictures in its folder, and in the store for `ralph ui`."""
    files = await export(repository, result.pictures, folder / "screenshots")
    for picture, file in zip(result.pictures, files, strict=True):
        with file.open("rb") as source:
            await blobs.put(database, run_id, blobs.PICTURES + picture.sha, source)
    return files


async def _take_in(
    checkout: Checkout, change: Change, branch: str, delivery: Delivery, *, is_proven: bool
) -> tuple[str | None, str]:
    """Carries out `--merge` or `--no-commit`. Gives the branch that is left, and what happened."""
    if not is_proven:
        return branch, "The work did not pass, so your files are as they were."
    try:
        if delivery == "merge":
            await checkout.fast_forward(change)
            return branch, "The work is merged into your current branch."
        await checkout.apply(change, branch)
    except Halt as halt:
        return branch, f"Your files are as they were. {halt.ending.reason}"
    return None, "The work is in your files, uncommitted."
