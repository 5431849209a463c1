"""One call of an agent program, in turns. A turn is one start of the program; most calls need one."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Generic
from uuid import UUID, uuid4

from pydantic import Field, ValidationError

from bot.core.concurrency import unless
from bot.core.model import Model
from bot.core.spend import Spend
from bot.engines.access import Access
from bot.engines.answers import read_answer, request_for
from bot.engines.base import A, Call, Failure, FailureKind
from bot.engines.child import Starter, prompt_with_images
from bot.engines.monitor import CallMonitor
from bot.engines.own_command import OwnCommand
from bot.engines.program import MESSAGE, ModelRoute, Program, Setup, Transcript, Turn
from bot.engines.providers import split_model
from bot.engines.proxy import ModelProxy
from bot.sandbox.bridge import free_port

PAUSES = (10, 30, 60)
"""Seconds to wait for a provider that is busy, before each further turn."""
SAVING_SECONDS = 1
"""How long a program that is stopped before a model request gets to save its session."""
GO_ON = "You were interrupted, and commands that you had left running have ended. Go on with your task."


class AgentSession(Model):
    program: str
    id: Annotated[str, Field(pattern=r"^\w[\w.:-]{0,200}$")]
    """The program's id for it. It is checked, since an agent can forge it and it becomes an argument."""
    folder: UUID
    """The name of the folder with the program's settings and its record of the conversation."""
    started: float


def resumable(stored: str | None, program: str, expiry_hours: float) -> AgentSession | None:
    """The stored session, or None if it is corrupt, expired or another program's."""
    try:
        session = AgentSession.model_validate_json(stored or "")
    except ValidationError:
        return None
    is_fresh = time.time() - session.started < expiry_hours * 3600
    return session if is_fresh and session.program == program else None


@dataclass
class EngineSetup:
    """What the calls of one engine share."""

    name: str
    program: Program
    starter: Starter
    command: OwnCommand | list[str]
    is_provider_down: bool = False
    """Whether a wait for the provider was in vain. Until it answers, attempts don't wait again."""


