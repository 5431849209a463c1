import aiohttp
import pytest
from gidgethub.sansio import Event

from bot.demo.github.webhooks import Webhook
from tests.support.openapi import webhook_problems

COMMENT = "POST ~/issues/1/comments"


def events(github, receiver):
    return [Event.from_http(*request, secret=github.app.webhook_secret) for request in receiver.requests]


async def test_a_failure_comes_before_or_after_the_write(github, shop, api):
    issue = shop.open_issue("Totals")
    github.faults.fail("POST .*/comments", 502)
    github.faults.fail("POST .*/comments", 500, after=True)
    github.faults.hang("POST .*/comments", after=True)

    await api(COMMENT, {"body": "lost"}, status=502)
    await api(COMMENT, {"body": "kept"}, status=500)
    with pytest.raises(aiohttp.ClientError):
        await api(COMMENT, {"body": "kept in silence"})

    assert [comment.body for comment in issue.comments] == ["kept", "kept in silence"]
    assert len(github.writes) == 2


async def test_rate_limits_say_how_long_to_wait(github, api):
    github.faults.rate_limit(status=429, seconds=7, skip=1)
    await api("GET ~")
    await api("GET ~", status=429)
    assert api.last.headers["retry-after"] == "7"
    github.faults.rate_limit(secondary=False)
    await api("GET ~", status=403)
    assert api.last.headers["x-ratelimit-remaining"] == "0"


async def test_a_person_can_act_just_before_a_request(github, shop, api):
    issue = shop.open_issue("Totals")
    github.faults.before("GET .*/issues/1", issue.close)
    assert (await api("GET ~/issues/1"))["state"] == "closed"


async def test_signed_webhooks_can_be_held_reordered_and_doubled(github, shop, receiver):
    github.webhooks.hold()
    shop.open_issue("Totals").label("ralph")
    await github.webhooks.delivered()
    assert receiver.requests == []

    github.webhooks.copies = 2
    github.webhooks.release(reversed)
    await github.webhooks.delivered()

    assert [event.data["action"] for event in events(github, receiver)] == ["labeled"] * 2 + ["opened"] * 2
    assert len({event.delivery_id for event in events(github, receiver)}) == 2


async def test_failed_deliveries_are_listed_newest_first(github, shop, api, receiver):
    receiver.status = 500
    shop.open_issue("Totals").label("ralph")
    await github.webhooks.delivered()
    app = api.signed()

    [newest] = await app("GET /app/hook/deliveries?per_page=1&status=failure")
    [oldest] = await app(f"GET {app.last.links['next']['url']}")

    assert (newest["action"], oldest["action"]) == ("labeled", "opened")
    assert events(github, receiver)[-1].delivery_id == newest["guid"]


@pytest.mark.parametrize(
    ("line", "body", "status", "problem"),
    [
        (COMMENT, {"body": "Hello", "bodey": "Hello"}, 201, "unknown key /bodey"),
        (COMMENT, {}, 422, '"body" is a required property'),
        ("GET ~/issues?label=ralph", None, 200, "unknown query parameter label"),
        ("GET ~/issues?state=any", None, 200, "state can't be 'any'"),
        ("GET ~/isues", None, 501, "GitHub has no such route"),
        ("GET ~/releases", None, 501, "the stand-in lacks this route"),
    ],
)
async def test_a_request_unlike_the_description_is_noticed(
    shop, api, openapi_problems, line, body, status, problem
):
    shop.open_issue("Totals")
    await api(line, body, status=status)
    assert problem in openapi_problems.pop()


async def test_a_response_or_webhook_unlike_the_description_is_noticed(shop, api, openapi_problems):
    shop.created_at = 0
    await api("GET ~")
    assert all("response at /" in problem and "_at" in problem for problem in openapi_problems)
    assert openapi_problems
    openapi_problems.clear()
    assert '"issue" is a required property' in str(webhook_problems(Webhook("issues", {"action": "opened"})))


async def test_lost_webhooks_can_be_read_from_the_list_of_deliveries(github, shop, api, receiver):
    github.webhooks.hold()
    shop.open_issue("Totals")
    github.webhooks.lose()
    app = api.signed()

    [lost] = await app("GET /app/hook/deliveries")

    assert (await app(f"GET /app/hook/deliveries/{lost['id']}"))["request"]["payload"]["action"] == "opened"
    assert (lost["status_code"], receiver.requests) == (502, [])
    assert (await app("GET /app/hook/config"))["url"] == github.webhooks.url
