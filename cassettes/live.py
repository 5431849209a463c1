"""Checks, on a real installation, what only GitHub can show."""

import asyncio
import hashlib
import io
import json

from PIL import Image

from bot.core.config import CONFIG_PATH, WORKFLOW_PATH
from bot.core.errors import InputError
from bot.core.pictures import Picture
from bot.github.errors import GitHubError
from bot.publish.album import publish_album
from bot.publish.checks import carrier, show_checks
from bot.publish.refs import issue_branch, work_ref
from cassettes.scenarios import commit_on_branch, default_head
from tests.support import reports

RUN_PATIENCE = 15 * 60
BETWEEN_LOOKS = 3
FINDINGS = "sandbox.txt"
SANDBOXED = "routes: 0\ntokens: 0\nNoNewPrivs: 1\n"
AGENT = f"""
[ "$RALPH_ROLE" = critic ] && echo '{{"done": true, "reason": "Scripted."}}' && exit
{{
  echo "routes: $(tail -n +2 /proc/net/route | grep -cv '^lo')"
  echo "tokens: $(env | grep -cE '^(GITHUB|ACTIONS)_[A-Z_]*TOKEN=')"
  grep NoNewPrivs /proc/self/status | xargs
}} > {FINDINGS}
echo '{{"status": "done", "summary": "Wrote down what the agent can reach."}}'
"""
CONFIG = json.dumps({"engine": {"name": "command", "command": ["sh", "-c", AGENT]}}, indent=2) + "\n"


async def require_scratch(repo):
    """Before anything is written."""
    info = await repo.info()
    if not info.private:
        raise InputError(f"{repo.full_name} is public. The check of images needs a private repository.")
    for path in ("README.md", WORKFLOW_PATH):
        if await repo.file(path, info.default_branch) is None:
            raise InputError(f"{repo.full_name} has no {path} on {info.default_branch}. Commit one.")
    if await repo.file(CONFIG_PATH, info.default_branch) not in (None, CONFIG.encode()):
        raise InputError(
            f"{repo.full_name} has its own {CONFIG_PATH}, which this would replace. Use a scratch repository."
        )


async def signed_commits(repo, person, name):
    sha = await commit_on_branch(repo, f"ralph/{name}-signed")
    verification = (await repo.api.get("/git/commits/{sha}", sha=sha))["verification"]
    return "ok" if verification["verified"] else "fault", f"GitHub calls {sha} `{verification['reason']}`."


async def check_runs(repo, person, name):
    run_id = f"{name}-live"
    sha = await carrier(repo, run_id, (await default_head(repo))[1])
    await show_checks(repo, sha, reports.verified(run_id=run_id, commit=sha))
    seen = [check for check in await person.checks.on_commit(sha) if check.conclusion == "success"]
    return "ok" if seen else "fault", f"You can see {len(seen)} on {work_ref(run_id, 'checks')}."


async def private_images(repo, person, name):
    """No token opens a private repository's pages, so the last word is a person's."""
    file = io.BytesIO()
    Image.new("RGB", (200, 200), "green").save(file, "PNG")
    content = file.getvalue()
    sha = hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()

    async def read_blob(_):
        return content

    album = await publish_album(repo, name, [Picture(name="square.png", sha=sha, width=200)], read_blob)
    if not album or await person.file(album.paths[sha], album.commit) != content:
        return "fault", "GitHub did not store a picture under refs/ralph/."
    address = f"{(await repo.info()).html_url}/blob/{album.commit}/{album.paths[sha]}"
    body = f'A green square should follow.\n\n<img src="{address}?raw=true" alt="No square">'
    issue = await repo.api.write("POST", "/issues", {"title": f"Picture {name}", "body": body})
    return "look", f"The picture is stored. {issue['html_url']} should show a green square."


async def sandbox(repo, person, name):
    """A whole run, with a script as its agent. Only a person's label starts one."""
    branch, head = await default_head(person)
    if await person.file(CONFIG_PATH, branch) is None:
        entry = {"path": CONFIG_PATH, "mode": "100644", "type": "blob", "content": CONFIG}
        tree = await person.git.create_tree((await person.git.commit(head)).tree, [entry])
        commit = await person.git.create_commit("Use a script as Ralph's agent", tree, [head])
        await person.git.fast_forward(f"refs/heads/{branch}", commit)
    request = {"title": f"Sandbox {name}", "body": "Write down what the agent can reach."}
    issue = await person.api.write("POST", "/issues", request)
    await person.api.write("POST", "/issues/{n}/labels", {"labels": ["ralph"]}, n=issue["number"])
    print(f"Waiting for the run on {issue['html_url']}", flush=True)
    for _ in range(RUN_PATIENCE // BETWEEN_LOOKS):
        # The status comment comes first, and the second says how the run ended.
        if len(await repo.issues.comments(issue["number"])) > 1:
            break
        await asyncio.sleep(BETWEEN_LOOKS)
    found = await repo.file(FINDINGS, issue_branch(issue["number"]))
    if found is None:
        return "fault", f"No work came back. Read {issue['html_url']}; if it is silent, run `ralph doctor`."
    said = ", ".join(found.decode().splitlines())
    return "ok" if found.decode() == SANDBOXED else "fault", f"The agent found {said}."


async def live_checks(repo, person, name):
    """`repo` writes as the App, and `person` as the maintainer."""
    for check in (signed_commits, check_runs, private_images, sandbox):
        try:
            status, text = await check(repo, person, name)
        except GitHubError as error:
            status, text = "fault", str(error)
        yield check.__name__.replace("_", " "), status, text
