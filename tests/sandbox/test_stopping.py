"""A stop at any moment ends every process, also just as a sandbox starts."""

import asyncio
import random
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.repos import open_workspace

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("sandbox", [True, False], ids=["bubblewrap", "none"])]

FILES = {"README.md": "A project\n"}


def marked_command(mark):
    """The supervisor, bubblewrap and each shell all have `mark` among their arguments."""
    return f"setsid sh -c 'sleep 20; : {mark}' & sleep 20; :"


def running_with(mark):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [file.parent.name] * (mark.encode() in file.read_bytes())
    return found


async def test_a_stop_leaves_nothing_running(tmp_path, sandbox):
    moments, mark = random.Random(1), uuid.uuid4().hex
    async with (
        open_workspace(tmp_path, FILES, {"sandbox": sandbox}) as workspace,
        workspace.worktree(workspace.base) as tree,
    ):
        started = time.monotonic()
        await tree.run("true")
        start_up = time.monotonic() - started
        for _ in range(40):
            task = asyncio.create_task(tree.run(marked_command(mark)))
            for _ in range(moments.randrange(6)):
                await asyncio.sleep(0)
            # The loop may be busy while the processes start, or free.
            if moments.random() < 0.5:
                time.sleep(moments.uniform(0, start_up))
            else:
                await asyncio.sleep(moments.uniform(0, start_up))
            for _ in range(moments.randint(1, 3)):
                task.cancel()
                await asyncio.sleep(0)
            await asyncio.wait([task])
            assert task.cancelled() and running_with(mark) == []


STARTING_MANY = """
import asyncio, os, pathlib, sys
from tests.sandbox.test_stopping import FILES, marked_command, open_workspace

async def main():
    async with (
        open_workspace(pathlib.Path(sys.argv[1]), FILES, {"sandbox": sys.argv[2] == "True"}) as workspace,
        workspace.worktree(workspace.base) as tree,
    ):
        command, tasks = marked_command(input()), []
        for _ in range(15):
            tasks.append(asyncio.create_task(tree.run(command)))
            await asyncio.sleep(0.004)
        os.kill(os.getpid(), 9)
asyncio.run(main())
"""


def test_killing_ralph_ends_commands_at_every_stage_of_their_start(tmp_path, sandbox):
    mark = uuid.uuid4().hex
    command = [sys.executable, "-c", STARTING_MANY, tmp_path, str(sandbox)]
    assert subprocess.run(command, cwd=Path(__file__).parents[2], input=mark, text=True).returncode == -9
    deadline = time.monotonic() + 15  # before the commands would end by themselves
    while running_with(mark) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert running_with(mark) == []
