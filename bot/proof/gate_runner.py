"""Runs one command on one tree, in a fresh sandbox and folder, and gathers what it reported."""

import asyncio
import itertools
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bot.core.concurrency import cancel_all
from bot.core.config import GATES
from bot.core.masking import Mask
from bot.core.text import strip_ansi
from bot.ecosystems import PROBE, reports
from bot.ecosystems.cases import Selection
from bot.proof import probes, results
from bot.proof.cases import CommandRun
from bot.proof.cut_off import CutOff
from bot.proof.diagnostics import read_diagnostics
from bot.proof.gate_config import folders_entered
from bot.proof.layer_retry import again_without_layers, worktree_for_check
from bot.proof.runner_call import read_runner_call
from bot.workspace import Folder, Workspace, Worktree
from bot.workspace.output import LOG_HEAD_BYTES

LOG_LENGTH = 8000
POLL_SECONDS = 0.02
FIRST_RESULTS_SECONDS = 2
RUNS_AT_ONCE = 1 + max(2, os.cpu_count() or 1)

Stage = Literal["command", "runner", "loaded", "tests", "failure"]
Started = Callable[[Stage], None]
"""Is told how far a command has got. Only runs on the base have one."""


@dataclass(frozen=True)
class Overlay:
    """A tree to run on: the set-up of `commit`, and then the files of `overlay` if there is one."""

    commit: str
    overlay: str | None = None

    @property
    def files(self) -> str:
        return self.overlay or self.commit


