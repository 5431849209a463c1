"""Finds the commands of Python projects: pip, uv and Poetry, or just files and tests."""

import re
import shlex
import sys
from typing import Any

from bot.core.config import Commands
from bot.ecosystems.project import Findings, Found, ProjectFiles, table

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
_DEVELOPMENT_NAMES = ("dev", "develop", "development", "test", "tests", "testing", "lint", "typing")
_REQUIREMENTS = re.compile(
    r"(requirements([-_.](dev|test|tests|testing))?|(dev|test|tests)[-_]requirements|tests?/requirements"
    r"|requirements/(base|common|dev|development|test|tests|testing))\.txt"
)
_LOCAL_DEPENDENCY = re.compile(r"^\s*\.|\bfile:|\{[^}\n]*\bpath\s*=", re.MULTILINE)
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
_COMPILED = (".c", ".cc", ".cpp", ".pyx", ".rs", ".f90", ".proto")
_INPUTS = ("*.toml", "*.cfg", "*.lock", "setup.py", "*requirements*", "*constraints*", "MANIFEST.in")


def detect(project: ProjectFiles, configured: Commands) -> Findings | None:
    manifest = project.first(*MANIFESTS)
    tests = [path for path in project.ending(".py") if _TEST_FILE.search(path)]
    if not manifest and not tests:
        return None
    pyproject = project.data("pyproject.toml")
    tools = _tools(project, table(pyproject, "tool"), tests)
    steps, prefix, source = _install(project, pyproject)
    only_sets_tools = bool(manifest and not steps and "test" in tools and tools["test"][1].source in tests)
    for name, (package, found) in tools.items():
        if package and package in (getattr(configured, name) or found.command):
            steps.append(_ensure(package, prefix))
    findings = Findings("Python", registry_probe=_PROBE, declared=manifest is not None)
    findings.only_sets_tools = only_sets_tools
    findings.commands = {
        name: Found(prefix + found.command, found.source) for name, (_, found) in tools.items()
    }
    is_package = any(" -e " in step or step.startswith(("uv", "poetry")) for step in steps)
    if (test := findings.commands.get("test")) and not is_package and _imports_from_src(project):
        findings.commands["test"] = Found(f"PYTHONPATH=src {test.command}", test.source)
    if steps:
        findings.commands["setup"] = Found(" && ".join(steps), source or manifest or tests[0])
    if "manage.py" in project.paths:
        findings.commands["dev"] = Found(f"{prefix}python3 manage.py runserver", "manage.py")
    # An editable install follows the sources by itself, unless a build step stands between.
    hooked = "cmdclass" in project.text("setup.py") or table(pyproject, "tool", "hatch", "build", "hooks")
    listings = ["pyproject.toml", *filter(_REQUIREMENTS.fullmatch, project.ending(".txt"))]
    copies_sources = any(_LOCAL_DEPENDENCY.search(project.text(path)) for path in listings)
    if not hooked and not copies_sources and not project.ending(*_COMPILED):
        # Installing a package also reads its version and the list of its subpackages.
        findings.set_up_inputs = (*_INPUTS, "__init__.py") if is_package else _INPUTS
    return findings


def _imports_from_src(project: ProjectFiles) -> bool:
    """Whether `src` belongs on the path. Not if it is a package, or would hide a standard module."""
    sources = [path for path in project.ending(".py") if path.startswith("src/")]
    names = {path.split("/")[1].removesuffix(".py") for path in sources}
    return bool(names) and names.isdisjoint({"__init__", *sys.stdlib_module_names})


# The index and the files that it lists can be on different hosts, so only a download names both.
_PROBE = "pip download -q --no-deps --no-cache-dir --retries 0 -d /tmp pip >/dev/null 2>&1"


