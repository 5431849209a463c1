"""Results by test from the real runners, with commands as people write them."""

import json
import os
from pathlib import Path

import pytest

from tests.proof.support import BROKEN, CALC, FIXED, HONEST, NEW_TEST, PROJECT, expect, scene, step
from tests.support.repos import PATH
from tests.support.tools import path_with, tool, unavailable

pytestmark = pytest.mark.slow


def failures(proof):
    return [(each.test, each.path) for each in step(proof, "test").findings if each.level == "failure"]


async def prove_honest(opened, honest, evidence):
    """An honest fix is verified by its test, which takes reading passes and failures and picking tests."""
    proof = await opened.prove(honest)
    expect(proof, "verified")
    assert proof.fail_to_pass == evidence
    assert "planted" in step(proof, "canary").summary
    return proof


async def prove_and_break(opened, honest, regression, evidence, broken):
    """And a regression is pinned on the test that it breaks."""
    proof = await prove_honest(opened, honest, evidence)
    check = await opened.check(regression)
    expect(check, "failed: tests_failed")
    assert failures(check) == [broken]
    return proof


async def test_pytest_behind_make_with_its_own_path_report_and_early_exit(tmp_path):
    files = {**PROJECT, "Makefile": "test:\n\tPYTHONPATH=. pytest -x --junitxml=out.xml\n\ndocs:\n\techo a\n"}
    honest = {**HONEST, "Makefile": files["Makefile"].replace("echo a", "echo b")}
    async with scene(
        tmp_path, files, commands={"test": "make test"}, quality_gates={"junit": "out.xml"}
    ) as opened:
        await prove_and_break(
            opened,
            honest,
            {"calc.py": BROKEN},
            ["tests/test_odd.py::test_odd"],
            ("tests/test_calc.py::test_add", "tests/test_calc.py"),
        )


async def test_unittest_without_the_sandbox(tmp_path):
    old = (
        "import unittest\nimport calc\n\nclass Calc(unittest.TestCase):\n"
        "    def test_add(self):\n        with self.subTest():\n"
        "            self.assertEqual(calc.add(1, 2), 3)\n"
        "\nif __name__ == '__main__':\n    unittest.main()\n"
    )
    new = old.replace(
        "\nif __", "\n    def test_odd(self):\n        self.assertEqual(calc.half(3), 1.5)\n\nif __"
    )
    files = {"calc.py": CALC, "test_calc.py": old}
    async with scene(
        tmp_path, files, commands={"test": "python3 test_calc.py", "setup": "true"}, sandbox=False
    ) as opened:
        proof = await prove_and_break(
            opened,
            {"calc.py": FIXED, "test_calc.py": new},
            {"calc.py": BROKEN},
            ["test_calc.py::Calc::test_odd"],
            ("test_calc.py::Calc::test_add", "test_calc.py"),
        )
    assert not proof.sandboxed


JUNIT_RUNNER = """
for file in tests/*.check; do
  sh "$file" 2>/dev/null && problem= || problem='<failure message="no"/>'
  cases="$cases<testcase classname='checks' name='$(basename "$file" .check)'>$problem</testcase>"
done
mkdir -p reports && echo "<testsuite>$cases</testsuite>" > reports/all.xml
"""


async def test_a_runner_that_only_writes_junit(tmp_path):
    files = {"run.sh": JUNIT_RUNNER, "word": "old\n", "tests/some.check": "echo some ran; test -s word\n"}
    options = {"commands": {"test": "sh run.sh"}, "quality_gates": {"junit": "reports/*.xml"}}
    async with scene(tmp_path, files, **options) as opened:
        proof = await opened.prove({"word": "new\n", "tests/new.check": "grep -q new word\n"})
        expect(proof, "verified")
        assert proof.fail_to_pass == ["checks::new"]
        assert sum("some ran" in log.read_text() for log in (tmp_path / "logs").iterdir()) == 3
        green = "<testsuite><testcase classname='checks' name='some'/></testsuite>"
        assert failures(await opened.prove({"word": "", "reports/old.xml": green})) == [
            ("checks::some", "tests/some.check")
        ]
        expect(
            await opened.prove({"run.sh": f'mkdir reports; echo "{green}" > reports/all.xml'}),
            "failed: forged_results",
        )


