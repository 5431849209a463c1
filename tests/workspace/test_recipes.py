"""Small projects, one for each way in which maintainers write down how they check theirs."""

import json
import sys
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.core.config import Commands
from bot.ecosystems.calls import UNKNOWN
from bot.ecosystems.finding.expressions import filled, holds
from bot.workspace.detection import is_read, recipes

CI = ".github/workflows/ci.yml"
HOOKS = ".pre-commit-config.yaml"
MINOR = sys.version_info.minor
PYTHON = {"pyproject.toml": "[build-system]\n[project]\nname = 'shop'", "tests/test_a.py": ""}
SOURCES = "$(git ls-files -co --exclude-standard '*.py' '*.pyi'"
IF_THERE = "if [ -f {0} ]; then pip install -r {0}; fi"
PYTEST_THERE = "(python3 -c 'import _pytest' 2>/dev/null || pip install pytest)"


def found(files, **configured):
    contents = {path: dedent(text).encode() for path, text in files.items() if is_read(path)}
    return recipes(files, contents, Commands(**configured))


def job(*steps, **keys):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {"runs-on": "ubuntu-latest", "steps": steps, **keys}


def workflow(on="pull_request", **jobs):
    return json.dumps({"on": on, "jobs": jobs}, indent=1)


def ci(*steps, **keys):
    return {CI: workflow(test=job(*steps, **keys))}


def node(**scripts):
    return {"package.json": json.dumps({"scripts": scripts}, indent=1), "package-lock.json": ""}


def both(*commands):
    return "; ".join(["ok=true", *(f"{each} || ok=false" for each in commands), "$ok"])


class Holding:
    """Equal to a text that holds these parts in this order. `^` is its start."""

    def __init__(self, *parts):
        self.parts = parts

    def __eq__(self, text):
        places = [f"^{text}".find(part) for part in self.parts]
        return -1 not in places and places == sorted(places)

    def __repr__(self):
        return " ... ".join(self.parts)


