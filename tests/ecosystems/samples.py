"""For each test runner, a tiny project whose `half` rounds down, and an honest fix with a new test."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from bot.ecosystems import of_file
from tests.proof.support import CALC, FIXED, HONEST, PROJECT
from tests.support.repos import PATH
from tests.support.tools import go_set_up, path_with, tool, unavailable

CRASHES = {
    ".py": ("a + b", {"killed": "__import__('os').abort()", "exit 0": "__import__('os')._exit(0)"}),
    ".js": ("a + b", {"killed": "process.kill(process.pid, 9)", "exit 0": "process.exit(0)"}),
    ".go": ("return a + b", {"killed": 'panic("no")'}),
    ".rs": ("a / 2.0", {"killed": "std::process::abort()", "exit 0": "std::process::exit(0)"}),
    ".java": (
        "return a / 2.0",
        {"killed": "Runtime.getRuntime().halt(9); return 0", "exit 0": "System.exit(0); return 0"},
    ),
    ".rb": ("a + b", {"killed": "Process.kill(9, $$)", "exit 0": "exit(0)", "interrupt": "raise Interrupt"}),
    ".php": ("return $a + $b", {"killed": "posix_kill(getmypid(), 9)", "exit 0": "exit(0)"}),
    ".cc": ("return a + b", {"killed": "abort()", "exit 0": "exit(0)"}),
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


def javascript(program, script, imports, check, suffix="js", opening="", closing=""):
    """`check` is the body of a test, with a place for two values that must be equal."""
    has_groups = not check.startswith("t.") and not closing
    declare = "describe('calc', () => {{\n  it('{}', () => {{\n    {}\n  }})\n}})\n"
    declare = declare if has_groups else opening + "test('{}', (t) => {{ {} }})\n"

    def suite(name, *values):
        test = declare.format(name, check.format(*values))
        return {
            f"test/{name}.test.{suffix}": f"{imports}\nimport * as calc from '../calc.js'\n\n{test}{closing}"
        }

    def options():
        package = "@hapi" if program == "lab" else program
        link = f"mkdir -p node_modules && ln -sfn {tool(program).parents[1]}/{package} node_modules"
        return {"commands": {"setup": link}, "environ": {"PATH": path_with(program)}}

    package = {"type": "module", "scripts": {"test": script}, "jest": {"transform": {}}}
    return Sample(
        {"package.json": json.dumps(package), "calc.js": CALC_JS, **suite("adds", "calc.add(1, 2)", 3)},
        {"calc.js": CALC_JS.replace("Math.floor", ""), **suite("halves", "calc.half(3)", 1.5)},
        f"test/halves.test.{suffix}::{'calc::' if has_groups else ''}halves",
        f"test/halves.test.{suffix}",
        "npm test" if program in (None, "vitest", "jest", "mocha") else script,
        options if program else lambda: {"environ": {"PATH": path_with()}},
    )


def go():
    """The fix is a new function, so that its test doesn't compile on the base and needs a stub."""
    code = "package calc\n\nfunc Add(a, b int) int { return a + b }\n"
    test = 'func Test{0}(t *testing.T) {{\n\tif {0}(2, 3) != {1} {{\n\t\tt.Fatal("wrong")\n\t}}\n}}\n'
    tests = 'package calc\n\nimport "os"\nimport "testing"\n\nfunc init() { os.Clearenv() }\n\n'
    tests += test.format("Add", 5)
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
            "commands": {"setup": go_set_up()},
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


def needs(*programs, **options):
    return lambda: {"environ": {"PATH": path_with(*programs)}, **options}


def ruby(suite, test, witness, command, files):
    code = (
        "module Calc\n  def self.add(a, b)\n    a + b\n  end\n\n  def self.half(a)\n    a / 2\n  end\nend\n"
    )
    path = witness.partition("::")[0]
    tests = f"require 'calc'\n{suite}\n" + test.format("adds", "Calc.add(1, 2)", 3)
    return Sample(
        {"lib/calc.rb": code, path: tests + "end\n", **files},
        {
            "lib/calc.rb": code.replace("/ 2", "/ 2.0"),
            path: tests + test.format("halves", "Calc.half(3)", 1.5) + "end\n",
        },
        witness,
        path,
        command,
        needs("rspec", "bundle", "rake"),
    )


def phpunit():
    code = "<?php\nfunction add($a, $b) { return $a + $b; }\nfunction half($a) { return floor($a / 2); }\n"
    test = "    public function test{}(): void\n    {{\n        $this->assertEquals({}, {});\n    }}\n"
    tests = "<?php\nnamespace Shop;\n\nfinal class CalcTest extends \\PHPUnit\\Framework\\TestCase\n{\n"
    adds = test.format("Adds", 3, "add(1, 2)") + "}\n"
    settings = (
        '<phpunit bootstrap="src/calc.php" stopOnFailure="true"><testsuites><testsuite name="all">'
        "<directory>tests</directory></testsuite></testsuites></phpunit>"
    )
    return Sample(
        {
            "composer.json": "{}",
            "phpunit.xml.dist": settings,
            "src/calc.php": code,
            "tests/CalcTest.php": tests + adds,
        },
        {
            "src/calc.php": code.replace("floor", ""),
            "tests/CalcTest.php": tests + test.format("Halves", 1.5, "half(3)") + adds,
        },
        "Shop\\CalcTest::testHalves",
        "tests/CalcTest.php",
        "phpunit --log-junit reports/junit.xml",
        needs("phpunit"),
    )


