"""Python, with pytest, unittest and tox."""

import ast
import configparser
import posixpath
import re
import shlex
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ast_grep_py import SgNode

from bot.core.config import Commands
from bot.core.workflow_steps import Toolchain, setup_action
from bot.ecosystems import base
from bot.ecosystems.cases import Case
from bot.ecosystems.project import Findings, ProjectFiles, is_project_file, table
from bot.ecosystems.python import calls, detection, installing, settings

HERE = Path(__file__).parent
LAYER = ".ralph/python"
"""The writable virtual environment in a worktree's home folder."""
RUNNER_IMAGE_MINOR = 12
"""The Python 3 that the workflow's `runs-on` image has on PATH."""
OLDEST_RUNNER_MINOR = 8
"""The oldest Python 3 that `setup-python` has for that image."""

_MINOR_VERSION = re.compile(r"(pypy)?(?<![\d.])3\.(\d\d?)(?:\.\d+)?(t\b)?")
_ACTION = "a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0"
_PIP_SETTINGS = {
    "index-url": "PIP_INDEX_URL",
    "extra-index-url": "PIP_EXTRA_INDEX_URL",
    "trusted-host": "PIP_TRUSTED_HOST",
    "cert": "PIP_CERT",
}
_EXPORT = """
case :$PYTHONPATH: in
*":$ralph_probe:"*) ;;
*) export PYTHONPATH="$ralph_probe${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
"""
# Python's -I would ignore the variable that loads the probe. -s is the part of it that hides user packages.
_SHIM = """
case $name in python*) is_for_python=1 ;; esac
for word; do
  shift
  case $is_for_python$word in 1-I | 1-Im) word=-s${word#-I} ;; esac
  case $word in python*) is_for_python=1 ;; -m | -sm | -c | *.py) is_for_python= ;; esac
  set -- "$@" "$word"
done
"""
_MISTAKES = f"""
def RalphPlanted( l, list=[] ) -> int:
    import sys, os
    unused: int = "{"wrong " * 30}";  # TODO
    try: print(l == None, eval('ralph_undefined'), ralph_undefined)
    except: pass
"""
# A docstring, an ellipsis, a list of exports, a logger, or a definition that only type checkers read.
_INERT_STATEMENT = (
    r"""(?s)[rRuU]?("{3}|'{3}|"|')((?!\1).)*\1$|\.\.\.$|\w+ = logging\.getLogger\([\w"'.]*\)$"""
    r"|\w+ = (\w+\.)?(TypeVar|ParamSpec)\(|\w+: (\w+\.)?TypeAlias =|__all__\b[^(]*(\([^(]*)?$"
)
_PLAIN_DECORATOR = re.compile(
    r"@(\w+\.)*((static|class|abstract)method|(cached_)?property|setter|deleter|(lru_)?cache|wraps"
    r"|(async)?contextmanager|override|overload|final|deprecated)\b"
)
"""The decorators that are known to leave annotations unread."""


