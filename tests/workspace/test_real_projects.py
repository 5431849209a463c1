"""Detected commands with the real tools, inside the sandbox. Some install from the registries."""

import json
import os
import subprocess

import pytest

from tests.support.repos import change, open_workspace, write_files
from tests.support.tools import path_with, tool

pytestmark = pytest.mark.slow

PYTHON_PACKAGE = {
    "pyproject.toml": """
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"
[project]
name = "shop"
version = "1"
description = "A shop"
dependencies = ["inflection==0.5.1"]
""",
    "src/shop/__init__.py": "",
    "src/shop/price.py": "import inflection\nVALUE = 1\n",
    "tests/test_price.py": "from shop.price import VALUE\ndef test_value():\n    assert VALUE == 1\n",
}
NODE_PACKAGE = {
    "package.json": json.dumps({"scripts": {"test": "node --test"}, "dependencies": {"is-number": "7.0.0"}}),
    "value.js": "module.exports = 1\n",
    "value.test.js": "require('is-number'); require('assert').equal(require('./value'), 1)\n",
}


async def passes_then_fails(tmp_path, files, source, environ=None):
    """The base passes its detected tests, and a change of the same size to `source` fails them."""
    async with open_workspace(tmp_path, files, environ=environ) as workspace:
        head = await change(
            workspace.repository, workspace.base, {source: files[source].replace("1", "2", 1)}
        )
        for commit in (workspace.base, head):
            async with workspace.worktree(commit, exact=True) as tree:
                done = await tree.run(workspace.commands.test)
                assert done.ok == (commit == workspace.base), done.output
                assert await tree.snapshot() == await workspace.repository.tree_of(commit)
        assert workspace.blocked_hosts == []
        return workspace


async def test_python_with_no_packaging(tmp_path):
    files = {
        "app.py": "VALUE = 1\n",
        "tests/test_app.py": "import app\ndef test():\n    assert app.VALUE == 1\n",
    }
    workspace = await passes_then_fails(tmp_path, files, "app.py")
    assert workspace.learned_hosts == []


async def test_pip_installs_a_package_and_its_dependency(tmp_path):
    workspace = await passes_then_fails(tmp_path, PYTHON_PACKAGE, "src/shop/price.py")
    assert workspace.learned_hosts


async def test_an_agent_can_install_where_set_up_needed_no_network(tmp_path):
    async with open_workspace(tmp_path, {"test_it.py": ""}) as workspace, workspace.worktree("HEAD") as tree:
        done = await tree.run("pip install inflection==0.5.1 && python3 -c 'import inflection'")
    assert done.ok, done.output


async def test_npm_ci(tmp_path):
    write_files(tmp_path / "locking", NODE_PACKAGE)
    lock = ["npm", "install", "--package-lock-only", "--no-audit", f"--cache={tmp_path}/cache"]
    subprocess.run(lock, cwd=tmp_path / "locking", env=os.environ | {"PATH": path_with()}, check=True)
    files = NODE_PACKAGE | {"package-lock.json": (tmp_path / "locking/package-lock.json").read_text()}
    workspace = await passes_then_fails(tmp_path, files, "value.js", {"PATH": path_with()})
    assert workspace.commands.setup == "npm ci"


async def test_cargo_sees_a_changed_source(tmp_path):
    files = {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.0.0"\nedition = "2021"\n',
        "src/lib.rs": "pub const VALUE: u8 = 1;\n#[test]\nfn value() { assert_eq!(VALUE, 1); }\n",
    }
    await passes_then_fails(tmp_path, files, "src/lib.rs", {"PATH": f"{tool('cargo').parent}:/usr/bin:/bin"})


@pytest.mark.parametrize("program", ["go version", "mvn --version", "pnpm --version", "yarn --version"])
async def test_toolchains_start(tmp_path, program):
    environ = {"PATH": path_with(program.split()[0])}
    async with (
        open_workspace(tmp_path, {"a": ""}, environ=environ) as workspace,
        workspace.worktree("HEAD") as tree,
    ):
        done = await tree.run(program)
    assert done.ok, done.output
