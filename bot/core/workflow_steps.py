"""The steps that give a runner the toolchain versions that a repository asks for.

The job checks nothing out before Ralph starts, so each version is written into its step.
"""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

VERSION_FILES = (
    ".tool-versions",
    ".python-version",
    "pyproject.toml",
    ".nvmrc",
    ".node-version",
    "package.json",
    "go.mod",
    "rust-toolchain",
    "rust-toolchain.toml",
    ".java-version",
    "pom.xml",
)
IMAGE_PYTHON_MINOR, IMAGE_NODE = 12, 22
"""What the workflow's `runs-on` image has on PATH."""

_ACTIONS = {
    "python": "a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0",
    "node": "6044e13b5dc448c55e2357c09f80417699197238 # v6.2.0",
    "go": "7a3fe6cf4cb3a834922a1244abfce67bcef6a0c5 # v6.2.0",
    "java": "be666c2fcd27ec809703dec50e508c2fdc7f6654 # v5.2.0",
}
# No caches: every branch would restore what this job had saved.
_INPUTS = {"node": "package-manager-cache: false", "go": "cache: false", "java": "distribution: temurin"}
_VERSION = re.compile(r"(?=.*\d|lts/)[\w .*/^~<>=|-]{1,60}", re.ASCII)
_RUST_NAME = re.compile(r"\w[\w.-]{0,60}", re.ASCII)


@dataclass(frozen=True)
class Toolchain:
    name: str
    version: str
    source: str
    step: list[str]
    """Lines of YAML."""


def version_files(folders: Sequence[str]) -> list[str]:
    return [place + name for place in _places(folders) for name in VERSION_FILES]


def toolchains(contents: Mapping[str, bytes], folders: Sequence[str] = ()) -> list[Toolchain]:
    """`contents` holds those of the `version_files` that exist. The root's wish beats those of `folders`."""
    found: dict[str, Toolchain] = {}
    for place in _places(folders):
        for toolchain in _asked_for(contents, place):
            found.setdefault(toolchain.name, toolchain)
    return list(found.values())


def _places(folders: Sequence[str]) -> list[str]:
    """A folder's name goes into a comment in the workflow, which a line break would end."""
    return ["", *(f"{folder}/" for folder in folders if folder.isprintable())]


def _asked_for(contents: Mapping[str, bytes], place: str) -> Iterator[Toolchain]:
    files = {name: contents.get(place + name, b"").decode("utf-8-sig", "replace") for name in VERSION_FILES}
    for name, wishes in (("python", _python), ("node", _node), ("go", _go), ("java", _java)):
        for source, version in wishes(files):
            if _VERSION.fullmatch(version):
                yield _set_up(name, place + source, version)
    yield from _rust(files, place)


def _set_up(name: str, source: str, version: str) -> Toolchain:
    inputs = [f"{name}-version: {json.dumps(version)} # from {source}", _INPUTS.get(name)]
    step = [f"- uses: actions/setup-{name}@{_ACTIONS[name]}", "  with:", *(f"    {i}" for i in inputs if i)]
    return Toolchain(name.title(), version, source, step)


def _python(files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    yield from _pinned(files, "python", ".python-version")
    data = _data(files, "pyproject.toml")
    wanted = _at(data, "project", "requires-python") or _at(data, "tool", "poetry", "dependencies", "python")
    lowest, highest = 0, 99
    for sign, digits, patch in re.findall(r"(>=?|<=?|==|~=|\^|~|^)\s*3\.(\d\d?)(\.\d+)?", str(wanted)):
        minor = int(digits)
        if not sign.startswith("<"):
            lowest = minor
        if sign in ("<", "<=", "==", "~", "") or (sign == "~=" and patch):
            highest = minor - (sign == "<" and patch in ("", ".0"))
    if not lowest <= IMAGE_PYTHON_MINOR <= highest:
        yield "pyproject.toml", f"3.{lowest if lowest > IMAGE_PYTHON_MINOR else highest}"


def _node(files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    yield from _pinned(files, "node(?:js)?", ".nvmrc", ".node-version")
    data = _data(files, "package.json")
    wanted = str(_at(data, "volta", "node") or _at(data, "engines", "node")).strip()
    floor = re.search(r"(?:^|\|\|)\s*>=?\s*v?(\d{1,3})[\d.x]*$", wanted)
    if not (floor and int(floor[1]) <= IMAGE_NODE):
        yield "package.json", wanted


def _go(files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    yield from _pinned(files, "go(?:lang)?")
    yield "go.mod", _found(r"^toolchain[ \t]+go(\S+)", files["go.mod"])
    yield "go.mod", _found(r"^go[ \t]+(\S+)", files["go.mod"])


def _java(files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    tags = r"<(?:maven\.compiler\.(?:release|source)|java\.version|release)>\s*\d[\d.]*"
    for source, text in (
        *_pinned(files, "java", ".java-version"),
        ("pom.xml", _found(tags, files["pom.xml"])),
    ):
        yield source, _found(r"(?<![a-z\d])(?:1\.)?(\d+)", text)


def _rust(files: Mapping[str, str], place: str) -> Iterator[Toolchain]:
    source = "rust-toolchain" if files["rust-toolchain"] else "rust-toolchain.toml"
    wanted = _at(_data(files, source), "toolchain")
    channel = str(_at(wanted, "channel") or _first_line(files[source]))
    if not _RUST_NAME.fullmatch(channel):
        return
    words = ["rustup toolchain install", channel, "--no-self-update"]
    for kind in ("component", "target"):
        if isinstance(names := _at(wanted, f"{kind}s"), list):
            words += [f"--{kind} {name}" for name in names if _RUST_NAME.fullmatch(str(name))]
    yield Toolchain("Rust", channel, place + source, [f"- run: {' '.join(words)} # from {place}{source}"])


def _pinned(files: Mapping[str, str], tool: str, *own_files: str) -> Iterator[tuple[str, str]]:
    yield from ((name, _first_line(files[name])) for name in own_files)
    yield ".tool-versions", _found(rf"^{tool}[ \t]+(\S+)", files[".tool-versions"])


def _first_line(text: str) -> str:
    return _found(r"^[ \t]*([^#\s]+)", text)


def _found(pattern: str, text: str) -> str:
    match = re.search(pattern, text, re.MULTILINE)
    return match[match.lastindex or 0] if match else ""


def _data(files: Mapping[str, str], name: str) -> Any:
    """A broken file asks for nothing here; its own tool will explain what is wrong."""
    try:
        return (json.loads if name.endswith(".json") else tomllib.loads)(files[name])
    except (ValueError, RecursionError):
        return {}


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key, "") if isinstance(value, dict) else ""
    return value