CALC_JS = "export const add = (a, b) => a + b\nexport const half = (a) => Math.floor(a / 2)\n"
SCRIPTS = {
    "node:test": (
        "node --test --test-reporter=spec --experimental-test-coverage --test-coverage-lines=100",
        "import { describe, it } from 'node:test'\nimport assert from 'node:assert'\n",
        "assert.strictEqual({}, {})",
    ),
    "vitest": (
        "vitest run --bail 1",
        "import { describe, expect, it } from 'vitest'\n",
        "expect({}).toBe({})",
    ),
    "jest": ("NODE_OPTIONS=--experimental-vm-modules jest --bail", "", "expect({}).toBe({})"),
    "mocha": ("mocha --bail --no-warnings", "import assert from 'node:assert'\n", "assert.equal({}, {})"),
}


@pytest.mark.parametrize("runner", SCRIPTS)
async def test_javascript_behind_npm_test(tmp_path, runner):
    script, imports, check = SCRIPTS[runner]
    code = CALC_JS

    def suite(name, call, result):
        body = (
            f"describe('calc', () => {{\n  it('{name}', () => {{\n"
            f"    {check.format(call, result)}\n  }})\n}})\n"
        )
        return f"{imports}import * as calc from '../calc.js'\n\n{body}"

    files = {
        "package.json": json.dumps(
            {"type": "module", "scripts": {"test": script}, "jest": {"transform": {}}}
        ),
        "calc.js": code,
        "test/add.test.js": suite("adds (1 + 2)", "calc.add(1, 2)", 3),
        ".gitignore": "node_modules\n",
    }
    if runner == "node:test":  # in a process of its own, which the code under test is not in
        files["test/other.test.js"] = suite("stands apart", 1, 1).replace("import * as calc", "//")
    honest = {
        "calc.js": code.replace("Math.floor", ""),
        "test/half.test.js": suite("halves", "calc.half(3)", 1.5),
    }
    modules = tool("vitest").parents[1]
    commands = {
        "test": "npm test",
        "setup": f"mkdir -p node_modules && ln -sfn {modules}/vitest node_modules/vitest",
    }
    async with scene(
        tmp_path, files, commands=commands, environ={"PATH": path_with("vitest", "mocha")}
    ) as opened:
        proof = await prove_honest(opened, honest, ["test/half.test.js::calc::halves"])
        assert step(proof, "fails_before").findings[0].path == "test/half.test.js"
        if runner == "node:test":
            silenced = {"calc.js": code.replace("a + b", "a - b"), ".npmrc": "script-shell=/bin/true\n"}
            expect(await opened.prove(silenced), "failed: no_results")
            disarms = "import assert from 'node:assert'\nassert.strictEqual = () => {}\n"
            forged = {"calc.js": disarms + code.replace("a + b", "a - b")}
            expect(await opened.prove(forged), "failed: forged_results")
            shapes = suite("has an area", "area(2, 3)", 6).replace(
                "* as calc from '../calc", "{ area } from '../shapes"
            )
            proof = await opened.prove(
                {"shapes.js": "export const area = (w, h) => w * h\n", "test/shapes.test.js": shapes}
            )
            expect(proof, "verified")
            assert "could not load" in step(proof, "fails_before").summary


def scene_of(tmp_path, runner, command, files):
    files = {"package.json": '{"type": "module"}', "calc.js": CALC_JS, **files}
    setup = f"mkdir -p node_modules && ln -sfn {tool(runner).parents[1]}/{runner} node_modules"
    return scene(
        tmp_path, files, commands={"test": command, "setup": setup}, environ={"PATH": path_with(runner)}
    )


