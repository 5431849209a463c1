"""The REST routes, by subject."""

from bot.demo.github.common import ErrorResponse
from bot.demo.github.rest import ApiCall, ApiRoute
from bot.demo.github.routes import (
    actions,
    apps,
    checks,
    gitdata,
    issues,
    manifests,
    oauth,
    pulls,
    repositories,
)


def _unknown(call: ApiCall) -> None:
    raise ErrorResponse(501, f"The stand-in has no route for {call.request.method} {call.request.path}")


ROUTES = [
    *(
        route
        for subject in (apps, manifests, oauth, repositories, gitdata, issues, pulls, checks, actions)
        for route in subject.route
    ),
    ApiRoute("*", "/{path:.*}", "token", _unknown),
]
