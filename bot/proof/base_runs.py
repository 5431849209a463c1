"""Runs commands on the base, and keeps sound results for later runs."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bot.core.digest import digest_of
from bot.core.model import Model
from bot.ecosystems import of_file
from bot.proof.base_faults import BaseFault, fault_of_suite, why_it_cannot_run
from bot.proof.cases import CommandRun
from bot.proof.comparison import Side
from bot.proof.file_cache import FileCache
from bot.proof.finished import has_crashed
from bot.proof.gate_runner import GateRunner, Overlay, Stage
from bot.proof.services import absent_services, refuse_set_up_without, warning_without
from bot.workspace import SetUpFailed

GRACE_SECONDS: dict[Stage, float] = {"command": 10, "runner": 10, "loaded": 10, "tests": 0}
"""How long a command must go on after each stage to count as working. After a failure, only its end tells."""
CACHE_SECONDS = 24 * 3600
"""How long a result is reused. Tools and unpinned dependencies change under an unchanged tree."""

CACHE_FOLDER = "baselines"
CACHE_FORMAT = 4
"""Rises when a stored run would mean something else. Older entries then expire unread."""


class _Cached(Model):
    run: CommandRun
    hosts: list[str]


class BaseRun(NamedTuple):
    run: CommandRun
    fault: BaseFault | None


class BaseRunner:
    def __init__(
        self,
        runner: GateRunner,
        base: Side,
        cache: Path | None,
        warn: Callable[[str], object],
        *,
        has_change: bool,
    ) -> None:
        """`has_change` says that the change exists already, so stopping before it saves nothing."""
        self._runner = runner
        self._workspace = runner.workspace
        self._base = base
        self._warn = warn
        self.has_change = has_change
        self._cache = FileCache(cache and cache / CACHE_FOLDER, _Cached, CACHE_SECONDS)

    async def run(self, key: str, command: str, seems_to_work: Callable[[], None]) -> BaseRun:
        """Runs the command of a gate under the workspace's recipe. Raises `SetUpFailed` or `ServiceMissing`.

        `seems_to_work` is called once a long run has gone on well for a while. A broken one fails at once.
        """
        absent = await absent_services(self._workspace, self._base) if key == "test" else []
        # The test that needs an absent service may be the last, so then only the run's end tells.
        seems_to_work = (lambda: None) if absent else seems_to_work
        name = await self._cache_name(key, command, [each.port for each in absent])
        try:
            cached = await self._recall(name)
            run = cached or await self._measure(key, command, seems_to_work)
        except SetUpFailed as failure:
            refuse_set_up_without(absent, self._workspace.commands.setup or "", failure.ending.log)
            raise
        if run.was_cut_short and not run.timed_out:
            run = await self._measure(key, command, seems_to_work)  # it may have been killed by chance
        if warning := warning_without(absent, run):
            self._warn(warning)
        fault = await self.fault_of(key, run, self._base)
        # A test command that fails with no test to blame may have been cut short further down.
        is_whole = not run.was_cut_short and (run.exited_well or not key.startswith("test"))
        if not cached and is_whole and not (fault and fault.weight != "harmless"):
            self._cache.write(name, _Cached(run=run, hosts=self._workspace.learned_hosts))
        return BaseRun(run, fault)

    async def fault_of(self, key: str, run: CommandRun, side: Side) -> BaseFault | None:
        is_configured = bool(getattr(self._workspace.config.commands, key))
        if key.startswith("test"):
            return await fault_of_suite(run, side, is_configured=is_configured, has_change=self.has_change)
        if (fault := why_it_cannot_run(run)) or is_configured or run.succeeded or run.remarks is None:
            return fault
        if has_crashed(run) and not any(
            line and of_file(path).syntax.grammars for path, line, _ in run.remarks
        ):
            return BaseFault("fatal", "crashed")
        if run.remarks:
            return None
        last_line = run.log.strip().rpartition("\n")[2].strip()[:200]
        return BaseFault(
            "fatal", f"{run.ending}, and named no file" + (f" ({last_line})" if last_line else "")
        )

    async def _measure(self, key: str, command: str, seems_to_work: Callable[[], None]) -> CommandRun:
        timers: list[asyncio.TimerHandle] = []
        has_last_try = key == "test" and self._workspace.with_machine_packages(self._workspace.detection)

        def started(stage: Stage) -> None:
            while timers:
                timers.pop().cancel()
            # With a change at hand, waiting saves no spend. It only tells whether a last try is needed.
            if self.has_change and (stage == "loaded" or not has_last_try):
                seems_to_work()
            elif stage in GRACE_SECONDS:
                timers.append(asyncio.get_running_loop().call_later(GRACE_SECONDS[stage], seems_to_work))

        try:
            if key.startswith("test"):
                return await self._runner.suite(command, self._base.commit, started)
            return await self._runner.gate(key, command, Overlay(self._base.commit), started)
        finally:
            for timer in timers:
                timer.cancel()

    async def _cache_name(self, key: str, command: str, absent_ports: list[int]) -> str:
        workspace, config = self._workspace, self._workspace.config
        inputs = [
            CACHE_FORMAT,
            absent_ports,
            self._cache.folder and workspace.surroundings,
            await workspace.repository.tree_of(self._base.commit),
            [key, command, workspace.commands.setup, workspace.commands.reset, dict(workspace.detection.env)],
            config.model_dump(mode="json", include={"env", "secrets", "network", "sandbox", "quality_gates"}),
            [workspace.environ.get(name) for name in ("PATH", *config.secrets)],
        ]
        return digest_of(inputs)

    async def _recall(self, name: str) -> CommandRun | None:
        if not (cached := self._cache.read(name)):
            return None
        self._workspace.allow_hosts(cached.hosts)
        if self._workspace.commands.setup:
            async with self._workspace.worktree(self._base.commit):
                pass  # set-up has to work today
        return cached.run
