"""A repository, its people, files, branches, commits and rules."""

import base64
from pathlib import PurePosixPath
from urllib.parse import quote

from bot.demo.github.accounts import PERMISSION_OF_ROLE
from bot.demo.github.common import Json, Refusal, first, not_found
from bot.demo.github.git import Entry
from bot.demo.github.routes.apps import known_account
from bot.demo.github.rules import rules_for
from bot.demo.github.shapes import changed_files_json, commit_json
from bot.demo.github.web import Call, Reply, Routes

route = Routes()

MAX_INLINE_CONTENT_BYTES = 2**20
MAX_COMPARED_COMMITS = 250
MAX_COMPARED_FILES = 300


@route("GET ~", "metadata:read")
def get_repository(call: Call) -> Json:
    return call.repo.json()


@route("GET ~/collaborators/{login}/permission", "metadata:read")
def get_permission(call: Call) -> Json:
    account = known_account(call)
    role = call.repo.role(account)
    if role == "none" and not call.repo.private and account.type == "User":
        role = "read"
    name = "" if role == "none" else role
    return {
        "permission": PERMISSION_OF_ROLE[role],
        "role_name": name,
        "user": {**account.json(), "role_name": name},
    }


def _content_json(call: Call, entry: Entry, commit: str) -> Json:
    url = f"{call.repo.url}/contents/{quote(entry.path)}?ref={commit}"
    page = f"{call.repo.html_url}/blob/{commit}/{quote(entry.path)}"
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
        "download_url": None,
        "_links": {"self": url, "html": page, "git": git_url},
    }


@route("GET ~/contents", "contents:read")
@route("GET ~/contents/{path:.*}", "contents:read")
def get_content(call: Call) -> object:
    git, path, ref = (
        call.repo.git,
        call.path.get("path", "").strip("/"),
        call.query.get("ref", call.repo.default_branch),
    )
    if not (commit := git.resolve(ref)):
        raise Refusal(404, f"No commit found for the ref {ref}")
    entries = git.entries_at(commit)
    if path and path not in entries:
        raise not_found()
    if not path or entries[path].type != "blob":
        children = (entry for entry in entries.values() if entry.path.rpartition("/")[0] == path)
        return [_content_json(call, entry, commit) for entry in children]
    content = git.blob(entries[path].sha)
    if call.accepts("raw"):
        return Reply(content, headers={"Content-Type": "application/vnd.github.raw; charset=utf-8"})
    fits = len(content) <= MAX_INLINE_CONTENT_BYTES
    return {
        **_content_json(call, entries[path], commit),
        "encoding": "base64" if fits else "none",
        "content": base64.encodebytes(content).decode() if fits else "",
    }


@route("GET ~/branches", "contents:read")
def list_branches(call: Call) -> Reply:
    def shape(name: str) -> Json:
        sha = call.repo.head(name)
        commit = {"sha": sha, "url": f"{call.repo.url}/commits/{sha}"}
        return {"name": name, "commit": commit, "protected": bool(rules_for(call.repo, name))}

    return call.page(list(call.repo.branches), shape)


@route("GET ~/branches/{branch:.+}", "contents:read")
def get_branch(call: Call) -> Json:
    repo, name = call.repo, call.path["branch"]
    if name not in repo.branches:
        raise Refusal(404, "Branch not found")
    url = f"{repo.url}/branches/{quote(name)}"
    return {
        "name": name,
        "commit": commit_json(repo, repo.git.commit(repo.head(name))),
        "protected": bool(rules_for(repo, name)),
        "protection": {"enabled": False},
        "protection_url": f"{url}/protection",
        "_links": {"self": url, "html": f"{repo.html_url}/tree/{quote(name)}"},
    }


@route("GET ~/rules/branches/{branch:.+}", "metadata:read")
def list_rules(call: Call) -> Reply:
    return call.page(rules_for(call.repo, call.path["branch"]), lambda rule: rule.json(call.repo))


@route("GET ~/rulesets/{id}", "metadata:read")
def get_ruleset(call: Call) -> Json:
    rule = first(rule for rule in call.repo.rules if rule.id == call.number("id"))
    return {
        "id": rule.id,
        "name": rule.type,
        "source": call.repo.full_name,
        "enforcement": "active",
        "current_user_can_bypass": "always" if rule.app_may_bypass else "never",
    }


@route("GET ~/commits", "contents:read")
def list_commits(call: Call) -> Reply:
    repo = call.repo
    history = repo.git.commits_between(None, repo.commit_of(call.query.get("sha", repo.default_branch)))
    return call.page(history[::-1], lambda commit: commit_json(repo, commit))


@route("GET ~/commits/{ref:(?!.*/(check-runs|pulls|status)$).+}", "contents:read")
def get_commit(call: Call) -> Json:
    repo = call.repo
    commit = repo.git.commit(repo.commit_of(call.path["ref"]))
    files = changed_files_json(repo, commit.parents[0], commit.sha) if commit.parents else []
    return {**commit_json(repo, commit), "files": files}


@route("GET ~/compare/{range:.+}", "contents:read")
def compare(call: Call) -> Json:
    repo, git, names = call.repo, call.repo.git, call.path["range"].partition("...")[::2]
    base, head = (git.resolve(name.removeprefix(f"{repo.owner.login}:")) for name in names)
    if not base or not head:
        raise not_found()
    if not (fork_point := git.merge_base(base, head)):
        raise Refusal(404, f"No common ancestor between {names[0]} and {names[1]}.")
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
        "status": "diverged"
        if ahead and behind
        else "ahead"
        if ahead
        else "behind"
        if behind
        else "identical",
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": [commit_json(repo, commit) for commit in ahead[-MAX_COMPARED_COMMITS:]],
        "files": changed_files_json(repo, fork_point, head)[:MAX_COMPARED_FILES],
    }
