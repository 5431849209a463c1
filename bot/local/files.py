"""Reads and writes single files of the user's, such as the config."""

import os
import shutil
from pathlib import Path

from bot.core.errors import InputError
from bot.core.yaml_file import MAX_BYTES
from bot.user_git import UserGitError, ask_git, user_git


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None


def read_in_checkout(checkout: Path, name: str) -> bytes | None:
    """A file as it is on the disk, or else in HEAD: a sparse checkout has only some files on the disk."""
    return read_file(checkout / name) if (checkout / name).exists() else read_committed(checkout, name)


def read_committed(checkout: Path, name: str, commit: str = "HEAD") -> bytes | None:
    """A file as it is in a commit. None if the commit has no such file."""
    listed = ask_git(checkout, "ls-tree", commit, "--", name).split()
    if listed[1:2] != ["blob"]:
        return None
    try:
        return os.fsencode(user_git(checkout, "cat-file", "blob", listed[2], strip=False))
    except UserGitError as error:
        raise InputError(f"{name} is committed, but git can't read it: {error}") from None


def is_left_out(checkout: Path, name: str) -> bool:
    """Whether the repository has the file, though a sparse checkout keeps it off the disk."""
    return not (checkout / name).exists() and ask_git(checkout, "ls-files", "-t", "--", name).startswith("S")


def writable_path(checkout: Path, name: str) -> Path:
    """The real path of a file that Ralph is to write in the checkout."""
    path = (checkout / name).resolve()
    if not path.is_relative_to(checkout) or ".git" in path.relative_to(checkout).parts:
        raise InputError(
            f"{name} is behind a link that leads out of the checkout's files. Replace that link."
        )
    if is_left_out(checkout, name):
        raise InputError(f"{name} is outside your sparse checkout. Add it: git sparse-checkout add .github")
    return path


def write_whole(path: Path, content: bytes) -> None:
    """Writes a file in one step, so that a full disk or a kill leaves the old one as it was."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            try:
                file.write(content)
                file.flush()
                if path.exists():
                    shutil.copymode(path, draft)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}.") from None
