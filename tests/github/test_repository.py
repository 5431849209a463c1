import time

import pytest
from aiohttp import web

from bot.core.config import WORKFLOW_PATH
from bot.core.workflow import render_workflow, run_title
from bot.github.app import user_repository
from bot.github.errors import Refused
from bot.github.links import open_blockers
from bot.github.oidc import BadToken, OidcVerifier, issuer_for


@pytest.mark.parametrize(
    ("login", "writes"), [("maintainer", True), ("triager", False), ("outsider", False), ("nobody", False)]
)
async def test_who_can_write(repo, login, writes):
    assert await repo.can_write(login) is writes


@pytest.mark.parametrize("branch", ["develop", "fix/#12+a@b", "release/(v1)%20", "機能/追加"])
async def test_any_branch_name_that_git_takes(shop, repo, branch):
    head = shop.push(branch, {"a b/#1?.txt": "text"})
    assert await repo.git.branch_head(branch) == head
    assert await repo.file("a b/#1?.txt", branch) == b"text"
    assert await repo.branch_rules(branch) == []


async def test_an_issue_that_was_transferred_counts_as_closed(aiohttp_server, session):
    async def answer(request):
        if request.path == "/repos/acme/shop/issues/1":
            raise web.HTTPMovedPermanently("/repos/acme/site/issues/7")
        return web.json_response({"number": 7, "title": "Totals", "state": "open"})

    elsewhere = web.Application()
    elsewhere.router.add_get("/{path:.*}", answer)
    api_url = str((await aiohttp_server(elsewhere)).make_url(""))
    assert (await user_repository(session, "token", "acme/shop", api_url).issues.find(1)).state == "closed"


async def test_what_is_missing_is_none(repo):
    assert await repo.file("nothing.txt", "main") is None
    assert await repo.file("src", "main") is None
    assert await repo.git.branch_head("mai") is None
    assert await repo.actions.workflow(WORKFLOW_PATH) is None
    assert await repo.actions.run(1) is None


async def test_an_empty_repository_has_no_branch(shop, repo):
    shop.delete_branch("main")
    assert await repo.git.branch_head("main") is None


async def test_after_a_rename_its_own_issues_are_still_its_own(shop, repo):
    issue = shop.open_issue("Totals")
    issue.add_blocker(shop.open_issue("Taxes"))
    shop.rename("store")
    await repo.info()
    assert list(await open_blockers(repo, issue.number, "")) == ["#2"]


async def test_a_refusal_carries_githubs_details(shop, repo):
    shop.move_ref("refs/heads/same", shop.head(), "maintainer")
    with pytest.raises(Refused) as refused:
        await repo.pulls.create("same", "main", "Title", "", draft=True)
    assert refused.value.says("no commits between")


@pytest.fixture
async def job(shop, repo):
    shop.push("main", {WORKFLOW_PATH: render_workflow("acme/ralph@v1", "https://ralph.test")})
    for launch in ("other", "mine"):
        await repo.actions.dispatch(WORKFLOW_PATH, "main", {"launch": launch})
    return shop.runs[-1]


async def test_a_dispatched_run_is_found_by_its_title_and_cancelled(repo, job):
    [found] = await repo.actions.dispatched_runs(WORKFLOW_PATH, run_title("mine"), time.time())
    assert (found.id, found.event, found.actor.login) == (job.id, "workflow_dispatch", await repo.login())
    await repo.actions.cancel(job.id)
    await repo.actions.cancel(job.id)
    assert (await repo.actions.run(job.id)).conclusion == "cancelled"


@pytest.fixture
def verifier(github, session):
    return OidcVerifier(session, issuer_for(github.url))


async def test_a_jobs_token_is_verified_with_cached_keys(github, shop, job, verifier):
    await verifier.verify(job.oidc_token("ralph"), "ralph")
    await github.__aexit__()
    claims = await verifier.verify(job.oidc_token("ralph"), "ralph")
    assert (claims.repository_id, claims.run_id, claims.run_attempt) == (shop.id, job.id, 1)


@pytest.mark.parametrize(
    "wrong", [{"forged": True}, {"aud": "other"}, {"iss": "https://other.test"}, {"exp": 1}, {"run_id": "x"}]
)
async def test_a_token_that_is_wrong_in_one_way(job, verifier, wrong):
    with pytest.raises(BadToken):
        await verifier.verify(job.oidc_token("ralph", **wrong), "ralph")


@pytest.mark.parametrize(
    "token", ["", "a.b.c", "é", "\ud800", "eyJhbGciOiJub25lIn0.e30.", "eyJraWQiOltdfQ.e30."], ids=ascii
)
async def test_what_is_no_token_at_all(verifier, token):
    with pytest.raises(BadToken):
        await verifier.verify(token, "ralph")


async def test_an_enterprise_may_append_its_slug_to_the_issuer(github, job, verifier):
    issuer = issuer_for(github.url)
    assert (
        await verifier.verify(job.oidc_token("ralph", iss=f"{issuer}/acme-inc"), "ralph")
    ).run_id == job.id
    for other in (f"{issuer}.other.test", f"{issuer}/a/b"):
        with pytest.raises(BadToken):
            await verifier.verify(job.oidc_token("ralph", iss=other), "ralph")


def test_issuers():
    assert issuer_for("https://github.com/") == "https://token.actions.githubusercontent.com"
    assert issuer_for("https://acme.ghe.com") == "https://token.actions.acme.ghe.com"
    assert issuer_for("https://git.acme.test/") == "https://git.acme.test/_services/token"
