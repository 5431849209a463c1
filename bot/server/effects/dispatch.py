"""The workflow that Ralph offers to a repository that has none."""

import asyncio
from contextlib import suppress

from bot.core.config import Config
from bot.core.own_action import own_action
from bot.core.workflow import render_workflow, secret_names
from bot.core.workflow_steps import VERSION_FILES, toolchains
from bot.github.errors import Refused
from bot.github.repository import Repository
from bot.server.settings import Settings


async def offered_workflow(settings: Settings, repo: Repository, branch: str, config: Config) -> str:
    """The same that `ralph init` writes. Empty if the server doesn't know its address or its action."""
    if not settings.ralph_url:
        return ""
    if not (action := settings.ralph_action or await asyncio.to_thread(own_action, settings.server_url)):
        return ""
    contents = {}
    for name in set(VERSION_FILES).intersection(await repo.file_names("", branch)):
        with suppress(Refused):  # too large to be about a version
            contents[name] = await repo.file(name, branch) or b""
    return render_workflow(action, settings.ralph_url, secret_names(config), toolchains(contents))