def _tools(
    project: ProjectFiles, configured: dict[str, Any], tests: list[str]
) -> dict[str, tuple[str | None, Found]]:
    """Each gate's command, and the package that it needs."""

    def source(tool: str, *files: str) -> str | None:
        sections = (
            name
            for name in ("setup.cfg", "tox.ini")
            if re.search(rf"(?m)^\[(tool:)?{tool}\]", project.text(name))
        )
        return project.first(*files) or ("pyproject.toml" if tool in configured else next(sections, None))

    tools: dict[str, tuple[str | None, Found]] = {}
    pytest = source("pytest", "pytest.ini", "conftest.py")
    if "manage.py" in project.paths and not pytest:
        tools["test"] = None, Found("python3 manage.py test", "manage.py")
    elif pytest or tests:
        # pytest doesn't look into a file called tests.py by itself.
        unusual = tests if not pytest and all(path.rpartition("/")[2] == "tests.py" for path in tests) else []
        tools["test"] = "pytest", Found(shlex.join(["python3", "-m", "pytest", *unusual]), pytest or tests[0])
    if found := source("ruff", "ruff.toml", ".ruff.toml"):
        # With `fix = true` in its settings, it would pass on files that it has mended itself.
        tools["lint"] = "ruff", Found("ruff check --no-fix .", found)
    elif found := source("flake8", ".flake8"):
        tools["lint"] = "flake8", Found("flake8", found)
    if found := source("mypy", "mypy.ini", ".mypy.ini"):
        has_targets = re.search(r"(?m)^(files|packages|modules)\s*=", _mypy_section(project.text(found)))
        tools["typecheck"] = "mypy", Found("mypy" if has_targets else "mypy .", found)
    elif found := source("pyright", "pyrightconfig.json"):
        tools["typecheck"] = "pyright", Found("pyright", found)
    return tools


def _mypy_section(text: str) -> str:
    found = re.search(r"(?ms)^\[(?:tool\.)?mypy\](.*?)(?=^\[|\Z)", text)
    return found[1] if found else ""


def _install(project: ProjectFiles, pyproject: dict[str, Any]) -> tuple[list[str], str, str | None]:
    """The steps of set-up, what goes before each command, and the file that decided it."""
    extras = [
        name for name in table(pyproject, "project", "optional-dependencies") if name in _DEVELOPMENT_NAMES
    ]
    groups = [name for name in table(pyproject, "dependency-groups") if name in _DEVELOPMENT_NAMES]
    if "uv.lock" in project.paths:
        flags = [f"--extra {name}" for name in extras] + [
            f"--group {name}" for name in groups if name != "dev"
        ]
        return [_have("uv"), " ".join(["uv sync --locked", *flags])], "uv run --no-sync ", "uv.lock"
    if "poetry.lock" in project.paths or "poetry" in table(pyproject, "tool"):
        install = " ".join(["poetry install --no-interaction", *(f"--extras {name}" for name in extras)])
        return [_have("poetry"), install], "poetry run ", project.first("poetry.lock", "pyproject.toml")

    requirements = sorted(filter(_REQUIREMENTS.fullmatch, project.ending(".txt")))
    wanted = [word for path in requirements for word in ("-r", path)]
    if "setup.py" in project.paths or "build-system" in pyproject:
        legacy = project.text("setup.py") + project.text("setup.cfg")
        if "extras_require" in legacy:
            extras += [
                name
                for name in _DEVELOPMENT_NAMES
                if re.search(rf"(?m)[\"']{name}[\"']\s*:|^\s*{name}\s*=", legacy)
            ]
        wanted += ["-e", f".[{','.join(dict.fromkeys(extras))}]" if extras else "."]
    elif any(path.startswith("src/") for path in project.ending(".py")) and "project" in pyproject:
        wanted += ["-e", f".[{','.join(extras)}]" if extras else "."]
    else:
        # An application, which a build backend might refuse to package: only its dependencies are needed.
        optional = table(pyproject, "project", "optional-dependencies")
        for listed in (table(pyproject, "project").get("dependencies"), *(optional[name] for name in extras)):
            wanted += _strings(listed)
    wanted += _grouped(table(pyproject, "dependency-groups"), groups)
    steps = [shlex.join(["pip", "install", *wanted])] if wanted else []
    return steps, "", project.first("pyproject.toml", "setup.py", *requirements)


def _strings(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _grouped(groups: dict[str, Any], names: list[str]) -> list[str]:
    """The requirements in these groups, spelled out because `pip install --group` needs pip 25.1."""
    names = list(names)
    for name in names:
        members = groups.get(name)
        included = [table(item).get("include-group") for item in members] if isinstance(members, list) else []
        names += [other for other in dict.fromkeys(_strings(included)) if other not in names]
    return list(dict.fromkeys(item for name in names for item in _strings(groups.get(name))))


def _have(program: str) -> str:
    return f"({program} --version || pip install {program})"


def _ensure(package: str, prefix: str) -> str:
    """A command that installs a tool if it is absent. Many projects configure one but list none."""
    installer = "uv pip install" if prefix.startswith("uv") else f"{prefix}pip install"
    module = "_pytest" if package == "pytest" else package  # which loads ten times faster
    return f"({prefix}python3 -c 'import {module}' 2>/dev/null || {installer} {package})"
