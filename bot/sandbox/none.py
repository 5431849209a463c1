"""What `sandbox: false` gives: commands run with all of the user's access."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from bot.sandbox import inside
from bot.sandbox.base import PYTHON, ProcessSpec
from bot.sandbox.bridge import Bridge
from bot.sandbox.process import Process, start

_SUPERVISE = (str(PYTHON), "-ISB", str(inside.FOLDER / "supervise.py"))


class NoSandbox:
    """Gives a clean environment and ends the process tree, but hides and protects nothing."""

    remaps_paths = private_network = enforces_read_only = runs_may_overlap = False

    def path_inside(self, path: Path, name: str) -> Path:
        return path

    async def probe(self) -> None:
        pass

    @asynccontextmanager
    async def start(self, spec: ProcessSpec) -> AsyncIterator[Process]:
        async with Bridge() as bridge:
            for port, handler in spec.services.items():
                bridge.serve(socket.create_server(("127.0.0.1", port)), handler)
            lifeline, theirs = socket.socketpair()
            with lifeline:
                with theirs:
                    process = await start(
                        [*_SUPERVISE, str(theirs.fileno()), *spec.argv],
                        spec.environment,
                        cwd=spec.cwd,
                        merge_stderr=spec.merge_stderr,
                        pass_fds=[theirs.fileno()],
                        buffer_bytes=spec.buffer_bytes,
                    )
                try:
                    yield process
                finally:
                    lifeline.close()
                    await process.wait()
                    await process.kill()
