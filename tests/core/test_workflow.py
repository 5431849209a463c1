import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
import yaml

from bot.core.config import PROVE_WORKFLOW_PATH, WORKFLOW_PATH, Config
from bot.core.errors import InputError
from bot.core.workflow import (
    ACTION_FOLDER,
    action_reference,
    render_prove_workflow,
    render_workflow,
    run_title,
    secret_names,
)
from bot.engines.registry import PROGRAMS
from tests.support.tools import ROOT, tool

COMMIT = "1a" * 20
ACTION = f"acme/ralph@{COMMIT}"
SERVER = "https://ralph.example.com"


def step_of(text):
    [step] = yaml.safe_load(text)["jobs"]["ralph"]["steps"]
    return step


def test_whoever_dispatches_can_choose_only_the_launch():
    workflow = yaml.safe_load(render_workflow(ACTION, SERVER))
    triggers = workflow[True]  # YAML 1.1 reads `on` as true
    assert list(triggers) == ["workflow_dispatch"]
    assert list(triggers["workflow_dispatch"]["inputs"]) == ["launch"]
    assert workflow["run-name"].replace("${{ inputs.launch }}", "abc") == run_title("abc")


def test_the_job_can_write_nothing_and_hands_back_before_its_limit():
    text = render_workflow(ACTION, SERVER)
    job = yaml.safe_load(text)["jobs"]["ralph"]
    assert job["permissions"] == {"contents": "read", "id-token": "write"}
    assert step_of(text)["with"]["hand-back-minutes"] < job["timeout-minutes"]


def test_the_job_that_runs_a_fork_s_code_can_only_read_and_has_no_secret():
    text = render_prove_workflow(ACTION)
    workflow = yaml.safe_load(text)
    [job] = workflow["jobs"].values()
    assert (list(workflow[True]), job["permissions"]) == (
        ["pull_request", "merge_group"],
        {"contents": "read"},
    )
    assert (job["steps"][0]["uses"], "secrets." in text) == (
        f"acme/ralph/.github/actions/prove@{COMMIT}",
        False,
    )


def test_the_configs_secrets_are_handed_on_once_each():
    text = render_workflow(ACTION, SERVER, ["STRIPE_TEST_KEY", "OPENAI_API_KEY"])
    assert step_of(text)["env"]["STRIPE_TEST_KEY"] == "${{ secrets.STRIPE_TEST_KEY }}"
    assert text.count("secrets.OPENAI_API_KEY") == 1


def test_the_engines_secrets_count_as_the_configs():
    config = {"secrets": ["A"], "engine": {"secrets": ["B", "A"]}, "critique": {"engine": {"secrets": ["C"]}}}
    assert secret_names(Config.model_validate(config)) == ["A", "B", "C"]


@pytest.mark.parametrize("engine", PROGRAMS)
def test_every_key_that_an_engine_reads_is_handed_on(engine):
    program = import_module(f"bot.engines.programs.{engine}").PROGRAM
    keys = {program.own_key, *(key for provider in program.providers for key in provider.keys)} - {None}
    assert keys <= set(step_of(render_workflow(ACTION, SERVER))["env"])


@pytest.mark.parametrize("action", [ACTION, f" {ACTION}\n", f"acme/ralph/{ACTION_FOLDER}@{COMMIT}"])
def test_the_actions_folder_may_be_left_out(action):
    assert action_reference(action) == f"acme/ralph/{ACTION_FOLDER}@{COMMIT}"


def test_the_address_is_tidied():
    assert step_of(render_workflow(ACTION, f" {SERVER}/hooks/ "))["with"]["server"] == f"{SERVER}/hooks"


@pytest.mark.parametrize(
    ("action", "server", "named"),
    [
        ("acme/ralph", SERVER, "RALPH_ACTION"),
        (f"{ACTION}\n      - run: echo", SERVER, "RALPH_ACTION"),
        (ACTION, "ralph.example.com", "RALPH_URL"),
        (ACTION, "https://example.com/${{secrets.KEY}}", "RALPH_URL"),
    ],
)
def test_a_bad_setting_is_named(action, server, named):
    with pytest.raises(InputError, match=named):
        render_workflow(action, server)


@pytest.fixture
def workflows(tmp_path):
    """The project's own workflow and actions, beside the workflows that users install."""
    shutil.copytree(ROOT / ".github", tmp_path / ".github")
    (tmp_path / WORKFLOW_PATH).write_text(render_workflow(ACTION, SERVER, ["STRIPE_TEST_KEY"]))
    (tmp_path / PROVE_WORKFLOW_PATH).write_text(render_prove_workflow(ACTION))
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    return tmp_path


def assert_clean(folder, *command):
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, env={"PATH": os.environ["PATH"]}
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_actionlint_finds_nothing(workflows):
    # It checks a step's inputs against the action only if that is local.
    for path in (WORKFLOW_PATH, PROVE_WORKFLOW_PATH):
        local = (workflows / path).read_text().replace("acme/ralph/", "./").replace(f"@{COMMIT}", "")
        (workflows / path).with_suffix(".local.yml").write_text(local)
    assert_clean(workflows, tool("actionlint"))


@pytest.mark.slow
def test_zizmor_finds_nothing(workflows):
    zizmor = Path(sys.executable).with_name("zizmor")
    assert_clean(
        workflows, zizmor, "--offline", "--strict-collection", "--cache-dir", workflows / "cache", "."
    )
