"""Fetches the webhooks that GitHub could not deliver. Every replica does: a webhook counts only once."""

import asyncio
import logging
import time

from sqlalchemy.exc import SQLAlchemyError

from bot.github.deliveries import Attempt, body_of, failed_since
from bot.github.errors import GitHubError, NotFound
from bot.github.payloads import EVENTS
from bot.server.intake import Intake
from bot.server.logs import about
from bot.server.services import Services
from bot.store import sweeps

AT_ONCE = 20

log = logging.getLogger(__name__)


class Sweep:
    def __init__(self, services: Services, intake: Intake) -> None:
        self._services = services
        self._intake = intake

    async def run(self) -> None:
        timing = self._services.timing
        retry = timing.first_retry
        while True:
            try:
                is_complete = await self._once()
            except (GitHubError, SQLAlchemyError, ValueError) as error:
                log.warning("Could not look for webhooks that were missed: %s", error)
                is_complete = False
            await asyncio.sleep(timing.sweep if is_complete else min(retry, timing.sweep))
            retry = timing.first_retry if is_complete else min(2 * retry, timing.sweep)

    async def _once(self) -> bool:
        database, began = self._services.database, time.time()
        app_id = self._services.settings.github_app_id
        if (since := await database.write(sweeps.begin, app_id, began)) is None:
            return True
        failed = await failed_since(self._services.github, since)
        missed = list({attempt.guid: attempt for attempt in failed if attempt.event in EVENTS}.values())
        left: list[Attempt] = []
        for start in range(0, len(missed), AT_ONCE):
            left += await self._take_some(missed[start : start + AT_ONCE])
        until = min((attempt.delivered_at.timestamp() for attempt in left), default=began)
        await database.write(sweeps.advance, app_id, until)
        return not left

    async def _take_some(self, attempts: list[Attempt]) -> list[Attempt]:
        """Fetches these webhooks and marks them as taken. Returns those that need another try."""
        database, github = self._services.database, self._services.github
        known = await database.read(sweeps.taken_among, [attempt.guid for attempt in attempts])
        new = [attempt for attempt in attempts if attempt.guid not in known]
        bodies = await asyncio.gather(*(body_of(github, attempt) for attempt in new), return_exceptions=True)
        left = [each for each, body in zip(new, bodies, strict=True) if not await self._take(each, body)]
        if taken := [attempt.guid for attempt in new if attempt not in left]:
            await database.write(sweeps.mark_taken, taken, time.time())
        return left

    async def _take(self, attempt: Attempt, body: bytes | BaseException) -> bool:
        about(delivery=attempt.guid)
        try:
            if isinstance(body, BaseException):
                raise body
            await self._intake.take(attempt.event, body, attempt.guid)
            log.info("Fetched a missed %s webhook, which had got %d", attempt.event, attempt.status_code)
            self._services.metrics.incidents.labels("missed_webhook").inc()
        except (NotFound, KeyError, ValueError):
            log.warning("GitHub no longer has a missed %s webhook in a form that can be read", attempt.event)
        except GitHubError as error:
            log.warning("Could not fetch a missed webhook yet: %s", error)
            return False
        finally:
            about(delivery=None)
        return True
