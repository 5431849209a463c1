"""Opening and calling engines in a few words."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from bot.core.config import EngineConfig, Limits
from bot.engines.base import Call
from bot.engines.registry import open_engine
from tests.support.tools import path_with

DONE = {"status": "done", "summary": "Finished."}
PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d4944415478da63f8cfc0f01f00050001ff56c72f0d0000000049454e44ae426082"
)


class Work(BaseModel):
    status: Literal["done", "continue", "blocked", "no_change"]
    summary: str = ""


def real_engine(name, environ, limits=None, **config):
    """One of the project's own pinned programs."""
    environ = {"PATH": path_with(name), **environ}
    return open_engine(EngineConfig(name=name, **config), environ, limits=Limits(**limits or {}))


def call(tree, **changes):
    return Call(
        **{"prompt": "Do it.", "role": "coder", "title": "A task", "answer": Work, **changes}, worktree=tree
    )


async def until(condition, seconds=120):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.05)


def running(command):
    """Whether a process has exactly these arguments."""
    wanted = "".join(f"{word}\0" for word in command.split()).encode()
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if file.read_bytes() == wanted:
                return True
    return False
