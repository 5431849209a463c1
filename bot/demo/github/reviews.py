"""Reviews and the threads of comments on a pull request's lines."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from bot.demo.github.common import MAINTAINER, Json, check_body, identity, invalid, timestamp
from bot.demo.github.issues import Post

if TYPE_CHECKING:
    from bot.demo.github.pulls import FakePullRequest

HUNK_HEADING = re.compile(r"@@ -\S+ \+(\d+)")


@dataclass(frozen=True)
class Inline:
    """A remark on a line of the new code, or on the lines from `start_line` to it."""

    path: str
    line: int
    body: str
    start_line: int | None = None


def hunk_ending_at(patch: str, line: int) -> str:
    hunk: list[str] = []
    current = 0
    for text in patch.split("\n"):
        if heading := HUNK_HEADING.match(text):
            hunk, current = [text], int(heading[1]) - 1
            continue
        hunk.append(text)
        if text.startswith((" ", "+")):
            current += 1
            if current == line:
                return "\n".join(hunk)
    raise invalid("PullRequestReviewComment", "line must be part of the diff", field="line")


class FakeReview:
    def __init__(self, pull: "FakePullRequest", state: str, body: str | None, by: str) -> None:
        self.pull = pull
        self.id = pull.github.next_id()
        self.state = state
        self.body = body
        self.author = pull.github.account(by)
        self.commit = pull.head_sha
        self.submitted_at = timestamp()
        self.comments: list[FakeReviewComment] = []

    def submit(self, comments: list["FakeReviewComment"]) -> None:
        self.comments = comments
        self.pull.reviews.append(self)
        self.pull.review_comments += comments
        self._announce("submitted")
        for comment in comments:
            comment.announce("created")

    def edit(self, body: str) -> None:
        changes, self.body = {"body": {"from": self.body or ""}}, body
        self._announce("edited", changes=changes)

    def _announce(self, action: str, **details: object) -> None:
        review = {**self.json(), "state": self.state, "body": self.body or None}
        details |= {"review": review, "pull_request": self.pull.simple_json()}
        self.pull.repo.announce("pull_request_review", action, self.author.login, **details)

    def json(self) -> Json:
        page = f"{self.pull.html_url}#pullrequestreview-{self.id}"
        return {
            **identity("PullRequestReview", self.id),
            "user": self.author.json(),
            "author_association": self.pull.repo.association(self.author),
            "body": self.body or "",
            "state": self.state.upper(),
            "commit_id": self.commit,
            "submitted_at": self.submitted_at,
            "html_url": page,
            "pull_request_url": self.pull.url,
            "_links": {"html": {"href": page}, "pull_request": {"href": self.pull.url}},
        }


class FakeReviewComment(Post):
    kind = "PullRequestReviewComment"

    def __init__(self, review: FakeReview, inline: Inline, parent: "FakeReviewComment | None" = None) -> None:
        super().__init__(review.pull.repo, review.author.login)
        check_body("PullRequestReviewComment", inline.body)
        self.review, self.pull, self.inline, self.parent = review, review.pull, inline, parent
        self.is_resolved = False
        """Whether a person has resolved the thread that it opens."""
        self.commit: str = parent.commit if parent else review.commit
        self.hunk: str = (
            parent.hunk
            if parent
            else hunk_ending_at(
                self.repo.git.hunks(self.pull.fork_point, self.commit, inline.path), inline.line
            )
        )

    def __repr__(self) -> str:
        return f"<ReviewComment by {self.author.login}: {self.inline}>"

    @property
    def body(self) -> str:
        return self.inline.body

    @property
    def replies(self) -> list["FakeReviewComment"]:
        return [comment for comment in self.pull.review_comments if comment.parent is self]

    @property
    def outdated(self) -> bool:
        then, now = (
            self.repo.git.entries_at(sha).get(self.inline.path) for sha in (self.commit, self.pull.head_sha)
        )
        return then != now

    def reply(self, body: str, *, by: str = MAINTAINER) -> "FakeReviewComment":
        """Adds a reply, in a review of its own as on GitHub."""
        if self.parent:
            raise invalid(
                "PullRequestReviewComment", "replies to replies are not supported", field="in_reply_to"
            )
        review = FakeReview(self.pull, "commented", None, by)
        reply = FakeReviewComment(review, replace(self.inline, body=body), self)
        review.submit([reply])
        return reply

    def edit(self, body: str) -> None:
        changes = {"body": {"from": self.body}}
        self.inline, self.updated_at = replace(self.inline, body=body), timestamp()
        self.announce("edited", changes=changes)

    def announce(self, action: str, **details: object) -> None:
        details |= {"comment": self.json(), "pull_request": self.pull.simple_json()}
        self.repo.announce("pull_request_review_comment", action, self.author.login, **details)

    def json(self) -> Json:
        url, page = f"{self.repo.url}/pulls/comments/{self.id}", f"{self.pull.html_url}#discussion_r{self.id}"
        links = {"self": url, "html": page, "pull_request": self.pull.url}
        inline, position = self.inline, self.hunk.count("\n")
        return {
            **self.post_json(url),
            **({"in_reply_to_id": self.parent.id} if self.parent else {}),
            "_links": {name: {"href": link} for name, link in links.items()},
            "html_url": page,
            "pull_request_url": self.pull.url,
            "pull_request_review_id": self.review.id,
            "body": inline.body,
            "path": inline.path,
            "diff_hunk": self.hunk,
            "commit_id": self.commit if self.outdated else self.pull.head_sha,
            "original_commit_id": self.commit,
            "position": position,
            "original_position": position,
            "line": None if self.outdated else inline.line,
            "original_line": inline.line,
            "start_line": None if self.outdated else inline.start_line,
            "original_start_line": inline.start_line,
            "side": "RIGHT",
            "start_side": "RIGHT" if inline.start_line else None,
            "subject_type": "line",
        }
