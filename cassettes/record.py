"""Records every cassette again, against `emulate` or against a real installation."""

import argparse
import asyncio
import os
import secrets
import tempfile
from pathlib import Path

import aiohttp
import yaml

from bot.github.app import App, user_repository
from bot.github.transport import API_URL
from cassettes.scenarios import SCENARIOS
from cassettes.tape import path_of, play
from tests.support import emulate


async def record(against, api_url, app_id, private_key, repository):
    async with aiohttp.ClientSession() as session:
        as_app = App(session, app_id, private_key, api_url).transport()
        installation = (await as_app.get("/repos/{+name}/installation", name=repository))["id"]
        token = await as_app.write("POST", "/app/installations/{id}/access_tokens", {}, id=installation)
        info = await user_repository(session, token["token"], repository, api_url).info()
    about = {
        "recorded_against": against,
        "api_url": api_url,
        "app_id": app_id,
        "installation_id": installation,
        "repository": repository,
        "repository_id": info.id,
        "name": f"cassette-{secrets.token_hex(3)}",
    }
    for scenario in SCENARIOS:
        path = path_of(scenario)
        path.unlink(missing_ok=True)
        cassette = await play(scenario, about, private_key, "all")
        path.write_text(yaml.safe_dump({"about": about}, sort_keys=False) + path.read_text())
        print(f"{path.name}: {len(cassette)} exchanges with {against}")


async def record_against_emulate():
    with tempfile.TemporaryDirectory() as folder:
        async with emulate.running_emulate(Path(folder)) as emulator:
            against = f"emulate {emulate.version()} (an emulator, not GitHub)"
            await record(against, emulator.api_url, emulate.APP_ID, emulator.private_key, emulate.REPOSITORY)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--real", metavar="OWNER/REPO", help="a scratch repository that has the App installed"
    )
    repository = parser.parse_args().real
    if not repository:
        asyncio.run(record_against_emulate())
        return
    app_id, private_key = os.getenv("GITHUB_APP_ID"), os.getenv("GITHUB_PRIVATE_KEY")
    if not (app_id and private_key):
        parser.error("--real needs GITHUB_APP_ID and GITHUB_PRIVATE_KEY")
    api_url = os.getenv("GITHUB_API_URL", API_URL)
    asyncio.run(record(api_url, api_url, app_id, private_key, repository))


if __name__ == "__main__":
    main()
