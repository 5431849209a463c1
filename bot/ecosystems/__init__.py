"""All that Ralph knows about each language and its tools. `base.Ecosystem` is the interface."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, TypeVar

from bot.core.workflow_steps import Toolchain
from bot.ecosystems import bun, cmake, deno, go, gradle, maven, node, others, php, python, ruby, rust
from bot.ecosystems.base import Ecosystem
from bot.ecosystems.project import ProjectFiles

ECOSYSTEMS = (
    python.Python(),
    node.Node(),
    bun.Bun(),
    deno.Deno(),
    go.Go(),
    rust.Rust(),
    maven.Maven(),
    gradle.Gradle(),
    ruby.Ruby(),
    php.Php(),
    cmake.CMake(),
    others.Others(),
)

_Part = TypeVar("_Part")


def _joined(values: list[Any]) -> Any:
    """Concatenates tuples, and joins mappings and dataclasses member by member."""
    first = values[0]
    if len(values) == 1:
        return first
    if isinstance(first, tuple):
        return sum(values, ())
    if isinstance(first, Mapping):
        return {key: _joined([each[key] for each in values if key in each]) for one in values for key in one}
    return replace(first, **_joined([vars(each) for each in values]))


def _of_all(parts: list[_Part]) -> _Part:
    joined: _Part = _joined(parts)
    return joined


# A repository can mix languages, so these hold the entries of all ecosystems.
TOOLING = _of_all([each.tooling for each in ECOSYSTEMS])
FILE_NAMES = _of_all([each.file_names for each in ECOSYSTEMS])
GATE_SETTINGS = _of_all([each.gate_settings for each in ECOSYSTEMS])
SIGNS = _of_all([each.signs for each in ECOSYSTEMS])
PROBE = _of_all([each.probe for each in ECOSYSTEMS])
VERSION_FILES = (".tool-versions", *_of_all([each.version_files for each in ECOSYSTEMS]))


def any_of(*patterns: str) -> str:
    """One regular expression for several."""
    return f"(?:{'|'.join(patterns)})"


def of_file(path: str | None) -> Ecosystem:
    """The ecosystem of a source file. For any other file, one that does nothing."""
    suffix = PurePosixPath(path or "").suffix
    return next((each for each in ECOSYSTEMS if suffix in each.syntax.grammars), Ecosystem())


def version_files(folders: Sequence[str]) -> list[str]:
    return [place + name for place in _places(folders) for name in VERSION_FILES]


def toolchains(contents: Mapping[str, bytes], folders: Sequence[str] = ()) -> list[Toolchain]:
    """The workflow's set-up steps, from the `version_files` that exist. The root overrules `folders`."""
    found: dict[str, Toolchain] = {}
    for place in _places(folders):
        files = {name: contents[place + name] for name in VERSION_FILES if place + name in contents}
        for ecosystem in ECOSYSTEMS:
            for toolchain in ecosystem.toolchains(ProjectFiles(frozenset(files), files)):
                found.setdefault(toolchain.name, replace(toolchain, source=place + toolchain.source))
    return list(found.values())


def _places(folders: Sequence[str]) -> list[str]:
    """Path prefixes. A name with a line break is left out: it would end its comment in the workflow."""
    return ["", *(f"{folder}/" for folder in folders if folder.isprintable())]
