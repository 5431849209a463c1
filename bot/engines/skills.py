"""Copies a skill, from a folder or a git repository, into a checkout."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from bot.core.errors import InputError
from bot.user_git import UserGitError, user_git

MOST_FILES = 2000
MOST_BYTES = 50 * 2**20
CLONE_SECONDS = 300
SKIPPED = (".git", "node_modules", "__pycache__")
GIT_URL = re.compile(r"[a-z+]+://.+|[\w.-]+@[\w.-]+:.+", re.IGNORECASE)
FOLDER_PAGE = re.compile(
    r"(?P<url>https?://[^/]+/[^/]+/[^/]+)(?:/-)?/(?:tree|blob)/(?P<ref>[^/]+)/?(?P<path>.*)"
)


def install_skill(source: str, skills: Path, name: str | None = None, replace: bool = False) -> Path:
    """Installs a skill under `skills`, and gives its folder. `name` picks one from a source with several."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = _clone(source, Path(scratch)) if GIT_URL.fullmatch(source) else Path(source).expanduser()
        if folder.name.lower() == "skill.md" and folder.is_file():
            folder = folder.parent
        if not folder.is_dir():
            raise InputError(f"{source} is neither a folder nor the URL of a git repository with one.")
        skill = _choose(folder.resolve(), source, name)
        target = skills / skill.name
        if os.path.lexists(target) and not replace:
            raise InputError(f"{target} already exists. Add --force to replace it.")
        try:
            _copy(skill, _files(skill), target)
        except OSError as error:
            raise InputError(f"Could not copy the skill to {target}: {error}.") from None
    return target


def _clone(source: str, scratch: Path) -> Path:
    """Clones the source with the user's own git settings, so that a private repository works."""
    page = FOLDER_PAGE.fullmatch(source)
    url = (page["url"] if page else source).rstrip("/")
    name = re.split("[/:]", url)[-1].removesuffix(".git").strip(".") or "skill"
    clone = scratch.resolve() / name
    branch = [f"--branch={page['ref']}"] if page else []
    try:
        user_git(Path(), "clone", "-q", "--depth=1", *branch, "--", url, str(clone), timeout=CLONE_SECONDS)
    except UserGitError as error:
        raise InputError(f"Could not clone the skill. Check the URL. Git said: {error}") from None
    folder = (clone / page["path"]).resolve() if page else clone
    if not folder.is_relative_to(clone):
        raise InputError(f"{source} leads out of its repository. Name the skill's own folder.")
    return folder


def _choose(folder: Path, source: str, name: str | None) -> Path:
    found: dict[str, Path] = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(set(folders) - set(SKIPPED))
        if "skill.md" in map(str.lower, files):
            found.setdefault(Path(parent).name.lower(), Path(parent))
            folders.clear()
    if not found:
        raise InputError(f"{source} has no SKILL.md. Name a skill's folder, or a repository of skills.")
    if name is None and len(found) == 1:
        return next(iter(found.values()))
    if name is None or name.lower() not in found:
        raise InputError(f"Choose one of the skills in {source} with --name: {', '.join(found)}.")
    return found[name.lower()]


def _files(skill: Path) -> list[Path]:
    found, size = [], 0
    for parent, folders, files in os.walk(skill):
        folders[:] = set(folders) - set(SKIPPED)
        for path in (Path(parent, name) for name in (*folders, *files) if name not in SKIPPED):
            if path.is_symlink():  # it could bring any file of this machine into the repository
                raise InputError(f"The skill's {path.relative_to(skill)} is a link. Replace it with a copy.")
            if path.is_file():
                found.append(path)
                size += path.stat().st_size
            if len(found) > MOST_FILES or size > MOST_BYTES:
                limit = f"{MOST_FILES:,} files or {MOST_BYTES // 2**20} MB"
                raise InputError(f"The skill is over the limit of {limit}. Name the skill's own folder.")
    return found


def _copy(skill: Path, files: list[Path], target: Path) -> None:
    """Copies the files to `target`. An old skill there stays until the new one is whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".new-", dir=target.parent) as scratch:
        draft = Path(scratch, "new")
        for file in files:
            copy = draft / file.relative_to(skill)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
        if os.path.lexists(target):
            target.rename(Path(scratch, "old"))
        draft.rename(target)
