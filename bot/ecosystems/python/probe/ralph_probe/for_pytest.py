"""A pytest plugin that reports each test. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import gc
from pathlib import Path
from typing import Any

from . import ONLY, ResultFile, claim, is_wanted, relative, release


def attach(config_module: Any) -> None:
    config_module.default_plugins += (__name__,)


def pytest_configure(config: Any) -> None:
    if hasattr(config, "workerinput"):
        config.pluginmanager.register(Selector(config))
    elif claim():
        config.add_cleanup(release)
        config.pluginmanager.register(Selector(config))
        config.pluginmanager.register(Reporter(config))


class Names:
    """A test's id and file, both from the repository's root."""

    def __init__(self, config: Any) -> None:
        self._root = Path(getattr(config, "rootpath", None) or config.rootdir)
        self._paths: dict[str, str] = {}

    def identify(self, nodeid: str) -> tuple[str, str]:
        name, separator, rest = nodeid.partition("::")
        if name not in self._paths:
            self._paths[name] = relative(self._root / name)
        return self._paths[name] + separator + rest, self._paths[name]


class Selector:
    def __init__(self, config: Any) -> None:
        self._names = Names(config)
        # One failure must not hide the results of the other tests.
        config.option.continue_on_collection_errors = True
        config.option.maxfail = 0

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if is_wanted(self._names.identify(item.nodeid)[0])]

    def pytest_sessionfinish(self, session: Any) -> None:
        # In `pytest a && pytest b`, the tests that were asked for may all be in b.
        if ONLY:
            session.exitstatus = 0
            gc.freeze()  # every result is in, and collecting garbage would take a fifth of a short run


class Reporter:
    def __init__(self, config: Any) -> None:
        self._names = Names(config)
        self._report = ResultFile()
        self._outcomes: dict[str, tuple[str, str]] = {}
        config.add_cleanup(self._report.close)

    def _write(self, nodeid: str, status: str, line: int | None = None, message: str = "") -> None:
        case, path = self._names.identify(nodeid)
        self._report.write(case, status, path, line, message)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._write(report.nodeid, "unloaded", message=report.longreprtext)

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            self._write(item.nodeid, "unfinished")

    def pytest_runtest_logreport(self, report: Any) -> None:
        """Set-up, call, subtests and teardown each report, and a failure in any of them decides."""
        outcome = self._outcomes.get(report.nodeid)
        is_subtest = hasattr(report, "context")
        if report.failed and not (outcome and outcome[0] == "failed"):
            outcome = ("failed", report.longreprtext)
        elif not outcome and not is_subtest and (report.skipped or (report.passed and report.when == "call")):
            outcome = (report.outcome, "")
        if outcome:
            self._outcomes[report.nodeid] = outcome
            if report.when == "teardown" or report.failed:
                line = report.location[1]
                self._write(report.nodeid, outcome[0], None if line is None else line + 1, outcome[1])
