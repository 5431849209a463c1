"""Issues, labels, comments, reactions and the links between issues."""

from collections.abc import Sequence

from bot.demo.github.common import Json, Refusal, first, invalid, not_found
from bot.demo.github.issues import Comment, Issue, Post
from bot.demo.github.pulls import PullRequest
from bot.demo.github.web import Call, Reply, Routes

route = Routes()


def _require_on(call: Call, issue: Issue) -> None:
    permission = "pull_requests" if isinstance(issue, PullRequest) else "issues"
    call.require(permission, "read" if call.request.method == "GET" else "write")


def _issue(call: Call) -> Issue:
    if not (issue := call.repo.issues.get(call.number("number"))):
        raise not_found()
    _require_on(call, issue)
    return issue


def _comment(call: Call) -> Comment:
    number = call.number("id")
    comment = first(c for issue in call.repo.issues.values() for c in issue.comments if c.id == number)
    _require_on(call, comment.issue)
    return comment


def with_html(call: Call, shape: Json) -> Json:
    """Add `body_html` for the media types that ask for it."""
    if not call.accepts("full", "html") or not shape["body"]:
        return shape
    rendered = {**shape, "body_html": call.github.site.render(shape["body"])}
    if call.accepts("html"):
        del rendered["body"]
    return rendered


def _issue_page(call: Call, issues: Sequence[Issue]) -> Reply:
    return call.page(issues, lambda issue: with_html(call, issue.issue_json()))


@route("GET ~/issues", "issues:read")
def list_issues(call: Call) -> Reply:
    state, labels = (
        call.query.get("state", "open"),
        set(call.query.get("labels", "").lower().split(",")) - {""},
    )
    found = [
        issue
        for issue in call.repo.issues.values()
        if state in ("all", issue.state)
        and labels <= {name.lower() for name in issue.labels}
        and issue.updated_at >= call.query.get("since", "")
    ]
    return _issue_page(call, found if call.query.get("direction") == "asc" else found[::-1])


@route("POST ~/issues", "issues:write")
def create_issue(call: Call) -> Reply:
    title, labels = call.required("title"), call.body.get("labels", [])
    return Reply(
        call.repo.open_issue(title, call.body.get("body"), by=call.by, labels=labels).issue_json(), 201
    )


@route("GET ~/issues/comments/{id}", "token")
def get_comment(call: Call) -> Json:
    return with_html(call, _comment(call).json())


@route("PATCH ~/issues/comments/{id}", "token")
def update_comment(call: Call) -> Json:
    comment = _comment(call)
    comment.edit(call.required("body"), by=call.by)
    return comment.json()


@route("DELETE ~/issues/comments/{id}", "token")
def delete_comment(call: Call) -> Reply:
    _comment(call).delete(by=call.by)
    return Reply(status=204)


@route("GET ~/issues/{number}", "token")
def get_issue(call: Call) -> Json:
    return with_html(call, _issue(call).issue_json())


def apply_edits(call: Call, issue: Issue) -> None:
    issue.edit(title=call.body.get("title"), body=call.body.get("body"), by=call.by)
    if call.body.get("state", issue.state) != issue.state:
        (issue.close if issue.state == "open" else issue.reopen)(by=call.by)


@route("PATCH ~/issues/{number}", "token")
def update_issue(call: Call) -> Json:
    apply_edits(call, issue := _issue(call))
    return issue.issue_json()


@route("GET ~/issues/{number}/comments", "token")
def list_comments(call: Call) -> Reply:
    found = [
        comment for comment in _issue(call).comments if comment.updated_at >= call.query.get("since", "")
    ]
    return call.page(found, lambda comment: with_html(call, comment.json()))


@route("POST ~/issues/{number}/comments", "token")
def create_comment(call: Call) -> Reply:
    return Reply(_issue(call).comment(call.required("body"), by=call.by).json(), 201)


def react(call: Call, post: Post) -> Reply:
    known = len(post.reactions)
    reaction = post.react(call.required("content"), by=call.by)
    return Reply(reaction, 201 if len(post.reactions) > known else 200)


@route("POST ~/issues/comments/{id}/reactions", "token")
def react_to_comment(call: Call) -> Reply:
    return react(call, _comment(call))


@route("GET ~/issues/comments/{id}/reactions", "token")
def list_comment_reactions(call: Call) -> Reply:
    return call.page(_comment(call).reaction_records, dict)


@route("POST ~/issues/{number}/reactions", "token")
def react_to_issue(call: Call) -> Reply:
    return react(call, _issue(call))


@route("GET ~/labels", "issues:read")
def list_labels(call: Call) -> Reply:
    return call.page(list(call.repo.labels.values()), dict)


@route("GET ~/labels/{name:.+}", "issues:read")
def get_label(call: Call) -> Json:
    return first(label for key, label in call.repo.labels.items() if key == call.path["name"].lower())


@route("POST ~/labels", "issues:write")
def create_label(call: Call) -> Reply:
    name = call.required("name")
    if name.lower() in call.repo.labels:
        raise invalid("Label", code="already_exists", field="name")
    if len(description := call.body.get("description", "")) > 100:
        raise invalid("Label", "description is too long (maximum is 100 characters)", field="description")
    return Reply(call.repo.label(name, call.body.get("color", "ededed"), description or None), 201)


@route("POST ~/issues/{number}/labels", "token")
def add_labels(call: Call) -> object:
    issue = _issue(call)
    for name in call.body if isinstance(call.body, list) else call.required("labels"):
        issue.label(name, by=call.by)
    return issue.issue_json()["labels"]


@route("DELETE ~/issues/{number}/labels/{name:.+}", "token")
def remove_label(call: Call) -> object:
    issue = _issue(call)
    if call.path["name"].lower() not in map(str.lower, issue.labels):
        raise Refusal(404, "Label does not exist")
    issue.unlabel(call.path["name"], by=call.by)
    return issue.issue_json()["labels"]


@route("GET ~/issues/{number}/timeline", "token")
def list_timeline(call: Call) -> Reply:
    return call.page(_issue(call).timeline(), dict)


@route("GET ~/issues/{number}/events", "token")
def list_events(call: Call) -> Reply:
    return call.page(_issue(call).events, dict)


@route("GET ~/issues/{number}/sub_issues", "token")
def list_sub_issues(call: Call) -> Reply:
    return _issue_page(call, _issue(call).sub_issues)


@route("GET ~/issues/{number}/parent", "token")
def get_parent(call: Call) -> Json:
    if not (parent := _issue(call).parent):
        raise Refusal(404, "No parent issue found")
    return parent.issue_json()


@route("GET ~/issues/{number}/dependencies/blocked_by", "token")
def list_blockers(call: Call) -> Reply:
    return _issue_page(call, _issue(call).blocked_by)


@route("POST ~/issues/{number}/dependencies/blocked_by", "token")
def add_blocker(call: Call) -> Reply:
    issue, number = _issue(call), call.required("issue_id")
    issue.add_blocker(first(other for other in call.repo.issues.values() if other.id == number), by=call.by)
    return Reply(issue.issue_json(), 201)


@route("GET ~/issues/{number}/dependencies/blocking", "token")
def list_blocked(call: Call) -> Reply:
    issue = _issue(call)
    return _issue_page(call, [other for other in call.repo.issues.values() if issue in other.blocked_by])
