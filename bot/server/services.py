"""What all parts of one server share."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

from bot.github.app import App
from bot.github.oidc import OidcVerifier
from bot.github.repository import GitHubRepository
from bot.server.accounts import Accounts
from bot.server.metrics import Metrics
from bot.server.settings import Settings, Timing
from bot.store.database import Database
from bot.store.records import Job


class WakeUp:
    """Ends a loop's sleep in this process at once. The loop also polls, for what other replicas have done."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def wake(self) -> None:
        self._event.set()

    async def wait(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._event.wait()
        self._event.clear()


@dataclass(frozen=True)
class Services:
    settings: Settings
    timing: Timing
    database: Database
    github: App
    oidc: OidcVerifier
    accounts: Accounts
    metrics: Metrics
    jobs_due: WakeUp = field(default_factory=WakeUp)
    newcomers_due: WakeUp = field(default_factory=WakeUp)
    inbox_news: WakeUp = field(default_factory=WakeUp)
    started_at: float = field(default_factory=time.time)

    def repository(self, job: Job) -> GitHubRepository:
        return self.github.repository(job.installation_id, job.repository_id, job.repository)
