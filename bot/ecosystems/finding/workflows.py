"""The jobs that workflows run on Linux for a pull request, with their expressions filled in."""

import itertools
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bot.core.config import WORKFLOW_PATH
from bot.core.services import NO_SERVICES, CiService, DeclaredServices
from bot.core.yaml_file import line_of
from bot.ecosystems import ECOSYSTEMS
from bot.ecosystems.calls import UNKNOWN, UNUSUAL
from bot.ecosystems.finding.expressions import Context, filled, holds, resolved
from bot.ecosystems.finding.services import on_loopback, ports_context, read_services, variables_for
from bot.ecosystems.project import ProjectFiles, listed, table, tables

MOST_JOBS = 200
MOST_STEPS = 5000
"""Of all jobs together, counted with actions and reusable workflows written out."""
MOST_ENTRIES = 256
"""Of one matrix. GitHub has the same limit."""
SET_UP_JOB = "copilot-setup-steps"

_DEEPEST_USE = 4
_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")
_OTHER_SYSTEM = re.compile(r"windows|macos", re.IGNORECASE)
_PLATFORM = re.compile(
    r"(?!.*(lint|flake8|typ))(.*(\d|ubuntu|linux)|(latest|lts|current|node|(old)?stable)\b)", re.IGNORECASE
)
"""A value in a matrix that only names a version or a system."""
_SECRET = re.compile(r"\bsecrets\.(?!GITHUB_TOKEN)")
_PULL_REQUEST = {
    "github": {
        "event_name": "pull_request",
        "ref": "refs/pull/1/merge",
        "ref_type": "branch",
        "actor": "contributor",
        "workspace": ".",
        "event": {
            "action": "synchronize",
            "inputs": [],
            "label": {"name": ""},
            "pull_request": {"labels": [], "draft": False, "merged": False, "user": {"login": "contributor"}},
        },
    },
    "runner": {"os": "Linux", "arch": "X64"},
    "matrix": {},
    "inputs": {},
    "env": {},
}


@dataclass(frozen=True)
class CiStep:
    """A step that runs a script, or uses an action from another repository."""

    source: str
    """The file and line."""
    run: str
    uses: str
    """The action's name in lower case, without its version."""
    inputs: Mapping[str, str]
    folder: str
    env: Mapping[str, str]
    """With the job's."""


@dataclass(frozen=True)
class CiJob:
    """A job with one entry of its matrix. A value that only a real run can tell holds `UNKNOWN`."""

    path: str
    name: str
    env: Mapping[str, str]
    """With the workflow's, and without what is unknown or secret."""
    services: Sequence[CiService]
    """Its databases. The variables of the job and its steps lead to these on loopback."""
    steps: tuple[CiStep, ...]
    is_elsewhere: bool = False
    """Whether its steps are in another repository's workflow."""
    is_other_version: bool = False
    """Whether it differs from an earlier job only in versions, and in the steps that run for those."""


def is_read(path: str) -> bool:
    return bool(_WORKFLOW.fullmatch(path)) or posixpath.basename(path) in ("action.yml", "action.yaml")


def pull_request_jobs(files: ProjectFiles) -> list[CiJob]:
    """The jobs in the order of their files, and Copilot's set-up job. A broken file has none."""
    reader = _WorkflowReader(files)
    paths = [path for path in files.ending(".yml", ".yaml") if _WORKFLOW.fullmatch(path)]
    jobs = (
        job
        for path in paths
        if path != WORKFLOW_PATH
        and (SET_UP_JOB in path or _runs_on_pull_requests(files.data(path).get("on")))
        for job in reader.jobs(path, {}, 0)
    )
    return list(itertools.islice(jobs, MOST_JOBS))


