"""The routes and deeds that no conversation needs, so that their shapes are validated too."""

from functools import reduce
from operator import getitem

import pytest

from bot.demo.github import Inline


def at(value, path):
    return reduce(getitem, [int(key) if key.isdigit() else key for key in path.split(".")], value)


async def test_reads_give_what_people_did(github, shop, api):
    issue, sha = shop.open_issue("Totals", labels=["bug"]), shop.push("fix", {"cart.py": "fixed\n"}, "Fix it")
    comment, pull = issue.comment("Me too"), shop.open_pull("fix", "Fix")
    review = pull.review("commented", "Nice", [Inline("cart.py", 1, "Why?")])
    comment.react("heart")
    review.edit("Very nice")
    review.comments[0].edit("How?")
    run = shop.report_ci("fix", "failure")
    run.rerun()
    expected = {
        "~/issues?labels=BUG 0.title": "Totals",
        "~/issues/2 pull_request.url": pull.url,
        "~/issues/1/events 0.label.name": "bug",
        f"~/issues/comments/{comment.id} reactions.heart": 1,
        f"~/issues/comments/{comment.id}/reactions 0.content": "heart",
        "~/labels 0.name": "bug",
        "~/labels/Bug name": "bug",
        "~/contents 1.path": "cart.py",
        "~/commits?sha=fix 0.commit.message": "Fix it",
        f"~/commits/{sha}/pulls 0.number": 2,
        "~/pulls/2/commits 0.author.login": "maintainer",
        "~/pulls/2/files 0.deletions": 3,
        f"~/pulls/2/reviews/{review.id} body": "Very nice",
        f"~/pulls/comments/{review.comments[0].id} body": "How?",
        f"~/check-runs/{run.job_id} status": "queued",
        f"~/actions/jobs/{run.job_id} run_attempt": 2,
        f"~/actions/runs?head_sha={sha} workflow_runs.0.event": "pull_request",
        "~/actions/workflows workflows.0.name": "Work",
        "~/actions/workflows/work.yml state": "active",
    }
    found = {key: at(await api(f"GET {key.split()[0]}"), key.split()[1]) for key in expected}
    assert found == expected
    assert await api("GET ~/contents/cart.py?ref=fix", Accept="application/vnd.github.raw") == b"fixed\n"


async def test_writes_change_what_people_see(shop, api):
    await api("POST ~/labels", {"name": "ralph", "color": "00ff00"})
    assert "already_exists" in str(await api("POST ~/labels", {"name": "Ralph"}, status=422))
    made = await api("POST ~/issues", {"title": "Totals", "labels": ["ralph"]})
    issue, blocked = shop.issues[made["number"]], shop.open_issue("Invoices")
    await api("POST ~/issues/2/dependencies/blocked_by", {"issue_id": issue.id})
    await api("POST ~/issues/1/reactions", {"content": "eyes"})
    await api(f"DELETE ~/issues/comments/{issue.comment('Spam').id}")
    await api("PATCH ~/issues/1", {"title": "Sums", "state": "closed"})

    assert (issue.title, issue.state, issue.reactions, issue.comments) == ("Sums", "closed", ["eyes"], [])
    assert blocked.blocked_by == [issue]
    await api("DELETE /installation/token")
    await api("GET ~", status=401)


async def test_a_stacked_pull_request_follows_a_merge_but_closes_with_a_deleted_base(shop, api):
    for branch, parent in (("one", "main"), ("two", "one"), ("three", "two")):
        shop.push(branch, {branch: branch}, onto=parent)
        shop.open_pull(branch, branch, base=parent)
    one, two, three = shop.pulls

    one.merge(squash=True, delete_branch=True)
    await api("PATCH ~/pulls/3", {"base": "gone"}, status=422)
    assert (two.base, two.state) == ("main", "open")
    await api("DELETE ~/git/refs/heads/two")
    assert three.state == "closed"


@pytest.mark.parametrize(
    ("kind", "parameters", "complaint"),
    [
        ("creation", {}, "creations being restricted"),
        ("branch_name_pattern", {"operator": "starts_with", "pattern": "feature/"}, "Branch name must match"),
        ("commit_message_pattern", {"operator": "regex", "pattern": "^fix:"}, "Commit message must match"),
    ],
)
async def test_a_ruleset_forbids_a_branch(shop, api, kind, parameters, complaint):
    sha = shop.push("draft", {"cart.py": "fixed"})
    shop.add_rule(kind, "ralph/*", **parameters)

    refused = await api("POST ~/git/refs", {"ref": "refs/heads/ralph/issue-1", "sha": sha}, status=422)
    await api("POST ~/git/refs", {"ref": "refs/ralph/work", "sha": sha})

    assert complaint in refused["message"]
    assert [rule["type"] for rule in await api("GET ~/rules/branches/ralph/issue-1")] == [kind]


async def test_lost_webhooks_can_be_read_from_the_list_of_deliveries(github, shop, api, receiver):
    github.webhooks.hold()
    shop.open_issue("Totals")
    github.webhooks.lose()
    app = api.signed()

    [lost] = await app("GET /app/hook/deliveries")

    assert at(await app(f"GET /app/hook/deliveries/{lost['id']}"), "request.payload.issue.title") == "Totals"
    assert (lost["status_code"], receiver.requests) == (502, [])
    assert (await app("GET /app/hook/config"))["url"] == github.webhooks.url
    assert at(await app(f"GET /app/installations/{shop.installation.id}"), "account.login") == "acme"


async def test_an_unchanged_resource_answers_304(api):
    await api("GET ~")
    assert await api("GET ~", status=304, **{"If-None-Match": api.last.headers["ETag"]}) == b""
