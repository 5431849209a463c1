"""Runs untrusted commands with only the files and the network that they are given."""

import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.sandbox.base import Mount, ProcessSpec, Sandbox, SandboxUnavailable
from bot.sandbox.bubblewrap import Bubblewrap
from bot.sandbox.process import PYTHON

__all__ = ["PYTHON", "Mount", "ProcessSpec", "Sandbox", "SandboxUnavailable", "make_sandbox", "probe_sandbox"]


def make_sandbox(
    search_path: str, folder: Path, hidden: Iterable[Path] = (), certificates: Iterable[Path] = ()
) -> Sandbox:
    """The sandbox for this machine. It keeps its own files in `folder`, and never shows `hidden`."""
    return Bubblewrap(search_path, folder, hidden, certificates)


async def probe_sandbox() -> None:
    """Raises `SandboxUnavailable` if this machine can't start a sandbox."""
    with TemporaryDirectory() as folder:
        await make_sandbox(os.environ.get("PATH", ""), Path(folder)).probe()
