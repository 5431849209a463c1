"""Ralph: label an issue, get a draft pull request that comes with proof.

The names here are the Python API. Each is imported when it is first used, so that `ralph --help` stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bot.core.config import Config as Config
    from bot.core.critique import Critique as Critique
    from bot.core.errors import InputError as InputError
    from bot.core.events import Event as Event
    from bot.core.outcomes import Outcome as Outcome
    from bot.core.spend import Spend as Spend
    from bot.core.tasks import Task as Task
    from bot.engines.base import Call as Call
    from bot.engines.base import Engine as Engine
    from bot.engines.base import Reply as Reply
    from bot.engines.registry import register_engine as register_engine
    from bot.local.api import run_task as run_task
    from bot.local.api import start_task as start_task
    from bot.local.result import Result as Result
    from bot.local.session import Session as Session
    from bot.loop.environment import Submission as Submission

_MODULES = {
    "Config": "core.config",
    "Critique": "core.critique",
    "InputError": "core.errors",
    "Event": "core.events",
    "Outcome": "core.outcomes",
    "Spend": "core.spend",
    "Task": "core.tasks",
    "Call": "engines.base",
    "Engine": "engines.base",
    "Reply": "engines.base",
    "register_engine": "engines.registry",
    "run_task": "local.api",
    "start_task": "local.api",
    "Result": "local.result",
    "Session": "local.session",
    "Submission": "loop.environment",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'bot' has no attribute {name!r}")
    return getattr(import_module(f"bot.{_MODULES[name]}"), name)
