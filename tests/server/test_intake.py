import hmac
import json
import uuid

import pytest
from sqlalchemy.exc import OperationalError

from bot.server import intake
from tests.support.tools import tool

pytestmark = pytest.mark.slow


async def post(ralph, event, body, secret=None, **headers):
    signature = hmac.new((secret or ralph.github.app.webhook_secret).encode(), body, "sha256").hexdigest()
    headers = {
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": str(uuid.uuid4()),
        "X-Hub-Signature-256": f"sha256={signature}",
    } | {name.replace("_", "-"): value for name, value in headers.items()}
    async with ralph.http.post(f"{ralph.url}/webhook", data=body, headers=headers) as response:
        return response.status


@pytest.fixture
def labelled(github, issue):
    """The payload of a label whose webhook has not been delivered."""
    github.webhooks.hold()
    issue.label("ralph")
    [webhook] = github.webhooks.held
    github.webhooks.release(lambda _: [])
    return webhook.payload


async def test_every_example_that_octokit_has_is_accepted(ralph, failures):
    kinds = json.loads(tool("webhook-examples").read_text())
    examples = [(kind["name"], example) for kind in kinds for example in kind["examples"]]
    assert len(examples) > 300
    for event, example in examples:
        for installed in ({}, {"installation": {"id": 1}}):
            assert await post(ralph, event, json.dumps(installed | example).encode()) == 202, event
    await ralph.stop()
    # Their installations don't exist.
    assert all("NoAccess" in failure for failure in failures)
    failures.clear()


@pytest.mark.filterwarnings("ignore:Sending a large body")
async def test_a_payload_of_3_mb_is_acted_on(ralph, labelled):
    assert await post(ralph, "issues", json.dumps(labelled | {"padding": "x" * 3_000_000}).encode()) == 202
    assert await ralph.outcomes() == ["starting"]


async def test_a_bad_signature_or_body_starts_nothing(ralph, labelled):
    body = json.dumps(labelled).encode()
    assert await post(ralph, "issues", body, secret="another secret") == 401
    for signature in ("", "sha256=", "sha256=é"):
        assert await post(ralph, "issues", body, X_Hub_Signature_256=signature) == 401
    assert await post(ralph, "issues", body, X_GitHub_Delivery="") == 400
    assert await post(ralph, "issues", body[:-1]) == 400
    assert await ralph.outcomes() == []


async def test_a_redelivery_does_nothing_twice(ralph, repo, labelled):
    body = json.dumps(labelled).encode()
    await post(ralph, "issues", body, X_GitHub_Delivery="one")
    await (await ralph.runner(repo)).end("failed")
    await post(ralph, "issues", body, X_GitHub_Delivery="one")
    assert await ralph.outcomes() == ["failed"]


async def test_what_could_not_be_stored_is_not_acknowledged(ralph, labelled, monkeypatch, failures):
    def disk_full(db, hints):
        raise OperationalError("INSERT", {}, OSError("disk full"))

    monkeypatch.setattr(intake, "store_hints", disk_full)
    await ralph.start()
    assert await post(ralph, "issues", json.dumps(labelled).encode()) == 503
    assert "disk full" in failures[0]
    failures.clear()
