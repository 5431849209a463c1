"""A run's pages, its files and its controls."""

from aiohttp import web
from markupsafe import Markup

from bot.core.errors import InputError
from bot.dashboard.access import Problem
from bot.dashboard.controls import buttons_for
from bot.dashboard.frames import TABS, View
from bot.dashboard.page_request import PageRequest, wants_json
from bot.store import blobs

MAX_MESSAGE = 65_536
"""The most characters in a message, which is GitHub's limit for a comment."""


def chosen_tab(request: PageRequest) -> str:
    tab = request.http.match_info.get("tab") or request.text("tab")
    return tab if tab in TABS else "activity"


async def run_page(request: PageRequest) -> web.Response:
    view = await View.read(request, chosen_tab(request), request.number("at"))
    # Templates rendered these, and escaped what is in them.
    parts = {name: Markup(html) for name, html in view.parts().items()}
    return request.page("run.html", parts=parts, **view.context)


async def frame(request: PageRequest) -> web.Response:
    view = await View.read(request, "activity", request.number("at"), request.number("after"))
    return web.json_response(view.update())


async def plain_diff(request: PageRequest) -> web.Response:
    result = (await request.record()).run.result
    return web.Response(text=result.diff if result else "")


async def step_log(request: PageRequest) -> web.Response:
    for step in (await View.read(request, "proof")).frame.steps:
        if step.name == request.http.match_info["step"]:
            return web.Response(text=step.log)
    raise Problem(404, "Log not found", "This run has no such step.")


async def picture(request: PageRequest) -> web.Response:
    database, named = request.dashboard.database, request.http.match_info
    run_id, name = (await request.record()).run.id, blobs.PICTURES + named["sha"]
    if not await database.read(blobs.exists, run_id, name):
        raise Problem(404, "Picture not found", "This run has no such picture.")
    return web.Response(
        body=await blobs.content(database, run_id, name), content_type=f"image/{named['kind']}"
    )


async def steer(request: PageRequest) -> web.Response:
    record, controls = await request.record(), request.dashboard.controls
    action, text = request.text("action"), request.text("text")
    if not controls.reaches(record) or not (button := buttons_for(record).get(action)):
        raise Problem(409, "That can't be done now", "The run has moved on since this page was shown.")
    if len(text) > MAX_MESSAGE or (action == "message" and not text):
        raise Problem(400, "The message was not sent", f"Write from 1 to {MAX_MESSAGE:,} characters.")
    try:
        started = await controls.steer(request.viewer, record, action, text)
    except InputError as error:
        raise Problem(409, "That did not work", str(error)) from error
    if wants_json(request.http):
        location = f"{request.dashboard.address.root}/runs/{started}" if started else None
        return web.json_response({"notice": button.confirmation, "location": location})
    return request.redirect(f"/runs/{started or record.run.id}")
