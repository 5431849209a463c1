"""The parts of a repository that have their own manifests, and which of them a change can affect."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from pathspec import GitIgnoreSpec

from bot.ecosystems.project import ProjectFiles

_DECLARED_NAME = re.compile(r"""^\W*name["']?\s*[=:]\s*["']?([\w./-]+)""", re.MULTILINE)


@dataclass(frozen=True)
class Package:
    folder: str
    """Empty for the repository's root."""
    name: str
    """What other packages call it."""
    needs: frozenset[str] = frozenset()
    """The names and folders of the packages that it depends on. Those outside the repository do no harm."""
    is_member: bool = False
    """Whether it belongs to a workspace, and so depends on the files that the workspace shares."""
    has_tests: bool | None = None
    """None if the names and contents of its files have to tell."""
    suites: tuple[str, ...] = ()
    """What stands before the first `::` in the ids of its tests, for a runner that names no files."""


def folders_with(project: ProjectFiles, *names: str) -> list[str]:
    """The folders that hold a file with one of these names."""
    return sorted({folder for folder, name in map(posixpath.split, project.paths) if name in names})


def listed_in(workspace: str, globs: object) -> Callable[[str], bool]:
    """Whether a folder is among those that the workspace in the folder `workspace` lists."""
    patterns = []
    for glob in globs if isinstance(globs, list) else []:
        place = posixpath.normpath(posixpath.join(workspace, str(glob).removeprefix("!")))
        patterns.append(f"{'!' * str(glob).startswith('!')}/{place}/\0".replace("\\", "/"))
    # A pattern for a folder would match all below it too, so each ends in a name that no file can have.
    matches = GitIgnoreSpec.from_lines(patterns).match_file
    return lambda folder: matches(f"{folder}/\0")


def by_mention(project: ProjectFiles, manifests: Sequence[str]) -> Iterator[Package]:
    """A package for each folder with a manifest. It needs those whose name or folder its files mention."""
    texts: dict[str, str] = defaultdict(str)
    for path in sorted(project.contents):
        texts[posixpath.dirname(path)] += project.text(path).lower().replace("_", "-") + "\n"
    folders = folders_with(project, *manifests)
    called: dict[str, set[str]] = defaultdict(set)
    for folder in folders:
        own = posixpath.basename(folder).lower().replace("_", "-")
        for name in (own, *_DECLARED_NAME.findall(texts[folder])[:1]):
            called[name].add(folder)
    for folder in folders:
        # The module in `core` may be called `shop-core`, and a path may lead to it.
        words = {
            word for kind in (r"\w+", r"[\w-]+", r"[\w./-]+") for word in re.findall(kind, texts[folder])
        }
        needs = {other for word in words & called.keys() for other in called[word]}
        yield Package(folder, folder, frozenset(needs))


def with_dependents(packages: Iterable[Package], changed: Iterable[Package]) -> set[Package]:
    """The changed packages of one ecosystem, and all that depend on them, directly or not."""
    users = defaultdict(list)
    for package in packages:
        for name in package.needs:
            users[name].append(package)
    found = set(waiting := list(changed))
    while waiting:
        package = waiting.pop()
        new = {*users[package.name], *users[package.folder]} - found
        found |= new
        waiting += new
    return found