def bun():
    sample = javascript(None, "", "import {describe, expect, it} from 'bun:test'", EXPECT, suffix="ts")
    files = {**sample.files, "bun.lock": "", "package.json": "{}"}
    return replace(sample, files=files, command="bun test --bail", options=needs("bun"))


def deno():
    def suite(name, *values):
        test = "Deno.test('{}', () => {{\n  assert.equal({}, {})\n}})\n".format(name, *values)
        return {f"{name}_test.js": f"{ASSERT}\nimport * as calc from './calc.js'\n\n{test}"}

    manifest = '{\n  // how tests run\n  "tasks": {"test": "deno test -A --fail-fast",},\n}\n'
    return Sample(
        {"deno.jsonc": manifest, "calc.js": CALC_JS, **suite("adds", "calc.add(1, 2)", 3)},
        {"calc.js": CALC_JS.replace("Math.floor", ""), **suite("halves", "calc.half(3)", 1.5)},
        "halves_test.js::halves",
        "halves_test.js",
        "deno task test",
        needs("deno"),
    )


def ctest():
    """GoogleTest's header is compiled once, at set-up, since that is most of the work."""
    lists = (
        "cmake_minimum_required(VERSION 3.21)\nproject(calc CXX)\nenable_testing()\n"
        "find_package(GTest REQUIRED)\n"
        "add_library(header OBJECT header.cc)\ntarget_precompile_headers(header PRIVATE <gtest/gtest.h>)\n"
        "target_link_libraries(header GTest::gtest_main)\n"
        "add_executable(checks calc.cc calc_test.cc)\ntarget_precompile_headers(checks REUSE_FROM header)\n"
        "target_link_libraries(checks GTest::gtest_main)\ngtest_discover_tests(checks)\n"
    )
    code = (
        "#include <cstdlib>\nint add(int a, int b) { return a + b; }\ndouble half(int a) { return a / 2; }\n"
    )
    test = "\nTEST(Calc, {}) {{\n  EXPECT_EQ({}, {});\n}}\n"
    tests = "int add(int, int);\ndouble half(int);\n" + test.format("Adds", "add(1, 2)", 3)
    return Sample(
        {"CMakeLists.txt": lists, "header.cc": "", "calc.cc": code, "calc_test.cc": tests},
        {
            "calc.cc": code.replace("/ 2", "/ 2.0"),
            "calc_test.cc": tests + test.format("Halves", "half(3)", 1.5),
        },
        "Calc::Halves",
        "calc_test.cc",
        "make -C build checks/fast && ctest --test-dir build --stop-on-failure",
        needs("ctest", "g++", commands={"setup": "cmake -B build && make -C build header"}),
    )


def java(folder, build_files, command, options):
    source, test = f"{folder}src/main/java/shop/Calc.java", f"{folder}src/test/java/shop/CalcTest.java"
    code = "package shop;\n\nclass Calc {\n    static double half(int a) { return a / 2; }\n}\n"
    method = "    @Test\n    void {}() {{\n        Assertions.assertEquals({}, Calc.half({}));\n    }}\n"
    tests = "package shop;\n\nimport org.junit.jupiter.api.*;\n\nclass CalcTest {\n"
    tests += method.format("even", 2, 4)
    return Sample(
        {**build_files, source: code, test: tests + "}\n"},
        {source: code.replace("/ 2", "/ 2.0"), test: tests + method.format("odd", 1.5, 3) + "}\n"},
        "shop.CalcTest::odd",
        test,
        command,
        options,
    )


