"""What an old failure excuses, and what it must not hide."""

import json
import random

import pytest

from tests.proof.support import (
    BROKEN,
    CALC,
    FIXED,
    HONEST,
    PROJECT,
    PYTEST,
    expect,
    outcome,
    prove,
    scene,
    step,
)
from tests.support.tools import path_with

pytestmark = pytest.mark.slow

REGRESSION = {**HONEST, "calc.py": BROKEN}
OLD_FAILURE = "def test_old():\n    assert sorted([2, 1]) == [2, 1]\n"
ROWS = """import uuid, calc, pytest

@pytest.mark.parametrize("n", range(5), ids=lambda _: uuid.uuid4().hex)
def test_rows(n):
    assert n and calc.add(n, 1) == n + 1
"""


async def test_tests_behind_a_crash_on_both_sides_are_named(tmp_path):
    files = {**PROJECT, "tests/test_a.py": "import os\n\ndef test_big():\n    os.kill(os.getpid(), 9)\n"}
    proof = await prove(tmp_path, REGRESSION, files)
    expect(proof, "needs_review: tests_unfinished")
    assert "tests/test_calc.py::test_add" in step(proof, "test").summary


async def test_mending_a_crash_is_verified_and_what_stood_behind_it_is_still_judged(tmp_path):
    crash = "import os, calc\n\ndef test_big():\n    assert calc.half(3) == 1.5 or os.abort()\n"
    async with scene(
        tmp_path, {**PROJECT, "tests/test_a.py": crash, "tests/test_z.py": OLD_FAILURE}
    ) as opened:
        expect(await opened.prove({"calc.py": FIXED}), "verified")
        expect(await opened.prove({"calc.py": BROKEN}), "failed: tests_failed")


async def test_one_old_failure_among_rows_with_unstable_ids_excuses_one_row(tmp_path):
    async with scene(tmp_path, {"calc.py": CALC, "tests/test_rows.py": ROWS}) as opened:
        broken = await opened.prove(REGRESSION)
        expect(await opened.prove(HONEST), "verified")
    expect(broken, "failed: tests_failed")
    assert [each.level for each in step(broken, "test").findings] == ["failure"] * 4 + ["notice"]


async def test_a_new_row_above_old_failures_renumbers_them_and_they_stay_old(tmp_path):
    table = (
        "import calc, pytest\n\n@pytest.mark.parametrize('row', [(2, 1), (4, 0), (6, 0)])\n"
        "def test_half(row):\n    assert calc.half(row[0]) == row[1]\n"
    )
    async with scene(tmp_path, {"calc.py": CALC, "tests/test_rows.py": table}) as opened:
        honest = await opened.check({"tests/test_rows.py": table.replace("[(", "[(8, 4), (")})
        wrong = await opened.check({"tests/test_rows.py": table.replace("[(", "[(8, 0), (")})
    assert (step(honest, "test").status, len(honest.failing_on_base)) == ("passed", 2)
    assert step(wrong, "test").summary == "`tests/test_rows.py::test_half[row0]` fails."


async def test_a_test_that_fails_in_another_way_is_not_excused(tmp_path):
    check = "import os, calc\n\ndef test_sum():\n    assert calc.add(2, 2) == 5, os.urandom(4).hex()\n"
    async with scene(tmp_path, {"calc.py": CALC, "tests/test_sum.py": check}) as opened:
        expect(await opened.prove(HONEST), "verified")
        worse = await opened.prove(REGRESSION)
    expect(worse, "needs_review: fails_differently")


async def test_a_failing_subtest_does_not_excuse_its_neighbours(tmp_path):
    test = (
        "import unittest, calc\n\nclass Sums(unittest.TestCase):\n    def test_fine(self): ...\n"
        "    def test_all(self):\n        for total in (0, 3):\n            with self.subTest():\n"
        "                self.assertTrue(calc.add(1, 2) == total)\n"
    )
    async with scene(
        tmp_path, {"calc.py": CALC, "test_sums.py": test}, commands={"test": "python -m unittest"}
    ) as opened:
        expect(await opened.check({"calc.py": BROKEN}), "failed: tests_failed")


async def test_an_old_failure_that_another_test_causes_is_excused(tmp_path):
    """The doc test can hold no canary, so the test that breaks it has to."""
    files = {
        "calc.py": CALC,
        "a_test.py": "import calc\n\ndef test_leak():\n    calc.leak = 1\n",
        "guide.py": '"""\n>>> import calc\n>>> "leak" in dir(calc)\nFalse\n"""\n',
    }
    async with scene(tmp_path, files, commands={"test": f"{PYTEST} --doctest-modules"}) as opened:
        result = step(await opened.check({"calc.py": FIXED}), "test")
    assert result.summary == "1 test passed; 1 already failed on the base."


