"""Style sheets, scripts and the choice of theme, which each browser keeps in a cookie."""

from pathlib import Path

from aiohttp import web

from bot.core.errors import InputError
from bot.dashboard.place import Place
from bot.dashboard.themes import Theme, read_theme
from bot.dashboard.visit import PageRequest, open_route

STATIC = Path(__file__).parent / "static"
THEME_COOKIE = "ralph_theme"
YEAR = 365 * 24 * 3600


def asset_routes(place: Place) -> list[web.RouteDef]:
    """All that a page needs besides its HTML. None of it is secret."""
    return [
        open_route(place, r"/static/{name:[a-z]+\.[a-z]+}", _static),
        open_route(place, "/theme.css", _css),
    ]


async def appearance(visit: PageRequest) -> web.Response:
    current, mistake = _theme(visit.request), ""
    if visit.request.method == "POST":
        try:
            theme = _chosen(visit)
        except InputError as error:
            mistake = str(error)
        else:
            response = visit.redirect("/appearance")
            visit.site.place.set_cookie(response, THEME_COOKIE, theme.pack(), YEAR if theme != Theme() else 0)
            return response
    return visit.page("appearance.html", 400 if mistake else 200, theme=current, mistake=mistake)


def _chosen(visit: PageRequest) -> Theme:
    if "scheme" in visit.values:
        return Theme.unpack(visit.text("scheme"))
    if not isinstance(upload := visit.values.get("file"), web.FileField):
        raise InputError("Choose a theme file first.")
    with upload.file as file:
        return read_theme(file.read())


def _theme(request: web.Request) -> Theme:
    return Theme.unpack(request.cookies.get(THEME_COOKIE, ""))


async def _css(request: web.Request) -> web.Response:
    return web.Response(text=_theme(request).css(), content_type="text/css")


async def _static(request: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / request.match_info["name"], headers={"Cache-Control": "no-cache"})