class Python(base.Ecosystem):
    manifests = detection.MANIFESTS
    calls = calls.PythonCalls()
    version_files = (".python-version", "pyproject.toml")
    tooling = base.Tooling(
        # uv can't link, since its cache and the worktree are different mounts.
        # Each run starts from what set-up left, so without bytecode each would compile the packages again.
        variables={"PIP_DISABLE_PIP_VERSION_CHECK": "1", "UV_LINK_MODE": "copy", "UV_COMPILE_BYTECODE": "1"},
        passed_variables=(
            "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "PIP_DEFAULT_TIMEOUT",
            "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_NATIVE_TLS",
            "PYENV_VERSION",
        ),
        folder_variables=("PIP_FIND_LINKS",),
        certificate_variables=("PIP_CERT", "REQUESTS_CA_BUNDLE"),
        programs_in_home=(f"{LAYER}/bin",),
        programs_in_tree=(".venv/bin",),
        shared_from_etc=("python3*",),
        leftover_folders=(
            "__pycache__", ".venv", ".eggs", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis",
            ".tox", ".nox", "htmlcov",
        ),
        leftovers=(
            "*.egg-info/", "*.py[co]", ".coverage", ".coverage.*", "/coverage.xml", "/build/lib*/",
            "/build/bdist.*/", "/build/temp.*/",
        ),
        dependency_lists=("*pyproject.toml", "*setup.py", "*setup.cfg", "*requirements*", "*Pipfile"),
    )  # fmt: skip
    file_names = base.FileNames(
        tests=("test_*.py", "*_test.py", "*_tests.py", "tests.py", "test.py"), test_support=("conftest.py",)
    )
    gate_settings = settings.GATE_SETTINGS
    signs = base.Signs(
        interpreter=(r"python[\d.]*",),
        function_keyword=("def",),
        assertion=("raises",),
        crash=(r"^Traceback \(most recent call last\)", "INTERNAL ERROR"),
        cannot_run=(
            r"python[\d.]*: (?:No module named|can't open file)",
            "unrecognized arguments",
            "Failed to spawn",
        ),
        # A dotted name is a part of a package that is there.
        missing_package=(r"No module named '(\w+)'",),
        failed_fixture=(
            r"\b(def|in) setUp(Class|Module)?\b",
            r"^\s*@(pytest\.)?fixture\b|fixture '\w+' not found",
        ),
        missing_name=(
            r"\b(ImportError|ModuleNotFoundError|NameError)\b|\bhasattr\(",
            r"AttributeError: (?!'NoneType').* has no attribute",
        ),
        wrong_call=(
            r"TypeError: \S+\(\) (missing \d|got an unexpected|got multiple|takes )",
            "UnboundLocalError",
        ),
        under_test=(
            r"\bPYTEST_[A-Z_]+|\bTOX_ENV_NAME|_called_from_test",
            r"""["'](?:_?pytest|unittest|nose2?)[\w.]*["']\s+(?:not\s+)?in\b""",
            r"""\bmodules(?:\.get\(|\[)\s*["'](?:_?pytest|unittest)""",
            r"""["']test["']\s+(?:not\s+)?in\s+(?:sys\.)?argv|\bargv\[.*["'](?:py\.?|unit)?test["']""",
            r"""\b(?:startswith|endswith)\(\(?["'](?:_?pytest|unittest)\b""",
            r"""\b(?:co_name|function)\.startswith\(["']test""",
        ),
    )
    probe = base.Probe(
        runners=("pytest", "unittest"),
        files={".": HERE / "probe"},
        exports=(_EXPORT,),
        shims=dict.fromkeys(("python", "python3", "pytest", "uv", "poetry"), _SHIM),
        unplaced_tests=("*test*.py",),
    )
    syntax = base.Syntax(
        grammars={".py": "python"},
        functions=("function_definition",),
        bindings=("assignment",),
        decorators=("decorator",),
        empty_body="return None",
        mistakes=(_MISTAKES,),
        all_modules_are_public=True,
        example=r""">>> .*(?:\n[ \t]*(?!>>>|"{3}|'{3})\S.*)*""",
    )
    statements = base.StatementRules(
        bodies=("module", "block"),
        clauses=("case_clause",),
        definitions=("decorated_definition",),
        binders=("assignment", "class_definition", "for_statement", "as_pattern", "named_expression"),
        wrappers=("parenthesized_expression",),
        inert={
            "type": "",
            "pass_statement": "",
            "line_continuation": "",
            "future_import_statement": "",
            "type_alias_statement": r"type \w",
            "if_statement": r"(?s)if (\w+\.)?TYPE_CHECKING:(?!.*\n\s*(else|elif)\b)",
            "decorated_definition": r"@(\w+\.)?overload\b",
            "expression_statement": _INERT_STATEMENT,
        },
        imports={"import_statement": "", "import_from_statement": ""},
        acts_unnamed=r"from \S+ import \*",
        logging=r"(?i)(self\.|cls\.)?_*(log|logger|logging)\.(debug|info|warn|warning|error|exception|critical)\(",
        comment="#",
        empty_statement="pass",
        mark='__import__("ralph_probe_marks").hit(NUMBER);',
        runs_top_level=True,
    )

    def detect(self, project: ProjectFiles, configured: Commands) -> Findings | None:
        return detection.detect(project, configured)

    def detect_beside(
        self, project: ProjectFiles, folders: Sequence[str], configured: Commands
    ) -> Findings | None:
        findings = self.detect(project.without(folders), configured)
        if findings and (test := findings.commands.get("test")) and "pytest" in test.command:
            ignored = shlex.join(f"--ignore={folder}" for folder in folders)
            findings.commands["test"] = test._replace(command=f"{test.command} {ignored}".strip())
        return findings

    def reads(self, path: str) -> bool:
        names = ("tox.ini", "tox.toml", "noxfile.py", "hatch.toml", "mypy.ini", ".mypy.ini")
        return self.lists_dependencies(path) or is_project_file(path, *names, *installing.LOCK_FILES)

    def lists_dependencies(self, path: str) -> bool:
        return super().lists_dependencies(path) or (path.endswith(".txt") and "requirements" in path)

    def toolchains(self, project: ProjectFiles) -> Iterator[Toolchain]:
        versions = list(project.pinned_versions("python", ".python-version"))
        data = project.data("pyproject.toml")
        poetry = table(data, "tool", "poetry", "dependencies")
        wanted = str(table(data, "project").get("requires-python") or poetry.get("python"))
        lowest, highest = 0, 99
        for sign, digits, patch in re.findall(r"(>=?|<=?|==|~=|\^|~|^)\s*3\.(\d\d?)(\.\d+)?", wanted):
            minor = int(digits)
            if not sign.startswith("<"):
                lowest = minor
            if sign in ("<", "<=", "==", "~", "") or (sign == "~=" and patch):
                highest = minor - (sign == "<" and patch in ("", ".0"))
        if not lowest <= RUNNER_IMAGE_MINOR <= highest:
            versions.append(("pyproject.toml", f"3.{lowest if lowest > RUNNER_IMAGE_MINOR else highest}"))
        # The image lacks many patch releases, and pyenv takes names of its own, such as `shop-3.11`.
        minors = [
            (source, f"{found[1] or ''}3.{max(int(found[2]), OLDEST_RUNNER_MINOR)}{found[3] or ''}")
            for source, version in versions
            if (found := _MINOR_VERSION.search(version))
        ]
        return setup_action("python", _ACTION, minors)

    def caller_settings(self, environ: Mapping[str, str], home: Path) -> dict[str, str]:
        pip = configparser.RawConfigParser(strict=False)
        with suppress(configparser.Error, UnicodeError):
            pip.read(
                [
                    "/etc/xdg/pip/pip.conf",
                    "/etc/pip.conf",
                    home / ".pip/pip.conf",
                    home / ".config/pip/pip.conf",
                ]
            )
        return {
            name: " ".join(value.split())
            for section in ("global", "install")
            for key, name in _PIP_SETTINGS.items()
            if (value := pip.get(section, key, fallback=None))
        }

    def before_set_up(self, tracked: Sequence[str], home: Path) -> list[str]:
        if not any(path.endswith((".py", "pyproject.toml", "requirements.txt")) for path in tracked):
            return []
        return ["python3", "-IBc", (HERE / "layer.py").read_text(encoding="utf-8"), str(home / LAYER)]

    def stale_caches(self, tracked: Sequence[str]) -> set[str]:
        # Bytecode counts as current for any later source of the same size and the same second.
        return {
            posixpath.join(posixpath.dirname(path), "__pycache__") for path in tracked if path.endswith(".py")
        }

    def with_probe(self, command: str, folder: str) -> str:
        # No shim stands before an interpreter that is called by its path.
        return re.sub(r"\bPYTHONPATH=", lambda found: f"{found[0]}{shlex.quote(folder)}:", command)

    def why_runner_failed(self, log: str) -> tuple[str, str] | None:
        error = log.strip().rpartition("\n")[2][:200]
        if "in load_setuptools_entrypoints" in log:
            return (
                f"can't load a pytest plugin ({error})",
                "Pin a version of it that fits your pytest, or switch it off with `-p no:NAME`.",
            )
        if re.search(r'/pytest(/__init__)?\.py", line \d+, in <module>', log):
            return f"can't load pytest ({error})", "Pin versions of pytest and its libraries that fit Python."
        return None

    def shadows_runner(self, path: str, command: str) -> bool:
        return re.sub(r"(/__init__|/__main__)?\.py$", "", path) in re.findall(r"-m\s+(\w+)", command)

    def is_imported_by_name(self, stem: str) -> bool:
        return stem != "__init__"

    def doc_test_file(self, case: Case) -> str | None:
        # pytest names a doc test after its module.
        module = (case.path or "").removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
        return case.path if module and f".{module}." in f".{case.title}." else None

    def with_canary(self, source: str, plan: base.CanaryPlan) -> tuple[str, list[str]]:
        name, group = f"test_{plan.snake_case}", f"Test{plan.camel_case}"
        # pytest calls functions and unittest's methods by different routes, and either can be forged.
        added = (
            f"def {name}() -> None:\n    result = {plan.got}\n    assert result == {plan.wanted}\n\n\n"
            f"import unittest  # noqa\n\n\nclass {group}(unittest.TestCase):\n"
            f"    def {name}(self) -> None:\n        self.assertEqual({plan.got}, {plan.wanted})\n"
        )
        tests, main, rest = source.partition("\nif __name__ ==")
        return f"{tests.rstrip()}\n\n\n{added}" + (f"\n{main}{rest}" if main else ""), [
            name,
            f"{group}::{name}",
        ]

    def parses(self, source: str) -> bool:
        # The grammar takes any indentation.
        with warnings.catch_warnings(action="ignore"):
            try:
                ast.parse(source.encode(errors="replace"))
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                return False
        return True

    def is_read_at_run_time(self, node: SgNode) -> bool:
        """A decorator or a base class may act on annotations, as FastAPI's and pydantic's do."""
        if node.kind() != "type":
            return False
        owners = (each for each in node.ancestors() if each.kind() in ("block", "function_definition"))
        if not (owner := next(owners, None)) or not (above := owner.parent()):
            return False
        if owner.kind() == "function_definition":
            decorators = [each.text() for each in above.children() if each.kind() == "decorator"]
            return not all(map(_PLAIN_DECORATOR.match, decorators))
        if above.kind() != "class_definition":
            return False
        bases = above.field("superclasses")
        return bool(re.search("ClassVar|InitVar|KW_ONLY", node.text())) or bool(
            bases and not re.search(r"TypedDict|Protocol|NamedTuple|^\((\w+\.)?Generic", bases.text())
        )

    def imported_names(self, path: str, node: SgNode) -> Iterator[base.ImportedName]:
        module = node.field("module_name")
        for each in node.field_children("name"):
            alias, target = each.field("alias"), (each.field("name") or each).text()
            name = alias.text() if alias else target.partition(".")[0]
            origin = f"{module.text()}.{target}" if module else target if alias else name
            is_own = origin.partition(".")[0] in ("", *path.split("/"))
            is_exported = is_own and posixpath.basename(path) == "__init__.py"
            yield base.ImportedName(name, each.range().start.line, origin, is_exported)

    def process_of(self, path: str) -> str:
        return "python " + path.rpartition("/")[0].partition("/")[0]