class Turns(Generic[A]):
    def __init__(
        self,
        engine: EngineSetup,
        call: Call[A],
        monitor: CallMonitor,
        access: Access,
        session: AgentSession | None,
    ) -> None:
        self.session = None if call.is_critic else session
        self._engine = engine
        self._program = engine.program
        self._call = call
        self._monitor = monitor
        self._access = access
        self._folder = self.session.folder if self.session else uuid4()
        self._messages = call.messages or asyncio.Queue()

    async def until_answered(self, models: Sequence[str | None]) -> A | Failure:
        """Takes turns until there is an answer, with the first of the models that the provider knows."""
        for model in models:
            result = await self._with_model(model)
            if not _failed_as(result, "bad_model"):
                break
            self.session = None
        if _failed_as(result, "context_too_long"):
            self.session = None
        return result

    async def _with_model(self, model: str | None) -> A | Failure:
        turn, was_resumed = self._first_turn(model), self.session is not None
        result = await self._through_interruptions(turn)
        if was_resumed and _failed_as(result, "crashed", "context_too_long") and self._monitor.is_unspent:
            self._monitor.say("status", "The resumed session failed at once, so a new one starts.")
            self.session = None
            result = await self._through_interruptions(turn)
        if isinstance(result, Failure) and result.kind == "unreadable_answer" and self.session:
            second = await self._through_interruptions(self._follow_up(turn, result.message))
            result = result if _failed_as(second, "crashed") else second
        return result

    async def _through_interruptions(self, turn: Turn) -> A | Failure:
        """Resumes the session to hand over people's messages, and after waiting for a busy provider."""
        unread: list[str] = []
        pauses = iter(PAUSES)
        try:
            while True:
                session, transcript = self.session, Transcript(self._monitor)
                prompt = "\n\n".join([*map(MESSAGE.format, unread), turn.prompt])
                result = await self._take(replace(turn, prompt=prompt), transcript)
                if transcript.has_used_tool or not isinstance(result, Failure):
                    unread, pauses, self._engine.is_provider_down = [], iter(PAUSES), False
                else:
                    unread += transcript.taken_messages
                if result is not None and not await self._wait_out(result, pauses):
                    return result
                unread += [self._messages.get_nowait() for _ in range(self._messages.qsize())]
                if transcript.has_used_tool and self.session:
                    turn = self._follow_up(turn, GO_ON)
                else:
                    self.session = session  # the program may not have saved a new one
        finally:
            for text in unread:  # no model has read them
                self._messages.put_nowait(text)

    async def _wait_out(self, result: A | Failure, pauses: Iterator[int]) -> bool:
        """Sleeps if the result is a failure that time may clear, and says whether it did."""
        if not isinstance(result, Failure) or self._engine.is_provider_down:
            return False
        was_reachable = result.kind == "unreachable" and not self._monitor.is_unspent
        if not (was_reachable or result.kind in ("rate_limit", "overloaded")):
            return False
        if (pause := next(pauses, None)) is None:
            self._engine.is_provider_down = True
            return False
        seconds = max(pause, (result.reset_at or 0) - time.time())
        self._monitor.say("status", f"Trying the model provider again in {seconds:.0f} seconds.")
        await asyncio.sleep(seconds)
        return True

    def _first_turn(self, model: str | None) -> Turn:
        call = self._call
        if account := self._access.account:
            model = split_model(self._program.providers, model)[1]
            model = model or (account.provider.model if self._program.needs_model else None)
        prompt, images = prompt_with_images(call)
        folder = call.worktree.inside
        if call.is_critic and not self._program.has_safe_mode:
            call.worktree.scratch_files.write(f"{self._folder.hex}/.keep", b"")
            prompt += f"\n\nYou start in an empty folder. The repository is at {folder}; use full paths."
            folder = call.worktree.scratch_inside / self._folder.hex
        return Turn(call, self._asking_for_answer(prompt), model, folder, images)

    def _follow_up(self, turn: Turn, prompt: str) -> Turn:
        return replace(turn, prompt=self._asking_for_answer(prompt), images=())

    def _asking_for_answer(self, prompt: str) -> str:
        return f"{prompt}\n\n{request_for(self._call.answer, self._program.answer_tool)}"

    async def _take(self, turn: Turn, transcript: Transcript) -> A | Failure | None:
        """Starts the program once. None if it was stopped because a message is waiting."""
        account = self._access.account
        should_stop = partial(self._is_time_for_messages, transcript)
        proxy = ModelProxy(account, self._monitor, should_stop) if account else None
        spent = self._monitor.spend
        try:
            async with self._served(turn, proxy) as (served, services):
                crash = await self._converse(served, transcript, services, proxy)
        finally:
            self._keep_session(transcript.session)
            # An answer that cost nothing at the proxy came some other way, and was not free.
            if not proxy or (transcript.answer and self._monitor.spend == spent and not proxy.failure):
                reported = transcript.spend
                self._monitor.charge(reported if reported != Spend() else Spend(unmetered_calls=1))

        if proxy and proxy.stop.done():
            return proxy.stop.result()
        refusal = proxy.failure if proxy else None
        if transcript.error or not transcript.finished:
            return refusal or transcript.failure or crash
        answer = read_answer(transcript.answer, self._call.answer)
        # Some programs print a provider's error as if the model had said it.
        return refusal if refusal and isinstance(answer, Failure) else answer

    def _is_time_for_messages(self, transcript: Transcript) -> bool:
        """Whether to restart the program with people's messages. A tool call has saved its session."""
        can_resume = bool(transcript.session) and transcript.has_used_tool and not self._monitor.is_in_tool
        return can_resume and not (self._program.takes_messages or self._messages.empty())

    @asynccontextmanager
    async def _served(
        self, turn: Turn, proxy: ModelProxy | None
    ) -> AsyncIterator[tuple[Turn, dict[int, Path]]]:
        """Serves the model and the tools. Gives the socket behind each of their ports in the sandbox."""
        services: dict[int, Path] = {}
        async with AsyncExitStack() as stack:
            # Not TMPDIR, which can be too long for a socket's path.
            sockets = Path(stack.enter_context(TemporaryDirectory(prefix="ralph-", dir="/tmp")))

            def port_for(name: str) -> int:
                while (port := free_port()) in services:
                    pass
                services[port] = sockets / name
                return port

            if proxy:
                await stack.enter_async_context(proxy.serving(sockets / "model"))
                url = f"http://127.0.0.1:{port_for('model')}{proxy.prefix}"
                account = proxy.account
                route = ModelRoute(url, account.provider, account.wire(turn.model), account.is_subscription)
                turn = replace(turn, route=route)
            if self._call.tools:
                from bot.engines.tool_server import ToolServer  # the mcp package is slow to import

                server = ToolServer(self._call.tools, self._monitor)
                await stack.enter_async_context(server.serving(sockets / "tools"))
                turn = replace(turn, tool_server=server.command(port_for("tools")))
            yield replace(turn, resume=self.session.id if self.session else None), services

    async def _converse(
        self, turn: Turn, transcript: Transcript, services: dict[int, Path], proxy: ModelProxy | None
    ) -> Failure:
        """Fills in the transcript, and gives the failure to report if that has no result."""
        setup, starter, command = self._program.setup(turn), self._engine.starter, self._engine.command
        try:
            env = {**setup.env, **self._write_settings(setup)}
        except OSError as error:  # an earlier attempt may have done anything to HOME
            return Failure(kind="crashed", message=f"The agent's settings could not be written: {error}.")
        if isinstance(command, OwnCommand):
            argv, mounts = command.launch(self._call.worktree, starter)
        else:
            argv = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', str(turn.folder), *command]
            beside = (Path(command[-1]).resolve().parent,) if self._program.needs_its_folder else ()
            mounts = starter.mounts(tuple(map(Path, command)), beside)

        async with starter.start(
            [*argv, *setup.arguments], self._call, self._monitor, mounts=mounts, env=env, services=services
        ) as child:
            stop = proxy.stop if proxy else asyncio.Future[Failure | None]()
            await unless(stop, self._program.converse(child, turn, transcript))
            if not stop.done():
                await child.let_exit()
            elif stop.result() is None:
                await child.let_exit(SAVING_SECONDS)
            return child.crash(self._program.title, transcript.error)

    def _write_settings(self, setup: Setup) -> dict[str, str]:
        """Writes the program's settings, and gives the variables that lead it to them."""
        # Set-up has run the repository's code, which may have left instructions or hooks in HOME.
        variables = list(
            filter(None, [self._program.home_variable, "HOME" if self._call.is_critic else None])
        )
        folder = Path(".ralph/sessions", self._folder.hex) if variables else Path()
        settings = {name: text.encode() for name, text in setup.files.items()}
        for name, data in {".keep": b"", **self._access.files, **settings}.items():
            self._call.worktree.home_files.write(str(folder / name), data)
        return dict.fromkeys(variables, str(self._call.worktree.home_inside / folder))

    def _keep_session(self, reported: str) -> None:
        if not (self.session and self.session.id == reported):
            with suppress(ValidationError):
                self.session = AgentSession(
                    program=self._engine.name, id=reported, folder=self._folder, started=time.time()
                )


def _failed_as(result: object, *kinds: FailureKind) -> bool:
    return isinstance(result, Failure) and result.kind in kinds
