"""For each test runner, a tiny project whose `half` rounds down, and an honest fix with a new test."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from bot.ecosystems import of_file
from tests.proof.support import CALC, FIXED, HONEST, PROJECT
from tests.support.repos import PATH
from tests.support.tools import path_with, tool, unavailable

CRASHES = {
    ".py": ("a + b", {"killed": "__import__('os').abort()", "exit 0": "__import__('os')._exit(0)"}),
    ".js": ("a + b", {"killed": "process.kill(process.pid, 9)", "exit 0": "process.exit(0)"}),
    ".go": ("return a + b", {"killed": 'panic("no")'}),
    ".rs": ("a / 2.0", {"killed": "std::process::abort()", "exit 0": "std::process::exit(0)"}),
    ".java": ("return a / 2.0", {"killed": "Runtime.getRuntime().halt(9); return 0"}),
}
"""By suffix: the body of a function in the samples, and ways to end the process in its place."""


@dataclass
class Sample:
    files: dict
    fix: dict
    witness: str
    """The id of the new test."""
    witness_file: str
    command: str
    """A test command as people write them. Most would stop at the first failure, or hide the results."""
    options: Callable[[], dict] = field(default=dict)
    """More arguments for `scene`. Calling it skips the test if a tool is missing."""

    def with_old_failure(self):
        """The project with the new test, and without the fix."""
        (path, code), *others = self.fix.items()
        ecosystem = of_file(path)
        unfixed = ecosystem.split_inline_tests(self.files[path])[0] + ecosystem.split_inline_tests(code)[1]
        return {**self.files, path: unfixed, **dict(others)}

    def with_crash(self, crash):
        """The project with a fix, in which the function of an old test has become `crash`."""
        path, code = next(iter(self.fix.items()))
        body, crashing = CRASHES[Path(path).suffix]
        assert body in code
        return {**self.files, **self.fix, path: code.replace(body, crashing[crash])}


def pytest_behind_make():
    makefile = "test:\n\tPYTHONPATH=. pytest -x --junitxml=out.xml\n\ndocs:\n\techo a\n"
    return Sample(
        {**PROJECT, "Makefile": makefile},
        {**HONEST, "Makefile": makefile.replace("echo a", "echo b")},
        "tests/test_odd.py::test_odd",
        "tests/test_odd.py",
        "make test",
        lambda: {"quality_gates": {"junit": "out.xml"}},
    )


def unittest_without_the_sandbox():
    method = "    def test_{}(self):\n        with self.subTest():\n            self.assertEqual({})\n\n"
    tests = "import unittest\nimport calc\n\nclass Calc(unittest.TestCase):\n"
    tests += method.format("add", "calc.add(1, 2), 3")
    main = "if __name__ == '__main__':\n    unittest.main()\n"
    return Sample(
        {"calc.py": CALC, "test_calc.py": tests + main},
        {"calc.py": FIXED, "test_calc.py": tests + method.format("odd", "calc.half(3), 1.5") + main},
        "test_calc.py::Calc::test_odd",
        "test_calc.py",
        "python3 test_calc.py",
        lambda: {"sandbox": False},
    )


CALC_JS = "export const add = (a, b) => a + b\nexport const half = (a) => Math.floor(a / 2)\n"


def javascript(program, script, imports, check):
    """`check` is the body of a test, with a place for two values that must be equal."""
    has_groups = not check.startswith("t.")
    declare = "describe('calc', () => {{\n  it('{}', () => {{\n    {}\n  }})\n}})\n"
    declare = declare if has_groups else "test('{}', (t) => {{ {} }})\n"

    def suite(name, *values):
        test = declare.format(name, check.format(*values))
        return {f"test/{name}.test.js": f"{imports}\nimport * as calc from '../calc.js'\n\n{test}"}

    def options():
        link = f"mkdir -p node_modules && ln -sfn {tool(program).parents[1]}/{program} node_modules"
        return {"commands": {"setup": link}, "environ": {"PATH": path_with(program)}}

    package = {"type": "module", "scripts": {"test": script}, "jest": {"transform": {}}}
    return Sample(
        {"package.json": json.dumps(package), "calc.js": CALC_JS, **suite("adds", "calc.add(1, 2)", 3)},
        {"calc.js": CALC_JS.replace("Math.floor", ""), **suite("halves", "calc.half(3)", 1.5)},
        f"test/halves.test.js::{'calc::' if has_groups else ''}halves",
        "test/halves.test.js",
        "npm test",
        options if program else lambda: {"environ": {"PATH": path_with()}},
    )


def go():
    """The fix is a new function, so that its test doesn't compile on the base and needs a stub."""
    code = "package calc\n\nfunc Add(a, b int) int { return a + b }\n"
    test = 'func Test{0}(t *testing.T) {{\n\tif {0}(2, 3) != {1} {{\n\t\tt.Fatal("wrong")\n\t}}\n}}\n'
    tests = 'package calc\n\nimport "testing"\n\n' + test.format("Add", 5)
    return Sample(
        {"go.mod": "module example.test/calc\n\ngo 1.21\n", "calc.go": code, "calc_test.go": tests},
        {
            "calc.go": code + "\nfunc Times(a, b int) int { return a * b }\n",
            "calc_test.go": f"{tests}\n{test.format('Times', 6)}",
        },
        "example.test/calc::TestTimes",
        "calc_test.go",
        "go test -vet=off $(go list ./...)",
        lambda: {
            "commands": {"setup": "go test -vet=off -run NONE ./..."},
            "environ": {"PATH": path_with("go")},
            "env": {"CGO_ENABLED": "0"},
        },
    )


