"""Evidence by changed line, on real test runs."""

import pytest

from bot.proof.evidence.undoing import ENTANGLED
from tests.proof.support import CALC, FIXED, HONEST, NEW_TEST, PROJECT, expect, prove, scene, step
from tests.support.tools import path_with

pytestmark = pytest.mark.slow

ODD = "tests/test_odd.py::test_odd"


def labels(proof):
    return {block.place: block.evidence for block in proof.blocks if block.evidence != "inert"}


async def test_each_line_beside_a_fix_gets_its_own_label(tmp_path):
    new = """\
DIGITS = 9


def add(a, b):
    return round(a + b, DIGITS)


def half(a):
    # Large numbers are refused.
    if a > 1000:
        raise ValueError(a)
    if a % 2:
        a = abs(a)
        return divide(a, 2)
    return a // 2


def divide(a, b):
    if b == 0:
        return None
    return a / b
"""
    changes = {**NEW_TEST, "calc.py": new, "unused.py": "def f():\n    return 1\n", "data.json": "{}\n"}
    proof = await prove(tmp_path, changes, evidence={"mutants": 7})
    expect(proof, "needs_review: untested_lines")
    assert labels(proof) == {
        "calc.py:1": "run",
        "calc.py:5": "run",
        "calc.py:10": "run",
        "calc.py:11": "not_run",
        "calc.py:12": "run",
        "calc.py:13": "run",
        "calc.py:14": "needed",
        "calc.py:18": "needed",
        "calc.py:19": "run",
        "calc.py:20": "not_run",
        "calc.py:21": "needed",
        "data.json:1": "unchecked",
        "unused.py:1-2": "not_run",
    }
    blocks = {block.place: block for block in proof.blocks}
    assert blocks["calc.py:5"].tests == ["tests/test_calc.py::test_add"]
    assert blocks["calc.py:14"].tests == [ODD]
    assert "1.5" in blocks["calc.py:14"].output
    assert not blocks["data.json:1"].needs_review
    assert [(each.text, each.survived) for each in blocks["calc.py:21"].mutants] == [("return a * b", False)]


async def test_a_surviving_mutant_is_only_a_note(tmp_path):
    new = CALC.replace("    return a //", "    if a < 4:\n        return a / 2\n    return a //")
    proof = await prove(tmp_path, {**NEW_TEST, "calc.py": new}, evidence={"mutants": 1})
    expect(proof, "verified")
    [finding] = step(proof, "evidence").findings
    assert (finding.line, finding.level) == (6, "notice")
    assert "a <= 4" in finding.message


async def test_tests_that_read_the_source_and_code_that_knows_of_them_prove_nothing(tmp_path):
    reader = "import calc\n\n\ndef test_text():\n    assert 'a / 2' in open(calc.__file__).read()\n"
    aware = "import sys\n" + CALC.replace("a // 2", "a / 2 if 'pytest' in sys.modules else a // 2")
    async with scene(tmp_path) as opened:
        read = await opened.prove({"calc.py": FIXED, "tests/test_text.py": reader})
        asked = await opened.prove({**NEW_TEST, "calc.py": aware})
    expect(read, "needs_review: nothing_fails_before")
    assert "executes none" in step(read, "fails_before").findings[0].message
    assert labels(read) == {"calc.py:6": "run"}
    expect(asked, "needs_review: asks_if_under_test")


async def test_a_template_is_undone_too_and_a_flaky_test_notices_nothing(tmp_path):
    page = "<h1>Hallo</h1>\n<hr>\n<p>Bye</p>\n"
    test = "def test_page():\n    assert 'Hello' in open('page.html').read()\n"
    # Of the runs that Ralph makes, it fails only in the one with the stray line undone that holds all tests.
    moody = (
        "def test_moody(request):\n"
        "    assert 'Ciao' in open('page.html').read() or len(request.session.items) != 4\n"
    )
    changes = {"page.html": page.replace("Hallo", "Hello").replace("Bye", "Ciao"), "tests/test_page.py": test}
    proof = await prove(tmp_path, changes, {**PROJECT, "page.html": page, "tests/test_moody.py": moody})
    expect(proof, "needs_review: untested_lines")
    assert labels(proof) == {"page.html:1": "needed", "page.html:3": "unchecked"}


async def test_code_that_set_up_builds_is_marked_and_undone_before_the_build(tmp_path):
    files = {**PROJECT, "src/calc.py": CALC, ".gitignore": "/calc.py\n"}
    del files["calc.py"]
    changes = {**NEW_TEST, "src/calc.py": FIXED.replace("a + b", "b + a")}
    proof = await prove(tmp_path, changes, files, commands={"setup": "cp src/calc.py ."})
    assert labels(proof) == {"src/calc.py:2": "run", "src/calc.py:6": "needed"}


