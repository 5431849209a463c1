"""The App's credentials: those in the environment, and under them those that the set-up page stored."""

import json
import logging

from bot.core.errors import InputError
from bot.github.registration import NewApp
from bot.server.settings import HostSettings, Settings, read_settings
from bot.server.vault import Vault, key_file
from bot.store import registration
from bot.store.database import Database
from bot.store.registration import Registration

log = logging.getLogger(__name__)


async def store(database: Database, vault: Vault, host: HostSettings, app: NewApp) -> bool:
    """Stores the App's credentials, encrypted. False if another App was registered first."""
    values = {
        "github_app_id": app.id,
        "github_private_key": app.pem,
        "github_webhook_secret": app.webhook_secret,
        "github_client_id": app.client_id,
        "github_client_secret": app.client_secret,
        "ralph_url": host.ralph_url,
        "github_server_url": host.server_url,
        "github_api_url": host.api_url,
    }
    return await database.write(registration.create, Registration(app.id, vault.seal(json.dumps(values))))


async def load(database: Database, host: HostSettings) -> Settings | None:
    """Reads the settings as `complete` does, and encrypts what is stored with the newest key."""
    stored = await database.read(registration.find)
    settings = complete(host, stored)
    if stored and _applies(host, stored):
        vault = Vault.existing(host)
        if (text := vault.open(stored.sealed)) and not vault.is_current(stored.sealed):
            await database.write(registration.reseal, vault.seal(text))
            log.info("The stored credentials now need only the first key in RALPH_SECRET_KEY")
    return settings


def complete(host: HostSettings, stored: Registration | None) -> Settings | None:
    """The settings with the App's credentials. None without an App; InputError with part of one."""
    given = host.model_dump(exclude_none=True)
    if not (stored and _applies(host, stored)):
        return read_settings(Settings, **given) if any(host.credentials) else None
    if (text := Vault.existing(host).open(stored.sealed)) is None and not all(host.credentials):
        raise InputError(
            f"The stored credentials of App {stored.app_id} were encrypted with another key. "
            f"Put that key back in RALPH_SECRET_KEY, after a comma if it is an old one, or restore "
            f"{key_file(host.ralph_home)}. If it is lost, make a new private key and webhook secret in the "
            "App's settings, and set GITHUB_APP_ID, GITHUB_PRIVATE_KEY and GITHUB_WEBHOOK_SECRET."
        )
    values = json.loads(text or "{}")
    if host.github_server_url or host.github_api_url:
        # Either address implies the other, so a stored one must not complete the pair.
        values |= {"github_server_url": None, "github_api_url": None}
    return read_settings(Settings, **values | given)


def _applies(host: HostSettings, stored: Registration) -> bool:
    """Whether the stored credentials are of the App that the environment names, if it names one."""
    return host.github_app_id in (None, stored.app_id)