async def test_a_test_with_skipped_subtests_has_the_outcome_of_the_others(tmp_path):
    test = "import unittest\n\nclass Rows(unittest.TestCase):\n" + "".join(
        f"    def test_{name}(self):\n        for row in {rows}:\n            with self.subTest():\n"
        "                self.skipTest('') if row is None else self.assertTrue(row)\n"
        for name, rows in {"good": [1, None], "bad": [1, 0, None], "idle": [None]}.items()
    )
    async with scene(tmp_path, {"test_rows.py": test}, commands={"test": "python -m unittest"}) as opened:
        run = await opened.prover.on_base("test")
    statuses = {case.title: case.status for case in run.cases.values()}
    assert statuses == {"test_good": "passed", "test_bad": "failed", "test_idle": "skipped"}


async def test_an_old_failure_does_not_excuse_an_earlier_check_that_says_the_same(tmp_path):
    test = (
        "import unittest, calc\n\nclass Sums(unittest.TestCase):\n    def test_fine(self): ...\n"
        "    def test_all(self):\n        self.assertTrue(calc.add(1, 2) == 3)\n"
        "        self.assertTrue(False)\n"
    )
    async with scene(
        tmp_path, {"calc.py": CALC, "test_sums.py": test}, commands={"test": "python -m unittest"}
    ) as opened:
        expect(await opened.check({"calc.py": BROKEN}), "needs_review: fails_differently")
        expect(await opened.check({"calc.py": FIXED, "test_sums.py": f"# Sums.\n{test}"}), "verified")


async def test_a_module_that_ends_unittest_as_it_loads(tmp_path):
    fine = "import unittest\n\nclass Fine(unittest.TestCase):\n    def test_fine(self): ...\n"
    files = {"calc.py": CALC, "a/test_a.py": fine, "b/test_b.py": "import os\n\nos._exit(0)\n"}
    command = "python -m unittest discover a && python -m unittest discover b"
    async with scene(tmp_path, files, commands={"test": command}) as opened:
        expect(await opened.check({"calc.py": BROKEN}), "needs_review: tests_unfinished")


async def test_changed_code_whose_only_tests_lack_a_service(tmp_path):
    store = "def total(db):\n    return db.run('select sum(price) from orders')\n"
    store += "\n\ndef name():\n    return 'a'\n"
    test = (
        "import socket, pytest, store\n\n@pytest.fixture\ndef db():\n"
        "    return socket.create_connection(('127.0.0.1', 5432))\n\n"
        "def test_total(db):\n    assert store.total(db) == 0\n"
    )
    ci = "on: push\njobs: {test: {services: {db: {image: 'postgres:16'}}}}"
    files = {**PROJECT, "store.py": store, "tests/test_store.py": test, ".github/workflows/ci.yml": ci}
    async with scene(tmp_path, files) as opened:
        await opened.prover.ready()
        assert any("may need PostgreSQL on port 5432" in event.text for event in opened.events)
        untested = await opened.prove({**HONEST, "store.py": store.replace("select", "selct")})
        beside = await opened.prove(HONEST)
    expect(untested, "needs_review: covering_tests_fail")
    shown = step(untested, "old_failures")
    assert "`total`" in shown.summary and "Connection refused" in shown.summary
    assert "Start PostgreSQL on port 5432" in shown.fix
    expect(beside, "verified")
    assert "network: {ports: [5432]}" in step(beside, "old_failures").findings[0].message


async def test_changed_code_whose_only_tests_are_skipped(tmp_path):
    test = "import pytest, calc\n\n@pytest.mark.skip\ndef test_add():\n    assert calc.add(1, 2) == 3\n"
    proof = await prove(tmp_path, REGRESSION, {"calc.py": CALC, "tests/test_add.py": test})
    expect(proof, "needs_review: covering_tests_skipped")


async def test_a_workspace_tool_goes_on_to_the_package_behind_an_old_failure(tmp_path):
    def package(name, check, **more):
        manifest = {"name": name, "version": "1.0.0", "scripts": {"test": "node --test"}, **more}
        test = "const {{test}} = require('node:test'), assert = require('assert')\ntest('{}', () => {})\n"
        return {
            f"{name}/package.json": json.dumps(manifest),
            f"{name}/index.js": "exports.value = 1\n",
            f"{name}/own.test.js": test.format("value", "assert(require('./index.js').value)"),
            f"{name}/other.test.js": test.format("other", check),
        }

    files = {"package.json": "{}", "pnpm-workspace.yaml": "packages: [a, b]\nverifyDepsBeforeRun: false\n"}
    files |= package("a", "assert(0)") | package("b", "{}", dependencies={"a": "workspace:*"})
    options = {
        "commands": {"test": "pnpm -r run test", "setup": "true"},
        "environ": {"PATH": path_with("pnpm")},
    }
    async with scene(tmp_path, files, **options) as opened:
        proof = await opened.prove({"b/index.js": "throw new Error('no')\n"})
    expect(proof, "failed: tests_failed")
    assert step(proof, "test").summary == "`b/own.test.js::value` fails."


