"""Fetches the webhooks that GitHub could not deliver. Every replica does: a webhook counts only once."""

import asyncio
import logging
import time

from sqlalchemy.exc import SQLAlchemyError

from bot.github.deliveries import Attempt, body_of, failed_since
from bot.github.errors import GitHubError, NotFound, Unavailable
from bot.github.payloads import EVENTS
from bot.server.intake import Intake
from bot.server.logs import about
from bot.server.services import Services
from bot.store import sweeps

OVERLAP_SECONDS = 600
"""An attempt is listed some time after it was made, and by another clock."""
# These are most of all webhooks, and Ralph does nothing about them.
_NOISE = {("check_run", "created"), ("workflow_run", "requested"), ("workflow_run", "in_progress")}

log = logging.getLogger(__name__)


class Sweep:
    def __init__(self, services: Services, intake: Intake) -> None:
        self._services = services
        self._intake = intake
        self._taken: set[str] = set()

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
        failed = await failed_since(self._services.github, since - OVERLAP_SECONDS)
        self._taken &= {attempt.guid for attempt in failed}
        left = [attempt for attempt in failed if not await self._take(attempt)]
        await database.write(sweeps.advance, app_id, left[0].delivered_at.timestamp() if left else began)
        return not left

    async def _take(self, attempt: Attempt) -> bool:
        """False if it is worth another try."""
        is_of_use = attempt.event in EVENTS and (attempt.event, attempt.action) not in _NOISE
        if not is_of_use or attempt.guid in self._taken:
            return True
        about(delivery=attempt.guid)
        try:
            await self._intake.take(
                attempt.event, await body_of(self._services.github, attempt), attempt.guid
            )
            log.info("Fetched a missed %s webhook, which had got %d", attempt.event, attempt.status_code)
            self._services.tally.incidents["missed_webhook"] += 1
        except Unavailable as error:
            log.warning("Could not fetch a missed webhook yet: %s", error)
            return False
        except (NotFound, KeyError, ValueError):
            log.warning("GitHub no longer has a missed %s webhook in a form that can be read", attempt.event)
        finally:
            about(delivery=None)
        self._taken.add(attempt.guid)
        return True
