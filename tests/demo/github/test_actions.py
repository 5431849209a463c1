import sys

import jwt
import pytest

DISPATCH = "POST ~/actions/workflows/work.yml/dispatches"
LAUNCH = {"ref": "main", "inputs": {"launch": "abc"}}


async def test_a_dispatch_queues_a_run_that_is_named_by_its_input(shop, api):
    for _ in range(2):
        await api(DISPATCH, LAUNCH, status=204)

    run = await api(f"GET ~/actions/runs/{shop.runs[0].id}")

    assert (run["display_title"], run["status"], run["actor"]["login"]) == (
        "Work on abc",
        "queued",
        "ralph[bot]",
    )
    assert (await api("GET ~/actions/workflows/work.yml/runs?event=workflow_dispatch"))["total_count"] == 2


@pytest.mark.parametrize(
    ("files", "body", "status", "message"),
    [
        ({".github/workflows/work.yml": None}, LAUNCH, 404, "Not Found"),
        (
            {".github/workflows/work.yml": "on: push"},
            LAUNCH,
            422,
            "does not have 'workflow_dispatch' trigger",
        ),
        ({}, {**LAUNCH, "ref": "gone"}, 422, "No ref found"),
        ({}, {"ref": "main"}, 422, "Required input 'launch'"),
        ({}, {"ref": "main", "inputs": {"lunch": "abc"}}, 422, "Unexpected inputs provided"),
    ],
)
async def test_a_bad_dispatch_starts_nothing(shop, api, files, body, status, message):
    shop.push("main", files)
    assert message in (await api(DISPATCH, body, status=status))["message"]
    assert shop.runs == []


async def test_a_job_can_read_and_prove_who_it_is_until_it_ends(github, shop, api):
    await api(DISPATCH, LAUNCH)
    [run] = shop.runs
    env = run.environment()
    job, identity = api.using(env["GITHUB_TOKEN"]), api.using(env["ACTIONS_ID_TOKEN_REQUEST_TOKEN"])
    ask = f"GET {env['ACTIONS_ID_TOKEN_REQUEST_URL']}&audience=server"

    discovery = await api(f"GET {github.url}/_services/token/.well-known/openid-configuration")
    [key] = jwt.PyJWKSet.from_dict(await api(f"GET {discovery['jwks_uri']}")).keys
    claims = jwt.decode((await identity(ask))["value"], key, audience="server", issuer=discovery["issuer"])

    assert (claims["run_id"], claims["repository_id"]) == (str(run.id), str(shop.id))
    assert claims["workflow_ref"] == "acme/shop/.github/workflows/work.yml@refs/heads/main"
    with pytest.raises(jwt.InvalidSignatureError):
        jwt.decode(run.oidc_token("server", forged=True), key, audience="server")
    await job("GET ~/contents/cart.py")
    await job("POST ~/git/blobs", {"content": "x"}, status=403)
    run.finish()
    await job("GET ~/contents/cart.py", status=401)
    await identity(ask, status=401)


async def test_cancelling_interrupts_the_program_that_plays_the_job(github, shop, api):
    program = "import time\ntry:\n print('up', flush=True); time.sleep(200)\nfinally: print('interrupted')"
    github.on_dispatch = lambda run: run.execute([sys.executable, "-c", program], {})
    await api(DISPATCH, LAUNCH)
    [run] = shop.runs
    await github.until(lambda: "up" in run.log)

    await api(f"POST ~/actions/runs/{run.id}/cancel", status=202)

    assert await github.until(lambda: run.conclusion) == "cancelled"
    assert "interrupted" in run.log
    await api(f"POST ~/actions/runs/{run.id}/cancel", status=409)


async def test_red_ci_leaves_a_check_run_and_a_log_behind_a_redirect(shop, api):
    shop.push("fix", {"cart.py": "broken"})
    shop.open_pull("fix", "Fix")
    shop.report_ci("fix", "failure", "FAILED test_total")

    [check] = (await api("GET ~/commits/fix/check-runs"))["check_runs"]

    assert (check["conclusion"], check["app"]["slug"]) == ("failure", "github-actions")
    assert (await api(f"GET ~/actions/jobs/{check['id']}/logs")).endswith(b"Z FAILED test_total\n")
    assert [response.status for response in api.last.history] == [302]
