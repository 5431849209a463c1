"""`ralph demo` as people start it."""

import asyncio
import json
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from bot.demo import sample
from bot.demo.model import ScriptedModel
from bot.demo.scenarios import SCENARIOS
from tests.support.chain import CRITIC, approval, done, write
from tests.support.openapi import schema_problems
from tests.support.tools import ROOT, path_with, tool

pytestmark = pytest.mark.slow

RALPH = [sys.executable, "-m", "bot"]
SHAPES = {"pull_requests": "pull-request", "check_runs": "check-run", "comments": "issue-comment"}


@pytest.fixture
def environ(tmp_path):
    """An empty home and temporary folder. The secret scanner keeps its cache, which is slow to fill."""
    for name in ("home", "temp"):
        (tmp_path / name).mkdir()
    folders = {
        "HOME": tmp_path / "home",
        "TMPDIR": tmp_path / "temp",
        "XDG_CACHE_HOME": Path.home() / ".cache",
    }
    return {"PATH": str(tool("git").parent), "COLUMNS": "110", **{k: str(v) for k, v in folders.items()}}


@pytest.fixture
def machine_without_sandbox(tmp_path):
    """A PATH with git, and a bubblewrap that fails as it does where user namespaces are forbidden."""
    folder = tmp_path / "programs"
    folder.mkdir()
    (folder / "git").symlink_to(tool("git"))
    (folder / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied'\nexit 1\n")
    (folder / "bwrap").chmod(0o755)
    return str(folder)


def run(command, environ):
    return subprocess.run(command, env=environ, cwd=environ["HOME"], capture_output=True, text=True)


def install_wheel(folder):
    """Into a new environment that borrows this one's libraries, but can't see the checkout."""
    venv, uv = folder / "venv", [sys.executable, "-m", "uv"]
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True
    )
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    options = ["--offline", "--no-cache", "--no-deps", "--python", venv / "bin/python"]
    subprocess.run([*uv, "pip", "install", *options, *folder.glob("*.whl")], check=True)
    [libraries] = venv.glob("lib/python*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (venv / "bin/kingfisher").symlink_to(Path(sysconfig.get_path("scripts"), "kingfisher"))
    return venv / "bin/ralph"


def test_it_plays_from_a_wheel_with_only_git_and_leaves_a_real_installation_alone(
    tmp_path, environ, machine_without_sandbox
):
    ralph = install_wheel(tmp_path)
    installation = {
        "DATABASE_URL": f"sqlite:///{environ['HOME']}/real.db",
        "GITHUB_STEP_SUMMARY": f"{environ['HOME']}/summary.md",
        "GITHUB_APP_ID": "not a number",
        "RALPH_URL": "not an address",
        "PORT": "not a port",
    }

    played = run([ralph, "demo", "--json"], environ | installation | {"PATH": machine_without_sandbox})

    assert played.returncode == 0, played.stderr
    record = json.loads(played.stdout)
    assert (record["outcome"], len(record["pull_requests"])) == ("verified", 1)
    for key, name in SHAPES.items():
        schema = {"$ref": f"#/components/schemas/{name}"}
        assert {tuple(schema_problems(schema, item)) for item in record[key]} == {()}
    for phrase in ("simulated", "This run is unsandboxed", "✗ Tests"):
        assert phrase in played.stderr
    assert [*(tmp_path / "home").iterdir(), *(tmp_path / "temp").iterdir()] == []


async def test_a_real_engine_is_installed_and_works_on_the_users_key(tmp_path, environ):
    tool("bwrap")
    # In place of a download, this npm hands over the project's own install of the same pin.
    npm = tmp_path / "programs/npm"
    npm.parent.mkdir()
    npm.write_text(f"#!/bin/sh\nln -s '{tool('claude').parents[1]}' node_modules\n")
    npm.chmod(0o755)
    (npm.parent / "node").symlink_to(tool("node"))  # Ralph takes the npm that is beside Node.js.
    script = {CRITIC: [approval()], "": [write(sample.FIXED), done(sample.FIX_SUMMARY)]}
    async with ScriptedModel(script) as model:
        environ |= {"PATH": f"{npm.parent}:{path_with('claude')}", **model.environ}
        played = await asyncio.to_thread(run, [*RALPH, "demo", "--engine", "claude"], environ)

    assert played.returncode == 0, played.stdout + played.stderr
    assert "The agent is the real `claude`" in played.stdout
    assert ("Draft pull request #2" in played.stdout, played.stderr) == (True, "")
    assert sample.TITLE in model.requests[0].text
    assert model.key not in played.stdout


def test_a_real_engine_needs_a_key_and_a_sandbox(environ, machine_without_sandbox):
    command = [*RALPH, "demo", "--engine", "claude"]
    environ["PATH"] = f"{machine_without_sandbox}:{path_with('claude')}"

    keyless = run(command, environ)
    exposed = run(
        command, environ | {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}
    )

    assert (keyless.returncode, exposed.returncode) == (2, 2)
    assert "ANTHROPIC_API_KEY" in keyless.stderr
    assert "runs a real agent only in one" in exposed.stderr


def test_help_and_an_unknown_scenario_name_every_scenario(environ):
    unknown = run([*RALPH, "demo", "--scenario", "reveiw"], environ)
    help_text = "".join(run([*RALPH, "demo", "--help"], environ).stdout.split())

    assert (unknown.returncode, unknown.stdout) == (2, "")
    assert all(name in unknown.stderr and name in help_text for name in SCENARIOS)


def test_it_says_when_git_is_missing(environ):
    played = run([*RALPH, "demo"], environ | {"PATH": environ["HOME"]})
    assert (played.returncode, played.stderr.partition(",")[0]) == (2, "The demo needs git")


def test_being_ended_midway_leaves_nothing_behind(tmp_path, environ):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*RALPH, "demo"], env=environ, **pipes) as demo:
        next(line for line in demo.stdout if "attempt 1" in line)
        demo.send_signal(signal.SIGTERM)
        _, complaints = demo.communicate()

    assert demo.returncode != 0
    assert "Traceback" not in complaints
    assert list((tmp_path / "temp").iterdir()) == []
