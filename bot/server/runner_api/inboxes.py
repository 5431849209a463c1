"""Runners' long polls. However many are waiting, one query finds those that have news."""

import asyncio
import logging
import math

from sqlalchemy.exc import SQLAlchemyError

from bot.core import wire
from bot.server.services import Services
from bot.store import launches
from bot.store.database import GroupCommit
from bot.store.records import Launch, SentSignal

HEARTBEAT_COMMIT_SECONDS = 0.1

log = logging.getLogger(__name__)


class Inboxes:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._heartbeats = GroupCommit(services.database, launches.note_heartbeats, HEARTBEAT_COMMIT_SECONDS)
        self._waiting: dict[asyncio.Future[None], tuple[str, int]] = {}
        self._is_closed = False

    async def wait(self, launch: Launch, after: int) -> list[SentSignal]:
        """Returns when there is a signal past `after`, the launch is over, or a heartbeat is due."""
        await self._heartbeats.add(launch.id)
        news = asyncio.get_running_loop().create_future()
        self._waiting[news] = (launch.id, after)
        try:
            if (sent := await self._signals(launch, after)) or self._is_closed:
                return sent
            hold = min(wire.INBOX_HOLD_SECONDS, self._services.timing.runner_silence / 4)
            await asyncio.wait([news], timeout=hold)
        finally:
            self._waiting.pop(news, None)
        return await self._signals(launch, after) if news.done() else []

    async def watch(self) -> None:
        try:
            while True:
                await self._services.inbox_news.wait(self._services.timing.poll)
                try:
                    await self._look()
                except SQLAlchemyError:
                    log.exception("Could not read the runners' inboxes")
        finally:
            self._is_closed = True
            for news in list(self._waiting):
                self._wake(news)

    async def _signals(self, launch: Launch, after: int) -> list[SentSignal]:
        return await self._services.database.read(launches.inbox, launch, after)

    async def _look(self) -> None:
        if waiting := dict(self._waiting):
            launch_ids = {launch_id for launch_id, _ in waiting.values()}
            sizes = await self._services.database.read(launches.inbox_sizes, launch_ids)
            for news, (launch_id, after) in waiting.items():
                if sizes.get(launch_id, math.inf) > after:
                    self._wake(news)

    def _wake(self, news: asyncio.Future[None]) -> None:
        if self._waiting.pop(news, None):
            news.set_result(None)
