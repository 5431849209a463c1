"""Takes the files of a worktree into the trusted repository, trusting nothing that comes out."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from bot.core.changes import SUBMODULE_MODE, Entry
from bot.core.concurrency import in_thread
from bot.sandbox import Mount
from bot.workspace import leftovers
from bot.workspace.clone import make_borrowing_git_folder
from bot.workspace.context import WorktreeContext
from bot.workspace.copies import remove_tree
from bot.workspace.errors import GitError, HostileTree, NoRoomForSnapshot
from bot.workspace.folder import Folder
from bot.workspace.git import IDENTITY
from bot.workspace.repository import File, Repository
from bot.workspace.shell import Shell

MAX_BUNDLE_BYTES = 2**30
LONGEST_NOTE = 2**20
LONGEST_HOOK_OUTPUT = 8000
SUBMODULE_LIST = ".gitmodules"


@dataclass(frozen=True)
class Snapshot:
    tree: str
    hook_failure: str | None
    submodules: list[str]
    """The submodules that were added or moved. `tree` leaves that out: the commit may exist nowhere else."""
    unstored: list[str]
    """The files on disk that `tree` lacks, as `unstored.sh` lists them."""


def submodules_of(files: list[File]) -> list[str]:
    return [file.path for file in files if file.mode == SUBMODULE_MODE]


async def take_snapshot(
    context: WorktreeContext, shell: Shell, start: str, excluded: list[str], hook: str | None
) -> Snapshot:
    """Stores a worktree's files as a tree. `start` is the commit that the work began from."""
    repository, folder = context.repository, shell.folder / "snapshot"
    files = await repository.files(start)
    tracked = [file.path for file in files]
    make_borrowing_git_folder(folder, repository, context.objects, start)
    index, kept_index = folder / "index", shell.folder / "snapshot-index"
    try:
        if kept_index.exists():
            kept_index.rename(index)
        (folder / "info/exclude").write_bytes(os.fsencode(leftovers.exclusions(tracked, excluded)))
        spared = "".join(f"/{name}/\n" for name in leftovers.folders_of(tracked))
        (folder / "tracked-folders").write_bytes(os.fsencode(spared))
        git_folder = context.sandbox.path_inside(folder, "git")
        done = await shell.run(
            ["sh", context.scripts / "snapshot.sh", start, hook or "", *submodules_of(files)],
            env={
                **IDENTITY,
                "GIT_DIR": str(git_folder),
                "GIT_WORK_TREE": str(shell.inside),
                "GIT_CONFIG_GLOBAL": os.devnull,
            },
            mounts=[Mount(folder, git_folder, writable=True)],
            network=hook is not None,
            shared=False,
        )
        if done.cap:
            raise NoRoomForSnapshot(done.cap)
        if not done.ok:
            reason = "it took too long" if done.timed_out else done.output[-1000:].strip()
            raise HostileTree(f"Git can't store the worktree's files: {reason}", log=done.output)
        if index.is_file() and not index.is_symlink():
            index.rename(kept_index)
        tree = await _import(repository, folder / "bundle")
        changes = await repository.changes(start, tree)
        submodules, left_out = await _submodule_changes(repository, start, tree, changes)
        if strays := left_out + await _converted(shell.files, files, changes):
            tree = await repository.tree_with(tree, await repository.entries_at(start, strays))
        hook_output = _head_of(context, folder, "hook-failed.log")
        unstored = (_head_of(context, folder, "unstored") or "").split("\n")[:-1]
        return Snapshot(tree, hook_output and hook_output[:LONGEST_HOOK_OUTPUT], submodules, unstored)
    finally:
        await in_thread(lambda: remove_tree(folder))


async def _import(repository: Repository, bundle: Path) -> str:
    if bundle.is_file() and bundle.lstat().st_size > MAX_BUNDLE_BYTES:
        raise HostileTree(
            f"The changed files take more than {MAX_BUNDLE_BYTES:,} bytes.", "Remove the large ones."
        )
    if bundle.is_file() and bundle.lstat().st_size > shutil.disk_usage(repository.folder).free / 2:
        raise NoRoomForSnapshot("The disk is almost full.")
    heads = await repository.unbundle(bundle)
    try:
        return await repository.tree_of(heads["refs/snapshot"])
    except (KeyError, GitError):
        raise HostileTree("The bundle doesn't hold the worktree's files.", "") from None


async def _submodule_changes(
    repository: Repository, start: str, tree: str, changes: list[Entry]
) -> tuple[list[str], list[str]]:
    """The submodules that were added or moved, and the paths to leave out. Only a proper removal is taken."""
    links = [entry for entry in changes if entry.mode == SUBMODULE_MODE]
    moved = [entry.path for entry in links if entry.sha]
    if not any(entry.path == SUBMODULE_LIST for entry in changes):
        return moved, [entry.path for entry in links]
    added = sorted(await _declared(repository, tree) - await _declared(repository, start))
    if not added:
        return moved, moved
    folders = tuple(f"{path}/" for path in added)
    inside = [entry.path for entry in changes if entry.path.startswith(folders)]
    return moved + added, [SUBMODULE_LIST, *inside, *(entry.path for entry in links)]


async def _declared(repository: Repository, tree: str) -> set[str]:
    query = ("--no-includes", "-z", "--get-regexp", r"^submodule\..*\.path$")
    try:
        listed = await repository.git("config", "--blob", f"{tree}:{SUBMODULE_LIST}", *query)
    except GitError:  # no such file, or nothing in it
        return set()
    return {pair.partition("\n")[2] for pair in listed.split("\0")[:-1]}


async def _converted(disk: Folder, files: list[File], changes: list[Entry]) -> list[str]:
    """The paths that only seem changed, because git converted their line endings."""
    before = {file.path: file for file in files}
    if not any(path.endswith(".gitattributes") for path in before):
        return []

    def is_untouched(entry: Entry) -> bool:
        old = before.get(entry.path)
        return old is not None and old.mode == entry.mode and _is_on_disk(disk, old)

    return await in_thread(lambda: [entry.path for entry in changes if is_untouched(entry)])


def _is_on_disk(disk: Folder, file: File) -> bool:
    opened = disk.open(file.path)
    if opened is None:
        return False
    with opened:
        if os.fstat(opened.fileno()).st_size != file.size:
            return False
        digest = hashlib.sha1(b"blob %d\0" % file.size, usedforsecurity=False)
        while chunk := opened.read(2**20):
            digest.update(chunk)
    return digest.hexdigest() == file.sha


def _head_of(context: WorktreeContext, folder: Path, name: str) -> str | None:
    file = Folder(folder).open(name)
    if file is None:
        return None
    with file:
        return context.mask(file.read(LONGEST_NOTE).decode(errors="replace"))
