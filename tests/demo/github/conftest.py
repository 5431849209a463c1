import time
from types import SimpleNamespace

import aiohttp
import jwt
import pytest

from bot.github.registration import shipped_manifest
from tests.support.github import checked_github

WORKFLOW = """\
name: Work
run-name: Work on ${{ inputs.launch }}
on:
  workflow_dispatch:
    inputs:
      launch: {required: true}
jobs:
  work:
    permissions: {contents: read, id-token: write}
"""
FURTHER_EVENTS = ["pull_request_review_comment", "sub_issues", "issue_dependencies", "repository"]


class Client:
    """Plain HTTP, so that these tests don't lean on Ralph's own client. `~` is the repository."""

    def __init__(self, http, github, token):
        self.http, self.github, self.token = http, github, token

    async def __call__(self, line, body=None, status=None, **headers):
        method, path = line.split(" ", 1)
        url = path if "://" in path else self.github.api_url + path.replace("~", "/repos/acme/shop")
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        async with self.http.request(method, url, json=body, headers=headers) as response:
            self.last = response
            content = await (
                response.json() if response.content_type == "application/json" else response.read()
            )
        assert response.status == status if status else response.ok, (response.status, content)
        return content

    def using(self, token):
        return Client(self.http, self.github, token)

    def signed(self, lifetime=540, key=None):
        claims = {
            "iss": str(self.github.app.id),
            "iat": int(time.time()) - 60,
            "exp": int(time.time()) + lifetime,
        }
        return self.using(jwt.encode(claims, key or self.github.app.private_key, "RS256"))

    async def installed(self, repo, **scope):
        minted = await self.signed()(f"POST /app/installations/{repo.installation.id}/access_tokens", scope)
        return self.using(minted["token"])


@pytest.fixture
async def github(tmp_path, openapi_problems):
    """Subscribed to every event that the stand-in can send, so that all of them are validated."""
    manifest = shipped_manifest()
    manifest["default_events"] += FURTHER_EVENTS
    async with checked_github(tmp_path / "github", manifest, openapi_problems) as github:
        yield github


@pytest.fixture
def shop(github):
    files = {
        "cart.py": "one\ntwo\nthree\n",
        "docs/guide.md": "Guide\n",
        ".github/workflows/work.yml": WORKFLOW,
    }
    return github.create_repository("acme/shop", files)


@pytest.fixture
async def api(github, shop):
    async with aiohttp.ClientSession() as http:
        yield await Client(http, github, "").installed(shop)


@pytest.fixture
async def receiver(github, aiohttp_server):
    received = SimpleNamespace(requests=[], status=202)

    async def receive(request):
        received.requests.append((request.headers, await request.read()))
        return aiohttp.web.Response(status=received.status)

    app = aiohttp.web.Application()
    app.router.add_post("/webhook", receive)
    github.webhooks.url = str((await aiohttp_server(app)).make_url("/webhook"))
    return received
