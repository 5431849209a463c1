"""Reads the commands of Python projects. Each way to install becomes a call of `pip install`."""

import re
from collections.abc import Iterator, Mapping, Sequence

from bot.ecosystems.calls import (
    UNKNOWN,
    CallReader,
    Hook,
    NamedTask,
    Needs,
    ShellCall,
    first_operand,
    options,
)
from bot.ecosystems.project import Found, ProjectFiles, listed, table
from bot.ecosystems.python import installing, task_runners, tox

_PYTHON = r"python[\d.]*(?: -[WX] ?\S+| -[bBIuOs]+)*"
_MODULE = rf"(?:{_PYTHON} -I?m )?"
_SOURCES = "'*.py' '*.pyi'"
_RUNNERS = ("pip", "tox", "nox", "uv", "poetry", "hatch", "pdm", "pipx", "coverage", "pre_commit")
_WITH_VALUE = (
    "--group", "--only-group", "--no-group", "--extra", "--with", "--with-requirements", "--with-editable",
    "--python", "-p", "--from", "--spec", "--resolution", "--package", "--directory", "--project",
    "--source", "--rcfile", "--include", "--omit", "--data-file", "--context", "--python-preference",
)  # fmt: skip
_UNWANTED_WITH_VALUE = r"--(cov-(report|config|fail-under|context)|junit-?xml|basetemp|splits|group|maxfail)"
_UNWANTED = rf"({_UNWANTED_WITH_VALUE})(=.*)?|--cov([=-].*)?|--no-cov-on-fail|-x|--exitfirst"
"""Options of pytest that only write reports, or that leave tests out."""
_REWRITES = (
    "--fix", "--unsafe-fixes", "--exit-non-zero-on-fix", "--exit-non-zero-on-format", "--show-fixes",
    "--fix-only",
)  # fmt: skip
_CHECKS_ONLY = ("--check", "--check-only", "--diff", "-c", "--no-fix")


