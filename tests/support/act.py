"""An Actions runner for the stand-in GitHub: act plays the workflow, with this checkout's action."""

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from bot.core.config import PROVE_WORKFLOW_PATH
from bot.demo.github import FakeWorkflowRun
from tests.support.repos import make_repo, write_files
from tests.support.tools import ROOT, path_with, tool

ACTION = f"acme/ralph@{'1a' * 20}"
# What the action's installers need in order to reach this machine's package registries.
REGISTRY_SETTINGS = re.compile(
    r"(PIP|UV|NPM_CONFIG|SSL_CERT)_.*|NODE_EXTRA_CA_CERTS|(HTTPS?|NO)_PROXY", re.IGNORECASE
)


class Machine:
    """It keeps what the action installs, so its first job starts cold and later ones warm."""

    def __init__(self, folder):
        tool("bwrap")
        self.act = tool("act")
        self.folder = folder
        self.environ = {
            **{name: value for name, value in os.environ.items() if REGISTRY_SETTINGS.fullmatch(name)},
            # This Python stands for the image's: it has pip for the action and pytest for the repository.
            "PATH": f"{Path(sys.executable).parent}:{path_with()}",
            "HOME": str(folder / "home"),
            "ACT_DISABLE_VERSION_CHECK": "1",
        }
        (folder / "home").mkdir(parents=True)
        compiled = shutil.ignore_patterns("__pycache__")
        for part in (".github", "bot", "requirements"):
            shutil.copytree(ROOT / part, folder / "action" / part, ignore=compiled)

    async def play(self, run, secrets, event=None):
        """Runs a job with these Actions secrets, and gives its conclusion. By default it was dispatched."""
        variables = run.environment()
        files = {
            "workflow.yml": run.repo.files(run.sha)[run.path],
            "event.json": json.dumps(event or {"inputs": run.inputs}),
            "secrets": _dotenv({**secrets, "GITHUB_TOKEN": variables.pop("GITHUB_TOKEN")}),
            "variables": _dotenv(variables),
        }
        job = make_repo(
            tempfile.mkdtemp(prefix="job-", dir=self.folder), {"README.md": "act wants a repository"}
        )
        write_files(job, files)
        command = [
            *(self.act, run.event, "--workflows", job / "workflow.yml"),
            *(
                "--eventpath",
                job / "event.json",
                "--secret-file",
                job / "secrets",
                "--env-file",
                job / "variables",
            ),
            *(
                "--platform",
                "ubuntu-24.04=-self-hosted",
                "--container-daemon-socket",
                "-",
                "--no-cache-server",
            ),
            *(
                "--artifact-server-addr",
                "127.0.0.1",
                "--local-repository",
                f"{ACTION}={self.folder / 'action'}",
            ),
        ]
        # act hands its own environment on to the steps. GitHub gives them the token only when asked.
        return await run.execute(list(map(str, command)), {**self.environ, "GITHUB_TOKEN": ""}, cwd=job)

    async def play_for(self, pull):
        """Runs the workflow that `ralph init --prove` writes on a pull request, and gives the job."""
        repo = pull.repo
        run = FakeWorkflowRun(
            repo,
            PROVE_WORKFLOW_PATH,
            "Ralph prove",
            "prove",
            "pull_request",
            pull.head,
            pull.head_sha,
            "outsider",
        )
        repo.ci_runs.append(run)
        run.queue()
        run.finish(await self.play(run, {}, {"number": pull.number, "pull_request": pull.json()}))
        return run


def _dotenv(values):
    return "".join(f"{name}='{value}'\n" for name, value in values.items())
