"""The files of a project, as the resolvers of imports need them."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from bot.codemap.outline import Outline


@dataclass(frozen=True)
class Layout:
    outlines: Mapping[str, Outline]
    manifests: Mapping[str, str]
    """The text of each package.json, tsconfig.json, go.mod and the like."""
    paths: frozenset[str]

    def first(self, candidates: Iterable[str]) -> str | None:
        return next((path for path in candidates if path in self.paths), None)

    def named(self, name: str) -> Iterator[tuple[str, str]]:
        """The folder and text of each manifest with this file name."""
        for path, text in self.manifests.items():
            if posixpath.basename(path) == name:
                yield posixpath.dirname(path), text


def join(*parts: str) -> str:
    """Joins parts into a normal path from the root, which is the empty string."""
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path


def folders_above(path: str) -> Iterator[str]:
    """The folders that hold a path, from the nearest to the root."""
    while path:
        path = posixpath.dirname(path)
        yield path


def by_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    folders = defaultdict(list)
    for path in sorted(paths):
        folders[posixpath.dirname(path)].append(path)
    return dict(folders)
