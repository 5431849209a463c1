"""Creates the label in each repository that the App is installed on."""

import logging
import time

from sqlalchemy.exc import SQLAlchemyError

from bot.core.config import CONFIG_PATH, Config
from bot.core.errors import InputError
from bot.core.yaml_file import parse_config
from bot.github.errors import GitHubError, RateLimited, Refused
from bot.github.payloads import Payload
from bot.server.services import Services
from bot.store import newcomers
from bot.store.newcomers import Newcomer

COLOUR = "4f46e5"
DESCRIPTION = "Ralph works on this issue and opens a draft pull request with proof"
AT_ONCE, SECONDS_APART = 20, 30
"""The pace of creating labels. An installation may create 500 things an hour, mostly for runs."""
TRIES = 12
LONGEST_SLEEP = 60

log = logging.getLogger(__name__)


async def note_newcomers(services: Services, event: str, payload: Payload) -> None:
    """Stores the repositories that the App has just been installed on."""
    is_install = (event, payload.action) in (
        ("installation", "created"),
        ("installation_repositories", "added"),
    )
    arrived = [*payload.repositories, *payload.repositories_added]
    if not (is_install and payload.installation and arrived):
        return
    start, installation = time.time() + services.timing.first_label, payload.installation.id
    rows = [
        Newcomer(each.id, installation, each.full_name, start + max(0, place - AT_ONCE) * SECONDS_APART)
        for place, each in enumerate(arrived, 1)
    ]
    await services.database.write(newcomers.add, rows)
    services.newcomers_due.wake()


async def create_labels(services: Services) -> None:
    while True:
        pause: float = LONGEST_SLEEP
        try:
            while (first := await services.database.read(newcomers.first)) and first.due_at <= time.time():
                await services.database.write(newcomers.finish, first, await _try(services, first))
            pause = min(pause, first.due_at - time.time()) if first else pause
        except SQLAlchemyError:
            log.exception("Could not look for repositories that need the label")
        await services.newcomers_due.wait(pause)


async def _try(services: Services, newcomer: Newcomer) -> float | None:
    """Creates one repository's label. Returns when to try again, if at all."""
    try:
        if await services.accounts.serves(newcomer.installation_id, newcomer.repository):
            await _create(services, newcomer)
    except RateLimited as limit:
        return limit.retry_at
    except (GitHubError, ValueError) as error:
        if not isinstance(error, Refused) and newcomer.failures + 1 < TRIES:
            return time.time() + services.timing.first_retry * 2.0**newcomer.failures
        log.warning("Could not create the label in %s; create it by hand: %s", newcomer.repository, error)
    return None


async def _create(services: Services, newcomer: Newcomer) -> None:
    repo = services.github.repository(newcomer.installation_id, newcomer.repository_id, newcomer.repository)
    if (info := await repo.info()).archived:
        return
    try:
        config = parse_config(await repo.file(CONFIG_PATH, info.default_branch) or b"", CONFIG_PATH)
    except InputError:
        config = Config()  # whoever applies the label is told what is wrong
    await repo.issues.create_label(config.label, COLOUR, DESCRIPTION)
