"""Finds a project's commands from its files."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from pathspec import GitIgnoreSpec

from bot.core.config import Commands
from bot.workspace.detection import compiled, node, python
from bot.workspace.detection.project import Findings, Found, ProjectFiles
from bot.workspace.repository import Repository

CONFIGURED = "config"
MAX_MANIFEST_BYTES = 2**20

DEEPEST_PROJECT = 2

_MANIFESTS = {*python.MANIFESTS, "package.json", "go.mod", "Cargo.toml", "pom.xml"}
_READ = {"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "mypy.ini", ".mypy.ini", "Cargo.toml"}
_READ |= {"Makefile", "makefile", "GNUmakefile"}
_ASIDE = [
    ".*/", "_*/", "node_modules/", "vendor/", "third[-_]party/", "doc/", "docs/", "example*/", "sample*/",
    "demo/", "demos/", "template*/", "bench*/", "fuzz/", "e2e/", "testdata/", "fixtures/", "src-tauri/",
]  # fmt: skip
"""Folders with nothing that the repository is there for. Tauri's builds only with a desktop's libraries."""
_is_aside = GitIgnoreSpec.from_lines(_ASIDE).match_file
_is_incidental = GitIgnoreSpec.from_lines([*_ASIDE, "test/", "tests/"]).match_file
"""A manifest in such a folder makes no project."""


@dataclass(frozen=True)
class Detection:
    commands: Commands
    sources: Mapping[str, str]
    """For each command that there is: `CONFIGURED`, or the files that it was concluded from."""
    languages: list[str]
    registry_probes: list[str]
    set_up_inputs: tuple[str, ...]
    folders: list[str]
    """Those of the projects below the root."""

    def needs_set_up(self, changed_paths: Iterable[str]) -> bool:
        """Whether a change to these files can make the base's set-up stale."""
        return any(map(GitIgnoreSpec.from_lines(self.set_up_inputs).match_file, changed_paths))


def is_read(path: str) -> bool:
    """Whether `detect` needs this file's content."""
    name = path.rpartition("/")[2]
    if name == "package.json":
        return "node_modules/" not in path
    if name.endswith(".txt"):
        return "requirements" in path
    return name in _READ and path.count("/") <= DEEPEST_PROJECT


def detect(paths: Iterable[str], contents: Mapping[str, bytes], configured: Commands) -> Detection:
    """Config beats a language's own tools, which beat a Makefile: only they can give results by test."""
    project = ProjectFiles(frozenset(paths), contents)
    at_root = _ecosystems(project, configured)
    declared = [findings for findings in at_root if findings.declared]
    below = _projects_below(project, declared, configured)
    declared = [_beside(project, below, configured) if each.only_sets_tools else each for each in declared]
    # Stray test files of another language count only where no manifest at the root leads to any tests.
    ecosystems = declared + ([] if any(map(_has_tests, declared)) else _strays(project, below, configured))
    ecosystems += [findings for found in below.values() for findings in found]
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
        list(dict.fromkeys(findings.language for findings in ecosystems)),
        list(dict.fromkeys(each.registry_probe for each in at_root + ecosystems if each.registry_probe)),
        inputs if inputs and not configured.setup else ("*",),
        list(below),
    )


def _ecosystems(project: ProjectFiles, configured: Commands) -> list[Findings]:
    others = (node.detect, compiled.go, compiled.rust, compiled.maven)
    return list(filter(None, [python.detect(project, configured), *(detect(project) for detect in others)]))


def _has_tests(findings: Findings) -> bool:
    return "test" in findings.commands


def _strays(root: ProjectFiles, below: dict[str, list[Findings]], configured: Commands) -> list[Findings]:
    """Test files under no manifest. Run from the root, a project's own tests would not load."""
    rest = root.without(below)
    if below:
        rest = replace(rest, paths=frozenset(path for path in rest.paths if not _is_aside(path)))
    strays = []
    for findings in _ecosystems(rest, configured):
        if findings.declared:
            continue
        if findings.family == "Python":
            strays.append(_beside(rest, below, configured))
        elif not _folders_of(findings.family, below):  # `node --test` can't leave a folder out
            strays.append(findings)
    return strays