def declared_services(files: ProjectFiles, tested_in: CiJob | None = None) -> DeclaredServices:
    """The databases of the job whose tests Ralph runs. If that has none, of the first job with the most."""
    jobs = [tested_in] if tested_in and tested_in.services else pull_request_jobs(files)
    job = max(jobs, key=lambda each: len(each.services), default=None)
    if not (job and job.services):
        return NO_SERVICES
    env = {**job.env, **{name: value for step in job.steps for name, value in step.env.items()}}
    return DeclaredServices(job.services, variables_for(job.services, env), job.path)


def _runs_on_pull_requests(events: object) -> bool:
    names = list(events) if isinstance(events, dict) else listed(events)
    if "pull_request" in names:
        return "synchronize" in (listed(table(events, "pull_request").get("types")) or ["synchronize"])
    push = table(events, "push")
    on_any_branch = {"*", "**"} & {*listed(push.get("branches"))} or not push.keys() & {"branches", "tags"}
    return "merge_group" in names or ("push" in names and bool(on_any_branch))


class _WorkflowReader:
    def __init__(self, files: ProjectFiles) -> None:
        self._files = files
        self._steps_left = MOST_STEPS

    def jobs(self, path: str, given: Mapping[str, object], depth: int) -> Iterator[CiJob]:
        workflow = self._files.data(path)
        inputs = _defaults(table(workflow, "on", "workflow_call", "inputs")) | dict(given)
        outer = _with_env(_PULL_REQUEST | {"inputs": inputs}, workflow)
        for name, job in table(workflow, "jobs").items():
            if not isinstance(job, dict) or "environment" in job or not holds(job.get("if"), outer):
                continue
            for entry, is_other_version in _fitting_entries(job, outer):
                self._steps_left -= 1
                if self._steps_left < 0:
                    return
                context = _with_env({**outer, "matrix": entry}, job)
                uses = filled(job.get("uses"), context)
                if uses.startswith("./") and depth < _DEEPEST_USE:
                    passed = {key: resolved(value, context) for key, value in table(job, "with").items()}
                    yield from self.jobs(uses[2:], passed, depth + 1)
                    continue
                defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
                in_container = bool(_filled_deep(job.get("container"), context))
                declared = _filled_deep(table(job, "services"), context)
                services = read_services(declared, in_container=in_container)
                context = {**context, "job": ports_context(services)}
                by_name = services if in_container else []
                steps = tuple(
                    replace(step, env=on_loopback(step.env, by_name))
                    for step in self._steps(path, job, defaults, context, 0)
                )
                env = on_loopback(_known(context["env"]), by_name)
                yield CiJob(path, str(name), env, services, steps, bool(uses), is_other_version)

    def _steps(
        self, path: str, holder: dict[str, Any], defaults: dict[str, Any], outer: Context, depth: int
    ) -> Iterator[CiStep]:
        for written in tables(holder.get("steps")):
            self._steps_left -= 1
            if self._steps_left < 0:
                return
            step = defaults | written if "run" in written else written
            context = _with_env(outer, step)
            if not holds(step.get("if"), context) or _may_fail(step, context) or _SECRET.search(str(step)):
                continue
            uses, run = filled(step.get("uses"), context), step.get("run")
            inputs = {key: filled(value, context) for key, value in table(step, "with").items()}
            if uses.startswith("./") and depth < _DEEPEST_USE:
                names = (posixpath.normpath(f"{uses}/action.{suffix}") for suffix in ("yml", "yaml"))
                file = self._files.first(*names) or ""
                action = self._files.data(file)
                inner = {**context, "inputs": _defaults(table(action, "inputs")) | inputs}
                yield from self._steps(file, table(action, "runs"), {}, inner, depth + 1)
            elif re.match(r"$|(ba)?sh\b", filled(step.get("shell"), context)):
                folder = step.get("working-directory") or inputs.get("working-directory")
                yield CiStep(
                    f"{path}:{line_of(run or step.get('uses'))}",
                    filled(run, context),
                    uses.partition("@")[0].lower(),
                    inputs,
                    filled(folder, context),
                    _known(context["env"]),
                )


