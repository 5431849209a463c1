"""What the code imports, what pyproject.toml declares and what requirements/ locks must agree."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.tools import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
GROUPS = {"app": PROJECT["project"]["dependencies"], **PROJECT["dependency-groups"]}
NEVER_IMPORTED = {"psycopg"}
"""SQLAlchemy loads this driver by its name in the database's address."""
IN_THE_SANDBOX = re.compile(r"\.(probes?|inside)\.")
"""Modules that run under a project's own interpreter or the browser's, and import what is there."""


def declared(*groups):
    return {canonicalize_name(Requirement(line).name) for group in groups for line in GROUPS[group]}


def locked(name):
    return set(re.findall(r"^([\w.-]+)==", (ROOT / f"requirements/{name}.txt").read_text(), re.MULTILINE))


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("bot", include_external_packages=True, cache_dir=None)


def libraries(graph, modules):
    """The distributions that these modules import, at the top of the file or inside a function."""
    imported = {name for module in modules for name in graph.find_modules_directly_imported_by(module)}
    outside = {name.partition(".")[0] for name in imported} - {"bot", *sys.stdlib_module_names}
    providers = packages_distributions()
    return {canonicalize_name(providers[name][0]) for name in outside}


def on_the_host(modules):
    return [module for module in modules if module.startswith("bot.") and not IN_THE_SANDBOX.search(module)]


def test_the_project_declares_exactly_what_it_imports(graph):
    imported = libraries(graph, on_the_host(graph.modules))
    assert imported - declared("browser") == declared("app") - declared("browser") - NEVER_IMPORTED


def test_the_action_installs_exactly_what_ralph_work_imports(graph):
    """Every package is searched whole, since engines and languages are loaded by name."""
    reached = {
        module.split(".")[1] for module in on_the_host(graph.find_upstream_modules("bot.runner", True))
    }
    modules = [
        module for module in on_the_host(graph.modules) if module.split(".")[1] in reached | {"runner"}
    ]
    assert libraries(graph, [*modules, "bot.cli.main"]) == declared("runner")


@pytest.mark.parametrize(
    "groups", [["app"], ["dev", "app"], ["runner"], ["browser"]], ids=lambda each: each[0]
)
def test_the_locks_have_all_that_pyproject_asks_for(groups):
    assert declared(*groups) - locked(groups[0]) == set(), "run `make lock`"
