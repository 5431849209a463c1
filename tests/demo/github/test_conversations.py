import re

import pytest

from bot.demo.github import ErrorResponse, Inline


def names(github):
    return [webhook.name for webhook in github.webhooks.sent if webhook.event != "installation"]


async def test_each_step_of_an_issue_sends_its_webhook(github, shop, api):
    issue = shop.open_issue("Totals", "Wrong", by="outsider", labels=["ralph"])
    issue.edit(title="Totals are wrong", body="Very wrong")
    command = issue.comment("/ralph help")
    await api(f"POST ~/issues/comments/{command.id}/reactions", {"content": "eyes"}, status=201)
    await api(f"POST ~/issues/comments/{command.id}/reactions", {"content": "eyes"}, status=200)
    answer = await api("POST ~/issues/1/comments", {"body": "Working"})
    await api(f"PATCH ~/issues/comments/{answer['id']}", {"body": "Done"})
    command.delete()
    issue.unlabel("RALPH")
    issue.close()
    issue.reopen()

    assert " ".join(names(github)) == (
        "issues.opened issues.labeled issues.edited issue_comment.created issue_comment.created "
        "issue_comment.edited issue_comment.deleted issues.unlabeled issues.closed issues.reopened"
    )
    assert command.reactions == ["eyes"]
    assert [comment.versions for comment in issue.app_comments] == [["Working", "Done"]]
    timeline = await api("GET ~/issues/1/timeline")
    assert (
        " ".join(item["event"] for item in timeline) == "labeled renamed commented unlabeled closed reopened"
    )
    assert timeline[0]["actor"]["login"] == "outsider"


async def test_lists_come_in_pages_and_long_comments_are_refused(shop, api):
    issue = shop.open_issue("Totals")
    for number in range(31):
        issue.comment(str(number))
    assert len(await api("GET ~/issues/1/comments")) == 30
    assert [comment["body"] for comment in await api(f"GET {api.last.links['next']['url']}")] == ["30"]
    refused = await api("POST ~/issues/1/comments", {"body": "x" * 65_537}, status=422)
    assert "Body is too long" in refused["errors"][0]["message"]


async def test_an_attachment_is_reachable_only_by_its_signed_link(github, shop, api):
    address = github.attach(b"picture")
    shop.open_issue("Totals", f"![cart]({address})")
    html = (await api("GET ~/issues/1", Accept="application/vnd.github.full+json"))["body_html"]
    assert await api(f"GET {re.search('src=.(.*?). ', html)[1]}") == b"picture"
    await api(f"GET {address}", status=404)


async def test_issues_link_to_children_and_blockers(shop, api):
    parent, child, blocker = (shop.open_issue(title) for title in ("Parent", "Child", "Blocker"))
    parent.add_sub_issue(child)
    child.add_blocker(blocker)
    assert [issue["title"] for issue in await api("GET ~/issues/1/sub_issues")] == ["Child"]
    child.remove_blocker(blocker)
    assert await api("GET ~/issues/2/dependencies/blocked_by") == []


async def test_a_pull_request_needs_commits_and_opens_once(shop, api):
    wanted = {"title": "Fix", "head": "fix", "base": "main", "draft": True}
    await api("POST ~/git/refs", {"ref": "refs/heads/fix", "sha": shop.head()})
    assert "No commits between" in str(await api("POST ~/pulls", wanted, status=422))
    shop.push("fix", {"cart.py": "fixed\n"})
    assert (await api("POST ~/pulls", wanted))["draft"]
    assert "A pull request already exists for acme:fix" in str(await api("POST ~/pulls", wanted, status=422))
    await api("POST ~/issues/1/labels", {"labels": ["ralph"]})
    assert len(await api("GET ~/pulls?head=acme:fix")) == 1
    assert await api("GET ~/pulls?head=acme:other") == []


async def test_mergeable_is_unknown_at_first_and_again_after_the_base_moves(shop, api):
    shop.push("fix", {"cart.py": "fixed\n"})
    pull = shop.open_pull("fix", "Fix")
    assert [(await api("GET ~/pulls/1"))["mergeable"] for _ in range(2)] == [None, True]
    shop.push("main", {"cart.py": "rewritten\n"})
    assert [(await api("GET ~/pulls/1"))["mergeable"] for _ in range(2)] == [None, False]
    with pytest.raises(ErrorResponse, match="not mergeable"):
        pull.merge()


async def test_merging_closes_what_the_description_fixes_outside_code(github, shop, api):
    fixed, quoted = shop.open_issue("Fixed"), shop.open_issue("Quoted")
    shop.push("fix", {"cart.py": "fixed\n"})
    pull = shop.open_pull("fix", "Fix", draft=True)
    await api("PATCH ~/pulls/3", {"body": "Fixes #1, and `fixes #2`"})
    shop.push("fix", {"more": "work"})
    pull.merge(delete_branch=True)

    assert (fixed.state, quoted.state) == ("closed", "open")
    assert shop.files()["cart.py"] == "fixed\n"
    assert (await api("GET ~/pulls/3"))["merged"]
    assert "cross-referenced" in [item["event"] for item in await api("GET ~/issues/1/timeline")]
    assert {"pull_request.synchronize", "pull_request.closed", "push"} <= set(names(github))


async def test_a_review_has_threads_on_lines_of_the_diff(github, shop, api):
    shop.push("fix", {"cart.py": "one\n2\nthree\n"})
    pull = shop.open_pull("fix", "Fix")
    with pytest.raises(ErrorResponse):
        pull.review("commented", comments=[Inline("docs/guide.md", 1, "Unchanged")])
    review = pull.review("changes_requested", comments=[Inline("cart.py", 2, "Spell it out")])

    [thread] = await api("GET ~/pulls/1/comments")
    reply = await api(f"POST ~/pulls/1/comments/{thread['id']}/replies", {"body": "Done"})
    await api(f"POST ~/pulls/1/comments/{reply['id']}/replies", {"body": "Again"}, status=422)
    shop.push("fix", {"cart.py": "one\nTwo\nthree\n"})

    review.edit("Nearly")
    review.comments[0].edit("Spell it")
    assert thread["diff_hunk"].endswith("-two\n+2")
    assert [comment.body for comment in review.comments[0].replies] == ["Done"]
    assert [(c["line"], c["original_line"]) for c in await api("GET ~/pulls/1/comments")] == [(None, 2)] * 2
    assert names(github).count("pull_request_review.submitted") == 2


async def test_a_check_run_gathers_annotations_and_stays_completed(github, shop, api):
    note = {
        "path": "cart.py",
        "start_line": 1,
        "end_line": 1,
        "annotation_level": "notice",
        "message": "Here",
    }
    output = {"title": "Proof", "summary": "Passed", "annotations": [note]}
    button = {"label": "Retry", "identifier": "retry", "description": "Run again"}
    made = await api(
        "POST ~/check-runs", {"name": "proof", "head_sha": shop.head(), "output": output, "actions": [button]}
    )
    [check], update = shop.check_runs, f"PATCH ~/check-runs/{made['id']}"
    assert check.buttons == []

    await api(update, {"output": {**output, "summary": "é" * 40_000}}, status=422)
    await api(update, {"conclusion": "success", "output": output})
    assert (await api(update, {"status": "in_progress"}))["status"] == "completed"
    check.press("retry")
    check.rerun()
    check.rerun_all()

    assert len(check.annotations) == 2
    assert names(github)[-3:] == [
        "check_run.requested_action",
        "check_run.rerequested",
        "check_suite.rerequested",
    ]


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
