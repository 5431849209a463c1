"""What stops a token from moving a branch: rulesets, and the protection of workflow files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from bot.demo.github.common import ErrorResponse, Json

if TYPE_CHECKING:
    from bot.demo.github.repository import FakeRepository


@dataclass(frozen=True)
class FakeRule:
    id: int
    type: str
    branches: str
    parameters: Json
    app_may_bypass: bool = False

    def accepts(self, text: str) -> bool:
        pattern = self.parameters["pattern"]
        matches = {
            "starts_with": lambda: text.startswith(pattern),
            "ends_with": lambda: text.endswith(pattern),
            "contains": lambda: pattern in text,
            "regex": lambda: re.search(pattern, text) is not None,
        }[self.parameters["operator"]]()
        return matches != bool(self.parameters.get("negate"))

    def json(self, repo: "FakeRepository") -> Json:
        source = {
            "ruleset_source_type": "Repository",
            "ruleset_source": repo.full_name,
            "ruleset_id": self.id,
        }
        return {"type": self.type, **source, **({"parameters": self.parameters} if self.parameters else {})}


def rules_for(repo: "FakeRepository", branch: str) -> list[FakeRule]:
    return [rule for rule in repo.rules if fnmatchcase(branch, rule.branches)]


def check_rules(repo: "FakeRepository", ref: str, new: str | None) -> None:
    branch = ref.removeprefix("refs/heads/")
    if branch != ref and (violations := list(_violations(repo, branch, repo.refs.get(ref), new))):
        raise ErrorResponse(422, "\n\n".join(["Repository rule violations found", *violations]))


def _workflows(repo: "FakeRepository", commit: str) -> dict[str, str]:
    entries = repo.git.entries_at(commit).values()
    return {e.path: e.sha for e in entries if e.type == "blob" and e.path.startswith(".github/workflows/")}


def changes_workflows(repo: "FakeRepository", ref: str, new: str) -> bool:
    """Whether moving a ref counts as changing a workflow. A file that some branch already has doesn't."""
    known = {item for head in repo.branches.values() for item in _workflows(repo, head).items()}
    wanted = _workflows(repo, new)
    start = repo.refs.get(ref) or repo.git.merge_base(repo.head(), new)
    kept_on_default = (
        _workflows(repo, start).keys() & _workflows(repo, repo.head()).keys() if start else set()
    )
    return bool(wanted.items() - known or kept_on_default - wanted.keys())


def _violations(repo: "FakeRepository", branch: str, old: str | None, new: str | None) -> Iterator[str]:
    for rule in rules_for(repo, branch):
        if rule.app_may_bypass:
            continue
        if new is None:
            if rule.type == "deletion":
                yield "Cannot delete this branch"
            continue
        commits = repo.git.commits_between(repo.head(), new)
        match rule.type:
            case "creation" if old is None:
                yield "Cannot create ref due to creations being restricted."
            case "update" if old:
                yield "Cannot update this protected ref."
            case "pull_request" if old:
                yield "Changes must be made through a pull request."
            case "required_status_checks" if old or not rule.parameters.get("do_not_enforce_on_create"):
                for check in rule.parameters["required_status_checks"]:
                    yield f'Required status check "{check["context"]}" is expected.'
            case "non_fast_forward" if old and repo.git.merge_base(old, new) != old:
                yield "Cannot force-push to this branch"
            case "required_signatures" if any(c.sha not in repo.signed_commits for c in commits):
                yield "Commits must have verified signatures."
            case "required_linear_history" if any(len(c.parents) > 1 for c in commits):
                yield "This branch must not contain merge commits."
            case "branch_name_pattern" if not rule.accepts(branch):
                yield f"Branch name must match a given pattern: {rule.parameters['pattern']}"
            case "commit_message_pattern" if not all(rule.accepts(c.message) for c in commits):
                yield f"Commit message must match a given pattern: {rule.parameters['pattern']}"
            case "commit_author_email_pattern" if not all(rule.accepts(c.author["email"]) for c in commits):
                yield f"Commit author email must match a given pattern: {rule.parameters['pattern']}"
            case "committer_email_pattern" if not all(rule.accepts(c.committer["email"]) for c in commits):
                yield f"Committer email must match a given pattern: {rule.parameters['pattern']}"
