"""The `command` engine: any program, with the prompt on stdin and the answer as the last line of stdout."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from bot.core.config import EngineConfig, Limits
from bot.core.loose_json import Loose
from bot.core.masking import Mask
from bot.core.spend import Spend
from bot.engines.answers import closing_object, read_answer, request_for
from bot.engines.base import A, Call, Engine, Failure, Reply
from bot.engines.child import Starter, prompt_with_images
from bot.engines.monitor import CallMonitor
from bot.engines.own_command import OwnCommand
from bot.engines.program import Transcript

LINGER_SECONDS = 5
"""How much silence after an answer makes it the last line, even if the program never exits."""


class CommandEngine(Engine):
    def __init__(
        self, config: EngineConfig, environ: Mapping[str, str], *, limits: Limits, root: Path | None
    ) -> None:
        self._command = OwnCommand(config, environ, root)
        self._starter = Starter(environ, config.secrets)
        self._limits = limits
        self._model = config.model
        self.secrets = list(self._starter.secrets.values())
        self.steering = self._command.steering

    async def call(self, call: Call[A]) -> Reply[A]:
        monitor = CallMonitor(call, self._limits, Mask(self.secrets))
        output = Transcript(monitor)
        try:
            failure = await monitor.supervise(self._run(call, output))
        finally:
            cost = Loose.parse(output.answer)["cost_usd"].amount
            monitor.charge(Spend(unmetered_calls=1) if cost is None else Spend(usd=cost))
        if failure and failure.kind == "idle" and output.finished:
            failure = None
        return monitor.reply(failure or read_answer(output.answer, call.answer))

    async def _run(self, call: Call[A], output: Transcript) -> Failure | None:
        argv, mounts = self._command.launch(call.worktree, self._starter)
        model = call.model or self._model
        env = {"RALPH_MODEL": model} if model else {}
        prompt, _ = prompt_with_images(call)
        async with self._starter.start(
            argv, call, output.monitor, mounts=mounts, env=env, show_stderr=True
        ) as child:
            child.write(f"{prompt}\n\n{request_for(call.answer)}\nPut it all on one line.\n")
            child.end_input()
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as linger:
                    async for line in child.lines():
                        output.message(line)
                        output.finished = _is_answer(line, call)
                        now = asyncio.get_running_loop().time()
                        linger.reschedule(now + LINGER_SECONDS if output.finished else None)
                    await child.process.wait()
                    await child.let_exit()
            return child.crash("The command") if child.process.exit_code else None


def _is_answer(line: str, call: Call[A]) -> bool:
    return bool(closing_object(line)) and not isinstance(read_answer(line, call.answer), Failure)
