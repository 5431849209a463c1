"""Makes what `git clone --shared` would, with the objects at the path where commands will see them."""

import os
from pathlib import Path

from bot.core.changes import SUBMODULE_MODE
from bot.workspace.errors import GitError, HostileTree
from bot.workspace.git import make_git_folder
from bot.workspace.repository import Repository
from bot.workspace.sources import ORIGIN, USER_HOOK

_CONFIG = """\
[core]
bare = false
quotePath = false
compression = 1
bigFileThreshold = 16m
[gc]
auto = 0
[maintenance]
auto = false
"""
BRANCH = "work"


def make_borrowing_git_folder(folder: Path, repository: Repository, objects: Path, commit: str) -> None:
    """Makes a git folder at `commit` that reads the trusted repository's objects from `objects`."""
    files = {
        "HEAD": f"ref: refs/heads/{BRANCH}\n",
        f"refs/heads/{BRANCH}": f"{commit}\n",
        "config": _CONFIG,
        "objects/info/alternates": f"{objects}\n",
    }
    if (shallow := repository.folder / "shallow").exists():
        files["shallow"] = shallow.read_text()
    make_git_folder(folder, files)


async def clone(repository: Repository, objects: Path, commit: str, folder: Path) -> None:
    """Checks `commit` out in `folder`. No sandbox has seen that yet, so git may write it from outside."""
    await _check_out(repository, objects, commit, folder)
    if (origin := repository.folder / ORIGIN).exists():
        _add_origin(folder / ".git", *origin.read_text("utf-8").split("\n"), commit=commit)
    if (repository.folder / "refs/tags").is_dir():
        tags = await repository.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        (folder / ".git/packed-refs").write_text(f"{tags}\n" if tags else "")
    if (hook := repository.folder / USER_HOOK).exists():
        (folder / ".git/hooks/pre-commit").write_bytes(hook.read_bytes())
        (folder / ".git/hooks/pre-commit").chmod(0o755)


def _add_origin(folder: Path, url: str, branch: str, *, commit: str) -> None:
    """Adds the remote that a clone has, with its default branch at `commit`."""
    quoted = url.replace("\\", "\\\\").replace('"', '\\"')
    remote = f'[remote "origin"]\nurl = "{quoted}"\nfetch = +refs/heads/*:refs/remotes/origin/*\n'
    files = {
        "config": _CONFIG + remote * bool(url),
        f"refs/remotes/origin/{branch}": f"{commit}\n",
        "refs/remotes/origin/HEAD": f"ref: refs/remotes/origin/{branch}\n",
    }
    if not branch.startswith(f"{BRANCH}/"):
        files[f"refs/heads/{branch}"] = f"{commit}\n"
    make_git_folder(folder, files)


async def _check_out(repository: Repository, objects: Path, commit: str, folder: Path) -> None:
    make_borrowing_git_folder(folder / ".git", repository, objects, commit)
    places = {
        "GIT_DIR": str(repository.folder),
        "GIT_WORK_TREE": str(folder),
        "GIT_INDEX_FILE": f"{folder}/.git/index",
    }
    workers = f"checkout.workers={min(os.cpu_count() or 1, 4)}"
    try:
        await repository.git(
            "-c", workers, "-C", str(folder), "read-tree", "--reset", "-u", commit, env=places
        )
    except GitError as error:
        raise HostileTree(f"Git can't check out {commit}: {error.message.strip()}", "") from None
    for file in await repository.files(commit):
        if file.mode == SUBMODULE_MODE and await repository.has(file.sha):
            await _check_out(repository, objects, file.sha, folder / file.path)