def _beside(root: ProjectFiles, below: dict[str, list[Findings]], configured: Commands) -> Findings:
    """The root's Python, less the tests that the projects below it run themselves."""
    folders = _folders_of("Python", below)
    findings = python.detect(root.without(folders), configured)
    assert findings
    if (test := findings.commands.get("test")) and "pytest" in test.command:
        ignored = [f"--ignore={folder}" for folder in folders]
        findings.commands["test"] = test._replace(command=f"{test.command} {shlex.join(ignored)}".strip())
    return findings


def _folders_of(family: str, below: dict[str, list[Findings]]) -> list[str]:
    return [folder for folder, found in below.items() if any(each.family == family for each in found)]


def _shows_tests(findings: Findings, project: ProjectFiles) -> bool:
    """Go and Maven have a test command whether or not there is a test."""
    if findings.language == "Go":
        return bool(project.ending("_test.go"))
    if findings.language == "Java":
        return any("src/test/" in path for path in project.paths)
    return _has_tests(findings)


def _projects_below(
    root: ProjectFiles, at_root: list[Findings], configured: Commands
) -> dict[str, list[Findings]]:
    """By folder, such as backend and frontend: those whose tests no manifest above them leads to."""
    folders = {
        path.rpartition("/")[0]
        for path in root.paths
        if 0 < path.count("/") <= DEEPEST_PROJECT
        if path.rpartition("/")[2] in _MANIFESTS and not _is_incidental(path)
    }
    below: dict[str, list[Findings]] = {}
    for folder in sorted(folders):
        above = at_root + below.get(folder.rpartition("/")[0], [])
        tested = list(filter(_has_tests, above))
        claimed = {
            findings.family for findings in tested if findings.is_below or not findings.only_sets_tools
        }
        installed = {findings.family for findings in above if findings.installs_members}
        project = root.within(folder)
        if found := [
            _in_folder(findings, folder, is_installed=findings.family in installed)
            for findings in _ecosystems(project, configured)
            if findings.declared and findings.family not in claimed
            # Beside a project that has tests, one with none is more likely a tool than a part of it.
            if _shows_tests(findings, project) or (not tested and findings.commands.keys() - {"setup"})
        ]:
            below[folder] = found
    return below


def _in_folder(findings: Findings, folder: str, *, is_installed: bool) -> Findings:
    def there(command: str) -> str:
        return f"(cd {shlex.quote(f'./{folder}' if folder[0] == '-' else folder)} && {command})"

    commands = {
        name: Found(there(found.command), f"{folder}/{found.source}")
        for name, found in findings.commands.items()
        if not (name == "setup" and is_installed)
    }
    probe = findings.registry_probe and there(findings.registry_probe)
    return replace(findings, commands=commands, registry_probe=probe, is_below=True)


def _combine(name: str, ecosystems: list[Findings]) -> Found | None:
    if name == "dev":  # there can be only one: the root's, or else the one that serves the pages
        ecosystems = sorted(
            ecosystems, key=lambda each: (each.is_below, each.is_below and each.family != "JavaScript")
        )
    found = [findings.commands[name] for findings in ecosystems if name in findings.commands]
    if len(found) < 2 or name == "dev":
        return next(iter(found), None)
    commands = [each.command for each in found]
    # With `&&`, a gate that already fails on the base would keep the others from ever running.
    joined = "; ".join(["ok=true", *(f"{command} || ok=false" for command in commands), "$ok"])
    return Found(
        " && ".join(commands) if name == "setup" else joined, ", ".join(each.source for each in found)
    )


async def detect_at(repository: Repository, commit: str, configured: Commands) -> Detection:
    files = await repository.files(commit)
    wanted = [file for file in files if is_read(file.path) and 0 < file.size <= MAX_MANIFEST_BYTES]
    blobs = {sha: content async for sha, content in repository.blobs({file.sha for file in wanted})}
    return detect((file.path for file in files), {file.path: blobs[file.sha] for file in wanted}, configured)
