"""The action installs requirements/runner.txt and nothing else."""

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
ON_THE_RUNNER = ("runner", "loop", "engines", "codemap", "proof", "workspace", "report", "core")
IN_THE_SANDBOX = ("bot.proof.probe.", "bot.proof.browser.inside.")


def locked(name):
    return set(re.findall(r"^([\w.-]+)==", (ROOT / f"requirements/{name}.txt").read_text(), re.MULTILINE))


def test_it_has_every_library_that_the_runner_imports_however_late():
    graph = grimp.build_graph("bot", include_external_packages=True, cache_dir=None)
    modules = [module for module in graph.find_descendants("bot") if module.split(".")[1] in ON_THE_RUNNER]
    imported = {
        name
        for module in modules
        if not module.startswith(IN_THE_SANDBOX)
        for name in graph.find_modules_directly_imported_by(module)
        if name.partition(".")[0] not in {"bot", *sys.stdlib_module_names}
    }
    providers = packages_distributions()
    needed = {canonicalize_name(providers[name][0]) for name in imported}
    assert "pydantic" in needed
    assert needed - locked("runner") == set()


@pytest.mark.parametrize("lock", ["app", "dev", "runner", "browser"])
def test_the_locks_have_all_that_pyproject_asks_for(lock):
    groups, own = PROJECT["dependency-groups"], PROJECT["project"]["dependencies"]
    asked = {
        "app": own,
        "dev": own + groups["dev"],
    }.get(lock) or groups[lock]
    assert {canonicalize_name(Requirement(line).name) for line in asked} - locked(lock) == set(), (
        "run `make lock`"
    )
