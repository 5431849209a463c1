"""The Python API."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from bot.core.config import Config
from bot.core.order import Brief
from bot.core.plan import Plan, linked
from bot.core.tasks import Task
from bot.core.yaml_file import parse_config
from bot.local.request import LocalRequest, brief_of, find_checkout, load_config
from bot.local.result import Result
from bot.local.session import Session
from bot.loop.environment import Critic


def start_task(
    task: str | Sequence[Task],
    *,
    cwd: str | PathLike[str] = ".",
    engine: str | None = None,
    model: str | None = None,
    config: Config | Mapping[str, Any] | None = None,
    critic: Critic | None = None,
    environ: Mapping[str, str] | None = None,
) -> Session:
    """Start a run in the checkout at `cwd`, from within a running event loop.

    `config` is laid over the repository's own. Model keys are read from `environ`, by default the process's.
    """
    checkout = find_checkout(Path(cwd))
    if not isinstance(config, Config):
        config = parse_config(json.dumps(dict(config or {}), default=str), "config")
    overrides = config.overlaid(Config.of({"engine.name": engine, "engine.model": model}))
    if isinstance(task, str):
        brief, plan = brief_of(task), None
    else:
        brief = Brief(title=task[0].title if len(task) == 1 else f"{len(task)} tasks")
        plan = Plan(tasks=linked(task))
    settings = load_config(checkout).overlaid(overrides)
    request = LocalRequest(checkout=checkout, config=settings, overrides=overrides, brief=brief, plan=plan)
    return Session(request, critic=critic, environ=environ)


async def run_task(
    task: str | Sequence[Task],
    *,
    cwd: str | PathLike[str] = ".",
    engine: str | None = None,
    model: str | None = None,
    config: Config | Mapping[str, Any] | None = None,
    critic: Critic | None = None,
    environ: Mapping[str, str] | None = None,
) -> Result:
    """Start a run as `start_task` does, and wait for its result."""
    return await start_task(
        task, cwd=cwd, engine=engine, model=model, config=config, critic=critic, environ=environ
    )
