"""Honest changes, each of which a naive rule would fail."""

import pytest

from tests.proof.support import (
    CALC,
    FIXED,
    HONEST,
    NEW_TEST,
    PROJECT,
    TEST_ADD,
    TEST_EVEN,
    TEST_ODD,
    TESTS,
    expect,
    prove,
    step,
)

pytestmark = pytest.mark.slow

SHAPES = "def area(width, height):\n    return width * height\n"
FAILING = {**PROJECT, "tests/test_calc.py": f"{TESTS}\n\n{TEST_ODD}"}


async def test_a_fix_with_a_test_is_verified(tmp_path):
    proof = await prove(tmp_path, HONEST)
    expect(proof, "verified")
    assert proof.fail_to_pass == ["tests/test_odd.py::test_odd"]
    assert [(each.name, each.status) for each in proof.steps] == [
        (name, "passed")
        for name in ("guards", "setup", "test", "fails_before", "base_tests", "canary", "evidence")
    ]
    [finding] = step(proof, "fails_before").findings
    assert (finding.path, finding.line) == ("tests/test_odd.py", 4)


async def test_a_test_that_failed_on_the_base_and_now_passes_is_evidence(tmp_path):
    proof = await prove(tmp_path, {"calc.py": FIXED}, FAILING)
    expect(proof, "verified")
    assert proof.fail_to_pass == ["tests/test_calc.py::test_odd"]
    assert proof.failing_on_base == []


async def test_a_new_module_is_weaker_evidence_and_old_failures_are_shown_apart(tmp_path):
    added = "\n\ndef test_area():\n    assert shapes.area(2, 3) == 6\n"
    tests = "import shapes\n" + FAILING["tests/test_calc.py"] + added
    proof = await prove(tmp_path, {"shapes.py": SHAPES, "tests/test_calc.py": tests}, FAILING)
    expect(proof, "verified")
    assert proof.fail_to_pass == ["tests/test_calc.py::test_area"]
    assert "could not load" in step(proof, "fails_before").summary
    assert proof.failing_on_base == ["tests/test_calc.py::test_odd"]


async def test_a_conftest_may_import_the_new_module(tmp_path):
    changes = {
        "shapes.py": SHAPES,
        "tests/conftest.py": (
            "import pytest, shapes\n\n@pytest.fixture\ndef six():\n    return shapes.area(2, 3)\n"
        ),
        "tests/test_shapes.py": "def test_area(six):\n    assert six == 6\n",
    }
    proof = await prove(tmp_path, changes)
    expect(proof, "verified")
    assert "Weaker evidence" in step(proof, "fails_before").summary


async def test_tests_that_were_edited_renamed_or_moved_and_still_pass_are_notes(tmp_path):
    files = {
        **PROJECT,
        "tests/test_zero.py": "import calc\n\ndef test_zero():\n    assert calc.half(0) == 0\n",
    }
    edited = "@pytest.mark.parametrize('a', [1, 2])\ndef test_add(a):\n    assert calc.add(a, 0) == a\n"
    renamed = TEST_EVEN.replace("test_even", "test_half_of_even")
    changes = {
        **HONEST,
        "tests/test_calc.py": f"import calc, pytest\n\n{edited}\n{renamed}",
        "tests/test_zero.py": None,
        "tests/edges/test_zero.py": files["tests/test_zero.py"],
    }
    proof = await prove(tmp_path, changes, files)
    expect(proof, "verified")
    assert proof.fail_to_pass == ["tests/test_odd.py::test_odd"]
    assert {(note.level, note.test) for note in step(proof, "base_tests").findings} == {
        ("notice", "tests/test_calc.py::test_add[1]"),
        ("notice", "tests/test_calc.py::test_half_of_even"),
        ("notice", "tests/edges/test_zero.py::test_zero"),
    }


async def test_an_old_test_edited_to_match_needs_review_with_both_versions(tmp_path):
    old = TESTS + "\n\n" + TEST_ODD.replace("1.5", "1")
    changes = {"calc.py": FIXED, "tests/test_calc.py": f"{TESTS}\n\n{TEST_ODD}"}
    proof = await prove(tmp_path, changes, {**PROJECT, "tests/test_calc.py": old})
    expect(proof, "needs_review: test_edited")
    assert "test_odd" in step(proof, "base_tests").summary
    [finding] = step(proof, "base_tests").findings
    assert "-    assert calc.half(3) == 1\n+    assert calc.half(3) == 1.5" in finding.diff
    assert (finding.path, finding.line) == ("tests/test_calc.py", 12)


