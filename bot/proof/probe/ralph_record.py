"""What the Python hooks share: the tests that were asked for, and the file that results go to."""

import json
import os

HERE = os.path.dirname(os.path.abspath(__file__))
OWNER = "RALPH_REPORTING"
MESSAGE_LENGTH = 2000

with open(os.path.join(HERE, "request.json"), encoding="utf-8") as request_file:
    REQUEST = json.load(request_file)
ONLY = REQUEST["only"]
ONLY_IDS = {case.split("[")[0] for case in ONLY["ids"]} if ONLY else set()


def claim():
    """False in a test run that a test has started: its results are not the suite's."""
    if OWNER in os.environ:
        return False
    os.environ[OWNER] = "1"
    return True


def release():
    os.environ.pop(OWNER, None)


def relative(path):
    return os.path.relpath(os.path.realpath(str(path)), os.path.realpath(REQUEST["root"]))


def is_wanted(case, path):
    return not ONLY or case.split("[")[0] in ONLY_IDS or path in ONLY["whole_files"]


class Report:
    """Opened before any test runs, since tests replace `open` and the file system."""

    def __init__(self):
        self._file = open(os.path.join(HERE, "out", f"{os.getpid()}.cases"), "a", encoding="utf-8")
        self._dumps = json.dumps

    def write(self, case, status, path, line=None, message=""):
        record = {"id": case, "status": status, "path": path, "line": line}
        self._file.write(self._dumps(dict(record, message=message[-MESSAGE_LENGTH:])) + "\n")
        self._file.flush()

    def close(self):
        self._file.close()