CASES = {
    "a workflow's steps": (
        PYTHON
        | ci("pip install -U pip\npip install '.[tests]'", "ruff check src", "mypy -p shop", "pytest -q"),
        {
            "setup": Holding("pip install -e '.[tests]'"),
            "test": "pytest -q",
            "lint": "ruff check --no-fix src",
            "typecheck": "mypy -p shop",
        },
    ),
    "settings for a tool that the workflow doesn't run": (
        PYTHON | {"mypy.ini": "", "ruff.toml": ""} | ci("pytest"),
        {"lint": None, "typecheck": None},
    ),
    "scripts that the workflow doesn't run": (
        node(test="jest", lint="eslint .", build="tsc") | ci("npm ci --legacy-peer-deps", "npm test"),
        {"setup": "npm ci --legacy-peer-deps", "test": "npm test", "lint": None, "build": None},
    ),
    "a step's variables and folder": (
        PYTHON
        | ci({"run": "pytest", "env": {"MODE": "a b", "FORCE_COLOR": "1"}, "working-directory": "tests"}),
        {"test": "(cd tests && MODE='a b' pytest)"},
    ),
    "a variable that an earlier step exports": (
        PYTHON | ci('echo "MODE=fast" >> "$GITHUB_ENV"', "pytest"),
        {"test": "MODE=fast pytest"},
    ),
    "the matrix's entry for this Python on Linux": (
        PYTHON
        | ci(
            {"run": "pytest --windows", "if": "runner.os == 'Windows'"},
            "pytest --on=${{ matrix.os }}-${{ matrix.python }}${{ matrix.more }}",
            strategy={
                "matrix": {
                    "os": ["windows-latest", "ubuntu-22.04"],
                    "python": ["3.6", f"3.{MINOR}", f"pypy3.{MINOR}", "3.99"],
                    "include": [{"python": f"3.{MINOR}", "more": "+1"}],
                }
            },
            **{"runs-on": "${{ matrix.os }}"},
        ),
        {"test": f"pytest --on=ubuntu-22.04-3.{MINOR}+1"},
    ),
    "the entry with an empty value before a special case": (
        PYTHON
        | ci("pytest ${{ matrix.how }}", strategy={"matrix": {"how": [""], "include": [{"how": "--odd"}]}}),
        {"test": both("pytest", "pytest --odd")},
    ),
    "a matrix of tasks": (
        node(unit="jest a", api="jest b", lint="eslint .")
        | ci("npm run ${{ matrix.task }}", strategy={"matrix": {"task": ["lint", "api", "unit"]}}),
        {"test": both("npm run unit", "npm run api"), "lint": "npm run lint"},
    ),
    "shards": (
        node(test="jest") | ci("npm test -- --shard=${{ matrix.n }}/2", strategy={"matrix": {"n": [1, 2]}}),
        {"test": "npx jest"},
    ),
    "a composite action in a reusable workflow": (
        PYTHON
        | {
            CI: workflow(test={"uses": "./.github/workflows/inner.yml", "with": {"part": "tests"}}),
            ".github/workflows/inner.yml": workflow(
                "workflow_call",
                test=job({"uses": "./.github/actions/check", "with": {"at": "${{ inputs.part }}"}}),
            ),
            ".github/actions/check/action.yml": """
                inputs: {flags: {default: -q}}
                runs:
                  steps:
                    - run: pytest ${{ inputs.flags }} ${{ inputs.at }}
                      shell: bash
                """,
        },
        {"test": "pytest -q tests"},
    ),
    "anchors": (
        PYTHON
        | {
            CI: """
                on: [push]
                jobs:
                  docs: {runs-on: ubuntu-latest, steps: [&tests {run: pytest -q}]}
                  test:
                    <<: {runs-on: ubuntu-latest}
                    steps: [*tests]
                """
        },
        {"test": "pytest -q"},
    ),
    "steps that publish, or need sudo or secrets": (
        node(test="jest", build="tsup && npm publish", lint="eslint .")
        | ci(
            "sudo npm ci --force",
            "npm run build",
            {"run": "npm run lint", "env": {"K": "${{ secrets.K }}"}},
            "npm test",
        ),
        {"setup": "npm ci", "test": "npx tsup && npm test", "lint": None, "build": "npx tsup"},
    ),
    "steps that may fail": (
        PYTHON | ci("flake8 || true", {"run": "mypy .", "continue-on-error": True}, "pytest | tee log"),
        {"test": "pytest", "lint": None, "typecheck": None},
    ),
    "workflows that don't run on pull requests": (
        PYTHON | {CI: workflow({"push": {"tags": ["v*"]}, "schedule": []}, test=job("pytest --nightly"))},
        {"test": "python3 -m pytest"},
    ),
    "a job that runs one test file of many": (
        PYTHON | {"tests/test_b.py": "", "tests/test_c.py": ""} | ci("pytest tests/test_a.py"),
        {"test": "python3 -m pytest"},
    ),
    "the plainest job": (
        node(test="jest") | {CI: workflow(old=job("npm i a@1", "npm test -- old"), new=job("npm test"))},
        {"test": "npm test"},
    ),
    "the job that is named for the tests": (
        PYTHON | {CI: workflow(smoke=job("pytest -m smoke"), test=job("pip install a", "make x", "pytest"))},
        {"test": "pytest"},
    ),
    "the job that runs the usual test script": (
        node(test="vitest", edge="vitest --project edge")
        | {CI: workflow(node=job("npm run edge"), main=job("npm run other", "npm test"))},
        {"test": "npm test"},
    ),
    "a check of declarations in a test script": (
        node(test="npm run dts-check && tap", **{"dts-check": "tsc -p types"}),
        {"test": "npx tap", "typecheck": "npm run dts-check"},
    ),
    "pnpm with no version but that of its lock file": (
        {"package.json": node(test="jest")["package.json"], "pnpm-lock.yaml": "lockfileVersion: '6.0'\n"},
        {"setup": Holding("--global pnpm@8)")},
    ),
    "a modern Yarn with no lock file": (
        {"package.json": json.dumps({"packageManager": "yarn@4.5.0", "scripts": {"test": "jest"}})},
        {"setup": Holding("yarn install --no-immutable")},
    ),
    "a step for one version only": (
        node(test="jest", lint="eslint .")
        | ci(
            {"run": "npm run lint", "if": "matrix.v == 18"}, "npm test", strategy={"matrix": {"v": [18, 22]}}
        ),
        {"test": "npm test", "lint": "npm run lint"},
    ),
    "a tool in a matrix whose name has a digit": (
        PYTHON | ci("${{ matrix.tool }}", strategy={"matrix": {"tool": ["flake8", "pep517", "pytest"]}}),
        {"lint": "flake8"},
    ),
    "a list that is installed if it exists": (
        PYTHON
        | {"requirements-a.txt": ""}
        | ci(IF_THERE.format("requirements-a.txt"), IF_THERE.format("b"), "pytest"),
        {"setup": Holding("pip install -r requirements-a.txt && (")},
    ),
    "an install that doesn't check the lock file": (
        node(test="jest") | ci("npm install", "npm test"),
        {"setup": "npm install --no-save"},
    ),
    "a package in src that is installed in an unknown way": (
        PYTHON | {"src/shop.py": ""} | ci("pip install pytest $WHEEL", "pytest"),
        {"setup": "pip install pytest && pip install -e . && " + PYTEST_THERE},
    ),
    "a tool that is the project itself": (
        {"pyproject.toml": "[build-system]\n[project]\nname = 'isort'", "test_a.py": ""}
        | {HOOKS: "repos: [{repo: a/isort, rev: '5.1', hooks: [{id: isort}]}]"},
        {"setup": Holding("^pip install -e . && ")},
    ),
    "coverage reports in a test task": (
        PYTHON | {"tox.ini": "[testenv]\ncommands =\n coverage erase\n pytest {posargs: a}\n coverage xml"},
        {"test": "pytest a"},
    ),
    "tests beside a type checker": (
        PYTHON | {"tox.ini": "[testenv:typing]\ncommands =\n mypy\n pytest tests/types"},
        {"typecheck": "mypy"},
    ),
    "a build script that finds its own folder": (
        node(pretest="./build.sh", test="jest")
        | {"build.sh": 'cd "$(dirname "$0")"\ntsc\nfor f in a b; do rm $f; done\n'},
        {"test": "npm test"},
    ),
    "node's own way to run a script": (
        node(test="eslint . && jest") | ci("node --run test"),
        {"test": "npx jest", "lint": "npx eslint ."},
    ),
    "an audit, which asks the registry and says nothing of the change": (
        node(test="jest", posttest="npx npm@latest audit --production"),
        {"test": "npx jest"},
    ),
    "coverage with options from the shell": (
        PYTHON | ci("coverage run $(./flags) --debug config -m pytest"),
        {"test": "python -m pytest"},
    ),
    "a job for each project": (
        {"api/setup.py": "", "api/test_a.py": ""}
        | {f"web/{name}": text for name, text in node(test="jest", unit="jest unit").items()}
        | {CI: workflow(web=job("npm run unit", defaults={"run": {"working-directory": "web"}}))},
        {"test": both("(cd api && python3 -m pytest)", "(cd web && npm run unit)")},
    ),
    "a workflow in another repository": (
        node(test="jest", lint="eslint .") | {CI: workflow(all={"uses": "a/b/.github/workflows/c.yml@v1"})},
        {"test": "npm test", "lint": "npm run lint"},
    ),
    "well-known actions": (
        PYTHON | ci({"uses": "astral-sh/ruff-action@v3", "with": {"version": "0.9.1"}}, "pytest"),
        {"setup": Holding("ruff==0.9.1"), "lint": "ruff check --no-fix ."},
    ),
    "uv": (
        {"pyproject.toml": "[dependency-groups]\ncheck = []", "test_a.py": ""}
        | {"uv.lock": '[[package]]\nname = "mypy"\nversion = "1.2"\n'}
        | ci(
            "uv run --python 3.6 --group check coverage run -m pytest --cov=a --cov-report xml", "uvx mypy a"
        ),
        {
            "setup": Holding("uv sync --frozen --group check", "uv pip install mypy==1.2"),
            "test": "uv run --no-sync python -m pytest",
        },
    ),
    "a group that only a tool needs": (
        {"pyproject.toml": "[dependency-groups]\ntypes = []", "test_a.py": "", "uv.lock": ""}
        | {CI: workflow(test=job("uv run --locked pytest"), types=job("uv run --group types mypy"))},
        {"setup": Holding("(uv sync --locked --group types || uv sync --locked)")},
    ),
    "a list that pins a release of the project": (
        PYTHON | {"requirements/dev.txt": "shop==1"},
        {"setup": Holding("pip install -r requirements/dev.txt && pip install -e .")},
    ),
    "a pin in a list of its own": (
        PYTHON | {"mypy.ini": "", "requirements-mypy.txt": "mypy==1.8.0\n"},
        {"setup": Holding("pip install mypy==1.8.0"), "typecheck": "mypy ."},
    ),
    "pre-commit": (
        PYTHON
        | {
            HOOKS: """
                repos:
                  - repo: https://example.com/ruff-pre-commit
                    rev: 0123abc  # frozen: v0.15.14
                    hooks: [{id: ruff, args: [--fix]}, {id: ruff-format, stages: [manual]}]
                  - repo: https://example.com/mirrors-mypy
                    rev: v1.11.2
                    hooks: [{id: mypy, args: [], files: ^src/, additional_dependencies: [types-a]}]
                """
        },
        {
            "setup": Holding(
                "ruff==0.15.14", "-e .", "--python $HOME/.ralph/hook install mypy==1.11.2 types-a"
            ),
            "lint": f"ruff check --no-fix --force-exclude {SOURCES})",
            "typecheck": f"$HOME/.ralph/hook/bin/mypy {SOURCES} | grep -P '^src/')",
        },
    ),
    "make": (
        PYTHON | {"Makefile": "PY ?= python3\ntest:\n\t@SETTINGS=x $(PY) -m unittest\nlint:\n\tblack .\n"},
        {"test": "make test", "lint": "black --check ."},
    ),
    "a rule that does several things": (
        PYTHON | {"Makefile": "test: lint\n\tpytest \\\n\t  -q\n\tcodecov\nlint:\n\tflake8 shop\n"},
        {"test": "pytest -q", "lint": "make lint"},
    ),
    "a variable that an included file may set": (
        PYTHON
        | {"Makefile": "include a.mk\ntest:\n\tmv $(A)/* b\n\trm /a\n\tflake8\n\tpy.test --basetemp=/a\n"},
        {"test": "py.test"},
    ),
    "a function of make's with others inside": (
        PYTHON | {"Makefile": "N = $(shell echo $$(($$(nproc) * 2)))\ntest:\n\tflake8\n\tpytest -n $(N)\n"},
        {"test": "python3 -m pytest"},
    ),
    "a hook in a collection with versions of its own": (
        PYTHON | {HOOKS: "repos: [{repo: a/many-hooks, rev: v2.1.0, hooks: [{id: flake8}]}]"},
        {"setup": Holding("pip --python $HOME/.ralph/hook install flake8 ")},
    ),
    "types that are checked after a build": (
        node(test="jest", build="tsup", lint="eslint .", types="tsc dist/a.d.ts")
        | {CI: workflow(test=job("npm test"), other=job("npm run lint", "npm run build", "npm run types"))},
        {
            "lint": "npm run lint",
            "typecheck": both("npm run build", "npm run types"),
            "build": "npm run build",
        },
    ),
    "just": (
        PYTHON | {"justfile": "where := 'tests'\ntest *args:\n  pytest {{where}} {{args}}\n"},
        {"test": "pytest tests"},
    ),
    "just with a default and a condition": (
        PYTHON | {"justfile": "test *args='-q a':\n  uv run {{ if py { '-p ' + py } }} -q pytest {{args}}\n"},
        {"test": "pytest -q a"},
    ),
    "a job that installs the project's wheel by its name": (
        {"setup.py": "setup(name='My_Shop')", "test_a.py": ""}
        | ci("pip install -f dist 'my-shop[a]==1'", "pytest"),
        {"setup": "pip install -e '.[a]' && " + PYTEST_THERE},
    ),
    "a task runner whose tasks are code": (
        {"package.json": node(start="nps")["package.json"], "yarn.lock": ""}
        | ci("yarn install --ignore-scripts", "yarn start lint", "yarn start test"),
        {"setup": Holding("--ignore-scripts"), "test": "yarn start test", "lint": "yarn start lint"},
    ),
    "a job that skips install scripts": (
        node(test="jest") | ci("npm install --ignore-scripts", "npm test"),
        {"setup": "npm install --no-save --ignore-scripts"},
    ),
    "a manifest among the tests for another runtime": (
        node(test="jest") | {"runtime-tests/deno/deno.json": "{}", "runtime-tests/deno/a.test.ts": ""},
        {"setup": "npm ci"},
    ),
    "a shell script": (
        PYTHON
        | {"scripts/check": '#!/bin/sh\nset -e\nWHAT=shop\nflake8 $WHAT\npytest "$@"\n'}
        | ci("scripts/check -q"),
        {"test": "pytest -q", "lint": "flake8 shop"},
    ),
    "tox": (
        PYTHON
        | {
            "tox.ini": f"""
                [tox]
                envlist = py3{{6,{MINOR}}}-dj{{4,5}}, lint, docs
                [testenv]
                extras = tests
                setenv = MODE={{env:MODE:quick}}
                deps =
                    dj4: Django<5
                    dj5: Django>=5
                    py36: old
                commands = pytest {{posargs:tests}}
                [testenv:lint]
                skip_install = true
                setenv =
                deps = flake8==6.0
                commands = flake8 shop
                """
        },
        {
            "setup": Holding(
                "(pip install flake8==6.0 || true) && pip install 'Django>=5' && pip install -e '.[tests]'"
            ),
            "test": "MODE=quick pytest tests",
            "lint": "flake8 shop",
        },
    ),
    "tox's types by version, and a name with no commands of its own": (
        PYTHON
        | {
            "tox.ini": "[tox]\nenvlist = typing, py3{6,7}-mypy\n[testenv:py3{6,7}-mypy]\ncommands = mypy\n"
            "[testenv]\ncommands = pytest"
        },
        {"typecheck": "mypy"},
    ),
    "tox with and without an extra": (
        PYTHON
        | {"tox.ini": "[tox]\nenvlist = py3-{full,bare}\n[testenv]\nextras = full: a\ncommands = pytest"},
        {"setup": Holding("-e '.[a]'")},
    ),
    "the same tests in two spellings": (PYTHON | ci("pytest", "python -m pytest -v"), {"test": "pytest"}),
    "tox in another folder": (
        PYTHON
        | {"tox.ini": "[testenv]\nchangedir = tests\ncommands = pytest {toxinidir}/a {envsitepackagesdir}/b"},
        {"test": "(cd tests && pytest ../a ../b)"},
    ),
    "tox in a folder that it makes": (
        PYTHON | {"tox.ini": "[testenv]\nchangedir = .tox\ncommands = pytest {toxinidir}/a"},
        {"test": "pytest ./a"},
    ),
    "tox in TOML": (
        PYTHON
        | {"tox.toml": "[env_run_base]\ncommands = [['pytest', {replace = 'posargs', default = ['-q']}]]"},
        {"test": "pytest -q"},
    ),
    "nox": (
        PYTHON
        | {
            "noxfile.py": """
                @nox.session(name="tests")
                def run(session):
                    wanted = ["a", "b"]
                    session.install(".", *wanted)
                    session.run("pytest", "-q", f"--cov={a}", *session.posargs, env={"MODE": "x"})
                """
        },
        {"setup": Holding("pip install a b && pip install -e ."), "test": "MODE=x pytest -q"},
    ),
    "nox with arguments, and without": (
        PYTHON
        | ci("nox -s lint -- shop -q", "nox -s tests")
        | {
            "noxfile.py": """
                @nox.session
                def lint(session):
                    session.run("flake8", *(session.posargs or ["other"]))

                @nox.session
                def tests(session):
                    wanted = session.posargs if session.posargs else ["tests"]
                    session.run("pytest", *wanted)
                """
        },
        {"lint": "flake8 shop -q", "test": "pytest tests"},
    ),
    "hatch": (
        PYTHON | {"hatch.toml": "[envs.default]\ndependencies = ['a']\nscripts.test = 'pytest {args:tests}'"},
        {"setup": Holding("pip install a"), "test": "pytest tests"},
    ),
    "pdm": (
        {"pyproject.toml": "[tool.pdm.scripts]\nunit = {cmd = 'pytest -q'}\ntest = {composite = ['unit']}"},
        {"test": "pytest -q"},
    ),
    "poe": (
        {"pyproject.toml": "[tool.poe.tasks]\nlint.sequence = [{cmd = 'flake8 a'}]"},
        {"lint": "flake8 a"},
    ),
    "a rule in front of a runner that Ralph can't read there": (
        {"pom.xml": "", "Makefile": "test:\n\t./demo\n"},
        {"test": Holding("mvn")},
    ),
    "a test script that also lints": (
        node(
            pretest="npm run style",
            test="tsc --noEmit && c8 ava && other-tests",
            style="xo",
            posttest="npm audit",
        ),
        {
            "test": both("npx c8 ava", "npx other-tests"),
            "lint": "npm run style",
            "typecheck": "npx tsc --noEmit",
        },
    ),
    "a build for browsers before the tests": (
        node(
            test="npm run build:browser && mocha && npm run test:browser",
            **{"build:browser": "rollup", "test:browser": "x"},
        ),
        {"test": both("npm run build:browser", "npx mocha")},
    ),
    "a build that only the type tests need": (
        node(test="node --test && tsc && tsd", posttest="npx npm@'>=10' audit"),
        {"test": "node --test", "typecheck": both("npx tsc", "npx tsd")},
    ),
    "scripts that rewrite files": (
        node(test="jest", lint="biome lint --write --unsafe && prettier -w .", typecheck="other --fix"),
        {"lint": both("npx biome lint", "npx prettier --check ."), "typecheck": None},
    ),
    "a workspace that its root tests": (
        {"package.json": json.dumps({"workspaces": ["*"]})}
        | {f"web/{name}": text for name, text in node(test="jest").items()}
        | ci("npm test --workspaces"),
        {"test": "npm test --workspaces"},
    ),
    "a workspace whose packages lint in their test scripts": (
        {"package.json": json.dumps({"workspaces": ["*"], "scripts": {"test": "turbo run test"}})}
        | {f"{name}/package.json": node(test="eslint . && mocha")["package.json"] for name in "ab"},
        {
            "test": both("(cd a && npx mocha)", "(cd b && npx mocha)"),
            "lint": Holding("cd a && npx eslint", "cd b"),
        },
    ),
    "go": (
        {"go.mod": ""} | ci("go test -tags a -coverprofile=c.out ./...", "go test -bench=. ./..."),
        {"test": "go test -tags a ./...", "lint": None},
    ),
    "rust": (
        {"Cargo.toml": ""} | ci("cargo clippy -- -D warnings", "cargo test --all-features"),
        {"test": "cargo test --no-fail-fast --all-features", "lint": "cargo clippy -- -D warnings"},
    ),
}


