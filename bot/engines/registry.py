"""Engines by name: the built-in ones, and those that users add."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import partial
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Protocol

from bot.core.config import ENGINES, EngineConfig, Limits
from bot.core.errors import InputError
from bot.engines.agent import AgentEngine
from bot.engines.base import Engine
from bot.engines.command import CommandEngine

ENTRY_POINT_GROUP = "ralph.engines"
PROGRAMS = (*ENGINES, "acp")
"""The modules of `bot.engines.programs`. Only the one in use is imported."""


class EngineFactory(Protocol):
    def __call__(
        self, config: EngineConfig, environ: Mapping[str, str], /, *, limits: Limits, root: Path | None
    ) -> Engine: ...


_registered: dict[str, EngineFactory] = {}


def register_engine(name: str, factory: EngineFactory) -> None:
    """Makes `engine: NAME` work in this process."""
    _registered[name.strip().lower()] = factory


def open_engine(
    config: EngineConfig, environ: Mapping[str, str], *, limits: Limits, root: Path | None = None
) -> Engine:
    """Makes the configured engine. Raises `Halt` if it lacks its program or key, `InputError` if unknown."""
    return _factory(config.name)(config, environ, limits=limits, root=root)


def _factory(name: str) -> EngineFactory:
    if name in _registered:
        return _registered[name]
    if name == "command":
        return CommandEngine
    if name in PROGRAMS:
        return partial(AgentEngine, import_module(f"bot.engines.programs.{name}").PROGRAM)
    plugins = {point.name.lower(): point for point in entry_points(group=ENTRY_POINT_GROUP)}
    if name in plugins:
        factory: EngineFactory = plugins[name].load()
        return factory
    known = sorted({*PROGRAMS, "command", *_registered, *plugins})
    nearest = get_close_matches(name, known, n=1)
    hint = f" Did you mean `{nearest[0]}`?" if nearest else ""
    raise InputError(f"There is no engine called `{name}`.{hint} The engines are: {', '.join(known)}.")
