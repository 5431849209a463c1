"""Webhooks: verify, store, answer. All work happens afterwards."""

import logging
import re
from http import HTTPStatus

from aiohttp import web
from pydantic import ValidationError

from bot.github.payloads import Payload, is_signed, parse_payload
from bot.server.background.labels import note_newcomers
from bot.server.hints import hints_of
from bot.server.logs import about
from bot.server.services import Services
from bot.store.database import GroupCommit
from bot.store.hints import store_hints
from bot.store.jobs import access_changed

MAX_WEBHOOK_BYTES = 26 * 2**20
"""The largest body that is accepted. GitHub sends nothing over 25 MB."""

_DELIVERY_ID = re.compile(r"[ -~]{1,200}")
_ACCESS_EVENTS = ("installation", "installation_repositories", "repository")
log = logging.getLogger(__name__)


class Intake:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._secret = services.settings.github_webhook_secret.get_secret_value()
        self._store = GroupCommit(services.database, store_hints)

    async def receive(self, request: web.Request) -> web.Response:
        metrics, status = self._services.metrics, HTTPStatus.INTERNAL_SERVER_ERROR.value
        try:
            with metrics.webhook_seconds.time():
                await self._receive(request)
            status = HTTPStatus.ACCEPTED.value
            return web.Response(status=status)
        except web.HTTPException as refusal:
            status = refusal.status
            raise
        finally:
            metrics.webhooks.labels(status).inc()

    async def _receive(self, request: web.Request) -> None:
        if (request.content_length or 0) > MAX_WEBHOOK_BYTES:
            raise web.HTTPRequestEntityTooLarge(MAX_WEBHOOK_BYTES, request.content_length or 0)
        signature = request.headers.get("X-Hub-Signature-256", "")
        body = await request.read() if signature else b""
        if not is_signed(body, signature, self._secret):
            raise web.HTTPUnauthorized(text="The signature does not match GITHUB_WEBHOOK_SECRET.")
        event, delivery = request.headers.get("X-GitHub-Event"), request.headers.get("X-GitHub-Delivery", "")
        if not (event and _DELIVERY_ID.fullmatch(delivery)):
            raise web.HTTPBadRequest(text="X-GitHub-Event and X-GitHub-Delivery are both needed.")
        about(delivery=delivery)
        try:
            await self.take(event, body, delivery)
        except ValidationError:
            log.warning("The body is not the JSON of a %r webhook", event)
            raise web.HTTPBadRequest(text="The body is not the JSON of this kind of webhook.") from None

    async def take(self, event: str, body: bytes, delivery: str) -> None:
        """Stores what a webhook from GitHub means, and returns once that is on disk."""
        services = self._services
        if (payload := parse_payload(event, body)) is None:
            return
        await note_newcomers(services, event, payload)
        if event in _ACCESS_EVENTS and payload.installation:
            await services.database.write(access_changed, payload.installation.id, _covered(payload))
            services.jobs_due.wake()
        for hint in hints_of(event, payload, delivery, services.settings.github_app_id):
            if await self._store.add(hint):
                services.jobs_due.wake()


def _covered(payload: Payload) -> dict[int, str]:
    if payload.action == "deleted":
        return {}
    named = [*payload.repositories, *payload.repositories_added, payload.repository]
    return {repository.id: repository.full_name for repository in named if repository}
