"""Makes unittest's text runner report each test. Django's runner builds on it."""

import os
import sys
import traceback

import ralph_record as record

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


def attach(runner_module):
    run = runner_module.TextTestRunner.run

    def run_and_report(self, suite):
        if not record.claim():
            return run(self, suite)
        report = record.Report()
        make_result = self._makeResult
        self._makeResult = lambda: watch(make_result(), report)
        self.failfast = False
        try:
            if record.ONLY:
                prune(suite)
            return run(self, suite)
        finally:
            del self._makeResult
            report.close()
            record.release()

    runner_module.TextTestRunner.run = run_and_report


def identify(test):
    """The test's id and file. A module that could not be imported has no id."""
    kind = type(test)
    if kind.__name__ == "_FailedTest":
        name = test._testMethodName.replace(".", "/") + ".py"
        found = filter(os.path.exists, (os.path.join(folder, name) for folder in sys.path))
        return None, next(map(record.relative, found), record.REQUEST["whole_suite"])
    source = getattr(sys.modules.get(kind.__module__), "__file__", None)
    if source is None or kind.__module__.split(".")[0] in ("unittest", "doctest"):
        return test.id(), None
    path = record.relative(source)
    return f"{path}::{kind.__name__}::{getattr(test, '_testMethodName', test.id())}", path


def prune(suite):
    if not hasattr(suite, "_tests"):
        case, path = identify(suite)
        return case is None or record.is_wanted(case, path)
    suite._tests = [test for test in suite._tests if prune(test)]
    return True


def watch(result, report):
    def reporting(name, original):
        def method(test, *details):
            error = details[-1] if details and isinstance(details[-1], tuple) else None
            if name != "addSubTest" or error:
                case, path = identify(test)
                message = "".join(traceback.format_exception(*error)) if error else ""
                report.write(case or path, OUTCOMES[name] if case else "unloaded", path, message=message)
            return original(test, *details)

        return method

    for name in OUTCOMES:
        setattr(result, name, reporting(name, getattr(result, name)))
    return result
