"""The packages of npm, pnpm, Yarn and Bun workspaces, and JavaScript projects in folders."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from bot.core.errors import InputError
from bot.core.model import Model
from bot.core.yaml_file import parse_yaml
from bot.ecosystems.packages import Package, folders_with, listed_in
from bot.ecosystems.project import ProjectFiles, table

FILES = ("package.json", "pnpm-workspace.yaml")

_KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_PATH = re.compile(r"(?:file:|link:|portal:|(?:workspace:)?(?=\.))(.+)")
_ALIAS = re.compile(r"(?:workspace|npm):(@?[^@]+)@.*")


class _PnpmWorkspace(Model):
    packages: Any = None


def packages(project: ProjectFiles) -> Iterator[Package]:
    workspaces = list(_workspaces(project))
    for folder in folders_with(project, "package.json"):
        manifest = project.data(posixpath.join(folder, "package.json"))
        # Such a file only says which kind of module its folder holds.
        if not manifest.keys() - {"type"}:
            continue
        is_member = any(lists(folder) for lists in workspaces)
        needs = set()
        for name, version in (each for kind in _KINDS for each in table(manifest, kind).items()):
            if path := _PATH.fullmatch(str(version)):
                needs.add(posixpath.normpath(posixpath.join(folder, path[1])).removesuffix("."))
            elif is_member:  # any other project gets the published version
                needs.add(alias[1] if (alias := _ALIAS.fullmatch(str(version))) else name)
        yield Package(folder, str(manifest.get("name") or folder), frozenset(needs), is_member)


def _workspaces(project: ProjectFiles) -> Iterator[Callable[[str], bool]]:
    for folder in folders_with(project, *FILES):
        manifest, pnpm = (posixpath.join(folder, name) for name in FILES)
        globs = project.data(manifest).get("workspaces")
        with suppress(InputError):  # pnpm will say what is wrong with it
            globs = parse_yaml(_PnpmWorkspace, project.text(pnpm), pnpm).packages or globs
        if globs:
            yield listed_in(folder, table(globs).get("packages", globs))