class PythonCalls(CallReader):
    roles = {
        "setup": "pip install",
        "never": rf"{_MODULE}(build|twine|mkdocs|sphinx-build)|(uv|poetry|flit|pdm) build"
        r"|coverage|diff-cover|genbadge",
        "test": rf"{_MODULE}(py\.?test|unittest|nose2|stestr|twisted\.trial|django(-admin)? test)"
        rf"|(?:{_PYTHON} )?(\S*manage\.py test|(\S*/)?(run_?tests?|tests?(_\w+)?)\.py)",
        "lint": rf"{_MODULE}(ruff|(\S+/bin/)?flake8|pylint|black|isort|pycodestyle|pyflakes|pydocstyle)",
        "typecheck": rf"{_MODULE}((\S+/bin/)?mypy|pyright|basedpyright|ty check|pyrefly check)",
    }
    hooks = {
        **dict.fromkeys(
            ("ruff", "ruff-check"), Hook("ruff check --force-exclude", _SOURCES, "pip install ruff=={}")
        ),
        "ruff-format": Hook("ruff format --force-exclude", _SOURCES, "pip install ruff=={}"),
        "black": Hook("black", _SOURCES, "pip install black=={}"),
        "isort": Hook("isort --filter-files", _SOURCES, "pip install isort=={}"),
        # In the tests' environment these would see more packages or plugins than the hook, and so find more.
        "flake8": Hook(
            f"{installing.APART}/bin/flake8",
            "'*.py'",
            f"pip install --python {installing.APART} flake8=={{}}",
        ),
        "mypy": Hook(
            f"{installing.APART}/bin/mypy",
            _SOURCES,
            f"pip install --python {installing.APART} mypy=={{}}",
            "--ignore-missing-imports --scripts-are-modules",
        ),
    }
    other_install = f"pip install {installing.EVERYTHING}"
    least_install = f"pip install {installing.LEAST}"
    ci_variables = r"(PIP|UV|TOX|NOX|POETRY|PDM|HATCH|COVERAGE)\w*|PYTEST_ADDOPTS"
    ci_variables += "|PYTHON(_VERSION|UNBUFFERED|DONTWRITEBYTECODE)?"

    def is_usual_version(self, value: str) -> bool:
        return bool(tox.OWN_VERSION.search(value))

    def action(self, name: str, inputs: Mapping[str, str]) -> str:
        version = re.sub(r"^v?(?=\d)", "==", inputs.get("version", "").replace("latest", ""))
        if name in ("astral-sh/ruff-action", "chartboost/ruff-action"):
            return f"pip install 'ruff{version}'; ruff {inputs.get('args', 'check')} {inputs.get('src', '.')}"
        if name == "psf/black":
            return f"pip install 'black{version}'; black {inputs.get('options', '')} {inputs.get('src', '.')}"
        return ""

    def usual_calls(self, files: ProjectFiles, start: ShellCall) -> Iterator[list[ShellCall]]:
        yield [start.with_words("tox")]
        yield [start.with_words("nox")]
        environments = task_runners.hatch_environments(start, files)[1]
        yield [start.with_words("hatch", "test")] * ("hatch-test" in environments) + [
            start.with_args("hatch", "run", f"{name}:{script}")
            for name in environments
            for script in task_runners.usual(list(table(environments, name, "scripts")))
        ]
        for runner in (("pdm", "run"), ("poe",)):
            names = task_runners.usual(list(task_runners.scripts(runner[0], start, files)))
            yield [start.with_args(*runner, name) for name in names]

    def tasks(self, call: ShellCall, files: ProjectFiles) -> Sequence[NamedTask] | None:
        program = call.args[0]
        if program == "tox":
            return tox.tasks(call, files)
        if program == "nox":
            return task_runners.nox_sessions(call, files)
        if program == "hatch":
            return task_runners.hatch_tasks(call, files)
        if program == "poe" or call.args[:2] == ["pdm", "run"]:
            index = first_operand(call.args, 1 if program == "poe" else 2)
            if task := task_runners.script_task(program, call, index, files):
                return [task]
        calls = _unwrapped(call, files)
        if calls is None and (checking := _only_checking(call)) != call:
            calls = [checking]
        return (
            None
            if calls is None
            else [NamedTask("", [each for each in calls if each.words], runs_here=False)]
        )

    def set_up(self, project: ProjectFiles, needs: Needs) -> Found | None:
        return installing.set_up(project, needs)

    def command(self, call: ShellCall, project: ProjectFiles) -> str:
        return installing.prefix(project) + call.text


def _unwrapped(call: ShellCall, files: ProjectFiles) -> list[ShellCall] | None:
    """What a package manager's call installs, and what it or another wrapper then runs."""
    args, words = call.args, call.words
    if found := re.fullmatch(r"(?:\./)?\.?v?env/bin/(.+)|(pip|python)(?:3\.[\d.]+|(?<=pip)3)", args[0]):
        return [call.with_words(found[1] or found[2], *words[1:])]
    if (found := re.match(rf"{_PYTHON} -I?m (\S+)", call.text)) and found[1] in _RUNNERS:
        return [call.with_words(found[1].replace("_", "-"), *words[len(found[0].split()) :])]
    if re.match(rf"{_PYTHON} setup\.py (develop|install)", call.text):
        return [call.with_words("pip", "install", "-e", ".")]
    if re.match(
        rf"{_PYTHON} -m venv|uv (venv|python|tool install|lock)|pipx install|poetry (config|env)", call.text
    ):
        return []
    match args:
        case ["uv", "pip", "install" | "sync" as verb, *_]:
            return [call.with_words("pip", "install", *(["-r"] if verb == "sync" else []), *words[3:])]
        case ["uv" | "pdm" | "poetry", "sync" | "install", *_]:
            return [call.with_args("pip", "install", *_project_parts(call, args, files))]
        case ["uv", "run", *_]:
            # An unknown word before the program is nearly always an option, such as Python's version.
            start = first_operand([arg.replace(UNKNOWN, "--unknown") for arg in args], 2, _WITH_VALUE)
            inner = call.inside("".join(options(args[:start], "--directory")))
            module = ["python", "-m"] if "-m" in args[:start] else []
            parts = [] if "--no-sync" in args else _project_parts(inner, args[:start], files)
            return [inner.with_args("pip", "install", *parts), inner.with_words(*module, *words[start:])]
        case ["poetry" | "pdm" | "pipenv", "run", *_]:
            return [call.with_words(*words[first_operand(args, 2) :])]
        case ["uvx", _, *_] | ["pipx", "run", _, *_]:
            start = min(first_operand(args, 1 + (args[0] == "pipx"), _WITH_VALUE), len(args) - 1)
            wanted = options(args[:start], "--from", "--spec") or [
                args[start].replace("@latest", "").replace("@", "==")
            ]
            install = call.with_args("pip", "install", *wanted, *options(args[:start], "--with"))
            return [install, call.with_words(re.split(r"[@=\[]", args[start])[0], *words[start + 1 :])]
        case ["coverage", "run", *_]:
            start = first_operand(args, 2, _WITH_VALUE)
            # Before a module there may be options that Ralph doesn't know, but no script.
            flag = next((i for i, arg in enumerate(args) if re.fullmatch(r"-\w?m|--module", arg)), None)
            is_module = flag is not None and not any(
                call.path(arg) in files.paths for arg in args[start:flag]
            )
            if flag and is_module:
                start = first_operand(args, flag, _WITH_VALUE)
            return (
                [call.with_words("python", *(["-m"] if is_module else []), *words[start:])]
                if args[start:]
                else None
            )
        case ["pip", "install", *rest] if not call.is_resolved:
            return [call.with_args("pip", "install", *(arg for arg in rest if "$" not in arg))]
    return None