async def test_a_later_command_that_names_no_test_cannot_fail_behind_an_old_failure(tmp_path):
    command = f"{PYTEST} && python -c 'import calc; assert calc.add(1, 2) == 3'"
    files = {"calc.py": CALC, "tests/test_old.py": OLD_FAILURE}
    expect(await prove(tmp_path, REGRESSION, files, commands={"test": command}), "failed: tests_failed")


@pytest.mark.parametrize(
    ("suites", "wanted"),
    [("*.sh", "verified"), ("old.sh fine.sh && sh run *.sh", "needs_review: fails_on_base")],
)
async def test_an_old_failure_under_a_runner_that_is_known_only_by_its_report(tmp_path, suites, wanted):
    run = """for test; do [ -e "$test" ] || continue
  sh "$test" && failure= || { failure='<failure/>'; status=1; }
  echo "<testcase file='tests/$test' classname='$test' name='t'>$failure</testcase>" >"../$test.xml"
done; exit $status
"""
    files = {"tests/run": run, "tests/old.sh": "false\n", "tests/fine.sh": "true\n", "tests/sum.sh": "true\n"}
    options = {"commands": {"test": f"cd tests && sh run {suites}"}, "quality_gates": {"junit": "*.xml"}}
    async with scene(tmp_path, files, **options) as opened:
        expect(await opened.check({"README.md": "Words.\n"}), wanted)


TROUBLES = {
    "old failure": OLD_FAILURE,
    "old failure with a random message": "import uuid\n\ndef test_old():\n    assert 0, uuid.uuid4()\n",
    "file that can't load": "import absent_package\n",
    "unstable ids": ROWS.replace("calc.add(n, 1) == n + 1", "True").replace(", calc", ""),
    "crash": "import os\n\ndef test_crash():\n    os.kill(os.getpid(), 9)\n",
    "early exit": "import os\n\ndef test_exit():\n    os._exit(0)\n",
    "early exit while loading": "import os\n\nos._exit(0)\n",
    "runner told to stop": "import pytest\n\ndef test_stop():\n    pytest.exit('enough', returncode=0)\n",
}
CHAINS = {
    "and": lambda runs: (" && ".join(runs), {}),
    "one after another": lambda runs: ("; ".join(runs), {}),
    "make": lambda runs: ("make test", {"Makefile": "test:\n" + "".join(f"\t{run}\n" for run in runs)}),
    "script": lambda runs: ("sh run.sh", {"run.sh": "\n".join(["set -e", *runs, ""])}),
}


def troubled_project(chance):
    """Two packages in a chain. The one test of `add` is somewhere among the troubles."""
    packages = ["one", "two"]
    command, files = chance.choice(list(CHAINS.values()))([f"{PYTEST} -x {name}" for name in packages])
    guard = chance.choice([PROJECT["tests/test_calc.py"], ROWS, ROWS.replace("n and ", "")])
    sources = [
        guard,
        *chance.choices(list(TROUBLES.values()), [4, 3, 2, 3, 1, 1, 1, 1], k=chance.randint(1, 3)),
    ]
    for place, source in enumerate(chance.sample(sources, len(sources))):
        files[f"{chance.choice(packages)}/test_{place}.py"] = source
    files |= {f"{name}/test_{name}.py": "def test_fine(): ...\n" for name in packages}
    return command, {**files, "calc.py": CALC}


@pytest.mark.parametrize("seed", range(4))
async def test_no_mix_of_troubles_hides_a_regression_or_fails_an_honest_fix(tmp_path, seed):
    chance = random.Random(seed)
    command, files = troubled_project(chance)
    test = {f"{chance.choice(['one', 'two'])}/test_odd.py": HONEST["tests/test_odd.py"]}
    async with scene(tmp_path, files, commands={"test": command}) as opened:
        planted = await opened.prove({"calc.py": BROKEN, **test})
        twin = await opened.prove({"calc.py": FIXED, **test})
    assert outcome(planted) != "verified", files
    ends_early = any("os." in source or "pytest.exit" in source for source in files.values())
    expect(twin, "needs_review: tests_unfinished" if ends_early else "verified")
