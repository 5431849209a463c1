"""Whether a checkout's workflow still has what the server relies on."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field

from bot.core.checkup import Diagnosis
from bot.core.config import WORKFLOW_PATH, Config
from bot.core.errors import InputError
from bot.core.model import Model
from bot.core.workflow import run_title, secret_line, secret_names
from bot.core.yaml_file import parse_yaml
from bot.ecosystems.project import table
from bot.local.files import read_in_checkout
from bot.local.init import unknowns

_LAUNCH = "${{ inputs.launch }}"


class _Step(Model):
    inputs: dict[str, Any] = Field({}, alias="with")
    env: Any = None


class _Job(Model):
    permissions: Any = None
    env: Any = None
    steps: list[_Step] = []


class _Workflow(Model):
    title: str = Field("", alias="run-name")
    on: Any = None
    permissions: Any = None
    env: Any = None
    jobs: dict[str, _Job] = {}


def check_workflow(checkout: Path, config: Config) -> list[Diagnosis]:
    try:
        if (content := read_in_checkout(checkout, WORKFLOW_PATH)) is None:
            text = "There is none. Only the App needs it; `ralph init` writes it."
            return [Diagnosis("Workflow", "skipped", text)]
        workflow = parse_yaml(_Workflow, content, WORKFLOW_PATH)
    except InputError as error:
        return [Diagnosis("Workflow", "fault", str(error))]
    # Placeholders are no fault for someone who only uses `ralph run`.
    found = [Diagnosis("Workflow", "warning", line) for line in unknowns(content.decode(errors="replace"))]
    found = found or list(_findings(workflow, config))
    return found or [Diagnosis("Workflow", "ok", f"`{WORKFLOW_PATH}` has what the server relies on.")]


def uses_the_app(checkout: Path) -> bool:
    with suppress(InputError):  # `check_workflow` reports it
        if content := read_in_checkout(checkout, WORKFLOW_PATH):
            return not any(unknowns(content.decode(errors="replace")))
    return False


def _findings(workflow: _Workflow, config: Config) -> Iterator[Diagnosis]:
    if "launch" not in table(workflow.on, "workflow_dispatch", "inputs"):
        yield _lacks("a `workflow_dispatch` trigger with the input `launch`")
    if workflow.title.replace(" ", "") != run_title(_LAUNCH).replace(" ", ""):
        yield _lacks(f"`run-name: {run_title(_LAUNCH)}`")
    own = [(job, step) for job in workflow.jobs.values() for step in job.steps if "launch" in step.inputs]
    if not own:
        yield _lacks("the step with Ralph's action")
    for job, step in own:
        granted = workflow.permissions if job.permissions is None else job.permissions
        if granted != "write-all" and table(granted).get("id-token") != "write":
            yield _lacks("the permission `id-token: write`")
        handed_on = table(workflow.env) | table(job.env) | table(step.env)
        if missing := [f"`{secret_line(name)}`" for name in secret_names(config) if name not in handed_on]:
            fix = f"Add under the step's `env:` {', '.join(missing)}."
            yield Diagnosis(
                "Workflow", "fault", "It doesn't hand on every secret that the config names.", fix
            )
        server, expected = str(step.inputs.get("server") or ""), os.environ.get("RALPH_URL", "").strip()
        if not server:
            yield _lacks("the action's `server` input")
        elif expected and "${{" not in server and server.rstrip("/") != expected.rstrip("/"):
            text = f"It calls `{server}`, but RALPH_URL is `{expected}`."
            yield Diagnosis("Workflow", "warning", text, "Correct whichever is out of date.")


def _lacks(what: str) -> Diagnosis:
    fix = "Add it, or move the file away and run `ralph init`."
    return Diagnosis("Workflow", "fault", f"`{WORKFLOW_PATH}` lacks {what}.", fix)
