"""What stays of set-up once there is an App: a closed door, and the page that follows each installation."""

from aiohttp import web

from bot.core.config import WORKFLOW_PATH
from bot.dashboard.access import Problem
from bot.dashboard.place import Place
from bot.dashboard.rendering import page
from bot.dashboard.visit import open_route
from bot.server.settings import Settings

CLOSED = (404, "Set-up is closed", "This server has its GitHub App. `ralph doctor` checks it.")


def welcome_routes(settings: Settings) -> list[web.RouteDef]:
    place = Place(settings.ralph_url)

    async def closed(_: web.Request) -> web.Response:
        raise Problem(*CLOSED)

    async def welcome(_: web.Request) -> web.Response:
        """The same for everyone, so it needs no sign-in."""
        return page("setup/welcome.html", root=place.root, url=settings.ralph_url, workflow=WORKFLOW_PATH)

    pages = {"/setup": closed, "/setup/callback": closed, "/welcome": welcome}
    return [open_route(place, path, handler) for path, handler in pages.items()]
