"""Style sheets, scripts and the choice of theme, which each browser keeps in a cookie."""

from pathlib import Path

from aiohttp import web

from bot.core.errors import InputError
from bot.dashboard.access import DashboardAddress
from bot.dashboard.page_request import PageRequest, open_route
from bot.dashboard.themes import Theme, read_theme

STATIC = Path(__file__).parent / "static"
THEME_COOKIE = "ralph_theme"
YEAR = 365 * 24 * 3600


def asset_routes(address: DashboardAddress) -> list[web.RouteDef]:
    """The routes of style sheets, scripts and icons. They need no viewer, as none is secret."""
    return [
        open_route(address, r"/static/{name:[a-z]+\.[a-z]+}", _static),
        open_route(address, "/theme.css", _css),
    ]


async def appearance(request: PageRequest) -> web.Response:
    current, mistake = _theme(request.http), ""
    if request.http.method == "POST":
        try:
            theme = _chosen(request)
        except InputError as error:
            mistake = str(error)
        else:
            response = request.redirect("/appearance")
            seconds = YEAR if theme != Theme() else 0
            request.dashboard.address.set_cookie(response, THEME_COOKIE, theme.pack(), seconds)
            return response
    return request.page("appearance.html", 400 if mistake else 200, theme=current, mistake=mistake)


def _chosen(request: PageRequest) -> Theme:
    if "scheme" in request.values:
        return Theme.unpack(request.text("scheme"))
    if not isinstance(upload := request.values.get("file"), web.FileField):
        raise InputError("Choose a theme file first.")
    with upload.file as file:
        return read_theme(file.read())


def _theme(request: web.Request) -> Theme:
    return Theme.unpack(request.cookies.get(THEME_COOKIE, ""))


async def _css(request: web.Request) -> web.Response:
    return web.Response(text=_theme(request).css(), content_type="text/css")


async def _static(request: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / request.match_info["name"], headers={"Cache-Control": "no-cache"})
