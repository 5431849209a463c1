"""Makes unittest's text runner report each test. Django's runner builds on it."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from . import ONLY, REQUEST, ResultFile, claim, is_wanted, relative, release

OUTCOMES = {
    "startTest": "unfinished",
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def attach(runner_module: Any) -> None:
    run = runner_module.TextTestRunner.run

    def run_and_report(runner: Any, suite: Any) -> Any:
        if not claim():
            return run(runner, suite)
        report = ResultFile()
        make_result = runner._makeResult
        runner._makeResult = lambda: watch(make_result(), report)
        runner.failfast = False
        try:
            if ONLY:
                prune(suite)
            return run(runner, suite)
        finally:
            del runner._makeResult
            report.close()
            release()

    runner_module.TextTestRunner.run = run_and_report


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


def prune(suite: Any) -> bool:
    if not hasattr(suite, "_tests"):
        return is_unloaded(suite) or is_wanted(identify(suite)[0])
    suite._tests = [test for test in suite._tests if prune(test)]
    return True


def watch(result: Any, report: ResultFile) -> Any:
    def reporting(name: str, original: Any) -> Any:
        def method(test: Any, *details: Any) -> Any:
            error = details[-1] if details and isinstance(details[-1], tuple) else None
            if error or (name != "addSubTest" and not is_unloaded(test)):
                case, path = identify(test)
                message = result._exc_info_to_string(error, test) if error else ""
                report.write(case, "unloaded" if is_unloaded(test) else OUTCOMES[name], path, message=message)
            return original(test, *details)

        return method

    for name in OUTCOMES:
        setattr(result, name, reporting(name, getattr(result, name)))
    return result
