"""Makes unittest's text runner report each test. Django's runner builds on it."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import (
    ONLY,
    OWNER,
    REQUEST,
    ResultFile,
    claim,
    expect_tests,
    is_wanted,
    note_running,
    relative,
    release,
)

OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}
WRAPPER = re.compile(r"\AImportError: Failed to import test module: .*\n")
"""What unittest puts before any error in loading a module. It would pass for a missing name."""

if TYPE_CHECKING:
    Groups = dict[str, list[tuple[str, str | None]]]
    """The id and file of each test, by the name of its module and of its class."""


def attach(runner_module: Any) -> None:
    run = runner_module.TextTestRunner.run

    def run_and_report(runner: Any, suite: Any) -> Any:
        if not claim():
            return run(runner, suite)
        report = ResultFile()
        make_result = runner._makeResult
        groups: Groups = {}
        runner._makeResult = lambda: watch(make_result(), report, groups)
        runner.failfast = False
        try:
            if ONLY:
                prune(suite)
            for test in tests_in(suite):
                case, path = identify(test)
                report.write(case, "unfinished", path)
                for group in (type(test).__module__, f"{type(test).__module__}.{type(test).__qualname__}"):
                    groups.setdefault(group, []).append((case, path))
            result = run(runner, suite)
            # Each failure has been reported by test. With none left here, the program exits with 0.
            del result.failures[:], result.errors[:], result.unexpectedSuccesses[:]
            return result
        finally:
            del runner._makeResult
            report.close()
            release()

    runner_module.TextTestRunner.run = run_and_report
    watch_loading(sys.modules["unittest.loader"].TestLoader)


def watch_loading(loader: Any) -> None:
    """Leaves a note while tests load, since a module can end the process as it is imported."""
    loading: list[bool] = []

    def noting(load: Any) -> Any:
        def method(*arguments: Any, **options: Any) -> Any:
            if loading or OWNER in os.environ:
                return load(*arguments, **options)
            listed = expect_tests("unittest")
            loading.append(True)
            try:
                return load(*arguments, **options)
            finally:
                loading.pop()
                if not isinstance(sys.exc_info()[1], SystemExit):
                    listed()

        return method

    loader.discover, loader.loadTestsFromName = noting(loader.discover), noting(loader.loadTestsFromName)


def identify(test: Any) -> tuple[str, str | None]:
    """The test's id and file. A module that could not be imported is named by its file."""
    kind = type(test)
    if is_unloaded(test):
        files = (Path(folder, test._testMethodName.replace(".", "/") + ".py") for folder in sys.path)
        path = next((relative(file) for file in files if file.exists()), None)
        return path or REQUEST["whole_suite"], path
    source = getattr(sys.modules.get(kind.__module__), "__file__", None)
    if source is None or kind.__module__.split(".")[0] in ("unittest", "doctest"):
        return test.id(), None
    path = relative(source)
    return f"{path}::{kind.__name__}::{getattr(test, '_testMethodName', test.id())}", path


def is_unloaded(test: Any) -> bool:
    return type(test).__name__ == "_FailedTest"


def tests_in(suite: Any) -> Iterator[Any]:
    """The tests that have loaded. Django's parallel suite keeps its parts in `subsuites`."""
    if hasattr(suite, "_tests"):
        for part in getattr(suite, "subsuites", suite._tests):
            yield from tests_in(part)
    elif hasattr(suite, "id") and not is_unloaded(suite):
        yield suite


def prune(suite: Any) -> bool:
    if not hasattr(suite, "_tests"):
        return is_unloaded(suite) or is_wanted(identify(suite)[0])
    suite._tests = [test for test in suite._tests if prune(test)]
    return True


def watch(result: Any, report: ResultFile, groups: Groups) -> Any:
    subtests: list[str] = []
    """The outcomes of the running test's subtests. If one is skipped, unittest gives the test no outcome."""

    def reporting(name: str, original: Any) -> Any:
        def method(test: Any, *details: Any) -> Any:
            error = details[-1] if details and isinstance(details[-1], tuple) else None
            if not error and (name == "addSubTest" or type(test).__name__ == "_SubTest"):
                subtests.append("passed" if name == "addSubTest" else "skipped")
            elif error or not is_unloaded(test):
                message = WRAPPER.sub("", result._exc_info_to_string(error, test)) if error else ""
                status = "unloaded" if is_unloaded(test) else OUTCOMES[name]
                # When `setUpClass` or `setUpModule` fails or skips, none of its tests is started.
                set_up = re.fullmatch(r"setUp(?:Class|Module) \((.+)\)", test.id())
                for case, path in groups.get(set_up[1] if set_up else "") or [identify(test)]:
                    report.write(case, status, path, message=message)
            return original(test, *details)

        return method

    def start_test(test: Any, original: Any = result.startTest) -> None:
        note_running(identify(test)[0])
        original(test)

    def stop_test(test: Any, original: Any = result.stopTest) -> None:
        original(test)
        if "skipped" in subtests:  # a failure that was reported before outranks this
            case, path = identify(test)
            for status in subtests:
                report.write(case, status, path)
        subtests.clear()
        note_running("")

    result.startTest, result.stopTest = start_test, stop_test
    for name in OUTCOMES:
        setattr(result, name, reporting(name, getattr(result, name)))
    return result
