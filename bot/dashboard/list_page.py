"""The list of runs."""

from aiohttp import web

from bot.dashboard.access import Problem
from bot.dashboard.rendering import render
from bot.dashboard.visit import PageRequest, wants_json
from bot.store import history

PAGE_SIZE = 50
MAX_SEARCH = 300


async def list_page(visit: PageRequest) -> web.Response:
    """The page's script asks for the same address as JSON, to keep the list fresh."""
    filters = {name: visit.text(name) for name in ("q", "repository", "outcome")}
    if len(filters["q"]) > MAX_SEARCH:
        raise Problem(400, "That search is too long", f"Use at most {MAX_SEARCH} characters.")
    search = history.Search(
        visit.viewer.repository_names,
        filters["q"],
        filters["repository"],
        filters["outcome"],
        visit.text("before"),
    )
    listing = await visit.site.database.read(history.listing, search, PAGE_SIZE)
    values = {"listing": listing, "search": search, "filters": {k: v for k, v in filters.items() if v}}
    if wants_json(visit.request):
        return web.json_response({"html": render("runs_found.html", **visit.context, **values)})
    return visit.page("runs.html", **values)
