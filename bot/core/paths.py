"""Paths that no change may touch. The runner applies these rules, and the server applies them again."""

import posixpath
import re
from collections.abc import Awaitable, Callable, Collection, Iterable

from pathspec import GitIgnoreSpec

from bot.core.config import CONFIG_PATH

WORKFLOWS = ".github/workflows"
MAX_WORKFLOW_BYTES = 2**20

ReadFile = Callable[[str], Awaitable[bytes | None]]
"""Gives a file's content or a symbolic link's target. None for a folder, and for what is absent or huge."""

_VALUE = r"""["']?\s*:\s*(?:&\S+\s+)?(?:[>|][-+]?\s+)?["']?"""
_USES = re.compile(rf"""\buses{_VALUE}(?:\./([^\s"'#,}}]*)|[\w.-]+/[\w.-]+/([^\s"'@]+)@)""")
_ENTRY_POINT = re.compile(rf"""\b(?:main|pre|post|image){_VALUE}([^\s"'#,}}]+)""")
_MOST_LINKS = 10

# CI runs workflows and actions with the repository's secrets, and the config sets the rules of the proof.
_PROTECTED = {
    "is a workflow": [f"/{WORKFLOWS}"],
    "is Ralph's config": [f"/{CONFIG_PATH}"],
    "is git's own folder": [".git"],
}


def forbidden_paths(
    paths: Iterable[str], never_touch: Iterable[str], actions: Collection[str] = ()
) -> dict[str, str]:
    """Each forbidden path with the reason, worded to follow it. `actions` come from `local_actions`."""
    protected = {reason: GitIgnoreSpec.from_lines(lines) for reason, lines in _PROTECTED.items()}
    boundary = GitIgnoreSpec.from_lines(pattern.strip().removeprefix("./") for pattern in never_touch)
    found = {}
    for path in paths:
        folded = path.lower()
        if {"", ".", ".."} & set(path.split("/")):
            found[path] = "is not a path inside the repository"
        elif folded == ".github":
            found[path] = "would replace the folder that holds the workflows"
        elif reason := next((why for why, spec in protected.items() if spec.match_file(folded)), None):
            found[path] = reason
        elif any(_overlap(folded, action.lower()) for action in actions):
            found[path] = "belongs to an action that a workflow runs"
        elif boundary.match_file(path):
            found[path] = "is listed under boundaries.never_touch"
    return found


async def local_actions(workflows: Iterable[str], read: ReadFile) -> set[str]:
    """The folders and files of the repository's own actions that these workflow files use, however deep.

    Of an action at the root, only its manifest and the files that this names count.
    """
    found: set[str] = set()
    unread = list(workflows)
    for path in unread:
        text = (await read(path) or b"").decode(errors="replace")
        if posixpath.dirname(path) != WORKFLOWS:
            found |= {_join(posixpath.dirname(path), name) for name in _ENTRY_POINT.findall(text)}
        for local, named in _USES.findall(text):
            folder = _join(named or local)
            if not named:  # even if it is absent, since a change could add it
                found |= {folder, *_manifests(folder)}
            # A workflow may have checked the repository out into a folder of any name.
            parts = folder.split("/")
            for place in [folder] if named else [_join(*parts[n:]) for n in range(len(parts) + 1)]:
                real = await _without_links(place, read)
                if manifests := [name for name in _manifests(real) if await read(name) is not None]:
                    found |= {place, real, *_manifests(real)}
                    unread += [name for name in manifests if name not in unread]
                    break
    return found - {"."}


async def _without_links(folder: str, read: ReadFile) -> str:
    """Where a folder really is. A part of its path that has content can only be a symbolic link."""
    for _ in range(_MOST_LINKS):
        parts = folder.split("/")
        for end in range(1, len(parts) + 1):
            if target := await read(_join(*parts[:end])):
                folder = _join(*parts[: end - 1], target.decode(errors="replace"), *parts[end:])
                break
        else:
            break
    return folder


def _manifests(folder: str) -> list[str]:
    return [_join(folder, "action.yml"), _join(folder, "action.yaml")]


def _join(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(".", *parts))


def _overlap(path: str, other: str) -> bool:
    """Whether one is the other, or lies inside it."""
    return f"{path}/".startswith(f"{other}/") or other.startswith(f"{path}/")
