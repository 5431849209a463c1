"""A change as it travels from the runner to the publisher: entries of a git tree, never a patch."""

from typing import Literal

from bot.core.model import Model, Sha

MAX_FILE_BYTES = 40 * 2**20
"""The largest blob that GitHub's API takes."""
MAX_CHANGE_BYTES = 200 * 2**20
MAX_ENTRIES = 10_000

Mode = Literal["100644", "100755", "120000", "160000"]
LINK_MODE: Mode = "120000"
SUBMODULE_MODE: Mode = "160000"


class Entry(Model):
    path: str
    mode: Mode = "100644"
    sha: Sha | None = None
    """The object's id. None deletes the path."""
    size: int = 0

    @property
    def has_blob(self) -> bool:
        return self.sha is not None and self.mode != SUBMODULE_MODE


class Change(Model):
    """A commit to publish. Applying `entries` to the tree of `against` gives `tree`."""

    commit: Sha
    """Its id in the runner's repository. GitHub's copy is signed, so it gets another."""
    tree: Sha
    parents: list[Sha]
    """Commits that GitHub has, or the `commit` of another change in the same result."""
    against: Sha
    """One of `parents`: the base's side of a merge, so that the entries hold only the work."""
    entries: list[Entry]
    title: str
