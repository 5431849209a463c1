"""The quick check and the final proof of a monorepo, where `cart` needs `core` and `other` is apart."""

import json

import pytest

from bot.proof.pipeline import Candidate
from tests.proof.support import PYTEST, expect, prove, scene, step
from tests.support.repos import PATH
from tests.support.tools import go_set_up, path_with, tool

pytestmark = pytest.mark.slow

NAMES = ("core", "cart", "other")


def javascript(command="npm test --workspaces", script="node --test", tools=()):
    opening = "const assert = require('assert')\n" + "const { test } = require('node:test')\n" * (not tools)

    def suite(name, title, value):
        text = f"{opening}test('{title}', () => assert.equal(require('./index.js').size, {value}))\n"
        return {f"{name}/{title}.test.js": text}

    files = {"package.json": json.dumps({"private": True, "workspaces": NAMES})}
    for name in NAMES:
        needs = {"core": "*"} if name == "cart" else {}
        manifest = {"name": name, "version": "1.0.0", "scripts": {"test": script}, "dependencies": needs}
        files |= {f"{name}/package.json": json.dumps(manifest), f"{name}/index.js": "exports.size = 1\n"}
        files |= suite(name, "old", "require('./index.js').size" if name == "core" else 1)
    files["cart/index.js"] = "exports.size = Math.min(1, require('../core').size)\n"
    change = {"core/index.js": "exports.size = 2\n", **suite("core", "new", 2)}
    options = {"commands": {"setup": "true", "test": command}, "environ": {"PATH": path_with(*tools)}}
    return files, change, options


def jest_at_the_root():
    return javascript("jest", tools=["jest"])


def pnpm_with_vitest():
    files, change, options = javascript("pnpm -r test", "vitest run --globals", ["pnpm"])
    return files | {"pnpm-workspace.yaml": f"packages: {json.dumps(NAMES)}"}, change, options


def go():
    def suite(name, title):
        text = f'package {name}\nimport "testing"\nfunc Test{title}(t *testing.T) {{}}\n'
        return {f"{name}/{title}_test.go": text}

    files = {"go.mod": "module example.test/shop\n\ngo 1.21\n"}
    for name in NAMES:
        files |= suite(name, "Old")
        files[f"{name}/a.go"] = f"package {name}\n" + 'import _ "example.test/shop/core"\n' * (name == "cart")
    commands = {"setup": go_set_up(), "test": "go test -vet=off ./..."}
    options = {"commands": commands, "environ": {"PATH": path_with("go")}, "env": {"CGO_ENABLED": "0"}}
    return files, suite("core", "New"), options


def cargo():
    files = {"Cargo.toml": f'[workspace]\nresolver = "2"\nmembers = {json.dumps(NAMES)}\n'}
    for name in NAMES:
        needs = 'shop-core = {path = "../core"}' * (name == "cart")
        files[f"{name}/Cargo.toml"] = f'[package]\nname = "shop-{name}"\n[dependencies]\n{needs}\n'
        files[f"{name}/src/lib.rs"] = "#[test]\nfn old() {}\n"
    options = {
        "commands": {"setup": "true", "test": "cargo test --offline --workspace --lib"},
        "environ": {"PATH": f"{tool('cargo').parent}:{PATH}"},
    }
    return files, {"core/src/lib.rs": "#[test]\nfn old() {}\n#[test]\nfn new() {}\n"}, options


def python_in_folders():
    files = {}
    for name in NAMES:
        files[f"{name}/requirements.txt"] = "-e ../core\n" if name == "cart" else "\n"
        files[f"{name}/test_old.py"] = "def test_old():\n    pass\n"
    command = " && ".join(f"(cd {name} && {PYTEST})" for name in NAMES)
    options = {"commands": {"setup": "true", "test": command}}
    return files, {"core/test_new.py": "def test_new():\n    pass\n"}, options


ONLY_TESTS = {"quality_gates": {"lint": False, "build": False}}


@pytest.mark.parametrize(
    "monorepo", [javascript, jest_at_the_root, pnpm_with_vitest, go, cargo, python_in_folders]
)
async def test_a_quick_check_runs_the_affected_packages_with_their_new_tests(tmp_path, monorepo):
    files, change, options = monorepo()
    async with scene(tmp_path, files, **options, **ONLY_TESTS) as opened:
        result = step(await opened.check(change), "test")
    assert (result.status, result.summary) == (
        "passed",
        "3 tests passed. The change can't affect `other`, so those tests are left to the final proof.",
    )


async def test_the_final_proof_finds_what_a_quick_check_left_out(tmp_path):
    files, change, options = javascript()
    files["other/index.js"] = "exports.size = require('../core').size\n"  # which its manifest doesn't say
    async with scene(tmp_path, files, **options) as opened:
        assert step(await opened.check(change), "test").status == "passed"
        proof = await opened.prove(change)
        beside = await opened.prover.check(Candidate(await opened.commit(change), awaits_proof=True))
    assert step(proof, "test").summary == "`other/old.test.js::old` fails."
    assert step(beside, "test") == step(proof, "test")


async def test_a_quick_check_fails_for_a_dependent_and_not_for_what_it_left_out(tmp_path):
    files, change, options = python_in_folders()
    files["other/test_broken.py"] = "import absent\n"
    files["cart/test_old.py"] = "import os\n\ndef test_old():\n    assert not os.path.exists('../core/bad')\n"
    async with scene(tmp_path, files, **options) as opened:
        assert step(await opened.check(change), "test").status == "passed"
        failed = step(await opened.check({"core/bad": ""}), "test")
    assert failed.summary.startswith("`cart/test_old.py::test_old` fails. The change can't affect `other`")


async def test_all_tests_run_if_the_command_fails_without_some(tmp_path):
    files, change, options = python_in_folders()
    files["other/test_old.py"] = "def test_old():\n    open('covered', 'w').close()\n"
    options["commands"]["test"] += " && test -e other/covered"
    async with scene(tmp_path, files, **options) as opened:
        assert step(await opened.check(change), "test").summary == "4 tests passed."


@pytest.mark.parametrize(
    ("tested", "outcome", "summary"),
    [
        ("other", "needs_review: package_not_tested", "in `.` and `cart`, which the change can affect."),
        ("cart", "verified", "in `other`, which the change can't affect."),
    ],
)
async def test_a_package_that_the_command_leaves_out_is_named(tmp_path, tested, outcome, summary):
    files, change, options = javascript(f"(cd core && node --test) && (cd {tested} && node --test)")
    if tested == "other":  # the root is a package too, with a test of its own
        root = json.loads(files["package.json"]) | {"dependencies": {"core": "file:core"}}
        files |= {"package.json": json.dumps(root), "root.test.js": files["other/old.test.js"]}
    proof = await prove(tmp_path, change, files, **options)
    expect(proof, outcome)
    assert step(proof, "packages").summary.endswith(summary)
