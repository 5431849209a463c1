"""A repository, its people, files, rules and comparisons."""

import base64
from pathlib import PurePosixPath
from urllib.parse import quote

from bot.demo.github.accounts import PERMISSION_OF_ROLE
from bot.demo.github.common import ErrorResponse, Json, first, not_found
from bot.demo.github.git import StoredEntry
from bot.demo.github.rest import ApiCall, ApiReply, Routes
from bot.demo.github.rules import rules_for
from bot.demo.github.shapes import commit_json

route = Routes()

MAX_INLINE_CONTENT_BYTES = 2**20
READ_TOKEN = "OPENS-A-PRIVATE-REPOSITORY"
"""A stand-in for the short-lived secrets in GitHub's answers about a private repository."""


@route("GET ~", "metadata:read")
def get_repository(call: ApiCall) -> Json:
    return {**call.repo.json(), "temp_clone_token": READ_TOKEN if call.repo.private else ""}


@route("GET ~/collaborators/{login}/permission", "metadata:read")
def get_permission(call: ApiCall) -> Json:
    if call.token.permissions is None and not call.token.allows(call.repo, "contents", "write"):
        raise ErrorResponse(403, "Must have push access to view collaborator permission.")
    if not (account := call.github.accounts.get(call.path["login"].lower())):
        raise ErrorResponse(404, f"{call.path['login']} is not a user")
    role = call.repo.role(account)
    if role == "none" and not call.repo.private and account.type == "User":
        role = "read"
    name = "" if role == "none" else role
    return {
        "permission": PERMISSION_OF_ROLE[role],
        "role_name": name,
        "user": {**account.json(), "role_name": name},
    }


def _content_json(call: ApiCall, entry: StoredEntry, commit: str) -> Json:
    url = f"{call.repo.url}/contents/{quote(entry.path)}?ref={commit}"
    page = f"{call.repo.html_url}/blob/{commit}/{quote(entry.path)}"
    raw = f"{call.repo.html_url}/raw/{commit}/{quote(entry.path)}"
    git_url = f"{call.repo.url}/git/{entry.type}s/{entry.sha}"
    return {
        "type": "dir" if entry.type == "tree" else "file",
        "name": PurePosixPath(entry.path).name,
        "path": entry.path,
        "sha": entry.sha,
        "size": entry.size or 0,
        "url": url,
        "html_url": page,
        "git_url": git_url,
        "download_url": f"{raw}?token={READ_TOKEN}" if call.repo.private else raw,
        "_links": {"self": url, "html": page, "git": git_url},
    }


@route("GET ~/contents", "contents:read")
@route("GET ~/contents/{path:.*}", "contents:read")
def get_content(call: ApiCall) -> object:
    git, path = call.repo.git, call.path.get("path", "").strip("/")
    ref = call.query.get("ref", call.repo.default_branch)
    if not (commit := git.resolve(ref)):
        raise ErrorResponse(404, f"No commit found for the ref {ref}")
    entries = git.entries_at(commit)
    if path and path not in entries:
        raise not_found()
    if not path or entries[path].type != "blob":
        children = (entry for entry in entries.values() if entry.path.rpartition("/")[0] == path)
        return [_content_json(call, entry, commit) for entry in children]
    content = git.blob(entries[path].sha)
    fits = len(content) <= MAX_INLINE_CONTENT_BYTES
    return {
        **_content_json(call, entries[path], commit),
        "encoding": "base64" if fits else "none",
        "content": base64.encodebytes(content).decode() if fits else "",
    }


@route("GET ~/branches/{branch:.+}", "contents:read")
def get_branch(call: ApiCall) -> Json:
    """A branch. GitHub calls it protected under a classic rule and under any ruleset."""
    repo, name = call.repo, call.path["branch"]
    if name not in repo.branches:
        raise ErrorResponse(404, "Branch not found")
    url = f"{repo.url}/branches/{name}"
    return {
        "name": name,
        "commit": commit_json(repo, repo.git.commit(repo.head(name))),
        "_links": {"self": url, "html": f"{repo.html_url}/tree/{name}"},
        "protected": name in repo.protected or bool(rules_for(repo, name)),
        "protection": {"enabled": name in repo.protected},
        "protection_url": f"{url}/protection",
    }


@route("GET ~/rules/branches/{branch:.+}", "metadata:read")
def list_rules(call: ApiCall) -> ApiReply:
    return call.page(rules_for(call.repo, call.path["branch"]), lambda rule: rule.json(call.repo))


@route("GET ~/rulesets/{id}", "metadata:read")
def get_ruleset(call: ApiCall) -> Json:
    rule = first(rule for rule in call.repo.rules if rule.id == call.number("id"))
    return {
        "id": rule.id,
        "name": rule.type,
        "source": call.repo.full_name,
        "enforcement": "active",
        "current_user_can_bypass": "always" if rule.app_may_bypass else "never",
    }


@route("GET ~/compare/{range:.+}", "contents:read")
def compare(call: ApiCall) -> Json:
    """Compares two commits, without the list of files, which GitHub gives only on the first page."""
    repo, git, names = call.repo, call.repo.git, call.path["range"].partition("...")[::2]
    base, head = (git.resolve(name.removeprefix(f"{repo.owner.login}:")) for name in names)
    if not base or not head:
        raise not_found()
    if not (fork_point := git.merge_base(base, head)):
        raise ErrorResponse(404, f"No common ancestor between {names[0]} and {names[1]}.")
    ahead, behind = git.commits_between(base, head), git.commits_between(head, base)
    page = f"{repo.html_url}/compare/{base}...{head}"
    return {
        "url": f"{repo.url}/compare/{base}...{head}",
        "html_url": page,
        "permalink_url": page,
        "diff_url": f"{page}.diff",
        "patch_url": f"{page}.patch",
        "base_commit": commit_json(repo, git.commit(base)),
        "merge_base_commit": commit_json(repo, git.commit(fork_point)),
        "status": ("diverged" if behind else "ahead") if ahead else ("behind" if behind else "identical"),
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": call.page(ahead, lambda commit: commit_json(repo, commit)).body,
    }
