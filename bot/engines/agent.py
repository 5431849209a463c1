"""The engine for any agent program that a `Program` describes."""

from collections.abc import Mapping
from pathlib import Path

from bot.core.config import EngineConfig, Limits
from bot.core.masking import Mask
from bot.engines.access import Access, find_access
from bot.engines.base import A, Call, Engine, Reply
from bot.engines.child import Starter
from bot.engines.install import command_for
from bot.engines.metering import is_cheaper
from bot.engines.monitor import CallMonitor
from bot.engines.own_command import OwnCommand
from bot.engines.program import SHARED_STEERING, Program
from bot.engines.providers import split_model
from bot.engines.turns import EngineSetup, Turns, resumable


class AgentEngine(Engine):
    has_tools = True

    def __init__(
        self,
        program: Program,
        config: EngineConfig,
        environ: Mapping[str, str],
        *,
        limits: Limits,
        root: Path | None,
    ) -> None:
        self._program, self._config, self._environ, self._limits = program, config, environ, limits
        starter = Starter(environ, config.secrets)
        access = find_access(program, config, environ, config.model)
        self.steering = [*SHARED_STEERING, *program.steering]
        if config.command or not program.executable:
            own = OwnCommand(config, environ, root)
            self._setup = EngineSetup(config.name, program, starter, own)
            self.steering = [*own.steering, *self.steering]
        else:
            command = command_for(program.executable, program.title, program.node, environ)
            self._setup = EngineSetup(config.name, program, starter, command)
        # A task may name a model of another provider.
        keys = [environ.get(name, "").strip() for provider in program.providers for name in provider.keys]
        self.secrets = list(filter(None, [*access.secrets, *keys, *starter.secrets.values()]))
        self.cheap_model = self._cheaper_model(access)

    async def call(self, call: Call[A]) -> Reply[A]:
        model = call.model or self._config.model
        access = find_access(self._program, self._config, self._environ, model)
        monitor = CallMonitor(call, self._limits, Mask([*self.secrets, *access.secrets]))
        session = resumable(call.session, self._config.name, self._limits.session_expiry_hours)
        turns = Turns(self._setup, call, monitor, access, session)
        # The user never chose the cheap model, and the account may lack it.
        fallbacks = [self._config.model] if model and model == self.cheap_model else []
        result = await monitor.supervise(turns.until_answered([model, *fallbacks]))
        return monitor.reply(result, turns.session.model_dump_json() if turns.session else None)

    def _cheaper_model(self, access: Access) -> str | None:
        """The model for trivial tasks. None at a custom address, whose models Ralph doesn't know."""
        if not (access.account and access.account.is_at_usual_address):
            return None
        provider, providers = access.account.provider, self._program.providers
        chosen = split_model(providers, self._config.model)[1]
        if chosen and not is_cheaper(provider.cheap_model, chosen, provider.name):
            return None
        return f"{provider.name}/{provider.cheap_model}" if len(providers) > 1 else provider.cheap_model
