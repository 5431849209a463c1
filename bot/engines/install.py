"""Installs an agent program or the browser tool at its pinned version, in Ralph's own folder."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from bot.core.errors import Halt
from bot.core.home import ralph_home
from bot.core.outcomes import Outcome

PINS = Path(__file__).with_name("pins")
BROWSER = "agent-browser"
INSTALL_SECONDS = 900
# What npm needs in order to reach the user's registry. Install scripts get nothing else, so no key or token.
FOR_NPM = ("PATH", "HOME", "TMPDIR", "NODE_EXTRA_CA_CERTS", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
FOR_NPM_PREFIXES = ("NPM_CONFIG_", "SSL_CERT_")


def pinned() -> list[str]:
    return sorted(folder.name for folder in PINS.iterdir())


def own_program(name: str) -> Path | None:
    """Ralph's own install of the pinned version, if there is one."""
    program = _folder(name) / "node_modules/.bin" / name if name in pinned() else None
    return program if program and program.exists() else None


def find_program(name: str, environ: Mapping[str, str]) -> Path | None:
    """Ralph's own install, or else the user's."""
    on_path = shutil.which(name, path=environ.get("PATH", os.defpath))
    return own_program(name) or (Path(on_path).absolute() if on_path else None)


def install(name: str, environ: Mapping[str, str]) -> Path | None:
    """Blocks until the program is there, and gives its path. None for a name that has no pin.

    It is built aside and then renamed, so an interrupted or concurrent install leaves nothing broken.
    """
    if name not in pinned() or own_program(name):
        return own_program(name)
    npm = shutil.which("npm", path=environ.get("PATH", os.defpath))
    if npm is None:
        raise _failed(name, "npm was not found.", "Install Node.js 22 or newer.")
    folder = _folder(name)
    variables = {
        key: value
        for key, value in environ.items()
        if key.upper() in FOR_NPM or key.upper().startswith(FOR_NPM_PREFIXES)
    }
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".new-", dir=folder.parent) as scratch:
            draft = shutil.copytree(PINS / name, Path(scratch, name))
            subprocess.run(
                [npm, "ci", "--no-audit", "--no-fund", "--prefer-offline"],
                cwd=draft,
                env=variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=INSTALL_SECONDS,
                check=True,
            )
            if not own_program(name):
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)
    except subprocess.CalledProcessError as error:
        fix = "Check the network and that Node.js is version 22 or newer, then retry."
        raise _failed(name, "`npm ci` failed.", fix, error.stderr[-4000:]) from None
    except (OSError, subprocess.TimeoutExpired) as error:
        if not own_program(name):
            raise _failed(name, f"{error}.", "Check RALPH_HOME and the network, then retry.") from None
    return own_program(name)


def _folder(name: str) -> Path:
    digest = hashlib.sha256((PINS / name / "package-lock.json").read_bytes()).hexdigest()
    return ralph_home() / "programs" / f"{name}-{digest[:12]}"


def _failed(name: str, cause: str, fix: str, log: str = "") -> Halt:
    return Halt(Outcome.BLOCKED, "engine_missing", f"Could not install {name}: {cause}", fix, log)
