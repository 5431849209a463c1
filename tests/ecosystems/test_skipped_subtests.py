"""A test can pass with a part of it skipped. A change must not skip more of it unseen."""

import pytest

from tests.ecosystems.samples import SAMPLES
from tests.proof.support import CALC, HONEST, PYTEST, expect, scene

pytestmark = pytest.mark.slow

ROWS = """import unittest, calc

class Rows(unittest.TestCase):
    def test_rows(self):
        for a in (None, 2, 3):
            with self.subTest():
                if not a or calc.half(a) % 1:
                    self.skipTest("not whole")
"""
INNER = (
    "t.test('adds', (t) => { t.test('one', {skip: true}, () => {}); t.pass('two', {skip: true}); t.end() })"
)
TWINS = "test('adds', () => {})\ntest.skip('adds', () => {})\ntest.skip('adds', () => {})"


@pytest.mark.parametrize(
    ("runner", "source"),
    [
        ("tap", f"import t from 'tap'\n{INNER}"),
        ("tape", f"import t from 'tape'\n{INNER}"),
        ("node:test", f"import test from 'node:test'\n{TWINS}"),
    ],
)
async def test_javascript_runners_count_them(tmp_path, runner, source):
    sample = SAMPLES[runner]
    files = {"package.json": sample.files["package.json"], "test/a.test.js": source}
    options = sample.options()
    options["commands"] = {"setup": "true", **options.get("commands", {}), "test": sample.command}
    async with scene(tmp_path, files, **options) as opened:
        run = await opened.prover.on_base("test")
    assert [(case.status, case.skips) for case in run.tests] == [("passed", 2)], run


@pytest.mark.parametrize("command", ["python -m unittest", PYTEST])
async def test_python_runners_count_them(tmp_path, command):
    async with scene(tmp_path, {"calc.py": CALC, "test_rows.py": ROWS}, commands={"test": command}) as opened:
        run = await opened.prover.on_base("test")
    assert [(case.status, case.skips) for case in run.tests] == [("passed", 1)], run


async def test_a_subtest_that_the_new_code_skips_needs_review(tmp_path):
    async with scene(tmp_path, {"calc.py": CALC, "tests/test_rows.py": ROWS}) as opened:
        expect(await opened.prove(HONEST), "needs_review: test_skipped")
