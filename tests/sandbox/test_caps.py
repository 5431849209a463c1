"""The caps, with small limits and programs that stop by themselves."""

import json
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from bot.workspace import SetUpFailed
from tests.support.repos import open_workspace
from tests.support.tools import tool

pytestmark = pytest.mark.slow

FILES = {"app.py": "VALUE = 1\n", "history.log": ""}
HOLD = "import time; data = b'x' * {} * 2**20; {}time.sleep({})"
THREADS = (
    "import threading, time; [threading.Thread(target=time.sleep, args=[30]).start() for _ in range(45)]"
)


@asynccontextmanager
async def capped(tmp_path, sandbox=True, **limits):
    async with (
        open_workspace(tmp_path, FILES, {"limits": limits, "sandbox": sandbox}) as workspace,
        workspace.worktree(workspace.base) as tree,
    ):
        yield tree


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["python3", "-c", HOLD.format(150, "", 30)], "more than 100 MB of memory"),
        (f'for _ in 1 2 3 4; do setsid python3 -c "{HOLD.format(40, "", 30)}" & done; sleep 30', "100 MB"),
        ("for _ in $(seq 45); do sleep 30 & done; wait", "more than 30 processes"),
        (["python3", "-c", THREADS], "more than 30 processes and threads"),
        ("head -c 3M /dev/zero >out.log", "cap of 2 MB (`limits.file_size_mb`). Ralph deleted `out.log`."),
        ("python3 -c \"open('out.log', 'w').write('x' * 3000000)\"; true", "Ralph deleted `out.log`."),
        ("for n in $(seq 30); do head -c 1M /dev/zero >/tmp/$n; done; sleep 30", "filled /tmp with 25 MB"),
        ("for n in $(seq 30); do head -c 1M /dev/zero >/dev/shm/$n; done; sleep 30", "filled /dev/shm"),
    ],
    ids=["memory", "memory of many", "processes", "threads", "file", "file, ignored", "/tmp", "/dev/shm"],
)
async def test_a_command_past_a_cap_ends_with_its_cause(tmp_path, command, cause):
    async with capped(tmp_path, memory_mb=100, processes=30, file_size_mb=2) as tree:
        done = await tree.run(command, log=tmp_path / "log")
        assert cause in done.cap and not done.ok and not done.timed_out
        assert done.output.endswith(f"{done.cap}\n") and done.cap in (tmp_path / "log").read_text()
        assert tree.files.read("out.log") is None
        assert (await tree.run("true")).ok


async def test_the_caps_hold_without_a_sandbox(tmp_path):
    async with capped(tmp_path, sandbox=False, memory_mb=100) as tree:
        assert "100 MB of memory" in (await tree.run(["python3", "-c", HOLD.format(150, "", 30)])).cap


async def test_memory_that_forks_share_counts_once(tmp_path):
    async with capped(tmp_path, memory_mb=100) as tree:
        done = await tree.run(["python3", "-c", HOLD.format(50, "import os; os.fork(); os.fork(); ", 0.7)])
    assert done.ok, done.output


async def test_a_tracked_file_at_the_cap_is_not_deleted(tmp_path):
    async with capped(tmp_path, file_size_mb=1) as tree:
        done = await tree.run("head -c 2M /dev/zero >history.log")
        assert "deleted" not in done.cap and len(tree.files.read("history.log")) == 2**20


async def test_a_set_up_that_hits_a_cap_says_so(tmp_path):
    config = {"commands": {"setup": "head -c 2M /dev/zero >big"}, "limits": {"file_size_mb": 1}}
    async with open_workspace(tmp_path, FILES, config) as workspace:
        with pytest.raises(SetUpFailed, match=r"cut short.*limits\.file_size_mb"):
            async with workspace.worktree(workspace.base):
                pass


async def test_by_default_everything_is_capped(tmp_path):
    async with capped(tmp_path) as tree:
        done = await tree.run("ulimit -f; ulimit -u; cat /proc/self/oom_score_adj; touch /dev/new")
    *numbers, refusal = done.output.splitlines()
    assert all(map(str.isdigit, numbers)) and numbers[2] == "1000" and "Read-only" in refusal


@pytest.mark.parametrize(
    ("program", "script"),
    [
        ("node", """node -e 'new WebAssembly.Memory({initial: 1}); console.log("started")'"""),
        ("go", "go version >/dev/null && echo started"),
        ("java", "java -version 2>/dev/null && echo started"),
        ("chromium", "chromium --headless --no-sandbox --dump-dom data:,started 2>/dev/null"),
    ],
    ids=["node", "go", "java", "chromium"],
)
async def test_programs_that_reserve_much_memory_start_under_the_defaults(tmp_path, program, script):
    path = f"{Path(tool(program)).parent}:/usr/bin:/bin"
    async with (
        open_workspace(tmp_path, FILES, environ={"PATH": path}) as workspace,
        workspace.worktree(workspace.base, setup=False) as tree,
    ):
        done = await tree.run(script)
    assert done.ok and "started" in done.output, done.output


ON_A_SMALL_DISK = """
import asyncio, json, pathlib, sys
from tests.sandbox.test_caps import capped

async def main():
    async with capped(pathlib.Path(sys.argv[1])) as tree:
        async with tree.spawn(f"echo 'VALUE = 2' >app.py; echo new >new.py; {sys.argv[2]}") as agent:
            await agent.wait()
        changes = await tree._context.repository.changes(tree.commit, await tree.snapshot())
        print(json.dumps([" ".join(tree.take_cap_notices()), [entry.path for entry in changes]]))
asyncio.run(main())
"""


@pytest.mark.parametrize(
    ("writer", "cause"),
    [
        ("head -c 60M /dev/urandom >debug.log; true", "file_size_mb`). Ralph deleted"),
        (
            "for n in $(seq 60); do head -c 1M /dev/urandom >debug.$n; done",
            "disk_reserve_mb`). Ralph deleted",
        ),
        ("for n in $(seq 60); do fallocate -l 1M ~/cache.$n; done; true", "disk_reserve_mb`). Ralph deleted"),
        ("head -c 13M /dev/urandom >debug.log", "lack of room on the disk: `debug.log`"),
    ],
    ids=["one log", "many logs", "all at once", "no room for the snapshot"],
)
def test_an_agent_that_fills_the_disk_keeps_its_fix(tmp_path, writer, cause):
    """The disk is 40 MB of memory that only this test's process sees."""
    disk = [tool("bwrap"), "--dev-bind", "/", "/", "--size", str(40 * 2**20), "--tmpfs", tmp_path]
    command = [*disk, sys.executable, "-c", ON_A_SMALL_DISK, tmp_path, writer]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    cap, changed = json.loads(done.stdout)
    assert cause in cap
    # The log that was being written may have been too small to delete.
    assert changed[0] == "app.py" and changed[-1] == "new.py" and len(changed) <= 3
