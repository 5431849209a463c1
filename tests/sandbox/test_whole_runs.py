"""What a person sees when a cap is hit, a reset fails or a test prints a secret."""

import base64
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from bot.sandbox.bridge import free_port
from tests.proof.support import PYTEST
from tests.support.agents import COMMANDS, FIXED, NO_GATES, agent, environment, project
from tests.support.repos import git
from tests.support.tools import tool

pytestmark = pytest.mark.slow

ONE_ATTEMPT = {"limits": {"max_retries": 0}, "critique": False}
SECRET = "Zk3fQ9vLx2Tb7RmWc4Hn8YpJd6Gs1AeU5oKi0tXw"
PRINTS_THE_SECRET = """
import base64, os

def test_login():
    print("Basic", base64.b64encode(f"api:{os.environ['PAYMENT']}".encode()).decode())
    assert os.environ["PAYMENT"] == "another"
"""


def ralph_run(checkout, around=(), **variables):
    config = ["--config", checkout / ".github/ralph.yml"]  # named by the user, so it needs no consent
    command = [*around, sys.executable, "-m", "bot", "run", "--json", *config, "Make add add"]
    done = subprocess.run(command, cwd=checkout, env=environment(**variables), capture_output=True, text=True)
    assert done.stdout and "Traceback" not in done.stderr, done.stderr
    return json.loads(done.stdout), done.stdout + done.stderr


def test_a_fix_survives_the_log_that_fills_the_disk(tmp_path):
    worker = "fix(); os.system('head -c 60M /dev/urandom >debug.log')"
    checkout = project(tmp_path, agent(tmp_path, worker), **NO_GATES, **ONE_ATTEMPT)
    (home := tmp_path / "small").mkdir()
    small_disk = [tool("bwrap"), "--dev-bind", "/", "/", "--size", str(40 * 2**20), "--tmpfs", home]

    result, shown = ralph_run(checkout, small_disk, RALPH_HOME=str(home))

    assert "limits.file_size_mb" in shown
    assert git(checkout, "show", f"{result['branch']}:calc.py") == FIXED.strip()
    assert "debug.log" not in git(checkout, "ls-tree", result["branch"])


def test_a_failing_reset_shows_its_output(tmp_path):
    commands = COMMANDS | {"reset": "echo the database is down; exit 4"}
    checkout = project(
        tmp_path, agent(tmp_path, "fix()"), commands=commands, network={"ports": [free_port()]}, **ONE_ATTEMPT
    )

    result, shown = ralph_run(checkout)

    assert result["outcome"] not in ("error", "verified") and "the database is down" in shown, shown


def test_no_piece_of_a_printed_secret_is_shown_or_stored(tmp_path):
    worker = f"fix(); write('tests/test_login.py', {PRINTS_THE_SECRET!r})"
    commands = COMMANDS | {"test": PYTEST}  # it shortens the values that it prints
    checkout = project(
        tmp_path, agent(tmp_path, worker), commands=commands, secrets=["PAYMENT"], **ONE_ATTEMPT
    )

    _, shown = ralph_run(checkout, PAYMENT=SECRET)

    files = [path for path in Path(os.environ["RALPH_HOME"]).rglob("*") if path.is_file()]
    everything = shown + "".join(
        path.read_text(errors="replace") for path in files if "worktrees-" not in str(path)
    )
    assert "Basic YXBpO" in everything and "assert '***' == 'another'" in everything
    for spelling in (SECRET, base64.b64encode(f"api:{SECRET}".encode()).decode()[6:]):
        assert not any(spelling[start : start + 8] in everything for start in range(len(spelling) - 8))


def test_an_agent_past_the_memory_cap_keeps_its_fix(tmp_path):
    worker = "fix(); data = b'x' * 150 * 2**20; time.sleep(30)"
    limits = {"max_retries": 0, "memory_mb": 100}
    checkout = project(tmp_path, agent(tmp_path, worker), **NO_GATES, limits=limits, critique=False)

    result, _ = ralph_run(checkout)

    assert "more than 100 MB of memory" in result["reason"]
    assert git(checkout, "show", f"{result['branch']}:calc.py") == FIXED.strip()
