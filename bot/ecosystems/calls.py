"""The single commands in a project's scripts, and the interface through which an ecosystem reads them."""

import itertools
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ast_grep_py import SgNode, SgRoot

from bot.core.text import readable
from bot.ecosystems.project import Found, ProjectFiles

UNKNOWN = "${UNKNOWN}"
"""Stands for a value that the files don't tell."""
LONGEST_SCRIPT = 50_000
UNUSUAL = re.compile(
    r"pypy|graal|nightly|canary|experimental|lowest|oldest|minim(al|um)|\d-dev|\.\d+t\b|main\b|master\b"
    r"|\b(beta|next|min_?(deps|reqs|versions?)?|pre|arm|arm64)\b",
    re.IGNORECASE,
)
"""Words that mark an entry of a matrix, or an environment, as a special case."""

_VARIABLE = re.compile(r"'[^']*'|\$(?:(\w+)|\{(\w+)(?::?-([^{}]*))?\})")
_UNRESOLVED = re.compile(r"\$(?!\(|\{?(HOME|PWD)\b)[{\w]")
_IF_FILE_EXISTS = re.compile(r"if \[+ -[ef] (\S+) \]+;?\s+then\s+[^;\n]* install [^;\n]*\1;?\s+fi")
"""A call that installs a list if there is one. Set-up leaves out the lists that are absent anyway."""
_DEEPEST_STATEMENT = 50


@dataclass(frozen=True)
class ShellCall:
    """One program with its arguments. A loop or a condition is one call of a single word."""

    words: tuple[str, ...] = ()
    """As the shell is to get them, with their quotes."""
    source: str = ""
    """The file and line."""
    folder: str = ""
    env: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def args(self) -> list[str]:
        """The words without their quotes."""
        return [_unquoted(word) for word in self.words]

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def is_resolved(self) -> bool:
        """Whether it can run away from the script that it stands in."""
        if len(self.words) == 1 and len(self.text.split()) > 1:
            return False
        return UNKNOWN not in self.text and not _UNRESOLVED.search(re.sub(r"'[^']*'", "", self.text))

    def with_words(self, *words: str) -> "ShellCall":
        return replace(self, words=words)

    def with_args(self, *args: str) -> "ShellCall":
        return self.with_words(*map(shlex.quote, args))

    def at(self, source: str, env: Mapping[str, str] | None = None) -> "ShellCall":
        return replace(self, source=source, env={**self.env, **(env or {})})

    def inside(self, folder: str) -> "ShellCall":
        path = posixpath.normpath(posixpath.join(self.folder, folder))
        return replace(self, folder="" if path == "." else path)

    def path(self, name: str) -> str:
        """A file's path from the repository's root."""
        return self.inside(name).folder

    def script(self, text: str) -> list["ShellCall"]:
        """The calls of a script that starts at this call's line, in its folder and with its variables."""
        if len(text) > LONGEST_SCRIPT:
            return [self.with_words(UNKNOWN)]
        root = SgRoot(readable(text), "bash").root()
        if root.find(kind="ERROR"):
            return [self.with_words(UNKNOWN)]
        return list(_ScriptReader(self).calls(root, 0))


