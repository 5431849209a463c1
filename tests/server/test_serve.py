import asyncio
import os
import signal
import subprocess
import sys

import aiohttp
import pytest

from bot.core.errors import InputError
from bot.server.app import serving
from bot.server.settings import Settings, read_settings
from tests.support.server import FILES


@pytest.fixture
def configure(github, monkeypatch):
    def with_changes(**changes):
        for name, value in (github.settings() | changes).items():
            monkeypatch.setenv(name, value)
        return read_settings(Settings)

    return with_changes


async def test_the_command_serves_until_it_is_told_to_stop(github):
    environment = os.environ | github.settings() | {"PORT": "0"}
    command = [sys.executable, "-m", "bot", "serve"]
    server = await asyncio.create_subprocess_exec(*command, env=environment, stdout=subprocess.PIPE)
    try:
        url = (await server.stdout.readline()).decode().split()[-1]
        async with aiohttp.ClientSession() as http, http.get(f"{url}/healthz") as response:
            assert response.status == 200
        github.webhooks.url = f"{url}/webhook"
        repo = github.create_repository("acme/shop", FILES)
        repo.open_issue("Fix the total", labels=["ralph"])
        await github.until(lambda: repo.runs)
    finally:
        server.send_signal(signal.SIGTERM)
    assert await server.wait() == 0


async def test_it_does_not_start_without_a_secret(github):
    environment = os.environ | github.settings() | {"PORT": "0", "GITHUB_WEBHOOK_SECRET": ""}
    command = [sys.executable, "-m", "bot", "serve"]
    refusal = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (refusal.returncode, "GITHUB_WEBHOOK_SECRET is not set." in refusal.stderr) == (2, True)


async def test_a_wrong_setting_is_named_and_its_value_is_not(configure):
    for name, value in [
        ("GITHUB_WEBHOOK_SECRET", ""),
        ("GITHUB_WEBHOOK_SECRET", "   "),
        ("GITHUB_PRIVATE_KEY", "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----"),
        ("GITHUB_APP_ID", "hunter2"),
        ("GITHUB_API_URL", "hunter2.example"),
        ("PORT", "70000"),
    ]:
        with pytest.raises(InputError, match=f"^{name}") as refusal:
            configure(**{name: value})
        assert "hunter2" not in str(refusal.value)


async def test_a_key_may_be_pasted_as_hosts_forms_leave_it(github, configure):
    key = configure().github_private_key
    for line_break in ("\\n", " ", "\r\n"):
        pasted = '"' + github.app.private_key.replace("\n", line_break) + '"'
        assert configure(GITHUB_PRIVATE_KEY=pasted).github_private_key == key


async def test_either_of_github_s_addresses_implies_the_other(configure):
    for site, api in [
        ("https://github.com", "https://api.github.com"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://git.acme.example", "https://git.acme.example/api/v3"),
    ]:
        assert configure(GITHUB_SERVER_URL=f"{site}/", GITHUB_API_URL="").api_url == api
        assert configure(GITHUB_SERVER_URL="", GITHUB_API_URL=api).server_url == site


async def test_a_port_in_use_is_explained(github, configure):
    settings = configure(PORT=github.url.rpartition(":")[2])
    with pytest.raises(InputError, match="Check HOST and PORT"):
        async with serving(settings):
            pass
