"""Which checks a piece of work must pass."""

from collections.abc import Iterable, Sequence

from bot.core.browser import Browser, BrowserCheck, RequestedCheck
from bot.core.tasks import Task


def checks_for(
    settings: Browser,
    tasks: Iterable[Task],
    flows: Iterable[BrowserCheck],
    inherited: Sequence[RequestedCheck] = (),
) -> list[RequestedCheck]:
    """`flows` are the workers', oldest first: one replaces an earlier one of the same name."""
    asked = [check for task in tasks if (check := _of_task(settings, task))]
    asked += [RequestedCheck(check=check, source="config") for check in settings.checks]
    if settings.enabled is False:
        # A task that asks all the same is told that nothing was checked.
        return [each for each in asked if each.source == "task"]
    proposed = {flow.title: RequestedCheck(check=flow, source="worker") for flow in flows}
    asked += [
        each.but(inherited=True)
        for each in inherited
        if each.source == "task" or (each.source == "worker" and each.check.title not in proposed)
    ]
    asked += proposed.values()
    if settings.enabled and all(each.source == "worker" for each in asked):
        asked.insert(0, RequestedCheck(check=BrowserCheck(url=settings.home), source="config"))
    distinct: dict[str, RequestedCheck] = {}
    for each in asked:
        distinct.setdefault(each.check.model_dump_json(), each)
    # A flow may change the app's data, so pages are looked at first.
    return sorted(distinct.values(), key=lambda each: each.check.is_flow)


def _of_task(settings: Browser, task: Task) -> RequestedCheck | None:
    is_implied = bool(task.verify_url or task.verify_elements or task.verify_screenshot)
    if not (is_implied if task.verify_browser is None else task.verify_browser):
        return None
    check = BrowserCheck(url=task.verify_url or settings.home, elements=task.verify_elements)
    return RequestedCheck(check=check, source="task", pictured=task.verify_screenshot is not False)