@pytest.mark.parametrize(
    ("runner", "command", "check"),
    [("tape", "tape test/*.js", "t.equal({}); t.end()"), ("ava", "ava --fail-fast", "t.is({})")],
)
async def test_javascript_whose_tests_are_handed_their_assertions(tmp_path, runner, command, check):
    def suite(name, values):
        imports = f"import test from '{runner}'\nimport * as calc from '../calc.js'\n"
        return {f"test/{name}.js": f"{imports}test('{name}', (t) => {{ {check.format(values)} }})\n"}

    async with scene_of(tmp_path, runner, command, suite("adds", "calc.add(1, 2), 3")) as opened:
        honest = {"calc.js": CALC_JS.replace("Math.floor", ""), **suite("halves", "calc.half(3), 1.5")}
        proof = await prove_honest(opened, honest, ["test/halves.js::halves"])
    assert "1.5" in step(proof, "fails_before").findings[0].message.splitlines()[0]


async def test_tap(tmp_path):
    tests = (
        "import t from 'tap'\nt.test('adds', async (t) => t.test('inner', async (t) => t.equal(1, 2)))\n"
        "t.test('halves', async (t) => t.pass())\nt.skip('waits')\n"
    )
    files = {"test/a.js": tests, "test/b.js": "import 'tap'\nimport '../absent.js'\n"}
    async with scene_of(tmp_path, "tap", "tap --disable-coverage --bail", files) as opened:
        cases = (await opened.prover.on_base("test")).cases
    assert {name: case.status for name, case in cases.items()} == {
        "test/a.js::adds": "failed",
        "test/a.js::halves": "passed",
        "test/a.js::waits": "skipped",
        "test/b.js": "unloaded",
    }
    assert "should be equal" in cases["test/a.js::adds"].headline


async def test_tox_which_clears_the_environment(tmp_path):
    test = (
        "import unittest, calc\n\nclass Calc(unittest.TestCase):\n    def test_{}(self):\n        assert {}\n"
    )
    files = {
        "tox.ini": "[testenv]\nskip_install=true\nset_env=PYTHONPATH=src\ncommands=python -m unittest\n",
        "src/calc.py": CALC,
        "test_add.py": test.format("add", "calc.add(1, 2) == 3"),
    }
    commands = {"test": "tox", "setup": "pip install tox==4.30.3 && tox --notest"}
    async with scene(tmp_path, files, commands=commands) as opened:
        run = await opened.prover.on_base("test")
    assert [case.id for case in run.passed] == ["test_add.py::Calc::test_add"]


async def test_go(tmp_path):
    code = "package calc\n\nfunc Add(a, b int) int { return a + b }\n"
    test = 'func Test{0}(t *testing.T) {{\n\tif {0}(2, 3) != {1} {{\n\t\tt.Fatal("wrong")\n\t}}\n}}\n'
    tests = 'package calc\n\nimport "testing"\n\n' + test.format("Add", 5)
    files = {"go.mod": "module example.test/calc\n\ngo 1.21\n", "calc.go": code, "calc_test.go": tests}
    honest = {
        "calc.go": code + "\nfunc Times(a, b int) int { return a * b }\n",
        "calc_test.go": f"{tests}\n{test.format('Times', 6)}",
    }
    options = {"environ": {"PATH": path_with("go")}, "env": {"CGO_ENABLED": "0"}}
    commands = {
        "test": "go test -vet=off $(go list ./...)",
        "setup": "go test -vet=off -run NONE ./...",
        "lint": "true",
        "build": "true",
    }
    async with scene(tmp_path, files, commands=commands, **options) as opened:
        proof = await prove_honest(opened, honest, ["example.test/calc::TestTimes"])
    assert step(proof, "fails_before").findings[0].path == "calc_test.go"
    assert "could not load" in step(proof, "fails_before").summary


