"""Parses many files at once, on every core and off the event loop."""

import asyncio
import os
import pickle
import sys
from pathlib import Path

from bot.codemap.languages import read_outline
from bot.codemap.outline import Outline
from bot.sandbox.process import running

Source = tuple[str, bytes]
"""A file's suffix and content."""

BYTES_PER_WORKER = 300_000
"""The least source worth a process: less is parsed in the time that one takes to start."""
MAX_WORKERS = 8
_PACKAGE_ROOT = Path(__file__).resolve().parents[2]


async def parse(sources: list[Source]) -> list[Outline]:
    size = sum(len(content) for _, content in sources)
    workers = min(size // BYTES_PER_WORKER, os.cpu_count() or 1, MAX_WORKERS)
    if not workers:
        return await asyncio.to_thread(lambda: [read_outline(*source) for source in sources])
    shares = await asyncio.gather(*(_in_worker(sources[first::workers]) for first in range(workers)))
    return [shares[index % workers][index // workers] for index in range(len(sources))]


async def _in_worker(sources: list[Source]) -> list[Outline]:
    """Parses in a new process. `multiprocessing` would run the caller's main script again."""
    search_path = os.pathsep.join([str(_PACKAGE_ROOT), *filter(os.path.isabs, sys.path)])
    argv = [sys.executable, "-PS", "-m", "bot.codemap.worker"]
    async with running(argv, {"PYTHONPATH": search_path}) as process:
        process.send_all(pickle.dumps(sources))
        output, errors = await asyncio.gather(process.stdout.read(), process.stderr.read())
        if await process.wait():
            raise RuntimeError(f"The code map's parser failed: {errors[-1000:].decode(errors='replace')}")
    outlines: list[Outline] = pickle.loads(output)
    return outlines
