"""A pytest plugin that reports each test. PYTEST_DONT_REWRITE"""

import os

import ralph_record as record


def attach(config_module):
    config_module.default_plugins += (__name__,)


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        config.pluginmanager.register(Selector(config))
    elif record.claim():
        config.add_cleanup(record.release)
        config.pluginmanager.register(Selector(config))
        config.pluginmanager.register(Reporter(config))


def identify(config, nodeid):
    """The test's id and file, both from the repository's root."""
    name, separator, rest = nodeid.partition("::")
    path = record.relative(os.path.join(str(getattr(config, "rootpath", None) or config.rootdir), name))
    return path + separator + rest, path


class Selector:
    def __init__(self, config):
        self.config = config
        # One failure must not hide the results of the other tests.
        config.option.continue_on_collection_errors = True
        config.option.maxfail = 0

    def pytest_collection_modifyitems(self, items):
        if record.ONLY:
            items[:] = [item for item in items if record.is_wanted(*identify(self.config, item.nodeid))]

    def pytest_sessionfinish(self, session):
        # In `pytest a && pytest b`, the tests that were asked for may all be in b.
        if record.ONLY:
            session.exitstatus = 0


class Reporter:
    def __init__(self, config):
        self.config = config
        self.report = record.Report()
        self.outcomes = {}
        config.add_cleanup(self.report.close)

    def write(self, nodeid, status, line=None, message=""):
        case, path = identify(self.config, nodeid)
        self.report.write(case, status, path, line, message)

    def pytest_collectreport(self, report):
        if report.failed:
            self.write(report.nodeid, "unloaded", message=report.longreprtext)

    def pytest_collection_finish(self, session):
        for item in session.items:
            self.write(item.nodeid, "unfinished")

    def pytest_runtest_logreport(self, report):
        """Set-up, call, subtests and teardown each report; the first that doesn't pass decides."""
        outcome = self.outcomes.get(report.nodeid)
        if outcome is None or outcome[0] != "failed":
            if report.failed:
                outcome = ("failed", report.longreprtext)
            elif report.skipped and not hasattr(report, "context"):
                outcome = ("skipped", "")
            elif report.passed and report.when == "call":
                outcome = outcome or ("passed", "")
            self.outcomes[report.nodeid] = outcome
        if outcome and (report.when == "teardown" or report.failed):
            line = report.location[1]
            self.write(report.nodeid, outcome[0], None if line is None else line + 1, outcome[1])
