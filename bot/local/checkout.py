"""The only writes to the user's checkout: new branches, and what `--merge` or `--no-commit` asks for."""

import asyncio
import os
from pathlib import Path

from bot.core.changes import Change
from bot.core.errors import Halt
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.workspace import Repository


class Checkout:
    def __init__(self, folder: Path, repository: Repository) -> None:
        self._folder = folder
        self._repository = repository

    async def has_uncommitted_changes(self) -> bool:
        return bool(await self._git("--no-optional-locks", "status", "--porcelain", "--untracked-files=no"))

    async def add_branches(self, branches: dict[str, Change], start: str) -> None:
        """Only what the branches reach is copied, so no refused attempt comes along."""
        heads = {f"refs/heads/{name}": change.commit for name, change in branches.items()}
        bundle = self._repository.folder / "branches.bundle"
        await self._repository.bundle(heads, [start], bundle)
        await self._git("bundle", "unbundle", str(bundle))
        await self._git(
            "update-ref", "--stdin", stdin="".join(f"create {ref} {sha}\n" for ref, sha in heads.items())
        )

    async def fast_forward(self, change: Change) -> None:
        """Any other merge would make a tree that nothing has proven."""
        await self._git("merge", "--quiet", "--ff-only", change.commit)

    async def apply(self, change: Change, branch: str) -> None:
        """Changes all the files or none, and then drops the branch."""
        patch = self._repository.folder / "work.patch"
        await self._repository.git(
            "diff-tree", "-p", "--binary", f"--output={patch}", change.against, change.commit
        )
        await self._git("apply", "--whitespace=nowarn", str(patch))
        await self._git("update-ref", "-d", f"refs/heads/{branch}")

    async def _git(self, *args: str, stdin: str = "") -> bytes:
        """With the user's own settings, as their line endings and filters apply here. Hooks stay off: the
        agent may have written them."""
        process = await asyncio.create_subprocess_exec(
            *("git", "-C", str(self._folder), "-c", f"core.hooksPath={os.devnull}", *args),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,  # Ctrl-C must not end it half way
        )
        output, errors = await process.communicate(stdin.encode())
        if process.returncode:
            cause = errors.decode(errors="replace").strip()
            raise Halt(Outcome.ERROR, Reason.CHECKOUT_REFUSED, f"Git refused in {self._folder}: {cause}")
        return output
