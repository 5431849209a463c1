"""Records every cassette again, against `emulate` or, after some checks of it, a real installation."""

import argparse
import asyncio
import os
import secrets
import shutil
import sys
import tempfile
from pathlib import Path

import aiohttp
import yaml

from bot.core.errors import InputError
from bot.github.app import App, user_repository
from bot.github.errors import GitHubError
from bot.github.registration import installation_of
from bot.github.transport import open_session
from bot.server.settings import HostSettings, read_settings
from cassettes.live import live_checks, require_scratch
from cassettes.scenarios import SCENARIOS
from cassettes.tape import FOLDER, path_of, play
from tests.support import emulate

NEEDED = ("GITHUB_APP_ID", "GITHUB_PRIVATE_KEY", "GITHUB_TOKEN")


async def describe(app, against, app_id, person):
    info = await person.info()
    if (installation := await installation_of(app, info.full_name)) is None:
        raise InputError(f"The App is not installed on {info.full_name}.")
    return {
        "recorded_against": against,
        "api_url": app.api_url,
        "app_id": app_id,
        "installation_id": installation.id,
        "repository": info.full_name,
        "repository_id": info.id,
        "name": f"cassette-{secrets.token_hex(3)}",
    }


async def record(about, private_key, folder):
    """A scenario that fails leaves all the old cassettes in place."""
    with tempfile.TemporaryDirectory() as scratch:
        for scenario in SCENARIOS:
            path = path_of(scenario, Path(scratch))
            cassette = await play(scenario, about, private_key, "all", Path(scratch))
            path.write_text(yaml.safe_dump({"about": about}, sort_keys=False) + path.read_text())
            print(f"{path.name}: {len(cassette)} exchanges with {about['recorded_against']}")
        folder.mkdir(parents=True, exist_ok=True)
        for path in Path(scratch).iterdir():
            shutil.copy(path, folder)


async def record_against_emulate(folder):
    with tempfile.TemporaryDirectory() as scratch:
        async with emulate.running_emulate(Path(scratch)) as emulator, aiohttp.ClientSession() as session:
            app = App(session, emulate.APP_ID, emulator.private_key, emulator.api_url)
            against = f"emulate {emulate.version()} (an emulator, not GitHub)"
            person = user_repository(session, emulate.MAINTAINER_TOKEN, emulate.REPOSITORY, emulator.api_url)
            about = await describe(app, against, emulate.APP_ID, person)
            await record(about, emulator.private_key, folder)


async def check_and_record(repository, folder):
    """Gives the number of faults."""
    settings = read_settings(HostSettings)
    app_id, private_key = settings.github_app_id, settings.github_private_key.get_secret_value()
    api_url, faults = settings.api_url, 0
    async with open_session(api_url) as session:
        app = App(session, app_id, private_key, api_url)
        person = user_repository(session, os.environ["GITHUB_TOKEN"].strip(), repository, api_url)
        about = await describe(app, api_url, app_id, person)
        repo = app.repository(about["installation_id"], about["repository_id"], about["repository"])
        await require_scratch(person)
        async for subject, status, text in live_checks(repo, person, about["name"]):
            print(f"{status:<9}{subject:<17}{text}", flush=True)
            faults += status == "fault"
    await record(about, private_key, folder)
    return faults


def main():
    parser = argparse.ArgumentParser(prog="python -m cassettes.record", description=__doc__)
    parser.add_argument("--real", metavar="OWNER/REPO", help="a scratch repository; see docs/contributing.md")
    parser.add_argument("--into", metavar="FOLDER", type=Path, default=FOLDER, help="in place of cassettes/")
    arguments = parser.parse_args()
    if not arguments.real:
        asyncio.run(record_against_emulate(arguments.into))
        return
    if missing := [name for name in NEEDED if not os.getenv(name)]:
        parser.error(f"--real needs {' and '.join(missing)}; see docs/contributing.md")
    try:
        faults = asyncio.run(check_and_record(arguments.real, arguments.into))
    except InputError as error:
        parser.error(str(error))
    except GitHubError as error:
        sys.exit(f"{error}\nCheck {', '.join(NEEDED)}, and the name {arguments.real}.")
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