@pytest.mark.parametrize(("files", "expected"), CASES.values(), ids=CASES)
def test_the_first_recipe(files, expected):
    commands = found(files)[0].commands
    assert {name: getattr(commands, name) for name in expected} == expected
    saved_on_windows = {path: "\ufeff" + dedent(text).replace("\n", "\r\n") for path, text in files.items()}
    assert found(saved_on_windows)[0].commands == commands


ALL_KINDS = PYTHON | {
    CI: """\
        on: pull_request
        env: {MODE: ci, KEY: "${{ secrets.KEY }}", PIP_NO_INDEX: 1}
        jobs:
          test:
            services: {db: {image: "postgres:${{ matrix.db }}"}}
            strategy: {matrix: {db: [16]}}
            steps:
              - run: |
                  python generate.py
                  pytest -q
        """,
    ".github/workflows/copilot-setup-steps.yml": workflow(
        "workflow_dispatch", **{"copilot-setup-steps": job("pip install a")}
    ),
    "Makefile": "all:\n\ntest:\n\tpytest\n",
}


def test_recipes_come_in_the_order_of_authority_with_their_lines():
    assert [(each.origin, each.sources["test"]) for each in found(ALL_KINDS)] == [
        ("workflow", f"{CI}:10"),
        ("workflow and its scripts", f"{CI}:10"),
        ("copilot-setup-steps", f"{CI}:10"),
        ("tasks", "Makefile:3"),
        ("files", "tests/test_a.py"),
    ]


