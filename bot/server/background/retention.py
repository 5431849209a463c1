"""Keeps the database to RALPH_RETENTION_DAYS."""

import asyncio
import logging
import time

from sqlalchemy.exc import SQLAlchemyError

from bot.server.services import Services
from bot.store import retention
from bot.store.budget import DAY

log = logging.getLogger(__name__)


async def prune_forever(services: Services) -> None:
    database, seconds = services.database, services.settings.ralph_retention_days * DAY
    ownerless: set[str] = set()
    while True:
        try:
            # A run's images are stored just before the run, so they are deleted only a round later.
            before, ownerless = ownerless, await database.read(retention.ownerless_blobs)
            expired = await database.read(retention.expired_runs, time.time() - seconds)
            for run_id in (*expired, *(before & ownerless)):
                await database.write(retention.prune_run, run_id)
            await database.write(retention.prune_records, time.time(), seconds)
            if expired:
                log.info("Deleted the events and files of %d old runs", len(expired))
        except SQLAlchemyError:
            log.exception("Could not delete old events and files")
        await asyncio.sleep(services.timing.prune)