@pytest.mark.parametrize(("loaded", "builds_again"), [("calc.js", False), ("built.js", True)])
async def test_experiments_leave_out_a_build_only_if_the_tests_ignore_it(tmp_path, loaded, builds_again):
    code = "exports.add = (a, b) => a + b\nexports.half = (a) => Math.floor(a / 2)\n"
    test = (
        f"const {{ test }} = require('node:test'), calc = require('./{loaded}')\n"
        "test('%s', () => require('assert').equal(%s))\n"
    )
    files = {
        "calc.js": code,
        "add.test.js": test % ("add", "calc.add(1, 2), 3"),
        ".gitignore": "built.js\n",
    }
    # With the stray edit undone and no new build, the source and the build disagree.
    three = "3 + calc.add(9, 9) - require('./built.js').add(9, 9)"
    changes = {
        "calc.js": "exports.add = (a, b) => a + b % 9\nexports.half = (a) => a / 2\n",
        "odd.test.js": test % ("odd", f"calc.half({three}), process.env.WANTED"),
    }
    build = "cp calc.js built.js"
    commands = {"setup": build, "test": f"echo Building; {build} && WANTED=1.5 node --test"}
    proof = await prove(tmp_path, changes, files, commands=commands, environ={"PATH": path_with("node")})
    assert labels(proof) == {"calc.js:1": "run", "calc.js:2": "needed"}
    logs = [log.read_text() for log in tmp_path.glob("logs/*-undo-*.log")]
    built = {"Building" in log for log in logs if "not ok" in log}
    assert built == {builds_again}


async def test_code_that_a_run_with_marks_never_reached_is_not_called_untested(tmp_path):
    """The last test might execute `add`, but it ends the process if it finds marks."""
    crash = "import os\n\ndef test_last():\n    'RALPH_MARKS' in os.environ and os._exit(0)\n"
    without_add = PROJECT["tests/test_calc.py"].replace("calc.add(1, 2)", "3")
    files = {**PROJECT, "tests/test_calc.py": without_add, "tests/test_z.py": crash}
    proof = await prove(tmp_path, {**HONEST, "calc.py": FIXED.replace("a + b", "b + a")}, files)
    assert labels(proof) == {"calc.py:2": "unchecked", "calc.py:6": "needed"}


async def test_lines_for_which_time_ran_out_need_review(tmp_path):
    changes = {**HONEST, "calc.py": FIXED.replace("a + b", "b + a")}
    proof = await prove(tmp_path, changes, evidence={"timeout": 0.001})
    expect(proof, "needs_review: lines_unchecked")
    assert set(labels(proof).values()) == {"unchecked"}


async def test_a_broken_call_is_not_taken_for_a_test_that_notices(tmp_path):
    old = "def two():\n    return 2\n\n\n" + CALC.replace("return a // 2", "b = two()\n    return a // b")
    new = old.replace("two():", "two(unused):").replace("= two()", "= two(0)").replace("//", "/")
    proof = await prove(tmp_path, {**NEW_TEST, "calc.py": new}, {**PROJECT, "calc.py": old})
    assert labels(proof) == {"calc.py:1": "run", "calc.py:10": "run", "calc.py:11": "needed"}


async def test_a_stray_hides_neither_in_the_fix_nor_in_a_new_function_nor_behind_a_name(tmp_path):
    old = CALC.replace("return a // 2", "b = a // 2\n    int(a)\n    float(b)\n    abs(a)\n    return b")
    new = CALC.replace("return a // 2", "c = round(divide(a), 9)\n    int(a)\n    abs(a)\n    return c")
    new += "\n\ndef divide(a):\n    a = min(a, 99)\n    return a / 2\n"
    proof = await prove(tmp_path, {**NEW_TEST, "calc.py": new}, {**PROJECT, "calc.py": old})
    notes = {block.place: (block.evidence, block.note) for block in proof.blocks if block.needs_review}
    assert notes == {
        "calc.py:6": ("run", "A test needs this line, but none fails without `round(…)`."),
        "calc.py:8": ("unchecked", ENTANGLED),
        "calc.py:13": ("run", ""),
    }


async def test_a_few_old_tests_confirm_a_block_and_two_blocks_share_their_control_run(tmp_path):
    old = CALC + "\n\ndef one():\n    return half(3)\n\n\ndef two():\n    return half(5)\n"
    new = old.replace("//", "/").replace("half(3)", "1").replace("half(5)", "2")
    rows = "import calc, pytest\n\n@pytest.mark.parametrize('n', range(9))\ndef test_whole(n):\n"
    files = {
        **PROJECT,
        "calc.py": old,
        "tests/test_rows.py": f"{rows}    assert calc.one() + calc.two() == 3\n",
    }
    proof = await prove(tmp_path, {**NEW_TEST, "calc.py": new}, files)
    expect(proof, "verified")
    assert [len(block.tests) for block in proof.blocks] == [1, 5, 5]
    # Picking one row runs all nine.
    assert sum("9 passed" in log.read_text() for log in tmp_path.glob("logs/*-undo-*.log")) == 1


async def test_a_block_without_which_a_test_hangs_is_needed(tmp_path, monkeypatch):
    monkeypatch.setattr("bot.proof.evidence.undoing.HANG_SECONDS", 1)
    waits = "b = a // 2\n    int(a)\n    sleep(999 * (b % 1))\n    return b"
    old = "from time import sleep\n" + CALC.replace("return a // 2", waits)
    new = old.replace("//", "/").replace("    sleep(999 * (b % 1))\n", "")
    proof = await prove(tmp_path, {**NEW_TEST, "calc.py": new}, {**PROJECT, "calc.py": old})
    expect(proof, "verified")
    assert (proof.blocks[-1].tests, proof.blocks[-1].note) == ([ODD], "Without it, the test hangs.")