def test_a_recipe_has_its_jobs_variables_and_services():
    first, second, *_ = found(ALL_KINDS)
    assert (first.env, first.job.services[0].image) == ({"MODE": "ci"}, "postgres:16")
    assert second.commands.setup == f"{first.commands.setup} && python generate.py"
    assert second.needs_set_up(["shop/a.py"])


@pytest.mark.parametrize(
    ("names", "ending"),
    [
        (["package-lock.json"], "|| npm install --no-save --ignore-scripts --legacy-peer-deps)"),
        (["yarn.lock"], "yarn install --ignore-scripts --pure-lockfile --ignore-engines"),
        (["yarn.lock", ".yarnrc.yml"], "yarn install --no-immutable --mode=skip-build"),
        (["pnpm-lock.yaml"], "pnpm install --ignore-scripts --no-frozen-lockfile"),
    ],
)
def test_the_last_recipe_of_a_javascript_project_checks_no_lock_file_and_runs_no_scripts(names, ending):
    files = {"package.json": node(test="jest")["package.json"], **dict.fromkeys(names, "")}
    assert found(files)[-1].commands.setup.endswith(ending)


def test_a_later_recipe_builds_before_the_tests():
    tests = [each.commands.test for each in found(node(test="jest", build="tsc") | ci("npm test"))]
    assert "npm run build && npm test" in tests[1:]