def _defaults(inputs: dict[str, Any]) -> dict[str, object]:
    return {name: table(declared).get("default") for name, declared in inputs.items()}


def _with_env(context: Context, holder: dict[str, Any]) -> Context:
    added = {str(name): filled(value, context) for name, value in table(holder, "env").items()}
    return {**context, "env": context["env"] | added}


def _known(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if UNKNOWN not in value}


def _may_fail(holder: dict[str, Any], context: Context) -> bool:
    return filled(holder.get("continue-on-error"), context) == "true"


def _filled_deep(value: object, context: Context) -> Any:
    if isinstance(value, dict):
        return {key: _filled_deep(each, context) for key, each in value.items()}
    return (
        [_filled_deep(each, context) for each in value] if isinstance(value, list) else filled(value, context)
    )


def _fitting_entries(job: dict[str, Any], context: Context) -> Iterator[tuple[Any, bool]]:
    """The matrix's entries for Linux, best first. Of those that differ only in versions, one is kept.

    Another version counts too, and is marked so, if a step runs only there, as a linter often does.
    """
    matrix = resolved(table(job, "strategy").get("matrix"), context)
    usable = [
        entry
        for entry in (_entries(table(matrix), context) if matrix != UNKNOWN else [UNKNOWN])
        for inner in [{**context, "matrix": entry}]
        if not _OTHER_SYSTEM.search(str(_filled_deep(job.get("runs-on"), inner)))
        and not _may_fail(job, inner)
    ]
    usual = [entry for entry in usable if not any(map(UNUSUAL.search, _values(entry)))]
    conditions = [step.get("if") for step in tables(job.get("steps"))[:MOST_ENTRIES]]
    steps_run: dict[frozenset[str], set[int]] = {}
    for entry in sorted(usual[::-1] or usable[:1], key=_misfit):
        kind = _kind(entry)
        inner = _with_env({**context, "matrix": entry}, job)
        running = {index for index, condition in enumerate(conditions) if holds(condition, inner)}
        if kind not in steps_run or running - steps_run[kind]:
            yield entry, kind in steps_run
        steps_run[kind] = steps_run.get(kind, set()) | running


def _values(entry: object) -> list[str]:
    return (
        [each for value in entry.values() for each in _values(value)]
        if isinstance(entry, dict)
        else [str(entry)]
    )


def _kind(entry: object) -> frozenset[str]:
    """Equal for entries that differ only in versions and systems."""
    return frozenset(each for each in _values(entry) if each and not _PLATFORM.match(each))


def _misfit(entry: object) -> tuple[bool, int, int]:
    """The lowest is the plainest entry for the version that is likely to be installed."""
    values = _values(entry)
    fits = any(each.calls.is_usual_version(value) for each in ECOSYSTEMS for value in values)
    return not fits, len(_kind(entry)), len(values)


def _entries(matrix: dict[str, Any], context: Context) -> list[dict[str, Any]]:
    parts = {key: resolved(value, context) for key, value in matrix.items()}
    lists = {key: value if isinstance(value, list) else [UNKNOWN] for key, value in parts.items()}
    added, excluded = (
        [each for each in lists.pop(key, [])[:MOST_ENTRIES] if isinstance(each, dict)]
        for key in ("include", "exclude")
    )
    product = itertools.islice(itertools.product(*lists.values()), MOST_ENTRIES if lists else 0)
    entries = [dict(zip(lists, values, strict=True)) for values in product]
    entries = [each for each in entries if not any(part.items() <= each.items() for part in excluded)]
    new = []
    for addition in added:
        fitting = [
            each for each in entries if all(each[key] == addition[key] for key in addition if key in lists)
        ]
        for each in fitting:
            each.update(addition)
        new += [] if fitting else [addition]
    return entries + new or [dict.fromkeys(lists, UNKNOWN)]
