"""The command that checks a real installation, with the stand-in in GitHub's place."""

import asyncio
import os
import sys

import pytest
import yaml

from bot.core.config import CONFIG_PATH, WORKFLOW_PATH
from bot.core.workflow import render_workflow
from bot.demo.github.routes.repositories import READ_TOKEN
from cassettes.scenarios import SCENARIOS
from cassettes.tape import FOLDER, path_of, play
from tests.support.act import ACTION
from tests.support.chain import Chain
from tests.support.tools import tool

FILES = {"README.md": "# Scratch\n", WORKFLOW_PATH: render_workflow(ACTION, "http://127.0.0.1:9")}


async def check(github, repo, folder):
    command = [sys.executable, "-m", "cassettes.record", "--real", repo.full_name, "--into", folder]
    environ = github.settings() | {"GITHUB_TOKEN": github.personal_token(), "PATH": os.environ["PATH"]}
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=FOLDER.parent,
        env=environ,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output, _ = await process.communicate()
    return process.returncode, output.decode()


async def test_it_checks_the_installation_and_records_cassettes_that_replay(github, tmp_path):
    tool("bwrap")
    async with Chain(github, tmp_path) as chain:
        repo = github.create_repository(files=FILES)
        github.on_dispatch = chain.run_ralph_work
        code, output = await check(github, repo, tmp_path / "new")
    assert code == 0, output
    said = " ".join(output.split())
    passed = (
        "signed commits",
        "exact trees",
        "reads",
        "check runs",
        "sandbox",
        "moved workflow GitHub refused",
    )
    assert [subject for subject in passed if f"ok {subject}" not in said] == []
    assert "look private images" in said
    for scenario in SCENARIOS:
        text = path_of(scenario, tmp_path / "new").read_text()
        assert "ghs_" not in text and READ_TOKEN not in text
        about = yaml.safe_load(text)["about"]
        assert (await play(scenario, about, github.app.private_key, "none", tmp_path / "new")).all_played


@pytest.mark.parametrize(
    ("files", "private", "cause"),
    [(FILES | {CONFIG_PATH: "label: bot\n"}, True, "has its own"), (FILES, False, "is public")],
)
async def test_it_leaves_any_other_repository_alone(github, tmp_path, files, private, cause):
    repo = github.create_repository(files=files, private=private)
    refs = repo.refs
    code, output = await check(github, repo, tmp_path / "new")
    assert code == 2 and cause in output
    assert repo.refs == refs and not repo.issues
