"""Reads tox's environments, so that their commands can run without tox and the interpreters that it wants."""

import configparser
import itertools
import posixpath
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from bot.ecosystems.calls import (
    UNKNOWN,
    UNUSUAL,
    NamedTask,
    ShellCall,
    options,
    own_and_passed_on,
    split_words,
)
from bot.ecosystems.project import ProjectFiles, listed, table

OWN_VERSION = re.compile(rf"(?<![\d.])3\.?{sys.version_info.minor}(?![\dt])")
CHECK_NAME = re.compile(r"lint|style|typ(e|ing)|mypy|pyright|flake8|ruff")

_MOST_ENVIRONMENTS = 200
_LONGEST_VALUE = 10_000
_PYTHON = re.compile(r"(^|-)(py\d*|py3\.\d+|3\.\d+|tests?)(-|$)")
_CONDITION = re.compile(r"((?:[\w{}.!-]|, *)+) ?:\s+(.*)")
_SUBSTITUTION = re.compile(r"(?<!\$)\{([^{}]*)\}")
_CONSTANTS = {
    "envpython": "python", "envtmpdir": ".tox/tmp", "envlogdir": ".tox/log",
    "toxworkdir": ".tox", "workdir": ".tox", "tempdir": ".tox/tmp", "envbindir": ".venv/bin",
    "/": "/", ":": ":",
}  # fmt: skip


def tasks(call: ShellCall, files: ProjectFiles) -> list[NamedTask]:
    settings = _Settings(call, files)
    own, given = own_and_passed_on(call.args)
    if "--notest" in own or not settings.path:
        return []
    asked = options(own, "-e") or [arg[2:] for arg in own if re.match(r"-e\w", arg)]
    asked = asked or listed(call.env.get("TOXENV") or call.env.get("TOX_ENV"))
    names = _names(",".join(asked)) if "$" not in "".join(asked) else []
    if not names:
        factors = {*options(own, "-f"), *re.findall(r"-([a-z]+)$", "".join(asked))}
        known = [name for name in settings.names() if factors <= {*name.split("-")}] or settings.names()
        tests = [name for name in known if _PYTHON.search(name) and not CHECK_NAME.search(name)]
        tests.reverse()  # lists end with the newest versions
        best = _fullest(sorted(tests, key=_misfit)[:20], settings) if tests else "py"
        checks = [name for name in known if CHECK_NAME.search(name) and settings.has_own_commands(name)]
        by_version = sorted(filter(_PYTHON.search, checks), key=_misfit)
        checks = [name for name in checks if name not in by_version[1:]]
        names = checks if factors and not tests else [best, *([] if asked or factors else checks)]
    return [settings.task(name, given) for name in names[:20]]


def _misfit(name: str) -> tuple[bool, bool, int]:
    return (
        bool(UNUSUAL.search(name) or re.search("latest|doc", name)),
        not OWN_VERSION.search(name),
        name.count("-"),
    )


def _fullest(names: list[str], settings: "_Settings") -> str:
    """Of the environments with the first one's commands, that which installs most, and so skips least."""
    calls = {name: [each.text for each in settings.task(name, []).calls] for name in names}
    alike = [
        name
        for name in names
        if calls[name][1:] == calls[names[0]][1:] and _misfit(name)[:2] == _misfit(names[0])[:2]
    ]
    return max(alike, key=lambda name: len(re.findall(r" |\[|,(?=[a-z])", calls[name][0])))


def _names(text: str) -> list[str]:
    """The names that a list such as `py3{10,11}-django5, lint` stands for."""
    names: list[str] = []
    for pattern in re.findall(r"(?:\{[^{}]*\}|[^\s,{}])+", text[:_LONGEST_VALUE]):
        parts = [_choices(part) for part in re.split(r"[{}]", pattern)]
        names += map("".join, itertools.islice(itertools.product(*parts), _MOST_ENVIRONMENTS - len(names)))
    return names


def _choices(part: str) -> list[str]:
    if span := re.fullmatch(r"(\d{1,3})-(\d{1,3})", part):
        return [str(number) for number in range(int(span[1]), int(span[2]) + 1)]
    return [each.strip() for each in part.split(",")]


