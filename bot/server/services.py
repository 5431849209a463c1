"""What all parts of one server share."""

import time
from dataclasses import dataclass, field

from bot.github.app import App
from bot.github.oidc import OidcVerifier
from bot.github.repository import GitHubRepository
from bot.server.accounts import Accounts
from bot.server.settings import Settings, Timing
from bot.server.tally import Tally
from bot.server.wake_up import WakeUp
from bot.store.database import Database
from bot.store.records import Job


@dataclass(frozen=True)
class Services:
    settings: Settings
    timing: Timing
    database: Database
    github: App
    oidc: OidcVerifier
    accounts: Accounts
    tally: Tally
    jobs_due: WakeUp = field(default_factory=WakeUp)
    newcomers_due: WakeUp = field(default_factory=WakeUp)
    inbox_news: WakeUp = field(default_factory=WakeUp)
    started_at: float = field(default_factory=time.time)

    def repository(self, job: Job) -> GitHubRepository:
        return self.github.repository(job.installation_id, job.repository_id, job.repository)