def maven():
    """JUnit 5 in a module, behind a wrapper. It uses what Debian packages, so that nothing is downloaded."""
    plugins = {
        name: min(PACKAGED.glob(f"org/apache/maven/plugins/{name}/*/*.jar"), default=None)
        for name in ("maven-resources-plugin", "maven-compiler-plugin", "maven-surefire-plugin")
    }
    listed = "".join(
        f"<plugin><artifactId>{name}</artifactId><version>{jar and jar.parent.name}</version></plugin>"
        for name, jar in plugins.items()
    )
    pom = (
        "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>{}</artifactId>"
        "<version>1</version>{}</project>"
    )
    module = (
        "<properties><maven.compiler.source>11</maven.compiler.source>"
        f"<maven.compiler.target>11</maven.compiler.target><argLine>{QUICK_JVM}</argLine></properties>"
        "<dependencies><dependency><groupId>org.junit.jupiter</groupId>"
        "<artifactId>junit-jupiter-engine</artifactId><version>debian</version></dependency></dependencies>"
        f"<build><plugins>{listed}</plugins></build>"
    )
    files = {
        "pom.xml": pom.format("shop", "<packaging>pom</packaging><modules><module>calc</module></modules>"),
        "calc/pom.xml": pom.format("calc", module),
        "mvnw": '#!/bin/sh\nexec /usr/bin/mvn "$@"\n',
    }

    def options():
        if not (tool("mvn") and all(plugins.values())):
            unavailable(f"Debian's packages of {', '.join(plugins)} are not all installed")
        return {"env": {"MAVEN_OPTS": f"{QUICK_JVM} -Xverify:none"}}

    return java("calc/", files, f"./mvnw -B -q -o -Dmaven.repo.local={PACKAGED} test", options)


def gradle():
    jars = ("junit-jupiter-api", "junit-jupiter-engine", "opentest4j", "apiguardian-api")
    jars += tuple(f"junit-platform-{name}" for name in ("commons", "engine", "launcher"))
    build = (
        "plugins { id 'java' }\n"
        f"dependencies {{ testImplementation files({[f'/usr/share/java/{name}.jar' for name in jars]}) }}\n"
        f"test {{\n    useJUnitPlatform()\n    failFast = true\n    jvmArgs = {QUICK_JVM.split()}\n}}\n"
    )
    files = {
        "settings.gradle": "",
        "build.gradle": build,
        "gradle.properties": f"org.gradle.jvmargs={QUICK_JVM}\n",
        "gradlew": '#!/bin/sh\nexec gradle "$@"\n',
    }
    return java("", files, "./gradlew --offline test", needs("gradle", env={"JAVA_OPTS": QUICK_JVM}))


COVERAGE = "NODE_V8_COVERAGE=/tmp/measured NODE_PRELOAD_1=/nyc/lib/wrap.js:/own.js"
"""What c8 and nyc hand to a runner."""
PACKAGED = Path("/usr/share/maven-repo")
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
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
    "Mocha": javascript("mocha", f"{COVERAGE} mocha --bail --no-warnings", ASSERT, "assert.equal({}, {})"),
    "AVA": javascript("ava", "ava --fail-fast", "import test from 'ava'", "t.is({}, {})"),
    "tape": javascript("tape", "tape test/*.js", "import test from 'tape'", "t.equal({}, {}); t.end()"),
    "tap": javascript(
        "tap",
        "tap --disable-coverage --type-strip-only --bail",
        "import t from 'tap'\nconst test = t.test.bind(t)",
        "t.equal({}, {}); t.end()",
    ),
    "uvu": javascript(
        "uvu",
        "uvu --bail",
        f"import {{ test }} from 'uvu'\n{ASSERT}",
        "assert.equal({}, {})",
        closing="test.run()\n",
    ),
    "lab": javascript(
        "lab",
        "lab --bail --leaks",
        f"import Lab from '@hapi/lab'\n{ASSERT}\nexport const lab = Lab.script()\n"
        "const { describe, it } = lab",
        "assert.equal({}, {})",
    ),
    "Jasmine": javascript(
        "jasmine",
        "jasmine --fail-fast test/*.js",
        "jasmine.getEnv().configure({ forbidDuplicateNames: false })",
        EXPECT,
    ),
    "QUnit": javascript("qunit", "qunit", "", "t.strictEqual({}, {})", opening="QUnit."),
    "go test": go(),
    "cargo test": cargo_with_inline_tests(),
    "Bun": bun(),
    "Deno": deno(),
    "Maven": maven(),
    "Gradle": gradle(),
    "RSpec": ruby(
        "RSpec.describe Calc do",
        "  it '{}' do\n    expect({}).to eq({})\n  end\n",
        "spec/calc_spec.rb::Calc::halves",
        "rspec",
        {"Gemfile": "", ".rspec": "--fail-fast\n"},
    ),
    "minitest": ruby(
        "require 'minitest/autorun'\nclass CalcTest < Minitest::Test",
        "  def test_{0}\n    assert_equal {2}, {1}\n  end\n",
        "test/calc_test.rb::CalcTest::test_halves",
        "bundle exec rake test",
        {
            "Gemfile": "gem 'rake'\ngem 'minitest'\n",
            "Rakefile": "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*_test.rb' }\n",
        },
    ),
    "test-unit": ruby(
        "require 'test/unit'\nclass CalcTest < Test::Unit::TestCase",
        "  test '{0}' do\n    assert_equal {2}, {1}\n  end\n",
        "test/test_calc.rb::CalcTest::halves",
        "ruby -Ilib test/test_calc.rb --stop-on-failure",
        {"Gemfile": ""},
    ),
    "PHPUnit": phpunit(),
    "CTest": ctest(),
}
"""By the names in `Probe.runners`."""
