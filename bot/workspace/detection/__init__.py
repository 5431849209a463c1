"""Finds a project's commands from its files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

from pathspec import GitIgnoreSpec

from bot.core.config import Commands
from bot.workspace.detection import compiled, node, python
from bot.workspace.detection.project import Findings, Found, Project
from bot.workspace.repository import Repository

CONFIGURED = "config"
MAX_MANIFEST_BYTES = 2**20

_READ = {"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "mypy.ini", ".mypy.ini", "Cargo.toml"}
_READ |= {"Makefile", "makefile", "GNUmakefile"}


@dataclass(frozen=True)
class Detection:
    commands: Commands
    sources: Mapping[str, str]
    """For each command that there is: `CONFIGURED`, or the files that it was concluded from."""
    languages: list[str]
    registry_probes: list[str]
    set_up_inputs: tuple[str, ...]

    def needs_set_up(self, changed_paths: Iterable[str]) -> bool:
        """Whether a change to these files can make the base's set-up stale."""
        return any(map(GitIgnoreSpec.from_lines(self.set_up_inputs).match_file, changed_paths))


def is_read(path: str) -> bool:
    """Whether `detect` needs this file's content."""
    return path in _READ or (path.rpartition("/")[2] == "package.json" and "node_modules/" not in path)


def detect(paths: Iterable[str], contents: Mapping[str, bytes], configured: Commands) -> Detection:
    """Config beats a language's own tools, which beat a Makefile: only they can give results by test."""
    project = Project(frozenset(paths), contents)
    detectors = (
        partial(python.detect, configured=configured),
        node.detect,
        compiled.go,
        compiled.rust,
        compiled.maven,
    )
    found = [findings for detector in detectors if (findings := detector(project))]
    # Stray test files of another language count only where no manifest leads to any tests.
    declared = [findings for findings in found if findings.declared]
    ecosystems = declared if any("test" in findings.commands for findings in declared) else found
    makefile = compiled.make(project)
    chosen: dict[str, Found] = {}
    for name in Commands.model_fields:
        if command := getattr(configured, name):
            chosen[name] = Found(command, CONFIGURED)
        elif combined := _combine(name, ecosystems) or (makefile and makefile.commands.get(name)):
            chosen[name] = combined
    inputs = tuple(
        pattern
        for findings in ecosystems
        if "setup" in findings.commands
        for pattern in findings.set_up_inputs
    )
    return Detection(
        Commands(**{name: found.command for name, found in chosen.items()}),
        {name: found.source for name, found in chosen.items()},
        [findings.language for findings in ecosystems],
        [findings.registry_probe for findings in found if findings.registry_probe],
        inputs if inputs and not configured.setup else ("*",),
    )


def _combine(name: str, ecosystems: list[Findings]) -> Found | None:
    found = [findings.commands[name] for findings in ecosystems if name in findings.commands]
    if name == "dev":
        found = found[:1]
    if not found:
        return None
    return Found(" && ".join(each.command for each in found), ", ".join(each.source for each in found))


async def detect_at(repository: Repository, commit: str, configured: Commands) -> Detection:
    files = await repository.files(commit)
    wanted = [file for file in files if is_read(file.path) and 0 < file.size <= MAX_MANIFEST_BYTES]
    blobs = {sha: content async for sha, content in repository.blobs({file.sha for file in wanted})}
    return detect((file.path for file in files), {file.path: blobs[file.sha] for file in wanted}, configured)
