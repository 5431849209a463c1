"""Which runs of the tests on the base may reach a worker. The request has no say in that."""

import pytest

from bot.ecosystems.cases import Case
from bot.proof.base_faults import fault_of_suite
from bot.proof.cases import CommandRun
from tests.proof.test_missing_dependencies import Files

FILES = Files({"shop/cart.py": "", "tests/test_cart.py": ""})
PASS = ("passed", "")
SKIP = ("skipped", "")
ASSERTS = ("failed", "E   assert 1 == 2")
AWAITS_NAME = ("failed", "E   AttributeError: module 'shop' has no attribute 'total'")
AWAITS_IMPORT = ("unloaded", "E   ImportError: cannot import name 'total' from 'shop'")
STUB = ("failed", "E   NotImplementedError: later")
BUG = ("failed", "E   ZeroDivisionError: division by zero\nshop/cart.py:3: ZeroDivisionError")
NO_VARIABLE = ("failed", "E   KeyError: 'SETTINGS'\n<frozen os>:679: KeyError")
IN_SET_UP = ("failed", "    def setUp(self):\nE   KeyError: 'SETTINGS'\nshop/cart.py:3: KeyError")
NO_SETTINGS = ("unloaded", "E   django.core.exceptions.ImproperlyConfigured: settings are not configured")
QUOTES_A_NAME = ("unloaded", "    # else: cannot import name 'x'\nE   KeyError: 'SETTINGS'")
NO_PACKAGE = ("unloaded", "E   ModuleNotFoundError: No module named 'yaml'")
NO_DOCUMENT = ("failed", "TypeError: Cannot read properties of undefined\n    at tests/a.test.js:3")
PYTEST_CRASH = '  File "/lib/pytest/__init__.py", line 5, in <module>\nImportError: cannot import name py'


async def weight(results, exit_code=0, files=FILES, log="", is_configured=False, has_change=False):
    cases = [
        Case(id=str(number), status=status, path="tests/test_cart.py", message=message)
        for number, (status, message) in enumerate(results)
    ]
    run = CommandRun(command="", exit_code=exit_code, log=log, known_runner=bool(results)).with_cases(cases)
    fault = await fault_of_suite(run, files, is_configured=is_configured, has_change=has_change)
    return fault and fault.weight


@pytest.mark.parametrize(
    ("results", "wanted"),
    [
        ([PASS], None),
        ([PASS, PASS, NO_VARIABLE, *[SKIP] * 9], None),
        ([ASSERTS] * 9, "harmless"),
        ([AWAITS_NAME] * 9, "harmless"),
        ([STUB] * 9, "harmless"),
        ([AWAITS_IMPORT], "harmless"),
        ([BUG], "harmless"),
        ([PASS, *[BUG] * 9], "harmless"),
        ([SKIP], "harmless"),
        ([PASS, NO_VARIABLE], "harmless"),
        ([NO_VARIABLE], "fatal"),
        ([IN_SET_UP], "fatal"),
        ([NO_DOCUMENT], "fatal"),
        ([NO_SETTINGS], "fatal"),
        ([QUOTES_A_NAME], "fatal"),
        ([BUG] * 9, "fatal"),
        ([SKIP] * 9, "fatal"),
        ([PASS, IN_SET_UP, IN_SET_UP], "fatal"),
        ([*[PASS] * 9, NO_PACKAGE, NO_PACKAGE], "fatal"),
    ],
)
async def test_results_by_test(results, wanted):
    assert await weight(results) == wanted
    assert await weight(results, has_change=True) == ("mendable" if wanted == "fatal" else wanted)


async def test_a_plugins_passes_in_files_that_do_not_load_count_for_nothing():
    path = "tests/test_cart.py"
    cases = [Case(id=f"{path}::{name}", status="passed", path=path) for name in ("black", "mypy")]
    cases.append(Case(id="shop/cart.py::black", status="passed", path="shop/cart.py"))
    cases.append(Case(id=path, status="unloaded", path=path, message=NO_SETTINGS[1]))
    run = CommandRun(command="", exit_code=0, known_runner=True).with_cases(cases)
    assert (await fault_of_suite(run, FILES, is_configured=False, has_change=False)).weight == "fatal"


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({}, "harmless"),
        ({"exit_code": 1, "files": Files({"shop.py": ""})}, "harmless"),
        ({"exit_code": 1, "is_configured": True}, "harmless"),
        ({"exit_code": 1, "log": "AssertionError"}, "harmless"),
        ({"exit_code": 1, "log": "KeyError: 'SETTINGS'"}, "fatal"),
        ({"exit_code": 1, "log": PYTEST_CRASH}, "fatal"),
        ({"exit_code": 127, "is_configured": True}, "fatal"),
    ],
)
async def test_a_command_that_reports_no_test(options, wanted):
    assert await weight([], **options) == wanted
