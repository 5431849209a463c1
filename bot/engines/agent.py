"""All that the engines for agent programs share: sessions, the proxy, tools and checking the answer."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated
from uuid import UUID, uuid4

from pydantic import Field, ValidationError

from bot.core.config import EngineConfig, Limits
from bot.core.errors import Halt
from bot.core.masking import Mask
from bot.core.model import Model
from bot.core.outcomes import Outcome
from bot.core.spend import Spend
from bot.engines.access import Access, find_access
from bot.engines.answers import read_answer, request_for
from bot.engines.base import A, Call, Engine, Failure, Reply
from bot.engines.child import Starter, prompt_with_images
from bot.engines.install import find_program, pinned
from bot.engines.loose import Loose
from bot.engines.own_command import OwnCommand
from bot.engines.program import SHARED_STEERING, Program, Route, Setup, Transcript, Turn
from bot.engines.providers import split_model
from bot.engines.proxy import ModelProxy
from bot.engines.watch import Watch
from bot.workspace import free_port


class Session(Model):
    program: str
    id: Annotated[str, Field(pattern=r"^\w[\w.:-]{0,200}$")]
    """An agent can forge it, and it becomes an argument."""
    folder: UUID
    started: float


@dataclass
class Setting:
    """What the turns of one call share."""

    watch: Watch
    access: Access
    session: Session | None
    new_folder: UUID = field(default_factory=uuid4)
    proxy: ModelProxy | None = None
    services: dict[int, Path] = field(default_factory=dict)

    @property
    def folder(self) -> UUID:
        return self.session.folder if self.session else self.new_folder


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
        self._starter = Starter(environ, config.secrets)
        access = find_access(program, config, environ, config.model)
        self._own = OwnCommand(config, environ, root) if config.command or not program.executable else None
        self._argv = [] if self._own else _installed(program, environ)
        # A task may name a model of another provider.
        keys = [environ.get(name, "").strip() for provider in program.providers for name in provider.keys]
        self.secrets = list(filter(None, [*access.secrets, *keys, *self._starter.secrets.values()]))
        self.steering = [*(self._own.steering if self._own else ()), *SHARED_STEERING, *program.steering]
        if (account := access.account) and account.base_url == account.provider.base_url:
            self.cheap_model = program.cheap_models.get(account.provider.name)

    async def call(self, call: Call[A]) -> Reply[A]:
        model = call.model or self._config.model
        access = find_access(self._program, self._config, self._environ, model)
        setting = Setting(
            Watch(call, self._limits, Mask([*self.secrets, *access.secrets])),
            access,
            session=None if call.is_critic else self._resumable(call.session),
        )
        ending = await setting.watch.over(self._work(call, model, setting))
        is_full = isinstance(ending, Failure) and ending.kind == "context_too_long"
        session = None if is_full or call.is_critic else setting.session
        return setting.watch.reply(ending, session.model_dump_json() if session else None)

    def _resumable(self, stored: str | None) -> Session | None:
        try:
            session = Session.model_validate_json(stored or "")
        except ValidationError:
            return None
        is_fresh = time.time() - session.started < self._limits.session_expiry_hours * 3600
        return session if is_fresh and session.program == self._config.name else None

    async def _work(self, call: Call[A], model: str | None, setting: Setting) -> A | Failure:
        async with AsyncExitStack() as stack:
            turn = await self._first_turn(call, model, setting, stack)
            was_resumed = setting.session is not None
            ending = await self._take(call, turn, setting)
            if was_resumed and _failed_as(ending, "crashed", "context_too_long") and setting.watch.is_unspent:
                setting.watch.say("status", "The session could not be resumed, so a new one starts.")
                setting.session = None
                ending = await self._take(call, turn, setting)
            if isinstance(ending, Failure) and ending.kind == "unreadable_answer" and setting.session:
                reminder = f"{ending.message}\n\n{request_for(call.answer, self._program.answer_tool)}"
                second = await self._take(call, replace(turn, prompt=reminder, images=()), setting)
                ending = ending if _failed_as(second, "crashed") else second
            return ending

    async def _first_turn(
        self, call: Call[A], model: str | None, setting: Setting, stack: AsyncExitStack
    ) -> Turn:
        # Not TMPDIR, which can be too long for a socket's path.
        sockets = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ralph-", dir="/tmp")))

        def bridge(name: str) -> int:
            while (port := free_port()) in setting.services:
                pass
            setting.services[port] = sockets / name
            return port

        route, tool_server = None, []
        if account := setting.access.account:
            setting.proxy = ModelProxy(account, setting.watch)
            await stack.enter_async_context(setting.proxy.serving(sockets / "model"))
            url = f"http://127.0.0.1:{bridge('model')}{setting.proxy.prefix}"
            route = Route(url, account.provider, account.is_subscription)
            model = split_model(self._program.providers, model)[1]
            model = model or (account.provider.model if self._program.needs_model else None)
        if call.tools:
            from bot.engines.tool_server import ToolServer  # the mcp package is slow to import

            server = ToolServer(call.tools, setting.watch)
            await stack.enter_async_context(server.serving(sockets / "tools"))
            tool_server = server.command(bridge("tools"))
        prompt, images = prompt_with_images(call)
        folder = call.worktree.inside
        if call.is_critic and not self._program.has_safe_mode:
            call.worktree.scratch_files.write(f"{setting.folder.hex}/.keep", b"")
            prompt += f"\n\nYou start in an empty folder. The repository is at {folder}; use full paths."
            folder = call.worktree.scratch_inside / setting.folder.hex
        prompt += f"\n\n{request_for(call.answer, self._program.answer_tool)}"
        return Turn(call, prompt, model, route, folder, images=images, tool_server=tool_server)

    async def _take(self, call: Call[A], turn: Turn, setting: Setting) -> A | Failure:
        """Starts the program once."""
        turn = replace(turn, resume=setting.session.id if setting.session else None)
        watch, setup = setting.watch, self._program.setup(turn)
        try:
            env = {**setup.env, **self._furnish_home(call, setup, setting)}
        except OSError as error:  # an earlier attempt may have done anything to HOME
            return Failure(kind="crashed", message=f"The agent's settings could not be written: {error}.")
        if self._own:
            argv, mounts = self._own.launch(call.worktree, self._starter)
        else:
            argv = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', str(turn.folder), *self._argv]
            mounts = self._starter.mounts(map(Path, self._argv))

        transcript = Transcript(watch)
        try:
            async with self._starter.start(
                [*argv, *setup.arguments], call, watch, mounts=mounts, env=env, services=setting.services
            ) as child:
                await self._program.converse(child, turn, transcript)
                await child.let_exit()
                crash = child.crash(self._program.title, transcript.error)
        finally:
            self._keep_session(transcript.session, setting)
            # An answer that cost nothing at the proxy came some other way, and was not free.
            if not setting.proxy or (transcript.answer and watch.is_unspent and not setting.proxy.failure):
                watch.charge(transcript.spend if transcript.spend != Spend() else Spend(unmetered_calls=1))

        answer = read_answer(transcript.answer, call.answer)
        refusal = setting.proxy.failure if setting.proxy else None
        if transcript.error or not transcript.finished:
            return refusal or transcript.failure or crash
        # Some programs print a provider's error as if the model had said it.
        return refusal if refusal and isinstance(answer, Failure) else answer

    def _furnish_home(self, call: Call[A], setup: Setup, setting: Setting) -> dict[str, str]:
        """Writes the program's settings, and gives the variables that lead it to them."""
        # Set-up has run the repository's code, which may have left instructions or hooks in HOME.
        variables = list(filter(None, [self._program.home_variable, "HOME" if call.is_critic else None]))
        folder = Path(".ralph/sessions", setting.folder.hex) if variables else Path()
        files = {".keep": b"", **setting.access.files} | {
            name: text.encode() for name, text in setup.files.items()
        }
        for name, data in files.items():
            call.worktree.home_files.write(str(folder / name), data)
        return dict.fromkeys(variables, str(call.worktree.home_inside / folder))

    def _keep_session(self, reported: str, setting: Setting) -> None:
        if not (setting.session and setting.session.id == reported):
            with suppress(ValidationError):
                setting.session = Session(
                    program=self._config.name, id=reported, folder=setting.folder, started=time.time()
                )


