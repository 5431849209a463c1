"""The gates on the base commit: whether they can run at all, and what already fails."""

import asyncio
import hashlib
import json
import re
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from bot.core.concurrency import cancel_all, together
from bot.core.config import CONFIG_PATH
from bot.core.errors import Halt
from bot.core.model import Model
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.text import named
from bot.ecosystems import ECOSYSTEMS, SIGNS, any_of
from bot.proof.cases import CommandRun
from bot.proof.comparison import Side
from bot.proof.gate_runner import GateRunner, Overlay, Stage
from bot.proof.missing_dependencies import could_be_declared, missing_packages

GRACE_SECONDS: dict[Stage, float] = {"command": 10, "runner": 3, "tests": 0}
"""How long a command must go on after each stage to count as working. A broken one fails at once."""
CACHE_SECONDS = 24 * 3600
"""How long a result is reused. Tools and unpinned dependencies change under an unchanged tree."""

CACHE_FORMAT = 2
"""Rises when a stored run would mean something else. Older entries then expire unread."""

_SHELL_OR_MAKE_CANNOT_RUN = (
    r": (?:command )?not found|cannot open \S+: No such file",
    r"No rule to make target|no makefile found|\] Error 12[67]",
)
_CANNOT_RUN = re.compile(rf"^.*{any_of(*_SHELL_OR_MAKE_CANNOT_RUN, *SIGNS.cannot_run)}.*$", re.MULTILINE)


class _Cached(Model):
    run: CommandRun
    hosts: list[str]


class Baseline:
    def __init__(
        self, runner: GateRunner, base: str, commands: dict[str, str], cache: Path | None, *, has_change: bool
    ) -> None:
        """Starts every command at once. `commands` are by their key in the config.

        `has_change` says that the change exists already, so that nothing is saved by stopping before it.
        """
        self._runner = runner
        self._workspace = runner.workspace
        self._base = base
        self._has_change = has_change
        self._cache = cache and cache / "baselines"
        self._commands = commands
        self._working = {key: asyncio.Event() for key in commands}
        self._runs = {key: asyncio.create_task(self._run(key)) for key in commands}

    async def close(self) -> None:
        await cancel_all(*self._runs.values())

    async def of(self, key: str) -> CommandRun:
        """A command's run on the base. Raises `Halt` if it can't run there."""
        return await asyncio.shield(self._runs[key])

    async def ready(self) -> None:
        await together(*map(self._ready, self._runs))

    async def _ready(self, key: str) -> None:
        await self._working[key].wait()
        if self._runs[key].done():
            await self.of(key)

    async def _run(self, key: str) -> CommandRun:
        try:
            file = await self._cache_file(key)
            cached = await self._recall(file)
            run = cached or await self._measure(key)
            if run.was_cut_short and not run.timed_out:
                run = await self._measure(key)  # it may have been killed by chance
            await self._refuse_if_broken(key, run)
            # A test command that fails with no test to blame may have been cut short further down.
            if not cached and not run.was_cut_short and (run.exited_well or not key.startswith("test")):
                self._remember(file, run)
            return run
        finally:
            self._working[key].set()

    async def _measure(self, key: str) -> CommandRun:
        def started(stage: Stage) -> None:
            asyncio.get_running_loop().call_later(GRACE_SECONDS[stage], self._working[key].set)

        if key.startswith("test"):
            return await self._runner.suite(self._commands[key], self._base, started)
        return await self._runner.gate(key, self._commands[key], Overlay(self._base), started)

    async def refuse_if_not_mended(self, key: str, run: CommandRun) -> None:
        """Raises `Halt` if no test loads for want of a package, on the base and in this run on the change."""
        before, files = await self.of(key), Side(self._workspace.repository, self._base)
        if (missing := await missing_packages(run, files)) and missing == await missing_packages(
            before, files
        ):
            await self._refuse_if_broken(key, before, is_changed=True)

    async def _refuse_if_broken(self, key: str, run: CommandRun, *, is_changed: bool = False) -> None:
        fix = f"In {CONFIG_PATH}, correct `commands.{key}`, or make `commands.setup` install what it needs."
        if run.timed_out:
            cause = "timed out"
            fix = f"Raise `limits.gate_timeout` in {CONFIG_PATH}, or use a quicker command."
        elif run.succeeded or run.tests:
            return
        elif run.cap:
            cause, fix = run.ending, ""
        elif missing := await missing_packages(run, files := Side(self._workspace.repository, self._base)):
            if not is_changed and (self._has_change or await could_be_declared(missing, run, files)):
                return
            cause = f"loads no test, for want of {named(missing)}"
            fix += " If the task is to write that or to stop using it, commit an empty module in its place."
        elif not run.known_runner and (
            known := next(filter(None, (each.why_runner_failed(run.log) for each in ECOSYSTEMS)), None)
        ):
            cause, fix = known[0], f"{fix} {known[1]}"
        elif not run.red and ((said := _CANNOT_RUN.search(run.log)) or run.exit_code in (126, 127)):
            cause = f"{run.ending} ({said[0].strip()[:200]})" if said else run.ending
        else:
            return
        if hosts := self._workspace.blocked_hosts:
            fix += f" These hosts were blocked: {', '.join(hosts)}."
        reason = f"The {key} command `{run.command}` can't run on the base: it {cause}."
        raise Halt(Outcome.BLOCKED, Reason.GATE_CANNOT_RUN, reason, fix, run.log)

    async def _cache_file(self, key: str) -> Path | None:
        if not self._cache:
            return None
        workspace, config = self._workspace, self._workspace.config
        inputs = [
            CACHE_FORMAT,
            await workspace.repository.tree_of(self._base),
            [key, self._commands[key], workspace.commands.setup, workspace.commands.reset],
            config.model_dump(mode="json", include={"env", "secrets", "network", "sandbox", "quality_gates"}),
            [workspace.environ.get(name) for name in ("PATH", *config.secrets)],
        ]
        return self._cache / f"{hashlib.sha256(json.dumps(inputs).encode()).hexdigest()}.json"

    async def _recall(self, file: Path | None) -> CommandRun | None:
        try:
            if not file or time.time() - file.stat().st_mtime > CACHE_SECONDS:
                return None
            cached = _Cached.model_validate_json(file.read_bytes())
        except (OSError, ValidationError):
            return None
        self._workspace.allow_hosts(cached.hosts)
        if self._workspace.commands.setup:
            async with self._workspace.worktree(self._base):
                pass  # set-up has to work today
        return cached.run

    def _remember(self, file: Path | None, run: CommandRun) -> None:
        if not file:
            return
        # A cache that can't be written only costs time.
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            for old in file.parent.iterdir():
                if time.time() - old.stat().st_mtime > CACHE_SECONDS:
                    old.unlink()
            with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=file.parent, delete=False) as draft:
                draft.write(_Cached(run=run, hosts=self._workspace.learned_hosts).model_dump_json())
            Path(draft.name).replace(file)
