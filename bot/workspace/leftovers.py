"""What set-up and test runs leave in a worktree. It is no part of the work, even where nothing ignores it."""

import posixpath
import re
from collections.abc import Iterable

from bot.ecosystems import TOOLING

FOLDERS = TOOLING.leftover_folders
_PATTERNS = (*(f"{name}/" for name in FOLDERS), *TOOLING.leftovers, ".DS_Store")


def folders_of(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders


def literal(path: str) -> str:
    """A gitignore pattern for just this path."""
    return "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path).replace("\n", "?")


def exclusions(tracked: list[str], from_set_up: Iterable[str]) -> str:
    """The text of a gitignore file. Folders that the repository tracks are spared, whatever their names."""
    outputs = [
        posixpath.join(posixpath.dirname(path), f"{folder}/")
        for path in tracked
        if (folder := TOOLING.build_folders.get(posixpath.basename(path)))
    ]
    names = {*FOLDERS, *TOOLING.build_folders.values()}
    spared = [
        f"!{literal(folder)}/"
        for folder in sorted(folders_of(tracked))
        if folder.rpartition("/")[2] in names or folder.startswith("build/")
        if not folder.endswith("__pycache__")
    ]
    return "".join(f"{line}\n" for line in (*_PATTERNS, *map(literal, [*outputs, *from_set_up]), *spared))
