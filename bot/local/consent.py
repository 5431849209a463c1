"""The user's agreement to those settings of a checkout's own config that reach beyond the sandbox.

A clone's config is a stranger's word. Flags, `--config` and the API's `config` are the user's own.
"""

import json
import os
import shlex
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from bot.core.config import CONFIG_PATH, Commands, Config, EngineConfig
from bot.core.errors import Halt, InputError
from bot.core.goals import ProveOnly
from bot.core.home import ralph_home
from bot.core.order import Order
from bot.engines.own_command import OwnCommand
from bot.local.files import write_whole
from bot.sandbox.caps import loosened
from bot.sandbox.environment import home_of
from bot.sandbox.toolchains import comes_with_its_folder, holds_credential, is_system
from bot.user_git import ask_git
from bot.workspace.context import SCRIPT_SUFFIXES, named_programs

Settings = dict[str, Any]
"""Values by their dotted keys."""

POWERS = {
    "sandbox": "gives the repository's code and the agent all of your own access",
    "secrets": "hands these variables of yours to the repository's code",
    "network.allow": "lets the sandbox reach these hosts",
    "network.ports": "lets the sandbox reach these services on this machine",
    "browser.headed": "lets the sandbox use your display",
    "limits.memory_mb": "raises the sandbox's cap on memory",
    "limits.processes": "raises the sandbox's cap on processes",
    "limits.file_size_mb": "raises the sandbox's cap on a file's size",
    "limits.disk_reserve_mb": "lets the sandbox fill more of your disk",
}
"""What each setting does when it allows more than its default."""
ENGINE_POWERS = {
    "base_url": "sends your model key to this address",
    "login": "uses your own login to the agent program",
    "secrets": "hands these variables of yours to the agent",
}
_GETS_CREDENTIALS = "gets any credential that the engine is given"
_SHOWS_FILES = "shows the sandbox files of yours"
_RECEIVERS = ("name", "model", "command")
"""An engine's keys that decide which credential is used, and by what."""


class NotAgreed(InputError):
    """The checkout's config has settings that the user must agree to first."""

    def __init__(self, checkout: Path, settings: Settings, revision: str | None) -> None:
        self.checkout, self.settings = checkout, settings
        self.question = f"{CONFIG_PATH} has settings that you have not agreed to:\n{described(settings)}"
        command = shlex.join(["ralph", "trust", *filter(None, [revision]), "--cwd", str(checkout)])
        super().__init__(f"{self.question}\nIf you trust this repository, agree with: {command}")


def require_agreement(
    checkout: Path,
    config: Config,
    overrides: Config,
    environ: Mapping[str, str] = os.environ,
    *,
    engines: bool = True,
    revision: str | None = None,
) -> None:
    """Raises NotAgreed. `overrides` is the user's own part of `config`. The rest is from `revision`."""
    own, found = dict(overrides.chosen()), powers(checkout, config, environ, engines=engines)
    wanted = {key: value for key, value in found.items() if key not in own}
    if not (
        _is_harmless(wanted) or any(wanted.items() <= agreed.items() for agreed in _agreements(checkout))
    ):
        raise NotAgreed(checkout, wanted, revision)


def require_agreement_to(order: Order, checkout: Path, environ: Mapping[str, str]) -> None:
    """Raises NotAgreed. In a proof, each change has its base's config, and the first one's critic."""
    require = partial(
        require_agreement, checkout, overrides=Config.model_validate(order.overrides), environ=environ
    )
    if isinstance(order.goal, ProveOnly):
        for number, change in enumerate(order.goal.changes):
            require(
                change.config, engines=number == 0 and order.config.critique.enabled, revision=change.base
            )
    else:
        require(order.config)


def agree(checkout: Path, settings: Settings) -> None:
    text = json.dumps(settings, sort_keys=True).encode()
    ralph_home().mkdir(mode=0o700, parents=True, exist_ok=True)
    write_whole(_clones_folder(checkout) / f"{sha256(text).hexdigest()}.json", text)


