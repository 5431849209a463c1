"""The list of runs, and the form that adds a task to it."""

from aiohttp import web

from bot.core.config import ENGINES
from bot.core.errors import InputError
from bot.dashboard.access import Problem
from bot.dashboard.controls import NewTask
from bot.dashboard.page_request import PageRequest, wants_json
from bot.dashboard.rendering import render
from bot.store import history

PAGE_SIZE = 50
MAX_SEARCH = 300
MAX_TITLE = 256
MAX_DESCRIPTION = 60_000
"""GitHub's limits for an issue, less room to list what it depends on."""


async def list_page(request: PageRequest) -> web.Response:
    """The list of runs. The page's script asks for the same address as JSON, to keep it fresh."""
    filters = {name: request.text(name) for name in ("q", "repository", "outcome")}
    if len(filters["q"]) > MAX_SEARCH:
        raise Problem(400, "That search is too long", f"Use at most {MAX_SEARCH} characters.")
    search = history.Search(
        request.viewer.repository_names,
        filters["q"],
        filters["repository"],
        filters["outcome"],
        request.text("before"),
    )
    listing = await request.dashboard.database.read(history.listing, search, PAGE_SIZE)
    values = {"listing": listing, "search": search, "filters": {k: v for k, v in filters.items() if v}}
    if wants_json(request.http):
        return web.json_response({"html": render("runs_found.html", **request.context, **values)})
    return request.page("runs.html", **values)


async def task_form(request: PageRequest) -> web.Response:
    """Shows or takes the form. One that is refused comes back as it was filled in."""
    controls, viewer = request.dashboard.controls, request.viewer
    repositories = await controls.repositories(viewer)
    chosen = request.text("repository")
    task = NewTask(
        repository=chosen if chosen in repositories else next(iter(repositories), ""),
        title=" ".join(request.text("title").split()),
        description=request.text("description"),
        engine=request.text("engine") or None,
        after=list(dict.fromkeys(map(str, request.values.getall("after", [])))),
    )
    blockers: dict[str, str] = {}
    mistake = ""
    try:
        blockers = await controls.blockers(viewer, task.repository) if repositories else {}
        if request.http.method == "POST":
            _check(task, chosen in repositories, blockers)
            await controls.add_task(viewer, task)
            return request.redirect("/")
    except InputError as error:
        mistake = str(error)
    choices = {"repositories": repositories, "blockers": blockers, "engines": ENGINES}
    return request.page("task.html", 400 if mistake else 200, task=task, mistake=mistake, **choices)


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
