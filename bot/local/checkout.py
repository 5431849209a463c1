"""The only writes to the user's checkout: new branches, and what `--merge` or `--no-commit` asks for."""

import asyncio
from pathlib import Path

from bot.core.changes import Change
from bot.core.errors import Halt
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.user_git import UserGitError, user_git
from bot.workspace import Repository


class Checkout:
    def __init__(self, folder: Path, repository: Repository) -> None:
        self._folder = folder
        self._repository = repository

    async def has_uncommitted_changes(self) -> bool:
        return bool(await self._git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no"))

    async def add_branches(self, branches: dict[str, str], start: str) -> None:
        """Makes branches at these commits. Only what they reach is copied, so no refused attempt is."""
        heads = {f"refs/heads/{name}": commit for name, commit in branches.items()}
        bundle = self._repository.folder / "branches.bundle"
        await self._repository.bundle(heads, [start], bundle)
        await self._git("bundle", "unbundle", str(bundle))
        await self._git(
            "update-ref", "--stdin", stdin="".join(f"create {ref} {sha}\n" for ref, sha in heads.items())
        )

    async def fast_forward(self, change: Change) -> None:
        """Moves the current branch to the change. Any other merge would make a tree that is not proven."""
        await self._git("merge", "--quiet", "--ff-only", change.commit)

    async def apply(self, change: Change, branch: str) -> None:
        """Changes all the files or none, and then drops the branch."""
        patch = self._repository.folder / "work.patch"
        await self._repository.git(
            "diff-tree", "-p", "--binary", f"--output={patch}", change.against, change.commit
        )
        await self._git("apply", "--whitespace=nowarn", str(patch))
        await self._git("update-ref", "-d", f"refs/heads/{branch}")

    async def _git(self, *args: str, stdin: str = "") -> str:
        try:
            return await asyncio.to_thread(user_git, self._folder, *args, stdin=stdin.encode())
        except UserGitError as error:
            reason = f"Git refused in {self._folder}: {error}"
            raise Halt(Outcome.ERROR, Reason.CHECKOUT_REFUSED, reason) from None