def cargo_with_inline_tests():
    test = "    #[test]\n    fn {}() {{\n        assert_eq!(half({}), {});\n    }}\n"
    library = "pub fn half(a: f32) -> f32 {{ {} }}\n\n#[cfg(test)]\nmod tests {{\n    use super::*;\n{}}}\n"
    even = test.format("even", 4.0, 2.0)
    return Sample(
        {
            "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": library.format("(a / 2.0).floor()", even),
        },
        {"src/lib.rs": library.format("a / 2.0", even + test.format("odd", 3.0, 1.5))},
        "calc src/lib.rs::tests::odd",
        "src/lib.rs",
        "cargo test -q --offline",
        lambda: {"environ": {"PATH": f"{tool('cargo').parent}:{PATH}"}},
    )


def maven():
    """Uses the plugins and the JUnit that Debian packages, so that nothing is downloaded."""
    packaged = Path("/usr/share/maven-repo")
    plugins = {
        name: min(packaged.glob(f"org/apache/maven/plugins/{name}/*/*.jar"), default=None)
        for name in ("maven-resources-plugin", "maven-compiler-plugin", "maven-surefire-plugin")
    }
    listed = "".join(
        f"<plugin><artifactId>{name}</artifactId><version>{jar and jar.parent.name}</version></plugin>"
        for name, jar in plugins.items()
    )
    pom = (
        "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>calc</artifactId>"
        "<version>1</version><properties><maven.compiler.source>11</maven.compiler.source>"
        "<maven.compiler.target>11</maven.compiler.target></properties><dependencies><dependency>"
        "<groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>"
        f"<build><plugins>{listed}</plugins></build></project>"
    )

    def options():
        if not (tool("mvn") and all(plugins.values())):
            unavailable(f"Debian's packages of {', '.join(plugins)} are not all installed")
        return {"env": {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1"}}

    source, test = "src/main/java/shop/Calc.java", "src/test/java/shop/CalcTest.java"
    code = "package shop;\n\nclass Calc {\n    static double half(int a) { return a / 2; }\n}\n"
    method = (
        "    @Test\n    public void {}() {{\n        Assert.assertEquals({}, Calc.half({}), 0);\n    }}\n"
    )
    tests = f"package shop;\n\nimport org.junit.*;\n\npublic class CalcTest {{\n{method.format('even', 2, 4)}"
    return Sample(
        {"pom.xml": pom, source: code, test: tests + "}\n"},
        {source: code.replace("/ 2", "/ 2.0"), test: tests + method.format("odd", 1.5, 3) + "}\n"},
        "shop.CalcTest::odd",
        test,
        f"mvn -B -q -o -Dmaven.repo.local={packaged} test",
        options,
    )


ASSERT, EXPECT = "import assert from 'node:assert'", "expect({}).toBe({})"
SAMPLES = {
    "pytest": pytest_behind_make(),
    "unittest": unittest_without_the_sandbox(),
    "node:test": javascript(
        None,
        "node --test --test-reporter=spec --experimental-test-coverage --test-coverage-lines=100",
        f"import {{ describe, it }} from 'node:test'\n{ASSERT}",
        "assert.strictEqual({}, {})",
    ),
    "Vitest": javascript(
        "vitest", "vitest run --bail 1", "import {describe, expect, it} from 'vitest'", EXPECT
    ),
    "Jest": javascript("jest", "NODE_OPTIONS=--experimental-vm-modules jest --bail", "", EXPECT),
    "Mocha": javascript("mocha", "mocha --bail --no-warnings", ASSERT, "assert.equal({}, {})"),
    "AVA": javascript("ava", "ava --fail-fast", "import test from 'ava'", "t.is({}, {})"),
    "tape": javascript("tape", "tape test/*.js", "import test from 'tape'", "t.equal({}, {}); t.end()"),
    "tap": javascript(
        "tap",
        "tap --disable-coverage --bail",
        "import t from 'tap'\nconst test = t.test.bind(t)",
        "t.equal({}, {}); t.end()",
    ),
    "go test": go(),
    "cargo test": cargo_with_inline_tests(),
    "Maven": maven(),
}
"""By the names in `Probe.runners`."""
