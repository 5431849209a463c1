"""Adding a task."""

from aiohttp import web

from bot.core.config import ENGINES
from bot.core.errors import InputError
from bot.dashboard.controls import NewTask
from bot.dashboard.visit import PageRequest

MAX_TITLE = 256
MAX_DESCRIPTION = 60_000
"""GitHub's limits for an issue, less room to list what it depends on."""


async def task_form(visit: PageRequest) -> web.Response:
    """A form that is refused comes back as it was filled in."""
    controls, viewer = visit.site.controls, visit.viewer
    repositories = await controls.repositories(viewer)
    chosen = visit.text("repository")
    task = NewTask(
        repository=chosen if chosen in repositories else next(iter(repositories), ""),
        title=" ".join(visit.text("title").split()),
        description=visit.text("description"),
        engine=visit.text("engine") or None,
        after=list(dict.fromkeys(map(str, visit.values.getall("after", [])))),
    )
    blockers: dict[str, str] = {}
    mistake = ""
    try:
        blockers = await controls.blockers(viewer, task.repository) if repositories else {}
        if visit.request.method == "POST":
            _check(task, chosen in repositories, blockers)
            await controls.add_task(viewer, task)
            return visit.redirect("/")
    except InputError as error:
        mistake = str(error)
    choices = {"repositories": repositories, "blockers": blockers, "engines": ENGINES}
    return visit.page("task.html", 400 if mistake else 200, task=task, mistake=mistake, **choices)


def _check(task: NewTask, is_in_reach: bool, blockers: dict[str, str]) -> None:
    if not is_in_reach:
        raise InputError("You can't add a task to that repository. Choose one from the list.")
    if not 0 < len(task.title) <= MAX_TITLE:
        raise InputError(f"Give the task a title of at most {MAX_TITLE} characters.")
    if len(task.description) > MAX_DESCRIPTION:
        raise InputError(f"The description is over {MAX_DESCRIPTION:,} characters long. Shorten it.")
    if task.engine and task.engine not in ENGINES:
        raise InputError("There is no such engine. Choose one from the list.")
    if not blockers.keys() >= set(task.after):
        raise InputError(
            "Something that this task was to wait for has ended. Check the list and add it again."
        )
