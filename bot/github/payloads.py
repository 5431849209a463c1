"""Webhooks, cut down to the fields that Ralph uses."""

import re
from contextlib import suppress

from gidgethub import ValidationFailure, sansio
from pydantic import AliasPath, Field

from bot.github.models import (
    CheckRun,
    CheckSuite,
    Comment,
    Identified,
    Issue,
    Label,
    PullRequest,
    RepositoryInfo,
    Review,
    Shape,
    User,
    WorkflowRun,
)

EVENTS = frozenset(
    {
        "check_run",
        "check_suite",
        "installation",
        "installation_repositories",
        "issue_comment",
        "issue_dependencies",
        "issues",
        "merge_group",
        "pull_request",
        "pull_request_review",
        "push",
        "repository",
        "status",
        "workflow_run",
    }
)


class NamedBranch(Shape):
    name: str


class MergeGroup(Shape):
    """The commit that a merge queue has made of a pull request and those ahead of it."""

    head_sha: str
    head_ref: str

    @property
    def pull_number(self) -> int | None:
        """GitHub gives it only in the name of the branch, such as `gh-readonly-queue/main/pr-12-<commit>`."""
        found = re.search(r"/pr-([0-9]{1,9})-[0-9a-f]+$", self.head_ref)
        return int(found[1]) if found else None


class Payload(Shape):
    """The body of any webhook. Each event fills in its own parts."""

    action: str = ""
    installation: Identified | None = None
    repository: RepositoryInfo | None = None
    repositories: tuple[RepositoryInfo, ...] = ()
    repositories_added: tuple[RepositoryInfo, ...] = ()
    sender: User = User()
    issue: Issue | None = None
    blocked_issue: Issue | None = None
    label: Label | None = None
    comment: Comment | None = None
    pull_request: PullRequest | None = None
    former_base: str = Field("", validation_alias=AliasPath("changes", "base", "ref", "from"))
    merge_group: MergeGroup | None = None
    review: Review | None = None
    check_run: CheckRun | None = None
    check_suite: CheckSuite | None = None
    button: str = Field("", validation_alias=AliasPath("requested_action", "identifier"))
    workflow_run: WorkflowRun | None = None
    branches: tuple[NamedBranch, ...] = ()
    """Up to ten branches that hold the commit of a `status` event."""
    ref: str = ""


def is_signed(body: bytes, signature: str, secret: str) -> bool:
    """Whether the X-Hub-Signature-256 header fits the body. gidgethub alone would take SHA-1 too."""
    if secret and signature.isascii() and signature.startswith("sha256="):
        with suppress(ValidationFailure):
            sansio.validate_event(body, signature=signature, secret=secret)
            return True
    return False


def parse_payload(event: str, body: bytes) -> Payload | None:
    """Reads a webhook's body, or raises ValueError. None for an event that Ralph has no use for."""
    return Payload.model_validate_json(body) if event in EVENTS else None
