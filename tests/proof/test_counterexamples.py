"""The critic's test files, run on the change and on the base."""

import pytest

from bot.core.critique import Counterexample
from bot.ecosystems.cases import Case
from bot.proof.cases import CommandRun
from bot.proof.counterexamples import Trial, failing_in, step_of, still_failing
from tests.proof.support import CALC, FIXED, HONEST, PROJECT, TESTS, scene

PATH = "tests/test_critic.py"


def run_of(**statuses):
    cases = [Case(id=f"{PATH}::{name}", status=status, path=PATH) for name, status in statuses.items()]
    return CommandRun(command="pytest", exit_code=0).with_cases(cases)


def test_of_a_run_that_was_cut_short_only_the_test_at_which_it_stopped_has_failed():
    run = run_of(a="failed", b="passed", c="unfinished", d="unfinished")
    assert [case.title for case in failing_in(PATH, run)] == ["a", "c"]


@pytest.mark.parametrize(
    ("now", "stands"),
    [({"a": "passed"}, False), ({"a": "failed"}, True), ({"a": "skipped"}, True), ({"b": "passed"}, True)],
)
def test_only_a_pass_settles_a_test_that_has_failed(now, stands):
    held = Counterexample(path=PATH, source="", tests=[f"{PATH}::a"])
    assert bool(still_failing(held, run_of(**now))) == stands


def trial(shows, is_asked_for=False):
    example = Counterexample(path=PATH, source="", is_asked_for=is_asked_for)
    if shows in ("difference", "unmet"):
        return Trial(example, shows, failures=run_of(a="failed").red)
    return Trial(example, shows, "" if shows == "nothing" else "it is odd.")


@pytest.mark.parametrize(
    ("trials", "status", "levels"),
    [
        ([trial("nothing"), trial("difference")], "needs_review", ["failure"]),
        ([trial("difference", is_asked_for=True)], "needs_review", ["warning"]),
        ([trial("unmet", is_asked_for=True)], "needs_review", ["failure"]),
        ([trial("nothing"), trial("untried")], "needs_review", ["notice"]),
        ([trial("nothing"), trial("unusable")], "passed", ["notice"]),
        ([trial("unusable")], "not_applicable", ["notice"]),
    ],
)
def test_the_step(trials, status, levels):
    step = step_of(trials)
    assert (step.status, [finding.level for finding in step.findings]) == (status, levels)


def checking(claim):
    return f"import calc\n\n\ndef test_it():\n    assert {claim}\n"


@pytest.mark.slow
async def test_what_each_kind_of_file_shows(tmp_path):
    old = {"tests/test_calc.py": f"{TESTS}\n\ndef test_old():\n    assert False\n", "names.py": "OLD = 1\n"}
    files = [
        (PATH, checking("type(calc.half(4)) is int"), "difference"),
        (PATH, "from names import OLD\n" + checking("OLD"), "difference"),
        (PATH, checking("calc.half('4') == 2"), "unmet"),
        (PATH, checking("calc.half(5) == 2.5"), "nothing"),
        (PATH, "def test_it(:\n", "unusable"),
        (PATH, "X = 1\n", "unusable"),
        ("calc.py", CALC + checking("False"), "unusable"),
        ("tests/test_odd.py", HONEST["tests/test_odd.py"], "unusable"),
        ("tests/test_calc.py", old["tests/test_calc.py"] + checking("True"), "nothing"),
    ]
    async with scene(tmp_path, PROJECT | old) as opened:
        commit = await opened.commit({**HONEST, "calc.py": FIXED, "names.py": "NEW = 1\n"})
        trials = [
            await opened.prover.try_counterexample(commit, Counterexample(path=path, source=source))
            for path, source, _ in files
        ]

    assert [each.shows for each in trials] == [shows for *_, shows in files]
    assert trials[0].example.tests == [f"{PATH}::test_it"]
    assert "ImportError" in trials[1].failures[0].message
    assert "could not be loaded" in trials[4].remark
