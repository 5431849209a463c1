"""`ralph serve` as a process of its own, installed on a sample repository of the stand-in GitHub."""

import asyncio
import json
import socket
import sys
from contextlib import suppress
from pathlib import Path

import aiohttp

from bot.core.config import CONFIG_PATH, WORKFLOW_PATH
from bot.core.workflow import render_workflow
from bot.demo import sample
from bot.demo.model import FinalAnswer, ShellToolCall
from tests.support.act import ACTION
from tests.support.repos import PATH

PATIENCE = 240
CRITIC = "You are the critic."
"""Only the critic's prompt has this."""


DONE = """echo '{"status": "done", "summary": "Done."}'"""


def shell_agent(script):
    """The config of an engine that runs the script as its worker, and approves as its critic."""
    approve = """[ "$RALPH_ROLE" = critic ] && echo '{"done": true, "reason": "Met."}' && exit"""
    return {"name": "command", "command": ["sh", "-c", f"{approve}\n{script}"]}


def writing(files):
    """A shell script that writes the files."""
    return "".join(f"cat > {path} <<'END'\n{content}END\n" for path, content in files.items())


def write(files):
    return ShellToolCall(writing(files))


def done(summary):
    return FinalAnswer({"status": "done", "summary": summary})


def approval():
    return FinalAnswer({"done": True, "reason": "No cent is lost."})


def runner_surroundings(folder):
    """For a `ralph work` process. It shares the secret scanner's rules, which take seconds to compile."""
    (folder / "temp").mkdir(exist_ok=True)
    own = {"HOME": folder / "home", "RUNNER_TEMP": folder / "temp", "XDG_CACHE_HOME": Path.home() / ".cache"}
    return {"PATH": PATH, **{name: str(path) for name, path in own.items()}}


class Chain:
    def __init__(self, github, folder):
        self.github, self.folder = github, folder
        self.home = folder / "server"
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        github.webhooks.url = f"{self.url}/webhook"

    async def __aenter__(self):
        await self.start_server()
        return self

    async def __aexit__(self, *_):
        await self.github.end_jobs()
        await self.kill_server()

    async def start_server(self):
        environ = {
            **self.github.settings(),
            "PORT": str(self.port),
            "RALPH_HOME": str(self.home),
        }
        with (self.folder / "server.log").open("a") as log:
            self.server = await asyncio.create_subprocess_exec(
                sys.executable, "-m", "bot", "serve", env=environ, stdout=log, stderr=log
            )
        async with aiohttp.ClientSession() as session, asyncio.timeout(120):
            while self.server.returncode is None:
                with suppress(aiohttp.ClientConnectionError):
                    async with session.get(f"{self.url}/healthz", raise_for_status=True):
                        return
                await asyncio.sleep(0.05)
        raise AssertionError(f"The server did not start:\n{self.server_log}")

    async def kill_server(self):
        with suppress(ProcessLookupError):
            self.server.kill()
        await self.server.wait()

    @property
    def server_log(self):
        return (self.folder / "server.log").read_text()

    def create_repository(self, config, files=None):
        own = {
            WORKFLOW_PATH: render_workflow(ACTION, self.url),
            CONFIG_PATH: json.dumps(sample.CONFIG | config),
        }
        self.repo = self.github.create_repository(sample.NAME, {**sample.FILES, **own, **(files or {})})

    def run_ralph_work(self, run, **environ):
        """Plays a job without the workflow and the action, which is quicker and can be signalled."""
        environ |= runner_surroundings(self.folder)
        environ |= {"RALPH_URL": self.url, "RALPH_LAUNCH": run.inputs["launch"]}
        return run.execute([sys.executable, "-m", "bot", "work"], environ)

    def label(self, title=sample.TITLE):
        self.issue = self.repo.open_issue(title, sample.ISSUE)
        self.issue.label("ralph")
        return self.issue

    async def until_logged(self, text):
        await self.github.until(lambda: any(text in run.log for run in self.repo.runs), PATIENCE)

    async def until_ended(self):
        """Until the jobs are over, the final comment is posted and no check is left in progress."""

        def has_ended():
            assert " ERROR " not in self.server_log
            parts = [*self.repo.runs, *self.repo.check_runs]
            return len(self.issue.app_comments) > 1 and all(part.status == "completed" for part in parts)

        await self.github.until(has_ended, PATIENCE)

    def conclusions(self, sha):
        return {check.name: check.conclusion for check in self.repo.check_runs if check.head_sha == sha}
