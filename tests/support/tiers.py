"""The two tiers of tests: quick ones, which `make check` runs, and those marked `slow`.

A quick test may run git, and no other program. It listens on no socket and uses nothing that
`make tools` installs. One that tries fails, so a slow test can't end up in the quick tier.
"""

import socket
import subprocess
from pathlib import Path

import pytest

SLOW_FIXTURES = {"github", "postgres", "aiohttp_server"}
"""A test that uses one of these, directly or through another fixture, needs no marker of its own."""

_refusals = None
"""What the running quick test has been refused. None in a slow test, and outside pytest."""


def require_slow(action):
    """Fails the running test unless it is marked `slow`."""
    if _refusals is not None:
        _refusals.append(f"A quick test may not {action}. Mark it with @pytest.mark.slow.")
        pytest.fail(_refusals[-1])


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(config, items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames) or _uses_postgres(item, config):
            item.add_marker("slow")


def _uses_postgres(item, config):
    """`database_url` asks for the `postgres` fixture only while it runs, so its parameter has to tell."""
    if "database_url" not in item.fixturenames:
        return False
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return config.getoption("--postgres") or parameters.get("database_url") == "postgresql"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Watches a quick test, with the set-up and teardown of its fixtures."""
    if item.get_closest_marker("slow"):
        return (yield)
    start = subprocess.Popen.__init__

    def start_only_git(self, args, *rest, **options):
        command = args[4:] if "supervise.py" in str(args[2:3]) else args  # Ralph's supervisor runs a fetch
        program = Path(command[0] if isinstance(command, list | tuple) else command).name
        if program != "git":
            require_slow(f"start {program}")
        start(self, args, *rest, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(globals(), "_refusals", [])
        patch.setattr(subprocess.Popen, "__init__", start_only_git)
        patch.setattr(socket.socket, "listen", lambda *_: require_slow("listen on a socket"))
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Fails a test that passed although it was refused something, as in a task that nobody awaited."""
    result = yield
    if _refusals:
        pytest.fail(_refusals[0])
    return result
