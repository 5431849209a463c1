import pytest

from bot.demo.github.accounts import signing_key


async def test_the_app_is_known_by_a_short_lived_jwt_of_its_own_key(github, shop, api):
    assert (await api.signed()("GET /app"))["slug"] == "ralph"
    assert [found["id"] for found in await api.signed()("GET /app/installations")] == [shop.installation.id]
    assert (await api.signed()("GET ~/installation"))["permissions"] == github.app.permissions
    assert "too far in the future" in (await api.signed(lifetime=7200)("GET /app", status=401))["message"]
    await api.signed(lifetime=-10)("GET /app", status=401)
    await api.signed(key=signing_key("forger"))("GET /app", status=401)
    await api("GET /app", status=401)


async def test_a_token_reaches_only_its_repositories_and_permissions(github, shop, api):
    blog, foreign = github.create_repository("acme/blog"), github.create_repository("other/site")
    issue = shop.open_issue("Totals")
    narrow = await api.installed(shop, repository_ids=[shop.id], permissions={"issues": "read"})

    assert (await narrow(f"GET /repositories/{shop.id}"))["full_name"] == "acme/shop"
    await narrow(f"GET /repos/{blog.full_name}", status=404)
    await api(f"GET /repos/{foreign.full_name}", status=404)
    refused = await narrow("POST ~/issues/1/comments", {"body": "Hello"}, status=403)

    assert refused["message"] == "Resource not accessible by integration"
    assert narrow.last.headers["X-Accepted-GitHub-Permissions"] == "issues=write"
    assert issue.comments == github.writes == []
    assert (await api("GET /installation/repositories"))["total_count"] == 2


@pytest.mark.parametrize("scope", [{"permissions": {"workflows": "write"}}, {"repositories": ["missing"]}])
async def test_no_token_exceeds_the_installation(shop, api, scope):
    await api.signed()(f"POST /app/installations/{shop.installation.id}/access_tokens", scope, status=422)


async def test_tokens_end_by_time_suspension_and_removal(github, shop, api):
    mint = f"POST /app/installations/{shop.installation.id}/access_tokens"
    github.expire_tokens()
    await api("GET ~", status=401)
    api = await api.installed(shop)

    shop.installation.suspend()
    await api("GET ~", status=403)
    await api.signed()(mint, status=403)
    shop.installation.unsuspend()
    await api("GET ~")

    shop.installation.remove()
    await api("GET ~", status=401)
    await api.signed()(mint, status=404)


@pytest.mark.parametrize(
    ("login", "permission", "role"),
    [("maintainer", "write", "maintain"), ("triager", "read", "triage"), ("outsider", "none", "")],
)
async def test_roles_map_to_permissions(api, login, permission, role):
    found = await api(f"GET ~/collaborators/{login}/permission")
    assert (found["permission"], found["role_name"]) == (permission, role)


async def test_a_personal_token_acts_as_its_person_and_writes_no_checks(github, shop, api):
    person = api.using(github.personal_token())
    assert (await person("GET /user"))["login"] == "maintainer"
    await person("POST ~/check-runs", {"name": "proof", "head_sha": shop.head()}, status=403)
    await api("GET /user", status=403)


async def test_a_renamed_repository_redirects(shop, api):
    issue = shop.open_issue("Totals")
    shop.rename("store")
    assert (await api("GET ~"))["full_name"] == "acme/store"
    await api("POST ~/issues/1/comments", {"body": "Still here"})
    assert [response.status for response in api.last.history] == [307]
    assert issue.comments[0].body == "Still here"