def test_a_later_recipe_of_a_python_project_installs_its_extras():
    manifest = "[build-system]\n[project.optional-dependencies]\nyaml = []\ndocs = []"
    assert found(PYTHON | {"pyproject.toml": manifest})[-1].commands.setup == Holding("-e '.[yaml]'")


def test_a_later_recipe_goes_without_the_packages_of_the_lint_job():
    lint = job("pip install -r lint.txt", "black --check .")
    files = PYTHON | {CI: workflow(test=job("pip install -e .", "pytest"), lint=lint), "lint.txt": "black\n"}
    first, *later = (each.commands for each in found(files))
    assert "lint.txt" in first.setup
    assert (first.test, first.lint) in [
        (each.test, each.lint) for each in later if "lint.txt" not in each.setup
    ]


def test_a_later_recipe_renews_poetrys_lock_file():
    assert found(PYTHON | {"poetry.lock": ""})[-1].commands.setup == Holding(
        "|| (poetry lock && poetry install"
    )


def test_the_last_recipe_of_a_python_project_needs_only_the_project_to_install():
    setup = found(PYTHON | {"requirements.txt": ""})[-1].commands.setup
    assert setup == f"(pip install -r requirements.txt || true) && pip install -e . && {PYTEST_THERE}"


def test_a_configured_command_stands_in_every_recipe():
    assert {each.commands.test for each in found(ALL_KINDS, test="./check")} == {"./check"}


