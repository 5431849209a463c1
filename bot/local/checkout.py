"""A run's writes to the user's checkout: new branches, and what `--merge` or `--no-commit` asks for.

Only git's plumbing is used, since settings such as `merge.autoStash` change what its other commands do.
"""

import asyncio
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bot.core.changes import SUBMODULE_MODE, Change
from bot.core.errors import Halt
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.text import named
from bot.user_git import UserGitError, ask_git, user_git
from bot.workspace import Repository
from bot.workspace.git import IDENTITY

SIGNING_SECONDS = 300
"""How long a signing program may wait for a passphrase or a touch."""

_OPERATIONS = {
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase or `git am`",
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a cherry-pick or revert",
    "BISECT_START": "a bisect",
}
"""What each file or ref in the git folder says is under way."""
_PLAIN_INDEX = ("core.splitIndex=false", "core.sparseCheckout=false", "core.ignoreStat=false")

Files = Mapping[str, str]
"""The mode and id of each file, by its path."""


class Position(NamedTuple):
    """Where a checkout's HEAD is."""

    branch: str
    """Empty if HEAD is detached."""
    commit: str


class Checkout:
    """A method raises Halt if it must leave the checkout alone, or if git fails."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def has_uncommitted_changes(self) -> bool:
        return bool(self._git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no"))

    def branch_name(self, name: str) -> str:
        """`ralph/NAME`, or `ralph-NAME` where a branch called `ralph` keeps git from making that."""
        is_taken = ask_git(self._folder, "show-ref", "--verify", "refs/heads/ralph")
        return f"ralph-{name}" if is_taken else f"ralph/{name}"

    def try_branch(self, name: str, commit: str) -> None:
        """Takes every step of making a branch but the last, to learn before any spend whether git can."""
        steps = f"start\ncreate refs/heads/{self.branch_name(name)} {commit}\nprepare\nabort\n"
        self._git("update-ref", "--stdin", stdin=steps)

    async def add_branches(self, repository: Repository, branches: dict[str, str], start: str) -> None:
        """Makes branches at these commits. Only what they reach is copied, so no refused attempt is."""
        heads = {f"refs/heads/{name}": commit for name, commit in branches.items()}
        bundle = repository.folder / "branches.bundle"
        await repository.bundle(heads, [start], bundle)
        await asyncio.to_thread(self._git, "bundle", "unbundle", str(bundle))
        steps = "".join(f"create {ref} {commit}\n" for ref, commit in heads.items())
        await asyncio.to_thread(self._git, "update-ref", "--stdin", stdin=steps)

    def as_users(self, change: Change, subject: str, *, sign_off: bool, may_sign: bool) -> Change:
        """The same change, committed with the user's identity and, if their settings ask, their signature.

        Where git knows no identity, the commit stays Ralph's.
        """
        is_known = all(ask_git(self._folder, "var", f"GIT_{role}_IDENT") for role in ("AUTHOR", "COMMITTER"))
        env = {} if is_known else IDENTITY
        committer = self._git("var", "GIT_COMMITTER_IDENT", env=env).rpartition(">")[0]
        message = f"{subject}\n\nSigned-off-by: {committer}>\n" if sign_off else f"{subject}\n"
        flags = [flag for parent in change.parents for flag in ("-p", parent)]
        # `commit-tree` doesn't read this setting itself.
        signs = may_sign and ask_git(self._folder, "config", "--type=bool", "commit.gpgSign") == "true"
        flags += ["--gpg-sign"] if signs else []
        timeout = SIGNING_SECONDS if signs else None
        return change.but(
            commit=self._git("commit-tree", *flags, change.tree, stdin=message, env=env, timeout=timeout)
        )

    def move_branch(self, name: str, old: str, new: str) -> None:
        self._git("update-ref", f"refs/heads/{name}", new, old)

    def position(self) -> Position:
        """Where HEAD is, unless git is in the middle of something."""
        git_folder = Path(self._git("rev-parse", "--absolute-git-dir"))
        for marker, operation in _OPERATIONS.items():
            if (git_folder / marker).exists() or (
                marker.endswith("_HEAD") and ask_git(self._folder, "rev-parse", "--verify", marker)
            ):
                raise refusal(f"The checkout is in the middle of {operation}.", "Finish or abort it.")
        if self._git("ls-files", "--unmerged"):
            raise refusal("The checkout has unresolved conflicts.", "Resolve them.")
        branch = ask_git(self._folder, "symbolic-ref", "HEAD").removeprefix("refs/heads/")
        return Position(branch, ask_git(self._folder, "rev-parse", "--verify", "HEAD"))

    def is_ancestor(self, ancestor: str, commit: str) -> bool:
        return not self._git("rev-list", "-1", ancestor, f"^{commit}", "--")

    def fast_forward(self, change: Change, began_at: Position) -> None:
        """Moves the branch to the change. Any other merge would make a tree that is not proven."""
        self._require(began_at)
        head = began_at.commit
        old, new = self._differences(head, change.commit)
        with self._replacing(old, new):
            with suppress(Halt):  # it fails for any edited file, and `read-tree` minds only those it writes
                self._git("update-index", "-q", "--refresh")
            self._git("read-tree", "-m", "-u", "--no-recurse-submodules", head, change.commit)
            ref = f"refs/heads/{began_at.branch}" if began_at.branch else "HEAD"
            steps = f"update {ref} {change.commit} {head}\nupdate ORIG_HEAD {head}\n"
            try:
                self._git("update-ref", "-m", "ralph: Fast-forward", "--stdin", stdin=steps)
            except Halt:
                self._git("read-tree", "-m", "-u", "--no-recurse-submodules", change.commit, head)
                raise

    def apply(self, change: Change, began_at: Position, branch: str) -> None:
        """Changes all the files or none, and then drops the branch."""
        self._require(began_at)
        old, new = self._differences(change.against, change.commit)
        with self._replacing(old, new), self._index_of(new) as index:
            self._remove(old.keys() - new.keys())
            self._git("checkout-index", "--all", "--force", index=index)
            # Else git would not show the change to a file outside a sparse checkout.
            if skipped := self._skipped() & old.keys():
                self._git("update-index", "--no-skip-worktree", "-z", "--stdin", stdin="\0".join(skipped))
            self._git("update-ref", "-d", f"refs/heads/{branch}")

    def _require(self, began_at: Position) -> None:
        now = self.position()
        if now.branch != began_at.branch:
            then, where = (
                f"`{each.branch}`" if each.branch else "a detached HEAD" for each in (began_at, now)
            )
            raise refusal(f"The run began on {then}, and the checkout is now on {where}.")
        if now.commit != began_at.commit:
            raise refusal(f"The checkout's HEAD has moved from {began_at.commit:.7} since the run began.")

    def _differences(self, before: str, after: str) -> tuple[Files, Files]:
        """The files that differ between two commits, as they are in each."""
        fields = self._git("diff-tree", "-r", "-z", "--no-renames", before, after).split("\0")[:-1]
        old, new = {}, {}
        for header, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = header[1:].split()
            if int(old_mode) and old_mode != SUBMODULE_MODE:
                old[path] = f"{old_mode} {old_id}"
            if int(new_mode) and new_mode != SUBMODULE_MODE:
                new[path] = f"{new_mode} {new_id}"
        return old, new

    @contextmanager
    def _replacing(self, old: Files, new: Files) -> Iterator[None]:
        """Guards a write of `new` over `old`: nothing of the user's may be in its way, and it is undone if
        it fails half way."""
        present = {path: entry for path, entry in old.items() if os.path.lexists(self._folder / path)}
        added = new.keys() - present.keys()
        with self._index_of(present) as index:
            # This index has no marks such as assume-unchanged, and no times: git compares the contents.
            self._git("update-index", "-q", "--refresh", index=index)
            edited = self._git("diff-files", "--name-only", "-z", index=index).split("\0")[:-1]
            deleted = old.keys() - present.keys() - self._skipped()
            others = (found for path in added for found in self._in_the_way_of(path) if found not in present)
            if own := sorted({*edited, *deleted, *others}):
                raise refusal(f"The work would overwrite what you have not committed: {named(own)}.")
            try:
                yield
            except (Halt, OSError):
                self._remove(added)
                self._git("checkout-index", "--all", "--force", index=index)
                raise

    def _in_the_way_of(self, path: str) -> Iterator[str]:
        """The files that must go before `path` can be written: at it, below it or in a folder's place."""
        place = self._folder
        for name in path.split("/"):
            place /= name
            if place.is_symlink() or place.is_file() or (place.exists() and not place.is_dir()):
                yield str(place.relative_to(self._folder))
                return
        for inner in place.rglob("*") if place.exists() else ():
            if inner.is_symlink() or not inner.is_dir():
                yield str(inner.relative_to(self._folder))

    def _remove(self, paths: Iterable[str]) -> None:
        """Deletes files, and the folders that this leaves empty. It follows no link."""
        for file in (self._folder / path for path in paths):
            if file.parent.resolve() == file.parent and (file.is_symlink() or file.is_file()):
                file.unlink()
                with suppress(OSError):
                    os.removedirs(file.parent)

    def _skipped(self) -> set[str]:
        """The files that git is told not to look for on the disk, as outside a sparse checkout."""
        return {line[2:] for line in self._git("ls-files", "-t", "-z").split("\0") if line.startswith("S")}

    @contextmanager
    def _index_of(self, files: Files) -> Iterator[Path]:
        """A temporary index with only these files."""
        with TemporaryDirectory() as folder:
            index, listing = Path(folder, "index"), (f"{entry}\t{path}\0" for path, entry in files.items())
            self._git("update-index", "-z", "--index-info", stdin="".join(listing), index=index)
            yield index

    def _git(
        self,
        *args: str,
        stdin: str = "",
        index: Path | None = None,
        env: Mapping[str, str] = {},
        timeout: float | None = None,
    ) -> str:
        settings = [word for each in _PLAIN_INDEX for word in ("-c", each)] if index else []
        env = {**env, "GIT_INDEX_FILE": str(index)} if index else env
        try:
            return user_git(
                self._folder, *settings, *args, stdin=os.fsencode(stdin), env=env, timeout=timeout
            )
        except UserGitError as error:
            reason = f"Git refused in {self._folder}: {error}"
            raise Halt(Outcome.ERROR, Reason.CHECKOUT_REFUSED, reason) from None


def refusal(reason: str, fix: str = "") -> Halt:
    return Halt(Outcome.BLOCKED, Reason.CHECKOUT_REFUSED, reason, fix)
