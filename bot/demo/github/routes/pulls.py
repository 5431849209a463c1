"""Pull requests, their reviews and review threads."""

from bot.demo.github.common import Json, first
from bot.demo.github.pulls import PullRequest
from bot.demo.github.reviews import Review, ReviewComment
from bot.demo.github.routes.issues import apply_edits, react, with_html
from bot.demo.github.shapes import changed_files_json, commit_json
from bot.demo.github.web import Call, Reply, Routes

route = Routes()

LINE_FIELDS = ("line", "original_line", "start_line", "original_start_line", "side", "start_side")


def _pull(call: Call) -> PullRequest:
    return first(pull for pull in call.repo.pulls if pull.number == call.number("number"))


def _review(call: Call) -> Review:
    return first(review for review in _pull(call).reviews if review.id == call.number("id"))


def _review_comment(call: Call) -> ReviewComment:
    return first(c for pull in call.repo.pulls for c in pull.review_comments if c.id == call.number("id"))


@route("GET ~/pulls", "pull_requests:read")
def list_pulls(call: Call) -> Reply:
    state, head = call.query.get("state", "open"), call.query.get("head", "")
    found = [
        pull
        for pull in call.repo.pulls
        if state in ("all", pull.state)
        and call.query.get("base", pull.base) == pull.base
        # GitHub ignores a `head` that lacks its owner.
        and (":" not in head or head == f"{call.repo.owner.login}:{pull.head}")
    ]
    return call.page(found if call.query.get("direction") == "asc" else found[::-1], PullRequest.simple_json)


@route("GET ~/commits/{sha}/pulls", "pull_requests:read")
def list_pulls_of_commit(call: Call) -> Reply:
    sha = call.repo.commit_of(call.path["sha"])
    found = [pull for pull in call.repo.pulls if any(commit.sha == sha for commit in pull.commits)]
    return call.page(found, PullRequest.simple_json)


@route("POST ~/pulls", "pull_requests:write")
def create_pull(call: Call) -> Reply:
    call.require("contents", "read")
    pull = call.repo.open_pull(
        call.required("head").removeprefix(f"{call.repo.owner.login}:"),
        call.required("title"),
        call.body.get("body"),
        base=call.required("base"),
        draft=call.body.get("draft", False),
        by=call.by,
    )
    return Reply(pull.json(), 201)


@route("GET ~/pulls/comments/{id}", "pull_requests:read")
def get_review_comment(call: Call) -> Json:
    return with_html(call, _review_comment(call).json())


@route("POST ~/pulls/comments/{id}/reactions", "pull_requests:write")
def react_to_review_comment(call: Call) -> Reply:
    return react(call, _review_comment(call))


@route("GET ~/pulls/{number}", "pull_requests:read")
def get_pull(call: Call) -> Json:
    pull = _pull(call)
    return pull.json(pull.ask_mergeable())


@route("PATCH ~/pulls/{number}", "pull_requests:write")
def update_pull(call: Call) -> Json:
    apply_edits(call, pull := _pull(call))
    if call.body.get("base", pull.base) != pull.base:
        pull.retarget(call.body["base"], by=call.by)
    return pull.json()


@route("GET ~/pulls/{number}/commits", "pull_requests:read")
def list_commits(call: Call) -> Reply:
    return call.page(_pull(call).commits, lambda commit: commit_json(call.repo, commit))


@route("GET ~/pulls/{number}/files", "pull_requests:read")
def list_files(call: Call) -> Reply:
    pull = _pull(call)
    return call.page(changed_files_json(call.repo, pull.fork_point, pull.head_sha), dict)


@route("GET ~/pulls/{number}/reviews", "pull_requests:read")
def list_reviews(call: Call) -> Reply:
    return call.page(_pull(call).reviews, lambda review: with_html(call, review.json()))


@route("GET ~/pulls/{number}/reviews/{id}", "pull_requests:read")
def get_review(call: Call) -> Json:
    return with_html(call, _review(call).json())


@route("GET ~/pulls/{number}/reviews/{id}/comments", "pull_requests:read")
def list_comments_of_review(call: Call) -> Reply:
    """This older route gives positions in the diff; its description makes line numbers optional."""

    def shape(comment: ReviewComment) -> Json:
        return with_html(
            call, {key: value for key, value in comment.json().items() if key not in LINE_FIELDS}
        )

    return call.page(_review(call).comments, shape)


@route("GET ~/pulls/{number}/comments", "pull_requests:read")
def list_review_comments(call: Call) -> Reply:
    return call.page(_pull(call).review_comments, lambda comment: with_html(call, comment.json()))


@route("POST ~/pulls/{number}/comments/{id}/replies", "pull_requests:write")
def reply_in_thread(call: Call) -> Reply:
    comment = first(c for c in _pull(call).review_comments if c.id == call.number("id"))
    return Reply(comment.reply(call.required("body"), by=call.by).json(), 201)