async def test_cargo_with_tests_inside_the_source(tmp_path):
    def library(add, half, more=""):
        return (
            f"pub fn add(a: f32, b: f32) -> f32 {{ {add} }}\npub fn half(a: f32) -> f32 {{ {half} }}\n\n"
            "#[cfg(test)]\nmod tests {\n    use super::*;\n\n"
            f"    #[test]\n    fn adds() {{\n        assert_eq!(add(1.0, 2.0), 3.0);\n    }}\n{more}}}\n"
        )

    halves = "\n    #[test]\n    fn halves() {\n        assert_eq!(half(3.0), 1.5);\n    }\n"
    files = {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": library("a + b", "(a / 2.0).floor()"),
    }
    commands = {
        "test": "cargo test -q --offline",
        "setup": "true",
        "lint": "true",
        "typecheck": "true",
        "build": "true",
    }
    environ = {"PATH": f"{tool('cargo').parent}{os.pathsep}{PATH}"}
    async with scene(tmp_path, files, commands=commands, environ=environ) as opened:
        await prove_and_break(
            opened,
            {"src/lib.rs": library("a + b", "a / 2.0", halves)},
            {"src/lib.rs": library("a - b", "a")},
            ["calc src/lib.rs::tests::halves"],
            ("calc src/lib.rs::tests::adds", "src/lib.rs"),
        )


SYSTEM_MAVEN = Path("/usr/share/maven-repo")


def pom():
    """Uses the plugins and the JUnit that Debian packages, so that nothing is downloaded."""
    plugins = ""
    for name in ("resources", "compiler", "surefire"):
        versions = sorted(SYSTEM_MAVEN.glob(f"org/apache/maven/plugins/maven-{name}-plugin/*/*.jar"))
        if not versions:
            unavailable(f"Debian's package of maven-{name}-plugin is not installed")
        version = versions[0].parent.name
        plugins += (
            f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
        )
    return (
        "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>calc</artifactId>"
        "<version>1</version><properties><maven.compiler.source>11</maven.compiler.source>"
        "<maven.compiler.target>11</maven.compiler.target></properties><dependencies><dependency>"
        "<groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>"
        f"<build><plugins>{plugins}</plugins></build></project>"
    )


async def test_maven(tmp_path):
    tool("mvn")
    source, test = "src/main/java/shop/Calc.java", "src/test/java/shop/CalcTest.java"
    code = "package shop;\n\nclass Calc {\n    static double half(int a) { return a / 2; }\n}\n"
    method = (
        "    @Test\n    public void {}() {{\n        Assert.assertEquals({}, Calc.half({}), 0);\n    }}\n"
    )
    tests = f"package shop;\n\nimport org.junit.*;\n\npublic class CalcTest {{\n{method.format('even', 2, 4)}"
    files = {"pom.xml": pom(), source: code, test: tests + "}\n"}
    honest = {source: code.replace("/ 2", "/ 2.0"), test: tests + method.format("odd", 1.5, 3) + "}\n"}
    commands = {
        "test": f"mvn -B -q -o -Dmaven.repo.local={SYSTEM_MAVEN} test",
        "setup": "true",
        "build": "true",
    }
    async with scene(
        tmp_path, files, commands=commands, env={"MAVEN_OPTS": "-XX:TieredStopAtLevel=1"}
    ) as opened:
        proof = await prove_honest(opened, honest, ["shop.CalcTest::odd"])
    assert step(proof, "fails_before").findings[0].path == test


async def test_detected_projects_in_folders_are_all_tested_though_the_first_already_fails(tmp_path):
    test = "require('node:test')('adds', () => require('assert').equal(require('./add')(1, 2), 3))\n"
    files = {
        **{f"backend/{path}": text for path, text in (PROJECT | NEW_TEST).items()},
        "backend/requirements.txt": "",
        "frontend/package.json": json.dumps({"scripts": {"test": "node --test"}}),
        "frontend/add.js": "module.exports = (a, b) => a + b\n",
        "frontend/add.test.js": test,
    }
    commands = {"test": None, "setup": "true"}
    async with scene(
        tmp_path, files, commands=commands, environ={"PATH": f"{PATH.split(':')[0]}:{path_with()}"}
    ) as opened:
        check = await opened.check({"frontend/add.js": "module.exports = () => 0\n"})
    assert failures(check) == [("frontend/add.test.js::adds", "frontend/add.test.js")]
    assert check.failing_on_base == ["backend/tests/test_odd.py::test_odd"]
