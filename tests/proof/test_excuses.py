"""The rules by which a failure is matched with one on the base, and with the code that its test uses."""

import pytest

from bot.ecosystems.cases import Case, of_processes
from bot.proof.cases import CommandRun
from bot.proof.comparison import Comparison, Side
from bot.proof.excuses import fails_alike
from bot.proof.reach import changed_names, reach_of_tests
from bot.proof.unreported import left_out_tests, silent_files
from bot.workspace import Repository
from tests.support.repos import change, make_repo

STATUSES = {".": "passed", "F": "failed"}


def run_of(name, rows):
    cases = [Case(id=name.format(id), status=STATUSES[status]) for *id, status in map(list, rows.split())]
    return CommandRun(command="", exit_code=0).with_cases(cases)


@pytest.mark.parametrize(
    ("name", "base", "new", "wanted"),
    [
        ("t.py::test[{}]", "aF b. c.", "xF yF zF", "F.."),
        ("t.py::test[{}]", "aF b.", "x. yF", "F."),
        ("t.py::test[{}]", "aF b.", "x. yF z.", ".F-"),
        ("t.py::test[{}]", "aF", "xF yF", "F-"),
        ("t.py::test[{}]", "aF b.", "aF b. cF", "F.-"),
        ("t.js::row 5f3c9{0[0]}e1-77aa", "1F 2.", "3F 4F", "F."),
        ("t.js::row {0[0]}", "1F 2.", "3F 4F", "--"),
        ("t.js::at 2027-01-02T10:00:00.12{0[0]}Z", "1F 2.", "3F 4F", "F."),
        ("shop::TestRows/order_{0[0]}", "aF b.", "xF yF", "F."),
    ],
)
def test_each_row_has_at_most_one_counterpart_on_the_base(name, base, new, wanted):
    before, after = run_of(name, base), run_of(name, new)
    found = [before.find(case, after) for case in after.tests]
    assert "".join("-" if not each else "F" if each.is_red else "." for each in found) == wanted


@pytest.mark.parametrize(
    ("base", "new", "wanted"),
    [("ab", "xy", "ab"), ("ab", "ay", "a-"), ("ab", "xyz", "---"), ("a", "x", "-")],
)
def test_rows_of_one_line_are_paired_if_every_title_differs(base, new, wanted):
    before, after = [
        CommandRun(command="", exit_code=0).with_cases(
            Case(id=f"t.js::{title}", status="passed", path="t.js", line=3) for title in titles
        )
        for titles in (base, new)
    ]
    found = [before.find(case, after) for case in after.tests]
    assert "".join(each.title if each else "-" for each in found) == wanted


PYTEST = "def test_a():\n>       assert f() == 3\nE       assert {} == 3\n\ntests/t.py:{}: AssertionError"
JEST = "Error: expect(received).toBe(expected)\n\nExpected: 3\nReceived: {}\n    at run (/a.js:{}:5)"
UNITTEST = (
    'Traceback:\n  File "t.py", line {1}, in test\n    self.assertEqual(f(), 3)\nAssertionError: {0} != 3'
)
GO = "=== RUN   TestA\n    a_test.go:{1}: got {0}\n--- FAIL: TestA (0.{1}s)\n"


@pytest.mark.parametrize("message", [PYTEST, JEST, UNITTEST, GO])
@pytest.mark.parametrize(
    ("on_base", "now", "is_alike"),
    [([4, 4], 4, True), ([4, 4], 5, False), ([4, 6], 5, True), ([4], "4 more", False), ([], 4, False)],
)
def test_a_failure_is_the_same_if_only_places_and_unsteady_words_differ(message, on_base, now, is_alike):
    def failure(value, line):
        return Case(id="a", status="failed", message=message.format(value, line))

    assert fails_alike(failure(now, 20), [failure(value, 10) for value in on_base]) == is_alike


@pytest.mark.parametrize(
    ("message", "path"), [(PYTEST, "tests/t.py"), (JEST, "a.js"), (UNITTEST, "t.py"), (GO, "x/a_test.go")]
)
def test_the_line_at_which_a_test_fails(message, path):
    failure = Case(id="a", status="failed", path=path, message=message.format(4, 20))
    assert (failure.failing_lines, failure.but(path="test.go").failing_lines) == ([20], [])


@pytest.mark.parametrize(
    ("reported", "wanted"),
    [
        ([], {"db/test_a.py": "skipped", "store/a_test.go": "skipped"}),
        ([("db", "db")], {"db/test_a.py": "unloaded", "store/a_test.go": "skipped"}),
        ([("db/test_a.py", "db/test_a.py"), ("shop/store", None)], {"store/a_test.go": "unloaded"}),
    ],
)
def test_the_test_files_of_which_a_run_said_nothing(reported, wanted):
    cases = [Case(id=name, path=path, status="unloaded") for name, path in reported]
    run = CommandRun(command="", exit_code=0).with_cases(cases)
    files = {"db/test_a.py", "db/helper.py", "store/a_test.go", "api.spec.yaml"}
    assert {case.path: case.status for case in silent_files(files, run)} == wanted


