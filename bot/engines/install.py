"""Finds an agent program or the browser tool, or installs its pinned version in Ralph's own folder."""

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from bot.core.errors import Halt
from bot.core.home import ralph_home
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason

PINS = Path(__file__).with_name("pins")
BROWSER = "agent-browser"
INSTALL_SECONDS = 900
NODE_FOR_INSTALLS = 22
# What npm needs in order to reach the user's registry. Install scripts get nothing else, so no key or token.
FOR_NPM = ("PATH", "HOME", "TMPDIR", "NODE_EXTRA_CA_CERTS", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
FOR_NPM_PREFIXES = ("NPM_CONFIG_", "SSL_CERT_")


def pinned() -> list[str]:
    return sorted(folder.name for folder in PINS.iterdir())


def own_program(name: str) -> Path | None:
    """Ralph's own install of the pinned version, if there is one."""
    program = _folder(name) / "node_modules/.bin" / name if name in pinned() else None
    return program if program and program.exists() else None


def command_for(name: str, title: str, oldest_node: int, environ: Mapping[str, str]) -> list[str]:
    """The command for Ralph's own install, or else the user's. A script gets the user's Node.js."""
    found = own_program(name) or shutil.which(name, path=environ.get("PATH", os.defpath))
    if found is None:
        fix = (
            f"Run `ralph install {name}`."
            if name in pinned()
            else f"Install it, so that `{name}` is on PATH."
        )
        raise Halt(Outcome.BLOCKED, Reason.ENGINE_MISSING, f"{title} is not installed.", fix)
    path = Path(found).absolute()
    with path.open("rb") as file:
        if not file.readline(100).startswith(b"#!/usr/bin/env node"):
            return [str(path)]
    if node := _find_node(oldest_node, environ):
        return [str(node), str(path)]
    raise Halt(
        Outcome.BLOCKED,
        Reason.ENGINE_MISSING,
        f"{title} needs Node.js {oldest_node} or newer.",
        "Put it on PATH. On GitHub, add actions/setup-node before Ralph's step in the workflow.",
    )


def install(name: str, environ: Mapping[str, str]) -> Path | None:
    """Installs the pinned program and gives its path, or None for a name that has no pin.

    It is built aside and then renamed, so an interrupted or concurrent install leaves nothing broken.
    """
    if name not in pinned() or own_program(name):
        return own_program(name)
    variables = {
        key: value
        for key, value in environ.items()
        if key.upper() in FOR_NPM or key.upper().startswith(FOR_NPM_PREFIXES)
    }
    if node := _find_node(NODE_FOR_INSTALLS, environ):
        variables["PATH"] = os.pathsep.join([str(node.parent), *os.get_exec_path(environ)])
    if not shutil.which("npm", path=variables.get("PATH", os.defpath)):
        raise _failed(name, "npm was not found.", f"Install Node.js {NODE_FOR_INSTALLS} or newer.")
    folder = _folder(name)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".new-", dir=folder.parent) as scratch:
            draft = shutil.copytree(PINS / name, Path(scratch, name))
            _build(name, draft, variables)
            if not own_program(name):
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)
    except (OSError, subprocess.TimeoutExpired) as error:
        if not own_program(name):
            raise _failed(name, f"{error}.", "Check RALPH_HOME and the network, then retry.") from None
    return own_program(name)


def _build(name: str, draft: Path, variables: Mapping[str, str]) -> None:
    npm = _run(
        ["npm", "ci", "--no-audit", "--no-fund", "--prefer-offline", "--include=optional"], variables, draft
    )
    if npm.returncode:
        fix = f"Check the network and that Node.js is version {NODE_FOR_INSTALLS} or newer, then retry."
        raise _failed(name, "`npm ci` failed.", fix, npm.stderr[-4000:])
    # The script puts the native program in place, and npm reports success even if it was told to skip that.
    if "allowScripts" in json.loads((draft / "package.json").read_bytes()):
        trial = _run(
            ["/bin/sh", "-c", f"node_modules/.bin/{name} --version"],
            {**variables, "HOME": str(draft.parent)},
            draft,
        )
        if trial.returncode:
            fix = "If npm's settings have `ignore-scripts`, retry with npm_config_ignore_scripts=false."
            raise _failed(name, "it doesn't start.", fix, trial.stderr[-4000:])


def _find_node(oldest: int, environ: Mapping[str, str]) -> Path | None:
    """The first Node.js on PATH that is new enough. A workflow may put an older one in front."""
    variables = {name: environ[name] for name in ("PATH", "HOME") if name in environ}
    for node in filter(None, (shutil.which("node", path=folder) for folder in os.get_exec_path(environ))):
        major = _run([node, "--version"], variables).stdout.removeprefix("v").partition(".")[0]
        if major.isdecimal() and int(major) >= oldest:
            return Path(node).absolute()
    return None


def _run(
    command: list[str], variables: Mapping[str, str], folder: Path | None = None
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=INSTALL_SECONDS,
    )


def _folder(name: str) -> Path:
    digest = hashlib.sha256((PINS / name / "package-lock.json").read_bytes()).hexdigest()
    return ralph_home() / "programs" / f"{name}-{digest[:12]}"


def _failed(name: str, cause: str, fix: str, log: str = "") -> Halt:
    return Halt(Outcome.BLOCKED, Reason.ENGINE_MISSING, f"Could not install {name}: {cause}", fix, log)