class _Settings:
    """Both of tox's formats as one: by section, each key's lines."""

    def __init__(self, call: ShellCall, files: ProjectFiles) -> None:
        self._call, self._files = call, files
        self.path = ""
        self._folders: dict[str, str] = {}
        self._sections: dict[str, dict[str, str]] = {}
        for name in ("tox.ini", "setup.cfg", "pyproject.toml", "tox.toml"):
            path = call.path(name)
            data = (
                files.data(path)
                if name == "tox.toml"
                else table(files.data(call.path("pyproject.toml")), "tool", "tox")
            )
            if name.endswith(".toml") and "legacy_tox_ini" not in data:
                sections = _from_toml(data)
            else:
                sections = _from_ini(
                    str(data.get("legacy_tox_ini")) if name.endswith(".toml") else files.text(path)
                )
            if any(each.startswith("testenv") for each in sections):
                self.path, self._sections = path, sections
                break

    def names(self) -> list[str]:
        core = self._sections.get("tox") or self._sections.get("tox:tox", {})
        own = [name.removeprefix("testenv:") for name in self._sections if name.startswith("testenv:")]
        return _names(core.get("envlist", "")) or _names(",".join(own))

    def has_own_commands(self, name: str) -> bool:
        """False for a name in the list that would only run the tests again."""
        shared = self._sections.get("testenv", {}).get("commands", "")
        return bool(self._headers(name)) or any(f"{factor}:" in shared for factor in name.split("-"))

    def _headers(self, name: str) -> list[str]:
        return [each for each in self._sections if each.startswith("testenv:") and name in _names(each[8:])]

    def task(self, name: str, given: list[str]) -> NamedTask:
        headers = self._headers(name)
        values = self._sections.get("testenv", {}) | (self._sections[headers[0]] if headers else {})
        env: dict[str, str] = {}

        def lines(key: str) -> list[str]:
            return list(self._lines(values.get(key, ""), name, given, env, 0))

        self._see_from("")
        start = self._call.inside("".join(lines("changedir")))
        if not self._files.within(
            start.folder
        ).paths:  # an empty one, which only keeps the sources off the path
            start = self._call
        self._see_from(posixpath.relpath(f"/{self._call.folder}", f"/{start.folder}"))
        env |= {
            key.strip(): value.strip() for line in lines("setenv") for key, _, value in [line.partition("=")]
        }
        wanted = [word for line in lines("deps") for word in (line.split() if line[0] == "-" else [line])]
        wanted += [word for each in _names(",".join(lines("dependencygroups"))) for word in ("--group", each)]
        if "true" not in map(str.lower, lines("skipinstall")) and "skip" not in lines("package"):
            wanted += ["-e", f".[{','.join(lines('extras'))}]".removesuffix("[]")]
        header = self._files.place(self.path, *(headers or ["testenv", "env_run_base"])[:2])
        calls = [self._call.at(header).with_args("pip", "install", *wanted)]
        for line in lines("commandspre") + lines("commands"):
            if line[0] != "-":  # whose failure is ignored
                place = self._files.place(
                    self.path, *(headers[:1] or ["testenv"]), "commands", line.split()[0]
                )
                calls.append(start.at(place, env).with_args(*_args(line)))
        return NamedTask(name, calls, runs_here=False)

    def _see_from(self, way_back: str) -> None:
        """Names tox's folders as the commands see them. An editable install leaves the code in place."""
        root = way_back or "."
        has_src = self._files.within(self._call.path("src")).paths
        self._folders = {
            "toxinidir": root,
            "toxroot": root,
            "envsitepackagesdir": f"{root}/src" if has_src else root,
        }

    def _lines(
        self, value: str, name: str, given: list[str], env: dict[str, str], depth: int
    ) -> Iterator[str]:
        def substitute(found: re.Match[str]) -> str:
            kind, _, rest = found[1].partition(":")
            if kind == "posargs":
                return shlex.join(given) or rest
            if kind == "env":
                variable, _, default = rest.partition(":")
                return env.get(variable, self._call.env.get(variable, default))
            if (other := re.fullmatch(r"\[(.*)\](.*)", found[1])) and depth < 2:
                text = self._sections.get(other[1], {}).get(other[2].replace("_", ""), "")
                return "\n".join(itertools.islice(self._lines(text, name, given, env, depth + 1), 50))
            return (_CONSTANTS | self._folders | {"envname": name}).get(found[1].replace("_", ""), UNKNOWN)

        for line in value.replace("\\\n", " ").split("\n")[:100]:
            line = re.sub(r"(^|\s)#.*", "", line[:2000]).strip()
            if condition := _CONDITION.fullmatch(line):
                line = condition[2] if any(_applies(each, name) for each in _names(condition[1])) else ""
            for _ in range(2):  # one may stand in the default of another
                line = _SUBSTITUTION.sub(substitute, line, count=20)[:_LONGEST_VALUE]
            yield from filter(None, map(str.strip, line.split("\n")))


def _args(line: str) -> list[str]:
    return [word[1:-1] if word[0] in "'\"" else re.sub(r"['\"]", "", word) for word in split_words(line)]


def _applies(condition: str, name: str) -> bool:
    return all((each.lstrip("!") in name.split("-")) != each.startswith("!") for each in condition.split("-"))


def _from_ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error):
        parser.read_string(text)
    return {
        name: {key.replace("_", ""): str(value) for key, value in parser[name].items()} for name in parser
    }


def _from_toml(data: dict[str, Any]) -> dict[str, dict[str, str]]:
    def words(command: object) -> str:
        if isinstance(command, list):
            return " ".join(map(words, command))
        if isinstance(command, dict):
            return (
                words(command.get("default", [])) if command.get("replace") in ("posargs", "env") else UNKNOWN
            )
        return shlex.quote(str(command)) if " " in str(command) else str(command)

    def lines(value: object) -> str:
        if isinstance(value, dict):
            return "\n".join(f"{key}={each}" for key, each in value.items() if isinstance(each, str))
        items = value if isinstance(value, list) else [value]
        return "\n".join(
            words(each) if isinstance(each, list) else str(each) for each in items if not table(each)
        )

    sections = {f"testenv:{name}": table(each) for name, each in table(data, "env").items()}
    sections |= {"tox": data} | ({"testenv": table(data, "env_run_base")} if "env_run_base" in data else {})
    return {
        name: {key.replace("_", ""): lines(value) for key, value in each.items()}
        for name, each in sections.items()
    }