@pytest.mark.parametrize(
    ("statuses", "wanted"),
    [
        (["passed", "unfinished"], "unfinished"),
        (["unfinished", "skipped"], "unfinished"),
        (["unfinished", "failed"], "failed"),
        (["skipped", "passed"], "passed"),
    ],
)
def test_a_test_that_two_processes_run(statuses, wanted):
    [case] = of_processes([Case(id="a", status=status)] for status in statuses)
    assert case.status == wanted


PYTHON = """RATE = 1

def tax(a):
    return a * RATE

class Cart:
    def __init__(self):
        self.items = []
    def total(self):
        return tax(1)
"""
PYTHON_TESTS = """from shop import Cart, tax

def is_empty():
    return not Cart()

def test_tax():
    assert tax(1)

def test_empty():
    assert is_empty()

def test_total(cart):
    assert cart.total()

def test_new():
    assert Cart()
"""
SCRIPT = "const tax = (a) => a * 1\nfunction name() { return 'a' }\nmodule.exports = { tax, name }\n"
SCRIPT_TESTS = """const { tax, name } = require('./shop')
beforeEach(() => name())
describe('tax', () => {
  it('one', () => { expect(tax(1)) })
  it('two', () => { expect(1) })
})
"""
FILES = {"shop.py": PYTHON, "test_shop.py": PYTHON_TESTS, "shop.js": SCRIPT, "shop.test.js": SCRIPT_TESTS}
TESTS = {
    "test_shop.py": ["test_tax", "test_empty", "test_total", "test_new"],
    "shop.test.js": ["tax::one", "tax::two"],
}


@pytest.mark.parametrize(
    ("path", "old", "new", "wanted"),
    [
        ("shop.py", "a * RATE", "a + RATE", {"tax": {"test_tax": 0, "test_total": 1}}),
        ("shop.py", "RATE = 1", "RATE = 2", {"RATE": {"test_tax": 1, "test_total": 2}}),
        ("shop.py", "[]", "()", {"Cart": {"test_new": 0, "test_empty": 1}}),
        ("shop.js", "a * 1", "a * 2", {"tax": {"one": 0}}),
        ("shop.js", "'a'", "'b'", {"name": {"one": 0, "two": 0}}),
    ],
)
async def test_which_tests_use_the_changed_code(tmp_path, path, old, new, wanted):
    files = {name: text for name, text in FILES.items() if name.endswith(path[-3:])}
    repository = await Repository.from_checkout(make_repo(tmp_path / "checkout", files), tmp_path / "store")
    base = await repository.resolve("HEAD")
    commit = await change(repository, base, {path: FILES[path].replace(old, new)})
    cases = [Case(id=f"{file}::{name}", status="passed", path=file) for file in TESTS for name in TESTS[file]]
    comparison = Comparison(Side(repository, base), Side(repository, commit), [path])
    names = await changed_names(comparison, [path])
    reach = await reach_of_tests(comparison.new, names.of_definitions | names.of_files, cases)
    titles = {
        name: {test.rpartition("::")[2]: hops for test, hops in tests.items()}
        for name, tests in reach.items()
    }
    assert titles == wanted


GO_SUITE = """package shop
func TestMain(m *testing.M) { tax(1) }
func TestAll(t *testing.T) { suite.Run(t, new(S)) }
func (s *S) TestTax() { assert.True(tax(1)) }
"""
INHERITED = "class Base:\n    def test_tax(self):\n        assert tax(1)\n\nclass TestA(Base): ...\n"


@pytest.mark.parametrize(
    ("path", "source", "ran", "wanted"),
    [
        ("test_a.py", PYTHON_TESTS, ["test_tax[1]", "test_empty", "test_new"], ["test_a.py::test_total"]),
        ("test_a.py", INHERITED, ["TestA::test_tax"], []),
        ("a.test.js", SCRIPT_TESTS, ["tax::two"], ["a.test.js::tax::one"]),
        ("a.test.js", SCRIPT_TESTS, ["tax::two", "a computed title"], []),
        ("a_test.go", GO_SUITE, ["TestAll", "TestAll/TestTax"], []),
    ],
)
async def test_the_tests_that_a_run_left_out_of_a_file(tmp_path, path, source, ran, wanted):
    checkout = make_repo(tmp_path / "checkout", {path: source})
    repository = await Repository.from_checkout(checkout, tmp_path / "store")
    cases = [Case(id=f"{path}::{name}", status="passed", path=path) for name in ran]
    run = CommandRun(command="", exit_code=0).with_cases(cases)
    left_out = await left_out_tests(Side(repository, await repository.resolve("HEAD")), run, ["tax"])
    assert [case.id for case in left_out] == wanted