class _ScriptReader:
    """Follows a script's `cd` and its variables from one statement to the next."""

    def __init__(self, start: ShellCall) -> None:
        self._state = start
        self._variables: dict[str, str] = {}

    def calls(self, node: SgNode, depth: int) -> Iterator[ShellCall]:
        parts = [child for child in node.children() if child.is_named() and child.kind() != "comment"]
        kind = node.kind() if depth < _DEEPEST_STATEMENT else ""
        if kind == "list" and node.children()[1].kind() == "||":
            kind, parts = ("list", parts[:1]) if parts[-1].text().startswith("exit") else ("", [])
        if kind in ("program", "list", "subshell"):
            before = self._state
            for part in parts:
                yield from self.calls(part, depth + 1)
            self._state = before if kind == "subshell" else self._state
        elif kind in ("pipeline", "redirected_statement") and parts and "<<" not in node.text():
            if "GITHUB_ENV" in parts[-1].text():
                name, _, value = _unquoted(self._filled(parts[0].text().removeprefix("echo "))).partition("=")
                self._state = self._state.at(self._state.source, {name: value})
                yield self._state.with_words("export", name)
            elif kind == "redirected_statement" or not parts[0].text().startswith(
                ("cat", "echo", "find", "git")
            ):
                yield from self.calls(parts[0], depth + 1)
        elif kind == "if_statement" and _IF_FILE_EXISTS.fullmatch(node.text()):
            yield from self.calls(parts[-1], depth + 1)
        elif kind == "variable_assignment":
            self._variables |= self._assigned([node])
        elif kind == "declaration_command":
            self._state = self._state.at(self._state.source, self._assigned(parts))
        elif kind == "command":
            words = [self._filled(part.text()) for part in parts if part.kind() != "variable_assignment"]
            call = self._placed(node).with_words(*(each for word in words for each in split_words(word)))
            if call.args[:1] in (["cd"], ["pushd"]):
                # A computed folder is nearly always the project's own, found from the script's path.
                self._state = self._state.inside(
                    "." if re.search(r"\$\(|`|\$\{?0", call.text) else call.args[-1]
                )
            elif call.words:
                yield call.at(call.source, self._assigned(parts))
        else:
            yield self._placed(node).with_words(node.text())

    def _placed(self, node: SgNode) -> ShellCall:
        path, _, line = self._state.source.rpartition(":")
        return (
            self._state.at(f"{path}:{int(line) + node.range().start.line}") if line.isdigit() else self._state
        )

    def _assigned(self, nodes: list[SgNode]) -> dict[str, str]:
        pairs = (node.text().partition("=") for node in nodes if node.kind() == "variable_assignment")
        return {name: _unquoted(self._filled(value)) for name, _, value in pairs}

    def _filled(self, text: str) -> str:
        known = {"PWD": ".", "GITHUB_WORKSPACE": ".", **self._state.env, **self._variables}

        def value(found: re.Match[str]) -> str:
            return known.get(found[1] or found[2] or "", found[0] if found[3] is None else found[3])

        text = _VARIABLE.sub(value, text)
        return text if len(text) < LONGEST_SCRIPT // 10 else UNKNOWN


def split_words(text: str) -> list[str]:
    """A command's words, with their quotes."""
    return re.findall(r"""(?:'[^']*'|"(?:[^"\\]|\\.)*"|\$\([^()]*\)|\\.|\S)+""", text)


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


def options(args: Sequence[str], *names: str) -> list[str]:
    """The values of an option, whether a space or `=` comes before them."""
    spaced = [value for name, value in itertools.pairwise(args) if name in names]
    return spaced + [arg.partition("=")[2] for arg in args if "=" in arg and arg.partition("=")[0] in names]


def own_and_passed_on(args: Sequence[str]) -> tuple[list[str], list[str]]:
    """The arguments before `--`, and those after it, which a task runner hands to its tasks."""
    end = args.index("--") if "--" in args else len(args)
    return list(args[:end]), list(args[end + 1 :])


def first_operand(args: Sequence[str], start: int, with_value: Sequence[str] = ()) -> int:
    """The index of the first argument from `start` on that is neither an option nor an option's value."""
    while start < len(args) and args[start].startswith("-"):
        start += 2 if args[start] in with_value else 1
    return start


def with_values(args: Sequence[str], takes_value: str, joint: str = "=") -> list[str]:
    """The arguments, with each option that fits the regular expression joined to the value after it."""
    rest = iter(args)
    return [f"{arg}{joint}{next(rest, '')}" if re.fullmatch(takes_value, arg) else arg for arg in rest]


def known(args: Iterable[str]) -> list[str]:
    """Leaves out the arguments that only a real run can tell."""
    return [arg for arg in args if not re.search("[$`]", arg)]


