"""A run's pages, its files and its controls."""

from aiohttp import web
from markupsafe import Markup

from bot.core.errors import InputError
from bot.dashboard.access import Problem
from bot.dashboard.controls import buttons_for
from bot.dashboard.frames import TABS, View
from bot.dashboard.visit import PageRequest, wants_json
from bot.store import blobs

MAX_MESSAGE = 65_536
"""The most characters in a message, which is GitHub's limit for a comment."""


def chosen_tab(visit: PageRequest) -> str:
    tab = visit.request.match_info.get("tab") or visit.text("tab")
    return tab if tab in TABS else "activity"


async def run_page(visit: PageRequest) -> web.Response:
    view = await View.read(visit, chosen_tab(visit), visit.number("at"))
    # Templates rendered these, and escaped what is in them.
    parts = {name: Markup(html) for name, html in view.parts().items()}
    return visit.page("run.html", parts=parts, **view.context)


async def frame(visit: PageRequest) -> web.Response:
    view = await View.read(visit, "activity", visit.number("at"), visit.number("after"))
    return web.json_response(view.update())


async def plain_diff(visit: PageRequest) -> web.Response:
    result = (await visit.record()).run.result
    return web.Response(text=result.diff if result else "")


async def step_log(visit: PageRequest) -> web.Response:
    for step in (await View.read(visit, "proof")).frame.steps:
        if step.name == visit.request.match_info["step"]:
            return web.Response(text=step.log)
    raise Problem(404, "Log not found", "This run has no such step.")


async def picture(visit: PageRequest) -> web.Response:
    database, named = visit.site.database, visit.request.match_info
    run_id, name = (await visit.record()).run.id, blobs.PICTURES + named["sha"]
    if not await database.read(blobs.exists, run_id, name):
        raise Problem(404, "Picture not found", "This run has no such picture.")
    return web.Response(
        body=await blobs.content(database, run_id, name), content_type=f"image/{named['kind']}"
    )


async def steer(visit: PageRequest) -> web.Response:
    record, controls = await visit.record(), visit.site.controls
    action, text = visit.text("action"), visit.text("text")
    if not controls.reaches(record) or not (button := buttons_for(record).get(action)):
        raise Problem(409, "That can't be done now", "The run has moved on since this page was shown.")
    if len(text) > MAX_MESSAGE or (action == "message" and not text):
        raise Problem(400, "The message was not sent", f"Write from 1 to {MAX_MESSAGE:,} characters.")
    try:
        started = await controls.steer(visit.viewer, record, action, text)
    except InputError as error:
        raise Problem(409, "That did not work", str(error)) from error
    if wants_json(visit.request):
        location = f"{visit.site.place.root}/runs/{started}" if started else None
        return web.json_response({"notice": button.confirmation, "location": location})
    return visit.redirect(f"/runs/{started or record.run.id}")
