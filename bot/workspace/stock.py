"""Prepared folders for worktrees. Each kind is made once, copied as needed, and its copies are used again."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bot.workspace.clone import clone
from bot.workspace.copies import Copy, copy_tree, in_thread, remove_tree
from bot.workspace.errors import SetUpFailed
from bot.workspace.site import Site
from bot.workspace.worktree import Prepared, Worktree

KEPT_SET_UPS = 3
"""Of other commits than the base. Each takes the disk space of two or more worktrees."""


@dataclass
class _Kind:
    set_up_on: str | None
    idle: list[tuple[Copy, Prepared]] = field(default_factory=list)
    originals: list[tuple[Path, Prepared]] = field(default_factory=list)
    users: int = 0
    failure: SetUpFailed | None = None
    preparing: asyncio.Lock = field(default_factory=asyncio.Lock)


class Stock:
    def __init__(self, site: Site, base: str, folder: Path, log: Path) -> None:
        self._site = site
        self._base = base
        self._folders = (folder / str(number) for number in itertools.count())
        self._log = log
        self._kinds: dict[str | None, _Kind] = {}

    @asynccontextmanager
    async def worktree(self, set_up_on: str | None) -> AsyncIterator[Worktree]:
        """An untouched worktree of the commit `set_up_on`, after its set-up; or of the base, with none."""
        kind = self._kinds.setdefault(set_up_on, _Kind(set_up_on))
        kind.users += 1
        try:
            copy, prepared = await self._take(kind)
            try:
                yield Worktree(self._site, copy.path, prepared)
            finally:
                kind.idle.append((copy, prepared))
        finally:
            kind.users -= 1

    async def _take(self, kind: _Kind) -> tuple[Copy, Prepared]:
        if kind.idle:
            copy, prepared = kind.idle.pop()
            await in_thread(copy.restore)
            return copy, prepared
        if kind.set_up_on and not self._site.sandboxed:
            # At another path, a copied virtual environment would still test the first folder's code.
            return await self._prepare(kind)
        async with kind.preparing:
            if not kind.originals:
                return await self._prepare(kind)
        folder, (original, prepared) = next(self._folders), kind.originals[0]
        await in_thread(lambda: copy_tree(original, folder))
        return await in_thread(lambda: Copy(folder, original)), prepared

    async def _prepare(self, kind: _Kind) -> tuple[Copy, Prepared]:
        if kind.failure:
            raise kind.failure
        tree = await self._start(kind)
        try:
            prepared = await tree.prepare(set_up=kind.set_up_on is not None, log=self._log)
        except SetUpFailed as failure:
            kind.failure = failure
            await in_thread(lambda: remove_tree(tree.folder))
            raise
        original = next(self._folders)
        await in_thread(lambda: copy_tree(tree.folder, original))
        kind.originals.append((original, prepared))
        return await in_thread(lambda: Copy(tree.folder, original)), prepared

    async def _start(self, kind: _Kind) -> Worktree:
        """A clone of the base or, for another commit, the base's set-up as a cache."""
        if kind.set_up_on is None or kind.set_up_on == self._base:
            tree = Worktree(self._site, next(self._folders), Prepared(self._base))
            tree.make_folders()
            await clone(self._site.repository, self._site.objects, self._base, tree.path)
            return tree
        await self._drop_old_set_ups()
        copy, prepared = await self._take(self._kinds.setdefault(self._base, _Kind(self._base)))
        tree = Worktree(self._site, copy.path, prepared)
        await tree.check_out(kind.set_up_on)
        return tree

    async def _drop_old_set_ups(self) -> None:
        others = [commit for commit in self._kinds if commit not in (None, self._base)]
        unused = [self._kinds.pop(old) for old in others[:-KEPT_SET_UPS] if not self._kinds[old].users]
        folders = [copy.path for kind in unused for copy, _ in kind.idle]
        folders += [original for kind in unused for original, _ in kind.originals]
        await in_thread(lambda: list(map(remove_tree, folders)))