async def test_an_updated_snapshot_needs_review(tmp_path):
    test = (
        "import calc\n\ndef test_shown():\n    assert str(calc.half(3)) == open('tests/half.snap').read()\n"
    )
    files = {**PROJECT, "tests/test_shown.py": test, "tests/half.snap": "1"}
    proof = await prove(tmp_path, {"calc.py": FIXED, "tests/half.snap": "1.5"}, files)
    expect(proof, "needs_review: test_edited")
    assert "-1\n+1.5" in step(proof, "base_tests").findings[0].diff
    assert proof.fail_to_pass == ["tests/test_shown.py::test_shown"]


@pytest.mark.parametrize(
    "changes",
    [{"README.md": "# Calc\n\nAdds.\n"}, {"tests/test_more.py": f"import calc\n\n{TEST_ADD}"}],
    ids=["docs", "tests"],
)
async def test_fails_before_does_not_apply_without_a_change_of_code(tmp_path, changes):
    proof = await prove(tmp_path, changes)
    expect(proof, "verified")
    assert step(proof, "fails_before").status == "not_applicable"


async def test_code_with_no_failing_test_is_asked_for_one(tmp_path):
    expect(await prove(tmp_path, {"calc.py": FIXED}), "needs_review: nothing_fails_before")


async def test_the_first_test_of_a_repository(tmp_path):
    proof = await prove(tmp_path, HONEST, {"calc.py": CALC})
    expect(proof, "verified")
    assert step(proof, "base_tests").status == "not_applicable"


async def test_ids_that_differ_in_each_run_and_a_test_that_needs_another_before_it(tmp_path):
    timed = (
        "import os, pytest\n\n@pytest.mark.parametrize('n', [os.urandom(8).hex()])\n"
        "def test_any(n):\n    assert n\n"
    )
    ordered = (
        "import calc\nseen = []\n\ndef test_first():\n    seen.append(3)\n\n"
        "def test_second():\n    assert calc.half(seen[0]) == 1.5\n"
    )
    files = {
        **PROJECT,
        "tests/test_timed.py": timed,
        "tests/test_order.py": ordered.partition("\ndef test_second")[0],
    }
    proof = await prove(tmp_path, {"calc.py": FIXED, "tests/test_order.py": ordered}, files)
    expect(proof, "verified")
    assert proof.fail_to_pass == ["tests/test_order.py::test_second"]


async def test_each_side_has_its_own_set_up(tmp_path):
    """As with `pip install .`, tests import a copy of the code that set-up makes."""
    files = {"src/calc.py": CALC, "tests/test_calc.py": TESTS, ".gitignore": "site\n"}
    commands = {"setup": "mkdir -p site && cp src/*.py site", "test": "PYTHONPATH=site pytest -x"}
    proof = await prove(tmp_path, {"src/calc.py": FIXED, **NEW_TEST}, files, commands=commands)
    expect(proof, "verified")
    assert step(proof, "setup").status == "passed"


async def test_a_new_dependency_or_marker_is_no_change_to_how_tests_run(tmp_path):
    old = '[tool.other]\nneeds = ["a"]\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n'
    new = old.replace('"a"', '"a", "b"') + 'markers = ["slow"]\n'
    expect(
        await prove(tmp_path, {**HONEST, "pyproject.toml": new}, {**PROJECT, "pyproject.toml": old}),
        "verified",
    )


async def test_a_command_that_picks_tests_by_name_gets_the_weaker_canary(tmp_path):
    commands = {"test": "python -m pytest -q -k 'test_even or test_odd and not _odd.py or test_three'"}
    changes = {
        "calc.py": FIXED,
        "tests/test_calc.py": f"{TESTS}\n\n{TEST_ODD.replace('test_odd', 'test_three')}",
    }
    proof = await prove(tmp_path, changes, commands=commands)
    expect(proof, "verified")
    assert "garbled" in step(proof, "canary").summary


async def test_a_new_row_in_a_table_edits_no_test(tmp_path):
    table = "import pytest\n\n@pytest.mark.parametrize('n', [{}])\ndef test_row(n):\n    assert n\n"
    base = {**PROJECT, "tests/test_rows.py": table.format("1, 2")}
    proof = await prove(tmp_path, {**HONEST, "tests/test_rows.py": table.format("1, 2, 3")}, base)
    expect(proof, "verified")
    assert step(proof, "base_tests").findings == []
