"""Puts a run's work into the checkout."""

import dataclasses

from bot.core.changes import Change
from bot.core.errors import Halt
from bot.core.order import Order
from bot.core.plan import slug
from bot.local.checkout import Checkout
from bot.local.request import Delivery
from bot.local.result import Result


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
    branches = {own[task.id]: task.change for task in details.tasks if task.change}
    if details.change:
        branches[name] = details.change
    if not branches:
        return result
    try:
        await checkout.add_branches(branches, order.start)
    except Halt as halt:
        fix = f"Mend that, then get the work with: ralph run --continue {order.run_id}"
        failure = {"outcome": halt.outcome, "reason_code": halt.code, "reason": halt.reason, "fix": fix}
        return dataclasses.replace(result, details=details.but(**failure))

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
    in_main = [task.id for task in details.tasks if task.merged or len(details.tasks) == 1]
    task_branches = (dict.fromkeys(in_main, branch) if branch else {}) | own
    return dataclasses.replace(result, branch=branch, task_branches=task_branches, remarks=remarks)


async def _take_in(
    checkout: Checkout, change: Change, branch: str, delivery: Delivery, *, is_proven: bool
) -> tuple[str | None, str]:
    """The branch that is left, and a sentence on what happened."""
    if not is_proven:
        return branch, "The work did not pass, so your files are as they were."
    try:
        if delivery == "merge":
            await checkout.fast_forward(change)
            return branch, "The work is merged into your current branch."
        await checkout.apply(change, branch)
    except Halt as halt:
        return branch, f"Your files are as they were. {halt.reason}"
    return None, "The work is in your files, uncommitted."
