"""Prepared folders for worktrees. Each set-up runs once, and the copies of its result are used again."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from bot.workspace.clone import clone
from bot.workspace.copies import Copy, copy_tree, in_thread, remove_tree
from bot.workspace.errors import SetUpFailed
from bot.workspace.site import Site
from bot.workspace.worktree import Prepared, Worktree

KEPT_SET_UPS = 3
"""Of other commits than the base. Each takes the disk space of a worktree or more."""
FEW = 0.25
"""Up to this share of a folder's files, replacing them one by one is quicker than copying it anew."""


@dataclass(frozen=True)
class _Original:
    """A folder in which nothing runs any more."""

    path: Path
    prepared: Prepared
    differences: set[str] | None
    """The paths that are not as after the base's set-up. None if its copies can serve no other set-up."""


@dataclass
class _SetUp:
    commit: str | None
    """None for a plain clone of the base."""
    originals: list[_Original] = field(default_factory=list)
    users: int = 0
    failure: SetUpFailed | None = None
    preparing: asyncio.Lock = field(default_factory=asyncio.Lock)


_Lent = tuple[Copy, _Original]


class Stock:
    def __init__(self, site: Site, base: str, folder: Path, log: Path) -> None:
        self._site = site
        self._base = base
        self._folders = (folder / str(number) for number in itertools.count())
        self._log = log
        self._set_ups: dict[str | None, _SetUp] = {base: _SetUp(base)}
        self._idle: list[_Lent] = []
        self._spare: asyncio.Task[_Lent] | None = None
        """A copy of the base's set-up that is made before anyone asks for it."""
        self._needs_clean_tree = False
        self._removals: list[asyncio.Task[object]] = []

    async def close(self) -> None:
        await asyncio.gather(*self._removals, *filter(None, [self._spare]), return_exceptions=True)

    @asynccontextmanager
    async def worktree(self, set_up_on: str | None) -> AsyncIterator[Worktree]:
        """An untouched worktree of the commit `set_up_on`, after its set-up; or of the base, with none."""
        set_up = self._set_ups.setdefault(set_up_on, _SetUp(set_up_on))
        set_up.users += 1
        try:
            copy, original = await self._take(set_up)
            try:
                yield Worktree(self._site, copy.path, original.prepared)
            finally:
                self._idle.append((copy, original))
        finally:
            set_up.users -= 1

    async def _take(self, set_up: _SetUp) -> _Lent:
        # Without a sandbox, a copied virtual environment would still test the first folder's code.
        is_bound_to_its_path = set_up.commit and not self._site.sandboxed
        if not is_bound_to_its_path:
            async with set_up.preparing:
                if is_first := not set_up.originals:
                    set_up.originals.append(await self._prepare(set_up))
            if is_first and set_up.commit:
                self._make_spare()
                if set_up.commit == self._base:  # the spare is for whoever comes next
                    return await self._copy(set_up.originals[0])
        if lent := next((lent for lent in reversed(self._idle) if lent[1] in set_up.originals), None):
            self._idle.remove(lent)
            await in_thread(lent[0].restore)
            return lent
        if is_bound_to_its_path:
            return await self._prepare_in_place(set_up)
        return await self._converted(set_up.originals[0]) or await self._copy(set_up.originals[0])

    async def _converted(self, wanted: _Original) -> _Lent | None:
        """A copy of another set-up, with the few files replaced in which the two differ."""
        if wanted.differences is None:
            return None
        if lent := next((lent for lent in self._idle if lent[1].differences is not None), None):
            self._idle.remove(lent)
        elif self._spare:
            spare, self._spare = self._spare, None
            lent = await spare
        else:
            return None
        copy, original = lent
        if original is not wanted:
            copy.follow(wanted.path, wanted.differences.union(original.differences or ()))
            await in_thread(copy.restore)
        return copy, wanted

    async def _copy(self, original: _Original) -> _Lent:
        folder = next(self._folders)
        await in_thread(lambda: copy_tree(original.path, folder))
        return await in_thread(lambda: Copy(folder, original.path)), original

    def _make_spare(self) -> None:
        """A large copy takes seconds, which are better spent while a gate or an agent runs."""
        if self._site.sandboxed and not self._spare and (originals := self._set_ups[self._base].originals):
            self._spare = asyncio.create_task(self._copy(originals[0]))

    async def _prepare_in_place(self, set_up: _SetUp) -> _Lent:
        made = await self._prepare(set_up)
        original = _Original(next(self._folders), made.prepared, None)
        await in_thread(lambda: copy_tree(made.path, original.path))
        set_up.originals.append(original)
        return await in_thread(lambda: Copy(made.path, original.path)), original

    async def _prepare(self, set_up: _SetUp) -> _Original:
        if set_up.failure:
            raise set_up.failure
        is_other = set_up.commit not in (None, self._base)
        if is_other:
            self._drop_old_set_ups()
        if set_up.commit and is_other and not self._needs_clean_tree:
            with suppress(SetUpFailed):  # as `mkdir build` does the second time
                return await self._prepare_over_the_bases(set_up.commit)
        tree = Worktree(self._site, next(self._folders), Prepared(self._base))
        tree.make_folders()
        await clone(self._site.repository, self._site.objects, self._base, tree.path)
        try:
            prepared = await self._run_set_up(tree, set_up.commit)
        except SetUpFailed as failure:
            set_up.failure = failure
            raise
        self._needs_clean_tree |= is_other
        return _Original(tree.folder, prepared, set() if set_up.commit == self._base else None)

    async def _prepare_over_the_bases(self, commit: str) -> _Original:
        """What the base's set-up left serves as a cache."""
        copy, original = await self._take(self._set_ups[self._base])
        prepared = await self._run_set_up(Worktree(self._site, copy.path, original.prepared), commit)
        differences, size = await in_thread(copy.differences)
        return _Original(copy.path, prepared, differences if len(differences) < FEW * size else None)

    async def _run_set_up(self, tree: Worktree, commit: str | None) -> Prepared:
        try:
            await tree.check_out(commit or self._base)
            return await tree.prepare(set_up=commit is not None, log=self._log)
        except BaseException:
            self._remove([tree.folder])
            raise

    def _drop_old_set_ups(self) -> None:
        others = [set_up for commit, set_up in self._set_ups.items() if commit not in (None, self._base)]
        for set_up in others[:-KEPT_SET_UPS]:
            if not set_up.users:
                del self._set_ups[set_up.commit]
                useless = [lent for lent in self._idle if lent[1] in set_up.originals]
                self._idle = [lent for lent in self._idle if lent not in useless]
                self._remove([*(copy.path for copy, _ in useless), *(each.path for each in set_up.originals)])

    def _remove(self, folders: list[Path]) -> None:
        self._removals.append(asyncio.create_task(in_thread(lambda: list(map(remove_tree, folders)))))
