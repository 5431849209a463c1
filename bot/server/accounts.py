"""Whose installations are served: those of the App's owner, and of the accounts in RALPH_ACCOUNTS."""

import logging

from cachetools import TTLCache

from bot.github.app import App
from bot.github.registration import details, installation
from bot.server.settings import HostSettings

REMEMBERED = 4096
REFUSAL_SECONDS = 60

log = logging.getLogger(__name__)


def is_served(account: str, owner: str, settings: HostSettings) -> bool:
    """Whether the account may use the App. Only an enterprise's own can install one with no `owner`."""
    return owner.lower() in ("", account.lower()) or _is_listed(account, settings)


def _is_listed(account: str, settings: HostSettings) -> bool:
    return not {"*", account.lower()}.isdisjoint(settings.listed_accounts)


def how_to_serve(account: str) -> str:
    return f"To serve it, add {account} to RALPH_ACCOUNTS and restart the server."


class Accounts:
    def __init__(self, github: App, settings: HostSettings) -> None:
        self._github = github
        self._settings = settings
        self.served: set[int] = set()
        """The installations that are known to be served."""
        self._refused: TTLCache[int, str] = TTLCache(REMEMBERED, REFUSAL_SECONDS)

    async def serves(self, installation_id: int, repository: str) -> bool:
        """Whether the installation is served. Raises GitHubError while GitHub can't tell."""
        if installation_id in self.served:
            return True
        account = self._refused.get(installation_id) or await self._stranger(installation_id, repository)
        if account is None:
            self.served.add(installation_id)
            return True
        self._refused.setdefault(installation_id, account)
        log.warning(
            "Ignored %s, since %s does not own the App. %s", repository, account, how_to_serve(account)
        )
        return False

    async def _stranger(self, installation_id: int, repository: str) -> str | None:
        account = repository.partition("/")[0]
        if _is_listed(account, self._settings):
            return None
        owner = (await details(self._github)).owner.login
        if is_served(account, owner, self._settings):
            return None
        # The account may have been renamed since the repository's name was stored.
        current = await installation(self._github, installation_id)
        account = current.account if current and current.account else account
        return None if is_served(account, owner, self._settings) else account
