"""From the start of the action to Claude Code's first model request, and from `/ralph stop` to its end.

For the action that needs no server, from the job's start to the first test of a pull request.

The shipped workflows run under act. Cold is a machine with nothing of Ralph's on it, so that figure
depends on the way to the package registries. bubblewrap is already there; a hosted runner must install it.
"""

import asyncio
import json
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.table import Row, show
from bot.core.config import CONFIG_PATH, PROVE_WORKFLOW_PATH
from bot.core.workflow import render_prove_workflow
from bot.demo import sample
from bot.demo.github import StandIn
from bot.demo.model import KEY, ModelRequest, Move, ScriptedModel, hang
from tests.support.act import ACTION, Machine
from tests.support.chain import PATIENCE, Chain

WARM_JOBS = 3
ACTION_STARTS = "Run Main Work"
CALLING_TEST = """\
import socket, unittest

class Began(unittest.TestCase):
    def test_began(self):
        with socket.create_connection(("127.0.0.1", {port})) as connection:
            connection.sendall(b"!")
"""


async def one_job(chain: Chain, model: ScriptedModel) -> tuple[float, float]:
    """Seconds until the model is asked, and until the agent hangs up after a stop."""
    times: dict[str, float] = {}

    async def think_forever(request: ModelRequest) -> Move:
        times["asked"] = time.perf_counter()
        try:
            return await hang(request)
        finally:
            times["hung up"] = time.perf_counter()

    model.load([think_forever])
    earlier = len(chain.repo.runs)
    issue = chain.label()
    await chain.github.until(lambda: any(ACTION_STARTS in run.log for run in chain.repo.runs[earlier:]))
    started = time.perf_counter()
    await chain.github.until(lambda: "asked" in times, PATIENCE)
    stopped = time.perf_counter()
    issue.comment("/ralph stop")
    await chain.until_ended()
    return times["asked"] - started, times["hung up"] - stopped


async def first_test(folder: Path) -> float:
    """Seconds until a test runs. From inside its sandbox, the test says so on a port."""
    machine, heard = Machine(folder / "proving-machine"), []

    async def listen(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if await reader.read(1):
            heard.append(time.perf_counter())
        writer.close()

    async with (
        StandIn(folder / "proving-github") as github,
        await asyncio.start_server(listen, "127.0.0.1", 0) as server,
    ):
        port = server.sockets[0].getsockname()[1]
        own = {
            "test_began.py": CALLING_TEST.format(port=port),
            CONFIG_PATH: json.dumps(sample.CONFIG | {"network": {"ports": [port]}}),
            PROVE_WORKFLOW_PATH: render_prove_workflow(ACTION),
        }
        repo = github.create_repository(sample.NAME, sample.FILES | own)
        repo.push("fix", sample.FIXED)
        pull, started = repo.open_pull("fix", sample.TITLE), time.perf_counter()
        job = await machine.play_for(pull)
    assert heard, job.log
    return heard[0] - started


async def measure(folder: Path) -> list[Row]:
    machine = Machine(folder / "machine")
    async with StandIn(folder / "github") as github, Chain(github, folder) as chain, ScriptedModel() as model:
        chain.create_repository({"engine": {"name": "claude", "base_url": model.url}})
        github.on_dispatch = lambda run: machine.play(run, {"ANTHROPIC_API_KEY": KEY})
        jobs = [await one_job(chain, model) for _ in range(1 + WARM_JOBS)]
    (cold, *warm), stops = zip(*jobs, strict=True)
    return [
        ("Action start to first model request, cold", "25 s", f"{cold:.1f} s"),
        (f"The same, warm (median of {WARM_JOBS})", "4 s", f"{statistics.median(warm):.1f} s"),
        (f"Stop comment to the agent's end (worst of {len(stops)})", "5 s", f"{max(stops):.1f} s"),
        ("Proving action: job start to first test, cold", "10 s", f"{await first_test(folder):.1f} s"),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        show("The action", asyncio.run(measure(Path(temporary))))