CONTEXT = {"matrix": {"py": "3.10", "flag": "false"}, "github": {"event_name": "pull_request"}}


@pytest.mark.parametrize(
    ("expression", "value", "may_hold"),
    [
        ("matrix.tox || format('py{0}', matrix.py)", "py3.10", True),
        ("github.event_name == 'Push'", "false", False),
        ("!matrix.flag && startsWith(matrix['py'], '3.')", "true", True),
        ("contains(fromJSON('[\"3.9\"]'), matrix.py)", "false", False),
        ("steps.cache.outputs.hit != 'true'", UNKNOWN, True),
        ("steps.a.outputs.b && failure()", "false", False),
        ("((( !", UNKNOWN, True),
    ],
)
def test_expressions(expression, value, may_hold):
    assert (filled("${{ " + expression + " }}", CONTEXT), holds(expression, CONTEXT)) == (value, may_hold)


LEVELS = range(30)
BOMBS = {
    "aliases": {CI: "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in LEVELS)},
    "matrix": ci("true", strategy={"matrix": {f"k{n}": ["a", "b", "c"] for n in LEVELS}}),
    "a workflow that uses itself": {CI: workflow(**{f"j{n}": {"uses": f"./{CI}"} for n in LEVELS})},
    "rules": {"Makefile": "test:" + " test" * 30 + "\n"},
    "variables": {"Makefile": "A = " + "$(A)" * 100 + "\nlint:\n\tsudo $(A)\n"},
    "environments": {"tox.ini": "[tox]\nenvlist = " + "{a,b}" * 50 + "\n[testenv]\n"},
    "nesting": ci("(" * 3000 + "true" + ")" * 3000),
}


@pytest.mark.parametrize("files", BOMBS.values(), ids=BOMBS)
def test_files_that_expand_without_end_leave_the_guess(files):
    assert found(PYTHON | files)[0].commands.test == "python3 -m pytest"


KEYS = st.from_regex(
    "steps|run|uses|with|env|if|strategy|matrix|include|services|hooks|id|rev|entry|repo", fullmatch=True
)
PROGRAMS = "npm pnpm npx uv uvx pip tox nox hatch pdm poe make bash env coverage python cd export pytest"
WORDS = st.sampled_from(
    f"{PROGRAMS} run install -m -e -- test local ${{{{ }}}} ' && | ( ) $A = \n".split(" ")
)
SCRIPTS = st.lists(WORDS, max_size=5).map(" ".join)
VALUES = st.recursive(
    st.none() | SCRIPTS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=8
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(VALUES, st.lists(SCRIPTS, min_size=8, max_size=8))
def test_broken_files_still_give_an_answer(value, scripts):
    files = PYTHON | node(test=scripts[0]) | {CI: workflow(a=value, b=job(value, *scripts))}
    files |= {HOOKS: json.dumps({"repos": [value]}), "tox.ini": f"[testenv]\ncommands = {scripts[1]}"}
    assert found(files)[-1].commands.test
