"""How an agent program gets to its model: through the proxy, or with a credential that the user hands it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bot.core.config import EngineConfig
from bot.core.errors import Halt, InputError
from bot.core.loose_json import Loose
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.engines.program import Program
from bot.engines.providers import ProviderAccount, candidates, find_account
from bot.sandbox.environment import home_of

SHORTEST_TOKEN = 20


@dataclass(frozen=True)
class Access:
    account: ProviderAccount | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    """The files of a login, to be copied into the agent's HOME."""

    @property
    def secrets(self) -> list[str]:
        if self.account:
            return self.account.secrets
        return [token for data in self.files.values() for token in _tokens(Loose.parse(data))]


def find_access(
    program: Program, config: EngineConfig, environ: Mapping[str, str], model: str | None
) -> Access:
    if config.login:
        return _login(program, config, environ)
    if program.own_key in config.secrets:
        return Access()
    providers = candidates(program.providers, model, environ, config.base_url)
    if account := find_account(providers, environ, config.base_url):
        return Access(account)
    if not program.needs_key:
        return Access()

    ways = []
    if variables := [variable for provider in providers for variable in provider.keys]:
        ways.append(f"Set {' or '.join(variables)} (on GitHub, as an Actions secret of the repository).")
    if program.own_key:
        ways.append(
            f"{program.own_key} can't be kept from the agent, so it is used only if you set it "
            f"and add `secrets: [{program.own_key}]` under `engine`."
        )
    if program.login:
        ways.append("On your own machine, `login: true` under `engine` uses the program's login.")
    raise Halt(Outcome.BLOCKED, Reason.MISSING_KEY, f"{program.title} has no model key.", " ".join(ways))


def _login(program: Program, config: EngineConfig, environ: Mapping[str, str]) -> Access:
    """Reads the user's login. Ralph never renews it, since that would sign their own program out."""
    if not (login := program.login):
        raise InputError(f"`engine.login` doesn't work with {program.title}. Remove it, and use a key.")
    if config.base_url:
        raise InputError("A login goes only to its own provider. Remove `engine.login` or `engine.base_url`.")
    file = home_of(environ) / login.file
    if folder := environ.get(login.folder_variable):
        file = Path(folder, file.name)
    if login.account:
        access = Access(login.account(lambda: Loose.parse(_read(file)), environ))
    else:
        access = Access(files={login.file: _read(file)})
    if not any([*access.files.values(), *access.secrets]):
        raise Halt(
            Outcome.BLOCKED,
            Reason.MISSING_KEY,
            f"`engine.login` is set, but {program.title} has no login in {file}.",
            f"Run `{program.executable}` and log in, or remove `engine.login` and use a key.",
        )
    return access


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError:
        return b""


def _tokens(value: Loose) -> Iterator[str]:
    if len(value.text) >= SHORTEST_TOKEN and "://" not in value.text:
        yield value.text
    for inner in (*value.items, *map(Loose, value.fields.values())):
        yield from _tokens(inner)
