"""Vercel's `emulate`: a GitHub double that shares no author, and so no mistake, with Ralph's stand-in."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import aiohttp
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from bot.demo.github.accounts import signing_key
from bot.github.registration import shipped_manifest
from tests.support.tools import tool

APP_ID = 1
REPOSITORY = "maintainer/shop"
MAINTAINER_TOKEN = "maintainer-token"
WEBHOOK_SECRET = "webhook-secret"


@dataclass(frozen=True)
class Emulator:
    api_url: str
    private_key: str


def version():
    return json.loads((tool("emulate").parents[1] / "package.json").read_text())["version"]


def throwaway_key():
    return signing_key("app").private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@asynccontextmanager
async def running_emulate(folder, webhook_url=None):
    """One repository, with an App installed that has the permissions in app.yml."""
    manifest = shipped_manifest()
    owner, name = REPOSITORY.split("/")
    app = {
        "app_id": APP_ID,
        "slug": "ralph",
        "name": "Ralph",
        "private_key": throwaway_key(),
        "permissions": manifest["default_permissions"],
        "events": manifest["default_events"],
        "installations": [{"installation_id": 100, "account": owner, "repository_selection": "all"}],
        **({"webhook_url": webhook_url, "webhook_secret": WEBHOOK_SECRET} if webhook_url else {}),
    }
    github = {
        "users": [{"login": owner}],
        "repos": [{"owner": owner, "name": name, "auto_init": True}],
        "apps": [app],
    }
    seed = folder / "seed.json"
    seed.write_text(
        json.dumps({"tokens": {MAINTAINER_TOKEN: {"login": owner, "scopes": ["repo"]}}, "github": github})
    )
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    process = await asyncio.create_subprocess_exec(
        *(tool("node"), tool("emulate"), "--service", "github", "--port", str(port), "--seed", seed),
        *("--base-url", url),
        cwd=folder,
        env={},
        stdout=asyncio.subprocess.DEVNULL,
    )
    try:
        await _answering(url, process)
        yield Emulator(url, app["private_key"])
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()


async def _answering(url, process):
    async with aiohttp.ClientSession() as session, asyncio.timeout(60):
        while process.returncode is None:
            with suppress(aiohttp.ClientConnectionError):
                async with session.get(f"{url}/rate_limit"):
                    return
            await asyncio.sleep(0.05)
    raise RuntimeError(f"emulate ended with code {process.returncode}")
