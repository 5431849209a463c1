import hashlib
import hmac
import json

import pytest

from bot.github.payloads import EVENTS, is_signed, parse_payload
from tests.support.tools import tool


@pytest.fixture(scope="module")
def payloads():
    events = json.loads(tool("webhook-examples").read_bytes())
    return [
        (event["name"], parse_payload(event["name"], json.dumps(example).encode()))
        for event in events
        for example in event["examples"]
    ]


@pytest.mark.slow
def test_every_published_example_is_read_or_passed_over(payloads):
    # The examples are older than links between issues. Those webhooks are checked against their schema.
    assert {event for event, payload in payloads if payload} == EVENTS - {"issue_dependencies"}


@pytest.mark.slow
def test_each_event_has_its_parts(payloads):
    parts = {
        "issues": ["issue"],
        "issue_comment": ["issue", "comment"],
        "pull_request_review": ["pull_request", "review"],
        "check_run": ["check_run"],
        "workflow_run": ["workflow_run"],
        "push": ["ref"],
    }
    for event, payload in payloads:
        assert all(getattr(payload, part) for part in parts.get(event, []))
    assert all(payload.button for _, payload in payloads if payload and payload.action == "requested_action")


def test_an_empty_body_and_a_deleted_author():
    issue = parse_payload("issues", b'{"issue": {"number": 1, "body": null, "user": null}}').issue
    assert (issue.body, issue.user.login, issue.pull_request) == ("", "ghost", None)


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b'{"issue": 3}', b"[" * 100_000], ids=len)
def test_what_is_no_payload(body):
    with pytest.raises(ValueError, match="Payload"):
        parse_payload("issues", body)


def test_signatures():
    def signature(secret, digest=hashlib.sha256):
        return f"{digest().name}={hmac.new(secret, b'{}', digest).hexdigest()}"

    assert is_signed(b"{}", signature(b"secret"), "secret")
    for wrong in ("", "sha256=é", signature(b"other"), signature(b"secret", hashlib.sha1)):
        assert not is_signed(b"{}", wrong, "secret")
    assert not is_signed(b"{}", signature(b""), "")
