"""What only GraphQL tells."""

import json
import subprocess
import time

import pytest
from aiohttp import web

from bot.github.app import user_transport
from bot.github.briefs import read_comments
from bot.github.errors import RateLimited, Refused
from bot.github.issue_briefs import is_unvouched
from tests.support.tools import tool

pytestmark = pytest.mark.slow

VALIDATE = """
const { validate } = await import(process.argv[1]);
console.log(JSON.stringify(process.argv.slice(2).map(query => validate(query).map(error => error.message))));
"""


async def test_each_query_fits_githubs_schema(github, shop, repo):
    issue = shop.open_issue("Totals")
    issue.comment("Keep the API")
    await read_comments(repo, issue.number, time.time())
    await repo.issues.last_edit(await repo.issues.get(issue.number))
    shop.push("fix", {"NEWS": "More.\n"})
    await repo.pulls.resolved_threads(await repo.pulls.get(shop.open_pull("fix", "News").number))
    queries = [request.body["query"] for request in github.requests if request.path == "/api/graphql"]
    misspelt = queries[0].replace("isMinimized", "isMinimised")
    command = [
        tool("node"),
        "--input-type=module",
        "-e",
        VALIDATE,
        tool("graphql-schema"),
        *queries,
        misspelt,
    ]
    *valid, [complaint] = json.loads(subprocess.check_output(command))
    assert (valid, "isMinimised" in complaint) == ([[]] * 3, True)


@pytest.mark.parametrize(("editor", "unvouched"), [(None, False), ("maintainer", False), ("outsider", True)])
async def test_who_edited_an_outsiders_issue_after_the_request(shop, repo, editor, unvouched):
    issue = shop.open_issue("Totals", "Wrong", by="outsider")
    issue.created_at = "2020-01-01T00:00:00Z"
    if editor:
        issue.edit(body="Very wrong", by=editor)
    assert await is_unvouched(repo, await repo.issues.get(issue.number), time.time() - 3600) is unvouched


async def test_nodes_come_a_hundred_at_a_time_and_are_read_again_after_a_failure(github, repo):
    github.faults.fail("graphql")
    assert await repo.api.nodes("id", [f"gone-{n}" for n in range(101)]) == [None] * 101


@pytest.mark.parametrize(("kind", "error"), [("RATE_LIMITED", RateLimited), ("FORBIDDEN", Refused)])
async def test_a_failure_with_the_status_200(session, aiohttp_raw_server, kind, error):
    async def answer(_):
        return web.json_response({"errors": [{"type": kind, "message": "No"}]})

    server = await aiohttp_raw_server(answer)
    with pytest.raises(error):
        await user_transport(session, "token", str(server.make_url(""))).nodes("id", ["a"])
