"""GraphQL's `nodes` field, the only one that Ralph asks for. It gives the fields that a query names."""

from collections.abc import Iterator

from bot.demo.github.common import Json, node_id
from bot.demo.github.issues import Post
from bot.demo.github.web import ApiCall, ApiRoute

MAX_NODES = 100


def _visible(call: ApiCall) -> Iterator[Post]:
    for repo in call.github.repositories:
        if call.token.allows(repo, "issues", "read"):
            for issue in repo.issues.values():
                yield from (issue, *issue.comments)
            for pull in repo.pulls:
                yield from pull.review_comments


def _nodes(call: ApiCall) -> Json:
    query, ids = call.required("query"), call.required("variables")["ids"]
    if len(ids) > MAX_NODES:
        return {
            "errors": [{"type": "ARGUMENT_LIMIT", "message": "You may not provide more than 100 node ids"}]
        }
    known = {
        node_id(post.kind, post.id): {key: value for key, value in post.graphql_only.items() if key in query}
        for post in _visible(call)
    }
    errors = [
        {"type": "NOT_FOUND", "message": f"Could not resolve to a node with the global id of '{name}'"}
        for name in ids
        if name not in known
    ]
    return {"data": {"nodes": [known.get(name) for name in ids]}, **({"errors": errors} if errors else {})}


ROUTE = ApiRoute("POST", "/api/graphql", "token", _nodes)
