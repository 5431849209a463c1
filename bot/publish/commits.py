"""Publishes a change as one commit, which GitHub makes and therefore signs."""

from collections.abc import Iterable, Mapping

from bot.core.changes import Change
from bot.github.errors import Refused
from bot.github.git import GitData
from bot.github.repository import GitHubRepository
from bot.publish.boundaries import forbidden_entries
from bot.publish.refs import Overtaken, Published, advance, require_own
from bot.publish.trees import ReadBlob, build_tree
from bot.report import halts

SEARCHED_COMMITS = 30
"""How far below a ref's head to look for work that is already published."""


async def publish_change(
    repo: GitHubRepository,
    change: Change,
    ref: str,
    message: str,
    read_blob: ReadBlob,
    known: Mapping[str, str],
    never_touch: Iterable[str],
) -> Published | Overtaken:
    """Make the commit and move `ref` to it. Raises Halt if the change may not or can't be published.

    `known` holds every commit that the change may build on: its id on the runner, and its id on GitHub.
    """
    require_own(ref)
    for parent in (change.against, *change.parents):
        if parent not in known or parent not in change.parents:
            raise halts.unknown_parent(parent)
    parents = [known[parent] for parent in change.parents]

    if (head := await repo.git.ref(ref)) and head not in parents:
        if commit := await _find_published(repo.git, head, change.tree, parents):
            return Published(commit, head)
        if not any([(await repo.git.compare(head, parent)).head_contains_base for parent in parents]):
            return Overtaken(head)

    trees = {parent: (await repo.git.commit(known[parent])).tree for parent in change.parents}
    against = trees.pop(change.against)
    if forbidden := await forbidden_entries(
        repo.git, change.entries, against, [*trees.values()], never_touch
    ):
        raise halts.forbidden_change(forbidden)
    try:
        built = await build_tree(repo, against, change.entries, read_blob)
        if built != change.tree:
            raise halts.tree_mismatch(change.tree, built)
        unchanged = len(parents) == 1 and built == against
        commit = parents[0] if unchanged else await repo.git.create_commit(message, built, parents)
    except Refused as error:
        raise halts.write_refused("the commit", error.message) from error
    return await advance(repo, ref, commit)


async def _find_published(git: GitData, head: str, tree: str, parents: list[str]) -> str | None:
    """The commit of an earlier try, found by its tree and parents, since each try gets another id."""
    for _ in range(SEARCHED_COMMITS):
        commit = await git.commit(head)
        if (commit.tree, commit.parents) == (tree, parents):
            return head
        if not commit.parents or commit.parents[0] in parents:
            break
        head = commit.parents[0]
    return None
