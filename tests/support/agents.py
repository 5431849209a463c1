"""A sample project with a bug, and scripted agents for the `command` engine."""

import asyncio
import os
import textwrap
from contextlib import suppress

import yaml

from bot.core.checkpoint import Checkpoint
from bot.core.config import Config
from bot.core.errors import InputError
from bot.core.host import CallGrant
from bot.core.order import Brief, Order
from bot.local import consent
from bot.local.request import load_config
from bot.loop.environment import RunEnvironment
from bot.loop.run import run_order
from bot.workspace import Repository
from tests.support.repos import PATH, make_repo
from tests.support.tools import tool


def unit_test(name, call, result):
    """A file with one test. The project uses unittest, which starts in a third of pytest's time."""
    imports = f"import unittest\nfrom calc import {call.partition('(')[0]}\n"
    test = f"    def test_{name}(self):\n        self.assertEqual({call}, {result})\n"
    return f"{imports}\n\nclass Calc(unittest.TestCase):\n{test}"


BUGGY = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n"
FIXED = BUGGY.replace("a - b", "a + b")
OLD_TEST = unit_test("double", "double(2)", 4)
NEW_TEST = unit_test("add", "add(2, 3)", 5)
PROJECT = {"calc.py": BUGGY, "tests/test_calc.py": OLD_TEST}
COMMANDS = {"test": "python -m unittest discover tests", "setup": "true"}
NO_MUTANTS = {"evidence": {"mutants": 0}}  # they decide nothing, and each costs a run
NO_GATES = {"quality_gates": {"enabled": False}, "commands": {"setup": "true"}}

PRELUDE = f"""
import json, os, pathlib, subprocess, sys, time
role, task, prompt = os.environ["RALPH_ROLE"], os.environ["RALPH_TASK"], sys.stdin.read()
counter = pathlib.Path.home() / "attempts"
attempt = int(counter.read_text()) + 1 if counter.exists() else 1
counter.write_text(str(attempt))

def write(path, text):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_text(text)

def read(path):
    return pathlib.Path(path).read_text()

def reply(**fields):
    print(json.dumps(fields))
    sys.exit()

def answer(status="done", summary="Did it.", **fields):
    reply(status=status, summary=summary, **fields)

def fix(with_test=True):
    write("calc.py", {FIXED!r})
    if with_test:
        write("tests/test_add.py", {NEW_TEST!r})

def hang():
    print("hanging", flush=True)
    time.sleep(600)
"""


def agent(folder, worker, critic="", planner="", resolver="", setup=""):
    """The config of an engine that runs these scripts by role. One that ends in silence says done."""

    def block(script, last):
        return textwrap.indent(f"{textwrap.dedent(script)}\n{last}\n", "    ")

    path = folder / "agent" / "agent.py"
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        f"{PRELUDE}\nif role == 'critic':\n{block(critic, 'reply(done=True, reason=str(1))')}"
        f"elif role == 'planner':\n{block(planner, 'pass')}"
        f"elif role == 'resolver':\n{block(resolver, 'answer()')}"
        f"elif role == 'setup':\n{block(setup, 'answer()')}"
        f"else:\n{block(worker, 'answer()')}"
    )
    return {"name": "command", "command": ["python3", str(path)]}


def project(folder, engine, files=None, **config):
    """A checkout of the sample project, with its config committed."""
    tool("bwrap")
    settings = yaml.safe_dump({"engine": engine, "commands": COMMANDS, **NO_MUTANTS, **config})
    return make_repo(folder / "checkout", {**PROJECT, ".github/ralph.yml": settings, **(files or {})})


def trusted(checkout):
    """The checkout, after `ralph trust`."""
    with suppress(InputError):  # a bad config has nothing to agree to
        consent.trust(checkout, load_config(checkout))
    return checkout


def environment(**extra):
    return {**os.environ, "PATH": PATH, **extra}


class RecordingHost:
    """Keeps what the loop tells it. `on_event` may answer by putting a signal in the inbox."""

    def __init__(self):
        self.events = []
        self.inbox = asyncio.Queue()
        self.on_event = lambda event: None
        self.grant = CallGrant(usd_left_today=50)
        self.checkpoint: Checkpoint | None = None
        self.bundle: bytes | None = None

    def emit(self, event):
        self.events.append(event)
        self.on_event(event)

    async def save(self, checkpoint, bundle):
        self.checkpoint = Checkpoint.model_validate_json(checkpoint.model_dump_json())
        self.bundle = bundle.read_bytes() if bundle else None

    async def next_signal(self):
        return await self.inbox.get()

    async def reserve(self, spend):
        return self.grant

    async def finish(self, ending):
        self.ending = ending

    def texts(self, kind):
        return [event.text for event in self.events if event.kind == kind]


class Bench:
    """Runs orders on the sample project, each launch in a fresh repository, as a new runner would."""

    def __init__(self, folder, files=None):
        tool("bwrap")
        self.folder = folder
        self.checkout = make_repo(folder / "checkout", {**PROJECT, **(files or {})})
        self.host = RecordingHost()
        self.launches = 0

    async def run(self, engine, config=None, *, base="HEAD", start="HEAD", environ=None, **order):
        self.launches += 1
        self.artifacts = self.folder / f"launch-{self.launches}"
        self.repository = await Repository.from_checkout(self.checkout, self.artifacts / "repository", start)
        if checkpoint := order.get("checkpoint"):
            await self.repository.take(checkpoint.start)
        base = await self.repository.take(base)
        if checkpoint and self.host.bundle:
            (self.artifacts / "in.bundle").write_bytes(self.host.bundle)
            await self.repository.unbundle(self.artifacts / "in.bundle")
        order = Order(
            run_id="run",
            config=Config.model_validate(
                {"engine": engine, "commands": COMMANDS, **NO_MUTANTS, **(config or {})}
            ),
            base=base,
            start=await self.repository.resolve("HEAD"),
            **{"brief": Brief(title="Make add add"), **order},
        )
        site = RunEnvironment(folder=self.artifacts, environ=environment(**(environ or {})))
        return await run_order(order, self.repository, self.host, site)

    def prompts(self, role):
        return [path.read_text() for path in sorted(self.artifacts.glob(f"prompts/*-{role}.md"))]

    async def read(self, change, path):
        content = await self.repository.read(change.commit, path)
        return content and content.decode()


def paths(change):
    return sorted(entry.path for entry in change.entries)
