"""Reads the tasks of nox, Hatch, PDM and Poe, so that their commands can run without those programs."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import Any

from bot.ecosystems.calls import UNKNOWN, NamedTask, ShellCall, first_operand, options, own_and_passed_on
from bot.ecosystems.project import ProjectFiles, listed, table
from bot.ecosystems.python.tox import CHECK_NAME

_TEST_NAME = re.compile(r"tests?|unit|pytest")


def usual(names: Sequence[str]) -> list[str]:
    """The names of the tasks that are likely to be the usual tests and checks."""
    checks = [name for name in names if CHECK_NAME.match(name) and "fix" not in name]
    return [*filter(_TEST_NAME.fullmatch, names)][:1] + checks


def nox_sessions(call: ShellCall, files: ProjectFiles) -> list[NamedTask]:
    path = call.path("noxfile.py")
    try:
        module = ast.parse(files.text(path))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    sessions = {
        _given_name(decorator) or node.name: node
        for node in module.body
        if isinstance(node, ast.FunctionDef)
        for decorator in node.decorator_list
        if "session" in ast.unparse(decorator).partition("(")[0]
    }
    own, _ = own_and_passed_on(call.args)
    asked = options(own, "-s", "-e", "--session", "--sessions") or listed(call.env.get("NOXSESSION"))
    names = [re.sub(r"-(\d|\$|pypy).*|\(.*", "", name) for name in asked] or usual(list(sessions))
    return [
        NamedTask(
            name, list(_Session(call, path).calls([*module.body, *sessions[name].body])), runs_here=False
        )
        for name in names
        if name in sessions
    ]


def _given_name(decorator: ast.expr) -> str:
    found = re.search(r"\bname='([^']+)'", ast.unparse(decorator))
    return found[1] if found else ""


class _Session:
    """The calls of a nox session. Of its conditions, only those about its arguments can hold."""

    def __init__(self, start: ShellCall, path: str) -> None:
        self._start, self._path = start, path
        self._values: dict[str, list[str]] = {}
        _, self._given = own_and_passed_on(start.args)

    def calls(self, statements: list[ast.stmt]) -> Iterator[ShellCall]:
        for node in statements:
            match node:
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    self._values[name] = self._args(value)[:100]
                case ast.If(test=test, body=body) if self._holds(test):
                    yield from self.calls(body)
                case ast.If(orelse=body) | ast.With(body=body) | ast.Try(body=body):
                    yield from self.calls(body)
                case ast.Expr(value=ast.Call(func=ast.Attribute(attr=method), args=args, keywords=keywords)):
                    words = [word for arg in args for word in self._args(arg)]
                    start = self._start.at(f"{self._path}:{node.lineno}", self._env(keywords))
                    if method == "install":
                        yield start.with_args("pip", "install", *words)
                    elif method in ("run", "run_install", "run_always") and words:
                        yield start.with_args(*words)

    def _env(self, keywords: list[ast.keyword]) -> dict[str, str]:
        return {
            "".join(self._args(key)): "".join(self._args(value))
            for each in keywords
            if each.arg == "env" and isinstance(each.value, ast.Dict)
            for key, value in zip(each.value.keys, each.value.values, strict=True)
        }

    def _holds(self, condition: ast.expr) -> bool:
        return bool(self._given) and self._args(condition) == self._given

    def _args(self, node: ast.expr | None) -> list[str]:
        match node:
            case ast.Constant(value=str(text)):
                return [text]
            case ast.JoinedStr(values=parts):
                return ["".join(word for part in parts for word in self._args(part))]
            case ast.FormattedValue(value=value):
                return self._args(value)
            case ast.Name(id=name):
                return self._values.get(name, [UNKNOWN])
            case ast.Attribute(attr="posargs"):
                return self._given
            case ast.IfExp(test=test, body=body, orelse=other):
                return self._args(body if self._holds(test) else other)
            case ast.BoolOp(op=ast.Or(), values=[first, *_]) if self._holds(first):
                return self._given
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [word for item in items for word in self._args(item)]
            case ast.Starred(value=value) | ast.BoolOp(values=[*_, value]):
                return [word for word in self._args(value) if word != UNKNOWN]
            case ast.Call(func=ast.Attribute(attr="dependency_groups"), args=[_, *groups]):
                return [word for group in groups for word in ("--group", *self._args(group))]
        return [UNKNOWN]


def hatch_environments(start: ShellCall, files: ProjectFiles) -> tuple[str, dict[str, Any]]:
    own, shared = start.path("hatch.toml"), start.path("pyproject.toml")
    found = table(files.data(own), "envs")
    return (own, found) if found else (shared, table(files.data(shared), "tool", "hatch", "envs"))


def hatch_tasks(call: ShellCall, files: ProjectFiles) -> list[NamedTask]:
    path, environments = hatch_environments(call, files)
    args = [arg for arg in call.args if arg[:1] != "+"]
    verb = first_operand(args, 1, ("-e", "--env"))
    name = "".join(options(args[:verb], "-e", "--env")) or "default"
    if args[verb : verb + 1] == ["test"]:
        own = table(environments, "hatch-test")
        name, script = "hatch-test", "pytest"
        given = listed(own.get("extra-args")) + listed(own.get("default-args"))
    elif args[verb : verb + 1] == ["run"] and args[verb + 1 :]:
        prefix, _, script = args[verb + 1].rpartition(":")
        name, given = prefix.partition(".")[0] or name, args[verb + 2 :]
    else:
        return []
    own = table(environments, name)
    parent = {} if name == "hatch-test" or own.get("detached") else table(environments, "default")
    settings, scripts = parent | own, table(parent, "scripts") | table(own, "scripts")
    wanted = listed(settings.get("dependencies")) + listed(settings.get("extra-dependencies"))
    if name == "hatch-test" and "dependencies" not in settings:  # Hatch's own list, less what shuffles tests
        wanted += ["pytest", "pytest-mock", "pytest-rerunfailures", "pytest-xdist"]
    wanted += [word for each in listed(settings.get("dependency-groups")) for word in ("--group", each)]
    if not settings.get("detached") and not settings.get("skip-install"):
        wanted += ["-e", f".[{','.join(listed(settings.get('features')))}]".removesuffix("[]")]
    env = {key: str(value) for key, value in table(settings, "env-vars").items()}
    start = call.at(files.place(path, f"envs.{name}", f"\n{script} "), env)
    calls = [start.with_args("pip", "install", *wanted)]
    for line in listed(scripts.get(script)):
        first, _, rest = _with_given(line, call.with_args(*given).text).partition(" ")
        is_script = first in scripts and first != script
        calls += start.script(f"hatch run {name}:{first} {rest}" if is_script else f"{first} {rest}")
    calls += [] if script in scripts else [start.with_args(script, *given)]
    return [NamedTask(f"{name} {script}", calls, runs_here=False)]


def _with_given(line: str, given: str) -> str:
    return re.sub(r"\{args(?::([^{}]*))?\}", lambda found: given or found[1] or "", line)


def scripts(program: str, start: ShellCall, files: ProjectFiles) -> dict[str, Any]:
    """The tasks of `pdm` or `poe`."""
    return table(
        files.data(start.path("pyproject.toml")), "tool", program, "tasks" if program == "poe" else "scripts"
    )


def script_task(program: str, call: ShellCall, index: int, files: ProjectFiles) -> NamedTask | None:
    """The task of `pdm` or `poe` that the argument at `index` names."""
    known, name = scripts(program, call, files), "".join(call.args[index : index + 1])
    if name not in known:
        return None
    task = table(known, name)
    env = {key: str(value) for key, value in table(task, "env").items()}
    start = call.at(files.place(call.path("pyproject.toml"), f"tool.{program}", name), env)
    parts = task.get("composite") or task.get("sequence") or known[name]
    calls = []
    for part in parts if isinstance(parts, list) else [parts]:
        line = " ".join(
            listed(table(part).get("cmd") or table(part).get("shell") or table(part).get("ref") or part)
        )
        if line.partition(" ")[0] in known.keys() - {name}:
            line = f"poe {line}" if program == "poe" else f"pdm run {line}"
        calls += start.script(_with_given(line, ""))
    return NamedTask(name, calls, runs_here=False)