class NamedTask(NamedTuple):
    """What a call stands for, such as a package script or a make rule."""

    name: str
    calls: Sequence[ShellCall]
    source: str = ""
    runs_here: bool = True
    """False if the calls must take its place, as for a runner that makes environments of its own."""
    in_members: Sequence[ShellCall] = ()
    """For a task that a workspace runs in all of its packages, the call in each."""


def in_place_of(call: ShellCall, plain: ShellCall) -> list[NamedTask] | None:
    """For `CallReader.tasks`: the plain form of a call, unless it is in that form already."""
    return None if plain == call else [NamedTask("", [plain], runs_here=False)]


class Hook(NamedTuple):
    """A pre-commit hook that checks."""

    command: str
    files: str
    """A regular expression for the paths that it gets."""
    install: str = ""
    """`{}` stands for its version."""
    default_args: str = ""


class Needs(NamedTuple):
    """What a set-up must install."""

    installs: Sequence[ShellCall] = ()
    """The project's own calls for its tests."""
    tools: Sequence[ShellCall] = ()
    """Those for the other gates. They may fail without failing set-up."""
    commands: str = ""
    """The text of the gates, and of all that they start."""


class CallReader:
    """What an ecosystem knows about commands. Every member is optional."""

    roles: Mapping[str, str] = {}
    """By `setup`, a gate's name, or `never`, a regular expression for how such calls start."""
    hooks: Mapping[str, Hook] = {}
    """By their id."""
    ci_variables = "(?!)"
    """A regular expression for the names of variables that suit only the CI's own machine and reports."""
    other_install = ""
    """A call that is added to the first recipe's set-up, to make a looser one."""
    least_install = ""
    """The same, for a set-up that goes on without the packages that can't be installed."""
    comes_first = False
    """Whether its task runners have more authority than make and just."""
    checks_read_builds = False
    """Whether its linters and type checkers may read files that a build has written."""

    def is_usual_version(self, value: str) -> bool:
        """Whether a value in a matrix names the version of the language that is likely to be installed."""
        return False

    def action(self, name: str, inputs: Mapping[str, str]) -> str:
        """A script that does what this action does."""
        return ""

    def usual_calls(self, files: ProjectFiles, start: ShellCall) -> Iterable[list[ShellCall]]:
        """For each task runner in the folder of `start`, the calls of its usual checks."""
        return ()

    def tasks(self, call: ShellCall, files: ProjectFiles) -> Sequence[NamedTask] | None:
        """What the call stands for, if it calls a task runner, wraps another program or rewrites files."""
        return None

    def set_up(self, project: ProjectFiles, needs: Needs) -> Found | None:
        """One command that installs all that is needed. None leaves the guess."""
        return None

    def command(self, call: ShellCall, project: ProjectFiles) -> str:
        """The call as it runs after that set-up."""
        return call.text

    def is_partial(self, call: ShellCall, project: ProjectFiles, is_below: bool) -> bool:
        """Whether a test call may leave out tests that the guess runs. If all of a job's do, both run.

        `is_below` says that it is made in a folder below the project's.
        """
        return False


class BuildToolReader(CallReader):
    """For a tool that builds and tests. A script in front of it would hide its results, so none is taken."""

    def joined(self, calls: Sequence[ShellCall], project: ProjectFiles) -> list[tuple[str, ShellCall]]:
        """The fewest calls that run the tests of these, which are one job's, each with its role."""
        return [("test", call) for call in calls]


def with_goals_joined(calls: Iterable[ShellCall]) -> list[tuple[ShellCall, list[str]]]:
    """Each call that differs in more than its goals, without them, and the goals of all that are like it."""
    found: dict[object, tuple[ShellCall, list[str]]] = {}
    for call in calls:
        bare = call.with_args(call.args[0], *(arg for arg in call.args if arg.startswith("-")))
        goals = found.setdefault((call.folder, *bare.words, *call.env.items()), (bare, []))[1]
        goals += [arg for arg in call.args[1:] if arg not in (*bare.args, *goals)]
    return list(found.values())
