"""The path rules, applied again to what a runner sends, against GitHub's own copy of the parents."""

from collections.abc import Iterable, Sequence

from bot.core.changes import Entry
from bot.core.paths import MAX_WORKFLOW_BYTES, WORKFLOWS, forbidden_paths, local_actions
from bot.github.git import GitData
from bot.github.models import TreeEntry


class _Folders:
    """The folders of trees on GitHub. Each is read at most once, and only if a path leads through it."""

    def __init__(self, git: GitData) -> None:
        self._git = git
        self._read: dict[str, dict[str, TreeEntry]] = {}
        self._blobs: dict[str, bytes] = {}

    async def entries(self, tree: str) -> dict[str, TreeEntry]:
        if tree not in self._read:
            self._read[tree] = {entry.path: entry for entry in await self._git.tree(tree)}
        return self._read[tree]

    async def find(self, tree: str, path: str) -> TreeEntry | None:
        *folders, name = path.split("/")
        for folder in folders:
            entry = (await self.entries(tree)).get(folder)
            if entry is None or entry.type != "tree":
                return None
            tree = entry.sha
        return (await self.entries(tree)).get(name)

    async def files_under(self, tree: str, path: str) -> list[str]:
        files = []
        for name, entry in (await self.entries(tree)).items():
            inner = f"{path}/{name}"
            files += await self.files_under(entry.sha, inner) if entry.type == "tree" else [inner]
        return files

    async def local_actions(self, tree: str) -> set[str]:
        async def read(path: str) -> bytes | None:
            entry = await self.find(tree, path)
            if entry is None or entry.type != "blob" or entry.size >= MAX_WORKFLOW_BYTES:
                return None
            if entry.sha not in self._blobs:
                self._blobs[entry.sha] = await self._git.blob(entry.sha)
            return self._blobs[entry.sha]

        folder = await self.find(tree, WORKFLOWS)
        names = await self.entries(folder.sha) if folder and folder.type == "tree" else {}
        return await local_actions([f"{WORKFLOWS}/{name}" for name in names], read)


async def forbidden_entries(
    git: GitData, entries: Sequence[Entry], tree: str, other_trees: Sequence[str], never_touch: Iterable[str]
) -> dict[str, str]:
    """The forbidden paths that `entries` touch in `tree`, less what a merge takes from another parent."""
    folders = _Folders(git)
    touched: dict[str, list[Entry]] = {}
    for entry in entries:
        touched.setdefault(entry.path, []).append(entry)
        # An entry that names a folder would delete all that is in it.
        if (old := await folders.find(tree, entry.path)) and old.type == "tree":
            for path in await folders.files_under(old.sha, entry.path):
                touched.setdefault(path, []).append(Entry(path=path))
    actions = {path for each in (tree, *other_trees) for path in await folders.local_actions(each)}
    forbidden = forbidden_paths(touched, never_touch, actions)
    for other in other_trees:
        for path in list(forbidden):
            theirs = await folders.find(other, path)
            if all(_same(entry, theirs) for entry in touched[path]):
                del forbidden[path]
    return forbidden


def _same(entry: Entry, theirs: TreeEntry | None) -> bool:
    if theirs is None:
        return entry.sha is None
    return (entry.sha, entry.mode) == (theirs.sha, theirs.mode)