def _failed_as(ending: object, *kinds: str) -> bool:
    return isinstance(ending, Failure) and ending.kind in kinds


def _installed(program: Program, environ: Mapping[str, str]) -> list[str]:
    """The command that starts it. A script gets the caller's Node.js, not one from the agent's tree."""
    name = program.executable or ""
    path = find_program(name, environ)
    if path is None:
        fix = (
            f"Run `ralph install {name}`."
            if name in pinned()
            else f"Install it, so that `{name}` is on PATH."
        )
        raise Halt(Outcome.BLOCKED, "engine_missing", f"{program.title} is not installed.", fix)
    with path.open("rb") as file:
        if not file.readline(100).startswith(b"#!/usr/bin/env node"):
            return [str(path)]
    # A workflow may put the repository's older Node.js ahead of the runner's own.
    nodes = filter(None, (shutil.which("node", path=folder) for folder in os.get_exec_path(environ)))
    node = next(
        (each for each in nodes if not program.node or _major_version(each, environ) >= program.node), None
    )
    if node is None:
        raise Halt(
            Outcome.BLOCKED,
            "engine_missing",
            f"{program.title} needs Node.js{f' {program.node} or newer' if program.node else ''}.",
            "Put it on PATH. On GitHub, add actions/setup-node before Ralph's step in the workflow.",
        )
    return [str(Path(node).absolute()), str(path)]


def _major_version(node: str, environ: Mapping[str, str]) -> float:
    variables = {name: environ[name] for name in ("PATH", "HOME") if name in environ}
    version = subprocess.run([node, "--version"], env=variables, capture_output=True, text=True).stdout
    return Loose.parse(version.removeprefix("v").partition(".")[0]).amount or 0
