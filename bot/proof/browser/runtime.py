"""What a browser check needs from the machine: Chromium, Playwright and Pillow, and a display if headed."""

import asyncio
import os
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import cache_from_source, find_spec
from pathlib import Path

from bot.core.errors import Halt
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.sandbox import PYTHON, Mount
from bot.sandbox.environment import home_of
from bot.sandbox.process import running
from bot.workspace import Workspace

INSTALLER = "RALPH_BROWSER_INSTALLER"
"""Set by the action: a script that installs the libraries from their lock, and prints the folder."""
INSTALL_SECONDS = 600
INSIDE = Path(__file__).with_name("inside")

_PROGRAMS = ("chromium", "google-chrome", "google-chrome-stable", "chromium-browser")
_ON_MACOS = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
_LIBRARIES = ("playwright", "greenlet", "PIL")


class BrowserUnavailable(Halt):
    """No check can run here, whatever the change is."""

    def __init__(self, code: Reason, reason: str, fix: str, log: str = "") -> None:
        super().__init__(Outcome.NEEDS_REVIEW, code, reason, fix, log)


@dataclass(frozen=True)
class BrowserRuntime:
    chromium: Path
    libraries: list[Path]
    mounts: list[Mount]
    variables: dict[str, str]


def program(name: str, libraries: list[Path]) -> list[str | Path]:
    """The command for one of the modules of `inside`. It needs `Mount(INSIDE)`."""
    opening = f"import sys; sys.path += sys.argv[1:]; from inside.{name} import main; main()"
    return [PYTHON, "-ISB", "-c", opening, INSIDE.parent, *libraries]


def find_chromium(environ: Mapping[str, str]) -> Path | None:
    found = (shutil.which(name, path=environ.get("PATH", os.defpath)) for name in (*_PROGRAMS, _ON_MACOS))
    # A snap can't start in a sandbox.
    return next((Path(path).absolute() for path in found if path and not path.startswith("/snap/")), None)


async def find_runtime(workspace: Workspace) -> BrowserRuntime:
    environ = workspace.environ
    if not (chromium := find_chromium(environ)):
        fix = "Install Chromium or Google Chrome, for example with `sudo apt-get install chromium`."
        raise BrowserUnavailable(Reason.NO_CHROMIUM, "Chromium was not found.", fix)
    variables, mounts = _display(environ) if workspace.config.browser.headed else ({}, [])
    libraries = await _own_libraries() or await _installed_libraries(environ)
    mounts += [Mount(INSIDE), *map(Mount, libraries), *workspace.mounts_for(chromium)]
    # The repository's `env` is for its own programs, and Playwright runs on Node.
    return BrowserRuntime(chromium, libraries, mounts, variables | {"NODE_OPTIONS": ""})


def _display(environ: Mapping[str, str]) -> tuple[dict[str, str], list[Mount]]:
    if sys.platform != "linux":
        return {}, []
    if not (display := environ.get("DISPLAY")):
        fix = "Set DISPLAY, or leave out `browser.headed` and `--browser-headed`."
        raise BrowserUnavailable(
            Reason.NO_DISPLAY, "A headed browser needs a display, and there is none.", fix
        )
    key = Path(environ.get("XAUTHORITY") or home_of(environ) / ".Xauthority")
    files = [Path(f"/tmp/.X11-unix/X{display.rpartition(':')[2].partition('.')[0]}"), key]
    # A key is filed under the machine's name, and the sandbox has another.
    variables = {"DISPLAY": display, "XAUTHORITY": str(key), "XAUTHLOCALHOSTNAME": os.uname().nodename}
    return variables, [Mount(file) for file in files if file.exists()]


async def _own_libraries() -> list[Path]:
    """Found without importing them: only the sandbox does that."""
    packages = [Path(spec.origin).parent for name in _LIBRARIES if (spec := find_spec(name)) and spec.origin]
    if len(packages) < len(_LIBRARIES):
        return []
    # Some installers leave compiling to the first import, and the sandbox can't keep the result.
    for package in packages:
        if not Path(cache_from_source(str(package / "__init__.py"))).exists() and os.access(package, os.W_OK):
            await _output_of([str(PYTHON), "-IS", "-m", "compileall", "-qq", str(package)], {})
    return list(dict.fromkeys(package.parent for package in packages))


async def _installed_libraries(environ: Mapping[str, str]) -> list[Path]:
    if not (installer := environ.get(INSTALLER)):
        raise BrowserUnavailable(
            Reason.NO_PLAYWRIGHT, "Playwright is not installed.", "Install Ralph again, in full."
        )
    succeeded, output = await _output_of(["bash", installer, "browser"], environ)
    if not succeeded:
        fix = "Check that the runner can reach the package index."
        raise BrowserUnavailable(
            Reason.NO_PLAYWRIGHT, "Playwright could not be installed.", fix, output[-4000:]
        )
    return [Path(output.splitlines()[-1])]


async def _output_of(argv: list[str], environ: Mapping[str, str]) -> tuple[bool, str]:
    async with running(argv, environ, merge_stderr=True) as process:
        with suppress(TimeoutError):
            async with asyncio.timeout(INSTALL_SECONDS):
                output = await process.stdout.read()
                return await process.wait() == 0, output.decode(errors="replace")
        return False, f"It took more than {INSTALL_SECONDS} s."
