"""A pytest plugin that reports each test. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import gc
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import (
    ONLY,
    ONLY_FILES,
    OWNER,
    ResultFile,
    claim,
    expect_tests,
    is_wanted,
    note_running,
    relative,
    release,
)

WORKER = re.compile(r"\A\[gw\d+\] .*\n|'gw\d+' ")
"""Where xdist names the process that a test happened to get."""
GROUP = re.compile(r"@[^\]@]*$")
"""What xdist before 3.9 adds to an id under `--dist loadgroup`. A run of picked tests has none."""
FEW_TESTS = 20
"""So few run sooner in one process than xdist starts its workers."""
_freeze_objects = getattr(gc, "freeze", lambda: None)  # PyPy lacks it


def attach(config_module: Any) -> None:
    config_module.default_plugins += (__name__,)


def pytest_addoption() -> None:
    """Spares pytest's own objects every collection of garbage. The project's code has yet to be loaded."""
    if OWNER not in os.environ:
        _freeze_objects()


def pytest_load_initial_conftests(early_config: Any) -> Any:
    """Switches pytest-cov off for picked tests, whose coverage tells nothing. A wrapper comes before it."""
    if ONLY and OWNER not in os.environ:
        early_config.known_args_namespace.no_cov = True
    yield


pytest_load_initial_conftests.pytest_impl = {"hookwrapper": True}  # type: ignore[attr-defined]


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
        options = vars(config.option)
        self._has_groups = options.get("dist") == "loadgroup" or options.get("loadgroup")

    def identify(self, nodeid: str) -> tuple[str, str]:
        name, separator, rest = nodeid.partition("::")
        rest = GROUP.sub("", rest) if self._has_groups else rest
        if name not in self._paths:
            self._paths[name] = relative(self._root / name)
        return self._paths[name] + separator + rest, self._paths[name]


class Selector:
    def __init__(self, config: Any) -> None:
        self._names = Names(config)
        # One failure must not hide the results of the other tests.
        config.option.continue_on_collection_errors = True
        config.option.maxfail = 0
        if ONLY and len(ONLY["ids"]) <= FEW_TESTS and hasattr(config.option, "dist"):
            config.option.dist = "no"

    def pytest_make_collect_report(self, collector: Any) -> Any:
        """Leaves a file unread if no test in it is wanted, since importing them all can take seconds."""
        from _pytest.nodes import File
        from _pytest.reports import CollectReport

        # pytest ends at once if it is given a test's id and doesn't find that test.
        may_skip = ONLY and isinstance(collector, File) and "::" not in " ".join(collector.config.args)
        # Before pytest 8, a package is a file too, and holds the others.
        if not may_skip or type(collector).__name__ == "Package":
            return None
        is_wanted_file = self._names.identify(collector.nodeid)[1] in ONLY_FILES
        return None if is_wanted_file else CollectReport(collector.nodeid, "passed", None, [])

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if is_wanted(self._names.identify(item.nodeid)[0])]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        note_running(self._names.identify(nodeid)[0])

    def pytest_runtest_logfinish(self) -> None:
        note_running("")

    def pytest_sessionfinish(self, session: Any) -> None:
        # In `pytest a && pytest b`, the tests that were asked for may all be in b.
        if ONLY:
            session.exitstatus = 0
            _freeze_objects()  # every result is in, and collecting garbage would take a fifth of a short run


class Reporter:
    def __init__(self, config: Any) -> None:
        self._names = Names(config)
        self._report = ResultFile()
        self._outcomes: dict[str, str] = {}
        self._failures = 0
        self._listed: Callable[[], None] = lambda: None
        config.add_cleanup(self._report.close)

    def _write(self, nodeid: str, status: str, line: int | None = None, message: str = "") -> None:
        case, path = self._names.identify(nodeid)
        self._report.write(case, status, path, line, WORKER.sub("", message))

    def pytest_sessionstart(self, session: Any) -> None:
        self._listed = expect_tests("pytest")

    def pytest_collection_modifyitems(self) -> None:
        self._listed()

    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        for nodeid in ids:
            self._write(nodeid, "unfinished")
        self._listed()

    # What `pytest.hookimpl(optionalhook=True)` sets. pytest itself can't be imported this early.
    pytest_xdist_node_collection_finished.pytest_impl = {"optionalhook": True}  # type: ignore[attr-defined]

    def pytest_sessionfinish(self, session: Any) -> None:
        """Exits with 0 if every failure has been reported by test.

        A coverage threshold counts as one more.
        """
        if session.exitstatus == 1 and self._failures >= max(1, session.testsfailed):
            session.exitstatus = 0

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._failures += 1
            self._write(report.nodeid, "unloaded", message=report.longreprtext)

    def pytest_collection_finish(self, session: Any) -> None:
        for item in () if session.config.option.collectonly else session.items:
            self._write(item.nodeid, "unfinished")

    def pytest_runtest_logreport(self, report: Any) -> None:
        """Set-up, call, subtests and teardown each report, and a failure in any of them decides."""
        line = None if report.location[1] is None else report.location[1] + 1
        if report.failed:
            self._failures += 1
            self._write(report.nodeid, "failed", line, report.longreprtext)
        elif hasattr(report, "context"):  # a subtest
            if report.skipped:
                self._write(report.nodeid, "skipped", line)
        elif report.skipped or (report.passed and report.when == "call"):
            self._outcomes.setdefault(report.nodeid, report.outcome)
        if report.when == "teardown" and (outcome := self._outcomes.pop(report.nodeid, None)):
            self._write(report.nodeid, outcome, line)
