"""Pull requests, whose commits, changes and conflicts come from git."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bot.demo.github.common import MAINTAINER, ErrorResponse, Json, identity, invalid, node_id, timestamp
from bot.demo.github.git import Commit
from bot.demo.github.issues import FakeIssue
from bot.demo.github.reviews import FakeReview, FakeReviewComment, Inline
from bot.demo.github.shapes import simple_commit

if TYPE_CHECKING:
    from bot.demo.github.repository import FakeRepository

CLOSING_KEYWORD = r"(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+"


class FakePullRequest(FakeIssue):
    page = "pull"
    head: str
    head_sha: str
    base: str
    base_sha: str
    fork: "FakeRepository | None" = None
    """The repository of its head, if that is another."""

    def __init__(
        self,
        repo: "FakeRepository",
        title: str,
        body: str | None,
        by: str,
        head: str,
        base: str,
        draft: bool,
        fork: "FakeRepository | None" = None,
    ) -> None:
        super().__init__(repo, title, body, by)
        self.fork, source = fork, fork or repo
        for field, branch, holder in (("head", head, source), ("base", base, repo)):
            if branch not in holder.branches:
                raise invalid("PullRequest", code="invalid", field=field)
        if any(
            (pull.fork, pull.head, pull.base, pull.state) == (fork, head, base, "open") for pull in repo.pulls
        ):
            raise invalid("PullRequest", f"A pull request already exists for {repo.owner.login}:{head}.")
        if draft and not repo.allows_drafts:
            raise invalid("PullRequest", "Draft pull requests are not supported in this repository.")
        if fork:
            repo.git.copy_ref(fork.git, f"refs/heads/{head}", f"refs/pull/{self.number}/head")
        self.head, self.head_sha = head, source.head(head)
        self.base, self.base_sha = base, repo.head(base)
        if not repo.git.merge_base(self.base_sha, self.head_sha):
            raise invalid("PullRequest", f"The {head} branch has no history in common with {base}")
        if not self.commits:
            raise invalid("PullRequest", f"No commits between {base} and {head}")
        self.draft = draft
        self.merged_by: str | None = None
        self.merge_commit_sha: str | None = None
        self.reviews: list[FakeReview] = []
        self.review_comments: list[FakeReviewComment] = []
        self._mergeability_asked: tuple[str, str] | None = None
        repo.git.set_ref(f"refs/pull/{self.number}/head", self.head_sha)

    @property
    def url(self) -> str:
        return f"{self.repo.url}/pulls/{self.number}"

    @property
    def merged(self) -> bool:
        return self.merged_by is not None

    @property
    def commits(self) -> list[Commit]:
        return self.repo.git.commits_between(self.base_sha, self.head_sha)

    @property
    def fork_point(self) -> str:
        return self.repo.git.merge_base(self.base_sha, self.head_sha) or self.base_sha

    @property
    def diff(self) -> str:
        return self.repo.git.diff(self.fork_point, self.head_sha)

    @property
    def mergeable(self) -> bool:
        return self.repo.git.merged_tree(self.repo.head(self.base), self.head_sha) is not None

    def ask_mergeable(self) -> bool | None:
        """Whether it merges cleanly. Like GitHub, it says None when first asked and after a branch moves."""
        if self.state != "open":
            return None
        asked, self._mergeability_asked = self._mergeability_asked, (self.repo.head(self.base), self.head_sha)
        return self.mergeable if asked == self._mergeability_asked else None

    def follow(self, branch: str, sha: str | None, by: str) -> None:
        """React to a branch that moved or was deleted. `base_sha` lags the base, as it does on GitHub."""
        if self.fork and branch != self.base:
            return  # a branch of the same name as the fork's is another
        if sha is None and branch in (self.head, self.base):
            self.close(by=by)
        elif sha and branch == self.head and not self.fork:
            before, self.head_sha, self.base_sha = self.head_sha, sha, self.repo.head(self.base)
            self.repo.git.set_ref(f"refs/pull/{self.number}/head", sha)
            self.announce("synchronize", by, before=before, after=sha)

    def retarget(self, base: str, *, by: str = MAINTAINER) -> None:
        if base not in self.repo.branches:
            raise invalid("PullRequest", f"Proposed base branch '{base}' was not found", field="base")
        changes = {"base": {"ref": {"from": self.base}, "sha": {"from": self.base_sha}}}
        self.base, self.base_sha = base, self.repo.head(base)
        self.announce("edited", by, changes=changes)

    def mark_ready(self, *, by: str = MAINTAINER) -> None:
        self.draft = False
        self.announce("ready_for_review", by)

    def enqueue(self, *, by: str = MAINTAINER) -> str:
        """Adds it to an empty merge queue, and gives the commit on which GitHub then awaits the checks."""
        repo, base = self.repo, self.repo.head(self.base)
        tree, person = repo.git.merged_tree(base, self.head_sha), self.github.account(by).signature
        if tree is None:
            raise ErrorResponse(405, "Pull Request is not mergeable")
        sha = repo.git.write_commit(tree, [base], f"{self.title} (#{self.number})", person, person)
        ref = f"refs/heads/gh-readonly-queue/{self.base}/pr-{self.number}-{base}"
        repo.move_ref(ref, sha, by)
        group = {"head_sha": sha, "head_ref": ref, "base_sha": base, "base_ref": f"refs/heads/{self.base}"}
        group_commit = simple_commit(repo.git.commit(sha))
        repo.announce(
            "merge_group", "checks_requested", by, merge_group={**group, "head_commit": group_commit}
        )
        return sha

    def thread_nodes(self) -> Json:
        """What GraphQL tells of its review threads."""
        threads = [
            {"isResolved": first.is_resolved, "comments": {"nodes": [{"id": node_id(first.kind, first.id)}]}}
            for first in self.review_comments
            if first.parent is None
        ]
        return {"reviewThreads": {"nodes": threads}}

    def review(
        self, state: str, body: str | None = None, comments: Sequence[Inline] = (), *, by: str = MAINTAINER
    ) -> FakeReview:
        """Submit a review: `changes_requested`, `commented` or `approved`."""
        review = FakeReview(self, state, body, by)
        review.submit([FakeReviewComment(review, inline) for inline in comments])
        return review

    def merge(self, *, by: str = MAINTAINER, squash: bool = False, delete_branch: bool = False) -> str:
        repo, base = self.repo, self.repo.head(self.base)
        tree = repo.git.merged_tree(base, self.head_sha)
        if tree is None or self.state != "open":
            raise ErrorResponse(405, "Pull Request is not mergeable")
        texts = [self.body, *(commit.message for commit in self.commits)]
        person = self.github.account(by).signature
        parents = [base] if squash else [base, self.head_sha]
        sha = repo.git.write_commit(tree, parents, f"{self.title} (#{self.number})", person, person)
        self.draft, self.merged_by, self.merge_commit_sha = False, by, sha
        self.close(by=by)
        repo.move_ref(f"refs/heads/{self.base}", sha, by)
        if self.base == repo.default_branch:
            for issue in (issue for text in texts for issue in self.referenced(text, CLOSING_KEYWORD)):
                if issue.state == "open":
                    issue.close(by=by)
        if delete_branch:
            for pull in repo.pulls:
                if (pull.base, pull.state) == (self.head, "open"):
                    pull.retarget(self.base, by=by)
            repo.delete_branch(self.head, by=by)
        return sha

    def announce(self, action: str, by: str, **details: object) -> None:
        self.updated_at = timestamp()
        self.repo.announce(
            "pull_request", action, by, number=self.number, pull_request=self.json(), **details
        )

    def issue_json(self) -> Json:
        links = {"url": self.url, "html_url": self.html_url, **self._diff_links()}
        merged_at = self.closed_at if self.merged else None
        return {
            **super().issue_json(),
            "draft": self.draft,
            "pull_request": {**links, "merged_at": merged_at},
        }

    def _diff_links(self) -> Json:
        return {"diff_url": f"{self.html_url}.diff", "patch_url": f"{self.html_url}.patch"}

    def minimal_json(self) -> Json:
        repo = {"id": self.repo.id, "url": self.repo.url, "name": self.repo.name}
        return {
            "id": self.id,
            "number": self.number,
            "url": self.url,
            "head": {"ref": self.head, "sha": self.head_sha, "repo": repo},
            "base": {"ref": self.base, "sha": self.base_sha, "repo": repo},
        }

    def simple_json(self) -> Json:
        """The shape in lists and review webhooks, which says nothing of merging or size."""

        def side(repo: "FakeRepository", branch: str, sha: str) -> Json:
            label = f"{repo.owner.login}:{branch}"
            return {"label": label, "ref": branch, "sha": sha, "user": repo.owner.json(), "repo": repo.json()}

        links = {
            "html": self.html_url,
            "issue": self.issue_url,
            "comments": f"{self.issue_url}/comments",
            "commits": f"{self.url}/commits",
            "review_comments": f"{self.url}/comments",
            "review_comment": f"{self.repo.url}/pulls/comments{{/number}}",
            "statuses": f"{self.repo.url}/statuses/{self.head_sha}",
        }
        issue = self.issue_json()
        shared = """number title body state locked user author_association labels assignee assignees
            milestone active_lock_reason created_at updated_at closed_at draft"""
        return {
            **identity("PullRequest", self.id),
            **{key: issue[key] for key in shared.split()},
            **{f"{name}_url": link for name, link in links.items()},
            **self._diff_links(),
            "_links": {name: {"href": link} for name, link in {**links, "self": self.url}.items()},
            "url": self.url,
            "head": side(self.fork or self.repo, self.head, self.head_sha),
            "base": side(self.repo, self.base, self.base_sha),
            "merged_at": issue["pull_request"]["merged_at"],
            "merge_commit_sha": self.merge_commit_sha,
            "auto_merge": None,
            "requested_reviewers": [],
            "requested_teams": [],
        }

    def json(self, mergeable: bool | None = None) -> Json:
        changes = self.repo.git.changed_lines(self.fork_point, self.head_sha)
        states = {None: "unknown", False: "dirty", True: "draft" if self.draft else "clean"}
        return {
            **self.simple_json(),
            "mergeable": mergeable,
            "mergeable_state": states[mergeable],
            "merged": self.merged,
            "merged_by": self.github.account(self.merged_by).json() if self.merged_by else None,
            "maintainer_can_modify": False,
            "comments": len(self.comments),
            "review_comments": len(self.review_comments),
            "commits": len(self.commits),
            "changed_files": len(changes),
            "additions": sum(added for added, _ in changes),
            "deletions": sum(removed for _, removed in changes),
        }
