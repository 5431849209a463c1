"""Records which test executes which mark. The marked sources call `hit`."""

from __future__ import annotations

import os

RUNNING_TEST = "RALPH_TEST"

# Taken now, since tests replace the functions of `os`.
_open, _write, _close, _environ = os.open, os.write, os.close, os.environ
_FILE = f"{__file__.rpartition('/')[0]}/marks/{os.getpid()}.python"
_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_APPEND

_test = _environ.get(RUNNING_TEST, "")
_seen: set[int] = set()


def start(case: str) -> None:
    """Names the running test, also to the processes that it starts. Empty between tests."""
    global _test
    _test = _environ[RUNNING_TEST] = case.partition("[")[0].replace("::", "\t", 1)
    _seen.clear()


def hit(mark: int) -> None:
    if mark not in _seen:
        _seen.add(mark)
        file = _open(_FILE, _FLAGS)
        _write(file, f"{mark}\t{_test}\n".encode(errors="replace"))
        _close(file)
