"""Reading workflow files, and what GitHub checks before it accepts a dispatch."""

import json
import re
from functools import lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

import yaml

from bot.demo.github.actions import FakeWorkflowRun, workflow_json
from bot.demo.github.common import ErrorResponse, Json, first

if TYPE_CHECKING:
    from bot.demo.github.repository import FakeRepository

FOLDER = PurePosixPath(".github/workflows")
INPUT_EXPRESSION = re.compile(r"\$\{\{\s*(?:github\.event\.)?inputs\.([\w-]+)\s*\}\}")
MAX_INPUT_CHARACTERS = 65_535


@lru_cache
def _parse(text: bytes) -> Json:
    """Every scalar stays a string, so `on` is not read as a boolean. A broken file has no triggers."""
    try:
        document = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError:
        return {}
    return document if isinstance(document, dict) else {}


def _read(repo: "FakeRepository", commit: str, path: str) -> Json:
    entry = repo.git.entries_at(commit).get(path)
    return _parse(repo.git.blob(entry.sha)) if entry else {}


def _workflows(repo: "FakeRepository") -> list[Json]:
    """GitHub knows a workflow by its file on the default branch."""
    paths = [path for path in repo.git.entries_at(repo.head()) if PurePosixPath(path).parent == FOLDER]
    return [workflow_json(repo, path, _read(repo, repo.head(), path).get("name", path)) for path in paths]


def find_workflow(repo: "FakeRepository", key: str) -> Json:
    return first(w for w in _workflows(repo) if key in (str(w["id"]), PurePosixPath(w["path"]).name))


def dispatch(repo: "FakeRepository", key: str, ref: str, inputs: Json, by: str) -> None:
    workflow, branch = find_workflow(repo, key), ref.removeprefix("refs/heads/")
    if branch not in repo.branches:
        raise ErrorResponse(422, f"No ref found for: {ref}")
    if workflow["state"] != "active":
        raise ErrorResponse(422, "Cannot trigger a 'workflow_dispatch' on a disabled workflow")
    document = _read(repo, repo.head(branch), workflow["path"])
    values = _fill_inputs(_declared_inputs(document), inputs)
    job_name, job = next(iter((document.get("jobs") or {"job": {}}).items()))
    run = FakeWorkflowRun(
        repo, workflow["path"], workflow["name"], job_name, "workflow_dispatch", branch, repo.head(branch), by
    )
    run.inputs = values
    run.title = INPUT_EXPRESSION.sub(
        lambda found: values.get(found[1], ""), document.get("run-name", run.name)
    )
    if isinstance(permissions := job.get("permissions", document.get("permissions")), dict):
        run.permissions = {name: level for name, level in permissions.items() if level != "none"}
    repo.runs.append(run)
    run.queue()


def _declared_inputs(document: Json) -> Json:
    on = document.get("on", {})
    triggers = on if isinstance(on, dict) else dict.fromkeys([on] if isinstance(on, str) else on)
    if "workflow_dispatch" not in triggers:
        raise ErrorResponse(422, "Workflow does not have 'workflow_dispatch' trigger")
    declared = (triggers["workflow_dispatch"] or {}).get("inputs") or {}
    return {name: details or {} for name, details in declared.items()}


def _fill_inputs(declared: Json, given: Json) -> dict[str, str]:
    if unexpected := sorted(given.keys() - declared.keys()):
        raise ErrorResponse(422, f"Unexpected inputs provided: {json.dumps(unexpected)}")
    if len(json.dumps(given)) > MAX_INPUT_CHARACTERS:
        raise ErrorResponse(422, "inputs are too large.")
    for name, details in declared.items():
        if details.get("required") == "true" and name not in given and "default" not in details:
            raise ErrorResponse(422, f"Required input '{name}' not provided")
    return {name: str(given.get(name, details.get("default", ""))) for name, details in declared.items()}
