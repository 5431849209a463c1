"""What the detectors read, and what they answer."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Found(NamedTuple):
    command: str
    source: str
    """The file that the command was concluded from."""


@dataclass
class Findings:
    """One ecosystem's answer."""

    language: str
    commands: dict[str, Found] = field(default_factory=dict)
    set_up_inputs: tuple[str, ...] = ("*",)
    """Gitignore patterns for the files that the result of set-up depends on."""
    registry_probe: str | None = None
    """A command that contacts the package manager's registry, or prints its URL and nothing else."""
    declared: bool = True
    """Whether a manifest says so, and not just the names of some test files."""


@dataclass(frozen=True)
class Project:
    paths: frozenset[str]
    contents: Mapping[str, bytes]

    def first(self, *paths: str) -> str | None:
        return next((path for path in paths if path in self.paths), None)

    def ending(self, *suffixes: str) -> list[str]:
        return sorted(path for path in self.paths if path.endswith(suffixes))

    def text(self, path: str) -> str:
        return self.contents.get(path, b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

    def data(self, path: str) -> dict[str, Any]:
        """A JSON or TOML file. A broken one is empty here; its own tool will explain what is wrong."""
        try:
            parsed = (json.loads if path.endswith(".json") else tomllib.loads)(self.text(path))
        except (ValueError, RecursionError):
            return {}
        return table(parsed)


def table(value: object, *keys: str) -> dict[str, Any]:
    """The mapping under `keys`, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