def revoke(checkout: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(_folder(checkout))


def trust(checkout: Path, config: Config) -> Settings:
    """Agrees to a config, also for when the user's own settings give its engines a credential."""
    receivers = {
        f"{prefix}.{key}": value
        for prefix, engine in _engines(config)
        for key, value in _set_among(_RECEIVERS, engine).items()
    }
    settings = receivers | powers(checkout, config)
    if _is_harmless(settings):
        return {}
    agree(checkout, settings)
    return settings


def powers(
    checkout: Path, config: Config, environ: Mapping[str, str] = os.environ, *, engines: bool = True
) -> Settings:
    """The settings that need agreement. `engines` says whether any engine will be used."""
    values, defaults = dict(config.chosen(defaults=True)), dict(Config().chosen(defaults=True))
    keys = [key for key in POWERS if values[key] != defaults[key] and not key.startswith("limits.")]
    found = {key: values[key] for key in (*keys, *(f"limits.{name}" for name in loosened(config.limits)))}
    for name, command in config.commands.chosen():
        programs = [path for path in named_programs(Commands(**{name: command})) if path.is_file()]
        if paths := _users_files(programs, programs, checkout, environ):
            found[f"commands.{name}"] = {"runs": command, "reads": paths}
    for prefix, engine in _engines(config) if engines else ():
        own = _engine_powers(engine, checkout, environ)
        found |= {f"{prefix}.{key}": value for key, value in own.items()}
    return found


def described(settings: Settings) -> str:
    """A line for each setting, with what it does. JSON keeps a value from moving the terminal's cursor."""
    lines = (
        f"  {key}: {json.dumps(value)}" + (f"  ({effect})" if (effect := _effect(key, value)) else "")
        for key, value in settings.items()
    )
    return "\n".join(lines)


def _effect(key: str, value: Any) -> str | None:
    """What a setting does. None for one that only says which credential is used."""
    if isinstance(value, Mapping):
        return _SHOWS_FILES
    if key.endswith("engine.command"):
        return _GETS_CREDENTIALS
    return POWERS.get(key) or ENGINE_POWERS.get(key.rpartition("engine.")[2])


def _is_harmless(settings: Settings) -> bool:
    return not any(_effect(key, value) for key, value in settings.items())


def _engines(config: Config) -> Iterator[tuple[str, EngineConfig]]:
    yield "engine", config.engine
    if config.critique.engine:
        yield "critique.engine", config.critique.engine


def _set_among(keys: Iterable[str], engine: EngineConfig) -> Settings:
    return {key: value for key in keys if (value := getattr(engine, key))}


def _engine_powers(engine: EngineConfig, checkout: Path, environ: Mapping[str, str]) -> Settings:
    if found := _set_among(ENGINE_POWERS, engine):
        found |= _set_among(_RECEIVERS, engine)
    with suppress(Halt, InputError):  # there is no command, or the run will end for what is wrong with it
        files = OwnCommand(engine, environ, checkout).files
        if paths := _users_files(files, files[:1], checkout, environ):
            found["command"] = {"runs": engine.command, "reads": paths}
    return found


def _users_files(
    files: list[Path], programs: list[Path], checkout: Path, environ: Mapping[str, str]
) -> list[str]:
    """Those of the files that a command may not have mounted without agreement.

    It may have the system's files and committed ones. It may also have a program or script, unless that
    holds a credential, git ignores it, or it is in the user's home and no program on their PATH.
    `programs` are those of the files that get mounted with what they need.
    """
    home, search_path = home_of(environ).resolve(), [*map(Path, os.get_exec_path(environ))]

    def is_listed(path: Path, *kinds: str) -> bool:
        return bool(ask_git(checkout, "--literal-pathspecs", "ls-files", *kinds, "--", str(path)))

    def is_free(path: Path) -> bool:
        real = path.resolve()
        if is_system(real) or not real.is_file():
            return is_system(real)
        is_executable = os.access(real, os.X_OK)
        is_program = is_executable or real.name.endswith(SCRIPT_SUFFIXES)
        if real.is_relative_to(checkout):
            is_new = is_program and is_listed(real, "--others", "--exclude-standard")
            return is_listed(real) or (is_new and not holds_credential(real))
        if is_executable and path.parent in search_path and not path.is_relative_to(checkout):
            return not holds_credential(real)
        if not is_program or real.is_relative_to(home):
            return False
        if path in programs and (comes_with_its_folder(path) or comes_with_its_folder(real)):
            return False
        # No stranger can know what a temporary file is called.
        return real.is_relative_to(Path(gettempdir()).resolve()) or not holds_credential(real)

    return sorted({str(path.resolve()) for path in files if not is_free(path)})


def _folder(checkout: Path) -> Path:
    return ralph_home() / "trusted" / sha256(os.fsencode(checkout)).hexdigest()


def _clones_folder(checkout: Path) -> Path:
    """The folder of the agreements that hold now. Another repository may be cloned to the same place."""
    origin = ask_git(checkout, "config", "remote.origin.url")
    return _folder(checkout) / sha256(os.fsencode(origin)).hexdigest()


def _agreements(checkout: Path) -> Iterator[Settings]:
    for file in _clones_folder(checkout).glob("*.json"):
        with suppress(OSError, ValueError):
            yield json.loads(file.read_bytes())
