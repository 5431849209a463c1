"""What each cassette holds. The same function makes the recording and checks the replay.

`name` is new for each recording, so that a real repository can be used again.
"""

import pytest

from bot.github.errors import NotFound, Refused
from bot.publish.checks import carrier, show_checks
from bot.publish.comments import announce, show_status
from bot.publish.pulls import offer
from bot.publish.refs import Published, advance
from tests.support import reports


async def default_head(repo):
    branch = (await repo.info()).default_branch
    return branch, await repo.git.branch_head(branch)


async def commit_on_branch(repo, branch):
    _, base = await default_head(repo)
    blob = await repo.git.create_blob(b"\x00\xff")
    entries = [
        {"path": "binary", "mode": "100644", "type": "blob", "sha": blob},
        {"path": "text.txt", "mode": "100644", "type": "blob", "content": "caf\u00e9\n"},
    ]
    tree = await repo.git.create_tree((await repo.git.commit(base)).tree, entries)
    commit = await repo.git.create_commit("Add two files", tree, [base])
    assert await advance(repo, f"refs/heads/{branch}", commit) == Published(commit, commit)
    return commit


async def repository(repo, name):
    branch, head = await default_head(repo)
    assert len(head) == 40
    assert (await repo.login()).endswith("[bot]")
    assert not await repo.can_write("ghost")
    assert "README.md" in [item.name for item in await repo.folder("", branch)]
    assert await repo.file("README.md", branch)
    assert await repo.file(name, branch) is None
    assert await repo.git.branch_head(name) is None
    with pytest.raises(NotFound):
        await repo.actions.dispatch("absent.yml", branch, {"launch": name})


async def commits(repo, name):
    branch = f"ralph/{name}"
    first = await repo.git.commit(await commit_on_branch(repo, branch))
    assert {"README.md", "binary", "text.txt"} <= {entry.path for entry in await repo.git.tree(first.tree)}
    assert await repo.file("text.txt", branch) == "caf\u00e9\n".encode()
    assert await repo.file("binary", branch) == b"\x00\xff"

    deletion = {"path": "binary", "mode": "100644", "type": "blob", "sha": None}
    tree = await repo.git.create_tree(first.tree, [deletion])
    second = await repo.git.create_commit("Delete one", tree, [first.sha])
    assert await advance(repo, f"refs/heads/{branch}", second) == Published(second, second)
    assert await repo.file("binary", branch) is None
    assert (await repo.git.compare(first.sha, second)).merge_base == first.sha
    with pytest.raises(Refused):
        await repo.git.fast_forward(f"refs/heads/{branch}", first.sha)


async def comments(repo, name):
    number = (await repo.api.write("POST", "/issues", {"title": name}))["number"]
    done = reports.verified(issue=number, pull_request=None)
    for report in (reports.running(), done):
        await show_status(repo, number, report)
    for _ in range(2):
        await announce(repo, number, done)
    status, final = await repo.issues.comments(number)
    assert "**Verified.**" in status.body
    assert final.user.login == await repo.login()
    assert (await repo.issues.get(number)).body == ""


async def checks(repo, name):
    _, base = await default_head(repo)
    sha = await carrier(repo, name, base)
    done = reports.needs_review(run_id=name, commit=sha)
    for report in (reports.running().model_copy(update={"run_id": name}), done, done):
        await show_checks(repo, sha, report)
    assert {(check.name, check.conclusion) for check in await repo.checks.on_commit(sha, "all")} == {
        ("Ralph / progress", "neutral"),
        ("Ralph / proof", "neutral"),
        ("Ralph / critique", "success"),
    }


async def pull_request(repo, name):
    branch = f"ralph/{name}-pull"
    base, _ = await default_head(repo)
    commit = await commit_on_branch(repo, branch)
    opened = await offer(repo, branch, base, reports.verified(issue=None))
    await offer(repo, branch, base, reports.needs_review(issue=None))
    pull = await repo.pulls.get(opened.number)
    assert (pull.draft, pull.head.sha, "Needs review" in pull.body) == (True, commit, True)
    assert await repo.pulls.review_comments(pull.number) == []


SCENARIOS = {
    scenario.__name__: scenario for scenario in (repository, commits, comments, checks, pull_request)
}
