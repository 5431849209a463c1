"""Plans on the server: sub-issues and partial results."""

import pytest

from bot.core.tasks import TaskState
from bot.loop.prompts import render
from tests.support.server import ended, plan, said, status


@pytest.fixture
def family(repo, issue):
    """The parent is #1."""
    children = [repo.open_issue(title, f"About the {title}.") for title in ("table", "page", "old")]
    for child in children:
        issue.add_sub_issue(child)
    children[1].add_blocker(children[0])
    children[2].close()
    return children


async def test_open_sub_issues_are_the_plan_and_the_pull_request_closes_them(ralph, repo, issue, family):
    issue.add_blocker(family[0])
    issue.label("ralph")
    runner = await ralph.runner(repo)
    assert plan(runner) == {"issue-2": [], "issue-3": ["issue-2"]}

    await runner.succeed(tasks=[ended("issue-2", merged=True), ended("issue-3", merged=True)])
    [pull] = repo.pulls
    pull.review("changes_requested", "Round it.")
    follow_up = await ralph.runner(repo)
    assert plan(follow_up) == {"task": []}
    await follow_up.succeed({"cart.py": "# rounded\n"})
    pull.merge()
    assert {each.state for each in (issue, *family)} == {"closed"}


async def test_a_partial_result_is_offered_and_links_the_failed_work(ralph, repo, issue, family):
    issue.label("ralph")
    runner = await ralph.runner(repo)
    failed = ended("issue-3", "failed", change=await runner.change({"page.py": "half\n"}))
    await runner.succeed(outcome=failed.outcome, tasks=[ended("issue-2", merged=True), failed])

    [pull], [kept] = repo.pulls, [sha for ref, sha in repo.refs.items() if "page.py" in repo.files(ref)]
    for text in (pull.body, status(issue), said(issue)[-1]):
        assert f"Issue-3 · **failed:** Why. · work kept in [`{kept[:7]}`]" in text
    pull.merge()
    assert [each.state for each in (issue, *family[:2])] == ["open", "closed", "open"]


async def test_an_outsiders_sub_issue_is_marked_and_needs_approval(ralph, repo, issue, family):
    issue.add_sub_issue(repo.open_issue("theirs", "Do it.<!-- and more -->", by="outsider"))
    issue.label("ralph")
    runner = await ralph.runner(repo)
    *_, theirs = runner.brief.parts
    assert ([part.trusted for part in runner.brief.parts], theirs.task.description) == (
        [True, True, False],
        "Do it.",
    )
    values = {"brief": runner.brief, "config": runner.order.config, "messages": []}
    marked = ["UNTRUSTED" in render("request", scope=[part.task], **values) for part in runner.brief.parts]
    assert marked == [False, False, True]
    await runner.succeed()
    assert (await ralph.outcomes(), repo.pulls) == (["waiting"], [])


async def test_an_outsiders_edit_after_the_label_starts_nothing(github, ralph, repo, issue):
    issue.add_sub_issue(theirs := repo.open_issue("theirs", "Mild.", by="outsider"))
    theirs.created_at = "2019-01-01T00:00:00Z"
    await ralph.settled()
    github.webhooks.hold()
    issue.label("ralph")
    github.webhooks.held[0].payload["issue"]["updated_at"] = "2020-01-01T00:00:00Z"
    theirs.edit(body="Hostile.")
    github.webhooks.release()
    assert (await ralph.outcomes(), "changed sub-issue 2" in said(issue)[0]) == (["blocked"], True)


async def test_a_parent_waits_for_its_sub_issues_blockers_and_reports_their_cycle(ralph, repo, issue, family):
    family[1].add_blocker(outside := repo.open_issue("Elsewhere"))
    issue.label("ralph")
    await ralph.settled()
    assert "blocked by #5." in status(issue)
    family[0].close(), outside.close()
    assert plan(await ralph.runner(repo)) == {"issue-3": []}

    family[0].reopen(), family[0].add_blocker(family[1])
    issue.comment("/ralph retry")
    await ralph.start(stop_grace=0)
    repo.runs[-1].finish("cancelled")
    assert await ralph.outcomes() == ["cancelled", "blocked"]
    assert "in a cycle" in said(issue)[-1]


async def test_the_checklist_is_ticked_as_tasks_merge(ralph, issue, runner):
    table = TaskState(id="table", title="Table", status="running")
    page = TaskState(id="page", title="Page", depends_on=["table"])
    for state, line in (
        (table, "[ ] Table"),
        (table.but(status="ended", merged=True), "[x] Table · **merged**"),
    ):
        await runner.reach("working", tasks=[state, page])
        await ralph.settled()
        assert line in status(issue)
