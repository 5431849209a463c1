"""The only refs that Ralph writes, and the only way that it moves them."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bot.github.errors import Refused, Unavailable
from bot.github.models import Rule
from bot.github.repository import Repository
from bot.report import halts

_OWN_REFS = ("refs/heads/ralph/", "refs/ralph/")
_FORBID_UPDATES = {
    "update": "a ruleset restricts updating it.",
    "pull_request": "a ruleset wants a pull request for every change to it.",
    "merge_queue": "a ruleset wants every change to it to pass a merge queue.",
}
_WANT_RESULTS_FIRST = {
    "required_status_checks": "a ruleset wants checks to pass on a commit before it is pushed there.",
    "workflows": "a ruleset wants workflows to pass on a commit before it is pushed there.",
    "required_deployments": "a ruleset wants a commit to be deployed before it is pushed there.",
}


@dataclass(frozen=True)
class Published:
    commit: str
    head: str
    """Where the ref is now. It differs from `commit` if a person has already pushed on top."""


@dataclass(frozen=True)
class Overtaken:
    """The ref holds a commit that the work doesn't build on. It was left as it is."""

    head: str


def issue_branch(number: int) -> str:
    return f"ralph/issue-{number}"


def issue_of_branch(branch: str) -> int | None:
    found = re.fullmatch(r"ralph/issue-([1-9][0-9]{0,8})", branch)
    return int(found[1]) if found else None


def work_ref(run_id: str, name: str = "work") -> str:
    """Keeps a commit without a branch, so no CI runs on it."""
    return f"refs/ralph/{run_id}/{name}"


def require_own(ref: str) -> None:
    if not ref.startswith(_OWN_REFS) or ".." in ref:
        raise ValueError(f"{ref} is not one of Ralph's refs")


async def advance(repo: Repository, ref: str, commit: str) -> Published | Overtaken:
    """Create `ref` at `commit`, or fast-forward it there."""
    require_own(ref)
    head = await repo.git.ref(ref)
    if head and (standing := await _standing(repo, head, commit)):
        return standing
    try:
        await (repo.git.fast_forward if head else repo.git.create_ref)(ref, commit)
    except Refused as error:
        now = await repo.git.ref(ref)
        if now == head:
            raise _refusal(ref, error) from error
        return await advance(repo, ref, commit)
    return Published(commit, commit)


async def check_branch_rules(repo: Repository, branch: str) -> None:
    """Raises Halt if GitHub would refuse the branch, so that nothing is spent on it."""
    folder = branch.partition("/")[0]
    rules, is_taken = await asyncio.gather(repo.branch_rules(branch), repo.git.branch_head(folder))
    if is_taken:
        raise halts.branch_in_the_way(branch, folder)
    for rule in rules:
        why = await _objection(repo, branch, rule)
        if why and not (rule.ruleset_id and await repo.may_bypass(rule.ruleset_id)):
            raise halts.branch_forbidden(branch, why)


async def _objection(repo: Repository, branch: str, rule: Rule) -> str | None:
    if rule.type == "branch_name_pattern" and not _name_allowed(branch, rule.parameters):
        return "a ruleset doesn't allow that name."
    if rule.type == "creation" and not await repo.git.branch_head(branch):
        return "a ruleset restricts creating it."
    if rule.type in _FORBID_UPDATES and await repo.git.branch_head(branch):
        return _FORBID_UPDATES[rule.type]
    if rule.type in _WANT_RESULTS_FIRST and _names_results(rule):
        is_spared = rule.parameters.get("do_not_enforce_on_create") and not await repo.git.branch_head(branch)
        return None if is_spared else _WANT_RESULTS_FIRST[rule.type]
    return None


def _names_results(rule: Rule) -> bool:
    """Such a rule has one list, of checks, workflows or environments. An empty one asks nothing."""
    return any(isinstance(value, list) and value for value in rule.parameters.values())


async def _standing(repo: Repository, head: str, commit: str) -> Published | Overtaken | None:
    """None if the ref can be fast-forwarded."""
    if head == commit:
        return Published(commit, head)
    status = (await repo.git.compare(head, commit)).status
    if status == "ahead":
        return None
    return Published(commit, head) if status == "behind" else Overtaken(head)


def _refusal(ref: str, error: Refused) -> Exception:
    if error.says("fast forward", "fast-forward", "already exists"):
        # The read that said otherwise lagged behind a push. The next try will see it.
        return Unavailable(error.status, error.message)
    # REST names no permission. The token has made the commit, so it can only lack `workflows`.
    if error.says("resource not accessible", "to create or update workflow", "`workflows`"):
        return halts.workflow_moved(error.message)
    if error.says("rule", "protected"):
        return halts.branch_forbidden(ref.removeprefix("refs/heads/"), error.message)
    return halts.write_refused(f"to move `{ref}`", error.message)


def _name_allowed(branch: str, pattern: Mapping[str, Any]) -> bool:
    text = str(pattern.get("pattern", ""))
    literal = {
        "starts_with": branch.startswith,
        "ends_with": branch.endswith,
        "contains": branch.__contains__,
    }
    try:
        matches = literal.get(pattern.get("operator", ""), lambda regex: re.search(regex, branch))(text)
    except re.error:
        # GitHub's dialect is not Python's. It gives its own verdict at the push.
        return True
    return bool(matches) != bool(pattern.get("negate"))