class GateRunner:
    def __init__(self, workspace: Workspace, mask: Mask, logs: Path) -> None:
        self.workspace = workspace
        self.repository = workspace.repository
        self._mask = mask
        self._logs = logs
        self._numbers = itertools.count(1)
        # Without a sandbox, two runs of a suite would meet on ports and in fixed folders.
        self._slots = asyncio.Semaphore(RUNS_AT_ONCE if workspace.sandbox.runs_may_overlap else 1)

    @again_without_layers
    async def gate(
        self,
        name: str,
        command: str,
        overlay: Overlay,
        started: Started | None = None,
        *,
        edits: Mapping[str, str | None] | None = None,
    ) -> CommandRun:
        is_base = started is not None
        async with self._slot(not is_base), self._worktree(overlay) as tree:
            _edit(tree.files, edits or {})
            if started:
                started("command")
            return await self._complete(tree, name, command, overlay.files, command, is_base, None)

    async def suite(
        self,
        command: str,
        commit: str,
        started: Started | None = None,
        *,
        only: Selection | None = None,
        without: Iterable[str] = (),
    ) -> CommandRun:
        """Runs the tests on the exact tree, less the files `without`, and finds the file of each."""
        edits = dict.fromkeys(without)
        run = await self.tests("test", command, Overlay(commit), only, edits=edits, started=started)
        return await self.located(run, commit)

    async def located(self, run: CommandRun, commit: str) -> CommandRun:
        """The run, with the file of each test whose runner named none."""
        if all(case.path for case in run.tests):
            return run
        cases = await results.locate(run.cases.values(), self.repository, commit)
        return run.with_cases(results.locate_by_file_name(cases, await self.repository.files(commit)))

    @again_without_layers
    async def tests(
        self,
        label: str,
        command: str,
        overlay: Overlay,
        only: Selection | None = None,
        *,
        edits: Mapping[str, str | None] | None = None,
        timeout: float | None = None,
        started: Started | None = None,
        has_marks: bool = False,
        cut_off: CutOff | None = None,
    ) -> CommandRun:
        is_base = started is not None
        queues = not (is_base and self.workspace.sandbox.runs_may_overlap)
        async with self._slot(queues), self._worktree(overlay) as tree:
            _edit(tree.files, edits or {})
            patterns = await self._junit_patterns(overlay.files)
            for stale in results.junit_files(tree, patterns):
                tree.files.remove(stale)
            # Set-up could have left a link at any name that it can guess.
            probe = Path(tempfile.mkdtemp(prefix="probe-", dir=tree.scratch))
            probes.install(probe, str(tree.inside), only, has_marks=has_marks)
            probe_inside = f"{tree.scratch_inside}/{probe.name}"
            wrapped = probes.wrap(command, probe_inside)
            outputs = f"{probe.name}/out"
            watching = [asyncio.create_task(_watch(tree.scratch_files, outputs, started))] if started else []
            until = asyncio.create_task(cut_off.wait(tree, outputs)) if cut_off else None
            try:
                run = await self._complete(
                    tree, label, command, overlay.files, wrapped, is_base, timeout, until
                )
            finally:
                await cancel_all(*watching, *filter(None, [until]))
            probed, listed = tree.scratch_files.walk(outputs), results.junit_files(tree, patterns)
            cases = await asyncio.to_thread(results.gather, tree, probed, listed)
            if has_marks:
                run = run.but(
                    marks=await asyncio.to_thread(results.marks, tree.scratch_files, f"{probe.name}/marks")
                )
            if has_marks and tree.sandbox.remaps_paths:  # or else the next run has other paths
                call = read_runner_call(tree.scratch_files, probe.name, probe_inside, self._mask)
                run = run.but(runner_call=call)
        can_pick = bool(probed) or any(own[0] in patterns for own in PROBE.junit_reports.values())
        run = run.but(known_runner=bool(probed or listed), can_pick=can_pick)
        return run.with_cases(map(self._mask.model, cases))

    def _worktree(self, overlay: Overlay) -> AbstractAsyncContextManager[Worktree]:
        return worktree_for_check(self.workspace, overlay.commit, overlay.overlay)

    def _slot(self, queues: bool) -> AbstractAsyncContextManager[None]:
        return self._slots if queues else nullcontext()

    async def _complete(
        self,
        tree: Worktree,
        label: str,
        command: str,
        commit: str,
        script: str,
        is_base: bool,
        timeout: float | None,
        until: asyncio.Future[None] | None = None,
    ) -> CommandRun:
        log = self._logs / f"{next(self._numbers):03}-{label}-{'base' if is_base else commit[:7]}.log"
        done = await tree.run(
            script, log=log, learn_hosts=is_base, timeout=timeout, shared=label != "lint", until=until
        )
        remarks = None
        if not done.ok and label in GATES and log.stat().st_size < LOG_HEAD_BYTES:
            paths = {file.path for file in await self.repository.files(commit)}
            with log.open("rb") as file:
                remarks = await asyncio.to_thread(
                    read_diagnostics, reports.lines(file), str(tree.inside), paths, folders_entered(command)
                )
        return CommandRun(
            command=command,
            exit_code=done.exit_code,
            timed_out=done.timed_out,
            cap=done.cap,
            seconds=done.seconds,
            log=strip_ansi(done.output)[-LOG_LENGTH:],
            remarks=remarks,
        )

    async def _junit_patterns(self, commit: str) -> list[str]:
        junit = self.workspace.config.quality_gates.junit
        names = {file.path.rpartition("/")[2] for file in await self.repository.files(commit)}
        known = [each for manifest, own in PROBE.junit_reports.items() if manifest in names for each in own]
        return ([junit.removeprefix("./")] if junit else []) + known


def _edit(files: Folder, edits: Mapping[str, str | None]) -> None:
    for path, text in edits.items():
        with suppress(OSError):  # set-up has put a link in the way, and the edit will be missed
            if text is None:
                files.remove(path)
            else:
                files.write(path, text.encode(errors="surrogateescape"), executable=text.startswith("#!"))


async def _watch(scratch: Folder, outputs: str, started: Started) -> None:
    started("command")
    while not scratch.walk(outputs):
        await asyncio.sleep(POLL_SECONDS)
    started("runner")
    while not results.shows_a_test(scratch, outputs):
        await asyncio.sleep(POLL_SECONDS)
    if not await asyncio.to_thread(results.shows_a_failure, scratch, outputs):
        started("loaded")
    await asyncio.sleep(FIRST_RESULTS_SECONDS)
    started("failure" if await asyncio.to_thread(results.shows_a_failure, scratch, outputs) else "tests")
