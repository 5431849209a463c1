import json

import pytest

from bot.ecosystems.cases import Case
from bot.ecosystems.packages import Package
from bot.ecosystems.rust import Rust
from bot.proof.packages import Packages


def npm(**manifests):
    return {
        f"{folder}/package.json".removeprefix("root/"): json.dumps(each) for folder, each in manifests.items()
    }


MEMBERS = npm(**{
    "libs/core": {"name": "@shop/core"},
    "libs/core/esm": {"type": "module"},
    "libs/core/test/fixtures/app": {"name": "fixture"},
    "libs/cart": {"name": "cart", "dependencies": {"@shop/core": "workspace:*"}},
    "libs/web": {"name": "web", "devDependencies": {"basket": "workspace:cart@*"}},
    "libs/other": {"name": "other", "dependencies": {"left-pad": "1"}},
    "libs/old": {"name": "old", "dependencies": {"@shop/core": "1.0.0"}},
    "tool": {"name": "tool", "dependencies": {"other": "file:../libs/other"}},
})  # fmt: skip
GLOBS = ["./libs/*", "!libs/old"]
WORKSPACES = {
    "npm": MEMBERS | npm(root={"workspaces": GLOBS}),
    "yarn": MEMBERS | npm(root={"workspaces": {"packages": GLOBS}}),
    "pnpm": MEMBERS | {"pnpm-workspace.yaml": "\ufeffpackages:\r\n  - 'libs/*/'\r\n  - '!**/old'\r\n"},
}
GO = {
    "go.mod": "module example.test/shop\n",
    "core/core.go": 'package core\nimport "errors"\n',
    "errors/errors.go": "package errors\n",
    "cart/cart.go": 'package cart\nimport (\n\t"fmt"\n\n\tc "example.test/shop/core"\n)\n',
    "web/web_test.go": 'package web\nimport "example.test/shop/cart"\n',
    "plugin/go.mod": "module example.test/plugin\nreplace example.test/shop => ../\n",
    "plugin/a/a.go": 'package a\nimport "example.test/shop/cart"\n',
    "pinned/go.mod": "module example.test/pinned\n",
    "pinned/p.go": 'package pinned\nimport "example.test/shop/core"\n',
}
CARGO = {
    "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\ndependencies.base = {path = "crates/core"}',
    "crates/core/Cargo.toml": '[package]\nname = "shop-core"',
    "crates/cart/Cargo.toml": '[package]\nname = "cart"\n[dependencies]\nbase.workspace = true',
    "crates/web/Cargo.toml": '[package]\nname = "web"\n[target.x.dev-dependencies]\nc = {path = "../cart"}',
    "crates/other/Cargo.toml": '[package]\nname = "other"\n[dependencies]\ncart = "1"',
}
FOLDERS = {
    "lib/pyproject.toml": '[project]\nname = "shop_rules"',
    "api/requirements.txt": "Shop-Rules>=1\n",
    "jobs/requirements.txt": "-e ../api\n",
    "examples/a/requirements.txt": "shop-rules\n",
    **npm(web={"name": "web"}),
}


def packages_of(files):
    return Packages.of(files, {path: text.encode() for path, text in files.items()})


@pytest.mark.parametrize("manager", WORKSPACES)
@pytest.mark.parametrize(
    ("changed", "affected"),
    [
        ("libs/core/esm/a.js", "libs/core libs/cart libs/web"),
        ("libs/core/test/fixtures/app/a.js", "libs/core libs/cart libs/web"),
        ("libs/web/a.js", "libs/web"),
        ("libs/other/a.js", "libs/other tool"),
        ("tsconfig.json", "libs/core libs/cart libs/web libs/other tool"),
        ("manage.py", ""),
        (".changeset/fix.md", ""),
    ],
)
def test_a_change_affects_its_packages_and_their_dependents(manager, changed, affected):
    assert packages_of(WORKSPACES[manager]).affected_by([changed]) == set(affected.split())


@pytest.mark.parametrize(
    ("files", "changed", "affected"),
    [
        (GO, "core/testdata/a.json", "core cart web plugin/a"),
        (GO, "errors/errors.go", "errors"),
        (GO, "plugin/go.mod", "plugin plugin/a"),
        (GO, "go.sum", "core errors cart web plugin/a"),
        (
            GO | {"go.work": "go 1.22\nuse (\n\t.\n\t./pinned\n)\n"},
            "core/a.go",
            "core cart web plugin/a pinned",
        ),
        (CARGO, "crates/core/src/lib.rs", "crates/core crates/cart crates/web"),
        (CARGO, "Cargo.lock", "crates/core crates/cart crates/web crates/other"),
        (FOLDERS, "lib/rules.py", "lib api jobs"),
        (FOLDERS, "web/a.js", "web"),
        (FOLDERS, "Makefile", ""),
        (
            {"package.json": "{", "pnpm-workspace.yaml": "[", "a/package.json": "[]", "b/Cargo.toml": "="},
            "a/a.js",
            "",
        ),
    ],
)
def test_the_same_for_go_cargo_and_projects_in_folders(files, changed, affected):
    assert packages_of(files).affected_by([changed]) == set(affected.split())


@pytest.mark.parametrize(
    ("name", "path", "folder"),
    [
        ("example.test/shop/web::TestNew", "cart/cart_test.go", "web"),
        ("shop_core docs::src/lib.rs - add", None, "crates/core"),
        ("cart tests/cart.rs::adds", "crates/web/tests/cart.rs", "crates/web"),
        ("e2e/a.test.js::works", "e2e/a.test.js", ""),
    ],
)
def test_a_tests_package_comes_from_its_id_or_its_file(name, path, folder):
    assert packages_of(GO | CARGO).folder_of_test(Case(id=name, status="passed", path=path)) == folder


@pytest.mark.parametrize(
    ("command", "narrowed"),
    [
        (
            "cargo test --all-features --workspace -- -q",
            "cargo test --all-features --workspace --exclude=a -- -q",
        ),
        ("cargo +beta test --all", "cargo +beta test --all --exclude=a"),
        ("cargo test && cargo doc --workspace", None),
        ("make test", None),
    ],
)
def test_cargo_leaves_out_members_only_of_a_whole_workspace(command, narrowed):
    left_out = [Package("a", "a", is_member=True), Package("b", "b")]
    assert Rust().without_packages(command, left_out) == (narrowed or command)
