"""How fast a call ends when it must, on the real agent programs against the scripted model."""

import asyncio
import tempfile
import time
from pathlib import Path

from benchmarks.table import Row, show
from bot.demo.model import ScriptedModel, hang
from bot.workspace import Worktree
from tests.support.engines import call, real_engine, until
from tests.support.repos import open_workspace
from tests.support.tools import ENGINES, find


async def measure(name: str, tree: Worktree) -> list[Row]:
    async with ScriptedModel([hang]) as model:
        engine = real_engine(name, model.environ)
        task = asyncio.create_task(engine.call(call(tree)))
        await until(lambda: model.requests)
        started = time.perf_counter()
        task.cancel()
        await asyncio.wait([task])
        stop = time.perf_counter() - started

        model.key = "another-key"
        started = time.perf_counter()
        reply = await engine.call(call(tree))
        bad_key = time.perf_counter() - started
    assert reply.failure.kind == "bad_key", reply
    return [
        (f"{name}: start to a bad key's failure", "10 s", f"{bad_key:.1f} s"),
        (f"{name}: stop to no process left", "", f"{stop * 1000:.0f} ms"),
    ]


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        async with (
            open_workspace(Path(folder), {"README.md": ""}) as workspace,
            workspace.worktree(workspace.base, setup=False) as tree,
        ):
            show("Engines", [row for name in filter(find, ENGINES) for row in await measure(name, tree)])


if __name__ == "__main__":
    asyncio.run(main())
