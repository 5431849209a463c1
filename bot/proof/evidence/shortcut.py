"""Lets experiments start the test runner alone, once a run has shown that the rest of the command is idle.

The runner alone must pass the same tests and set off the same marks as the whole command. It doesn't if the
tests load what an earlier part of the command has built, or need a server that it starts. A test that loads
both the source and its build gets past that check, so `Undoer` confirms failures with the whole command.
"""

from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any

from bot.core.concurrency import together
from bot.ecosystems.cases import Case
from bot.proof.cases import CommandRun
from bot.proof.reruns import Reruns
from bot.proof.sharing import Shared


class Shortcut:
    def __init__(
        self,
        reruns: Reruns,
        traced: CommandRun,
        tests: Sequence[Case],
        marked: Mapping[str, str],
        live_paths: set[str],
    ) -> None:
        """`traced` is the whole command's run of `tests` on the `marked` files. It executed `live_paths`."""
        self._reruns = reruns
        self._traced = traced
        self._tests = tests
        self._marked = marked
        self._live_paths = live_paths
        self._is_sound = True
        """Until the check shows otherwise."""
        self._shared = Shared()

    async def run(
        self,
        tests: Sequence[Case],
        texts: Mapping[str, str],
        run_command: Callable[[str | None], Coroutine[Any, Any, CommandRun]],
    ) -> CommandRun | None:
        """The run of the runner alone. None if the whole command must run."""
        is_covered = {case.id for case in tests} <= {case.id for case in self._tests}
        if not (self._is_sound and is_covered and texts.keys() <= self._live_paths):
            return None
        run, _ = await together(
            run_command(self._traced.runner_call), self._shared.once("check", self._check)
        )
        return run if self._is_sound else None

    async def _check(self) -> CommandRun:
        reruns, traced = self._reruns, self._traced
        run = await reruns.plain(
            "marks", reruns.head, self._tests, texts=self._marked, has_marks=True, command=traced.runner_call
        )
        passes = all(run.passes(case, reruns.gate) for case in self._tests)
        self._is_sound = passes and run.marks == traced.marks
        return run
