"""The map of one state of a project."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from bot.codemap.languages import BY_SUFFIX, Resolver, suffix_of
from bot.codemap.layout import Layout
from bot.codemap.outline import Definition, Import


class Symbol(NamedTuple):
    path: str
    definition: Definition


class Dependency(NamedTuple):
    path: str
    """The file with the import."""
    imported: Import
    targets: list[str]
    """The files that it leads to. Empty for a library."""


class CodeMap:
    def __init__(self, layout: Layout) -> None:
        self.outlines = layout.outlines
        self.paths = layout.paths
        self._layout = layout
        self._resolvers: dict[Callable[[Layout], Resolver], Resolver] = {}

    def symbols(self, name: str) -> list[Symbol]:
        """Definitions called `name`, which may be dotted. Failing that, in any case; then, containing it."""
        *scope, last = name.strip().removesuffix("()").replace("::", ".").replace("#", ".").split(".")
        lowered, inside = last.lower(), f".{'.'.join(scope)}".lower()
        found = [
            Symbol(path, definition)
            for path, outline in self.outlines.items()
            for definition in outline.definitions
            if last and lowered in definition.name.lower()
            if not scope or f".{_module_of(path)}.{definition.scope}".rstrip(".").lower().endswith(inside)
        ]
        exact = [symbol for symbol in found if symbol.definition.name == last]
        return exact or [symbol for symbol in found if symbol.definition.name.lower() == lowered] or found

    def dependencies(self, path: str) -> list[Dependency]:
        if path not in self.outlines:
            return []
        make = BY_SUFFIX[suffix_of(path)].resolver
        if make not in self._resolvers:
            self._resolvers[make] = make(self._layout)
        resolve = self._resolvers[make].resolve
        return [
            Dependency(path, imported, resolve(path, imported)) for imported in self.outlines[path].imports
        ]

    def importers(self, path: str) -> list[Dependency]:
        return self._importers.get(path, [])

    @cached_property
    def _importers(self) -> dict[str, list[Dependency]]:
        importers = defaultdict(list)
        for path in self.outlines:
            for dependency in self.dependencies(path):
                for target in dependency.targets:
                    if target != path:
                        importers[target].append(dependency)
        return importers


def _module_of(path: str) -> str:
    return path.rpartition(".")[0].removesuffix("/__init__").replace("/", ".")