def _project_parts(call: ShellCall, args: list[str], files: ProjectFiles) -> list[str]:
    """The extras and groups that uv, Poetry or PDM would install, as arguments of pip."""
    pyproject = files.data(call.path("pyproject.toml"))
    all_extras, all_groups = installing.extras_of(pyproject), installing.groups_of(pyproject)
    named = (
        "--extra",
        "--extras",
        "-E",
        "--group",
        "--only-group",
        "-G",
        *["--with"] * (args[0] == "poetry"),
    )
    names = re.findall(r"[\w.:-]+", " ".join(options(args, *named)))
    extras = [name for name in all_extras if name in names or {"--all-extras", ":all"} & {*args, *names}]
    with_all = "--all-groups" in args or args[0] == "pdm"
    usual = listed(table(pyproject, "tool", "uv").get("default-groups")) or ["dev"]
    groups = [name for name in all_groups if name in (*names, *usual) or with_all or usual == ["all"]]
    added = options(args, "--with") if args[0] == "uv" else []
    parts = [*added, *(word for name in groups for word in ("--group", name))]
    parts += [word for path in options(args, "--with-requirements") for word in ("-r", path)]
    parts += ["--locked"] if "--locked" in args or call.env.get("UV_LOCKED") else []
    return [*parts, "-e", f".[{','.join(extras)}]".removesuffix("[]")]


def _only_checking(call: ShellCall) -> ShellCall:
    """A tool's call in the form that rewrites no file and writes no report."""
    found = re.match(rf"{_MODULE}(py\.?test|black|isort|ruff format|ruff check|ruff)(?!\S)", call.text)
    if not found:
        return call
    count = len(found[0].split())
    head, rest = list(call.words[:count]), list(call.words[count:])
    if found[1].endswith("test"):
        rest = [
            word
            for before, word in zip(["", *call.args[count:]], rest, strict=False)
            if not re.fullmatch(_UNWANTED, word.strip("'\""))
            and not (re.fullmatch(f"{_UNWANTED_WITH_VALUE}|--cov", before) and word[0] != "-")
        ]
    else:
        rest = [word for word in rest if word not in _REWRITES]
        # With `fix = true` in its settings, ruff would pass on files that it has mended itself.
        flag = "--no-fix" if found[1] in ("ruff", "ruff check") else "--check"
        head += [] if {*_CHECKS_ONLY} & {*rest} else [flag]
    return call.with_words(*head, *rest)
