"""Runs tests on the new code with some of its files changed: marked, undone or mutated."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from bot.ecosystems.cases import Case
from bot.proof.cases import CommandRun
from bot.proof.cut_off import CutOff
from bot.proof.evidence.change import CutChange
from bot.proof.evidence.marks import Marks, Trace
from bot.proof.evidence.shortcut import Shortcut
from bot.proof.gate_runner import Overlay
from bot.proof.reruns import Reruns
from bot.workspace import Workspace


class Trials:
    def __init__(self, workspace: Workspace, reruns: Reruns, change: CutChange) -> None:
        self.reruns = reruns
        self.change = change
        self.marks = Marks([*change.live, *change.inner])
        self.needs_whole_suite = False
        """Whether some test only passes after others have run, so that none can be picked out."""
        self.seconds = 0.0
        """How long the last run with marks took."""
        self._workspace = workspace
        self._live_paths: set[str] = set()
        """The files that tests load as they are, and not in a form that set-up has built from them."""
        self._shortcut: Shortcut | None = None
        """For the first tests that were traced, which are the witnesses."""

    async def run(
        self,
        label: str,
        texts: Mapping[str, str],
        tests: Sequence[Case],
        *,
        restored: Iterable[str] = (),
        timeout: float | None = None,
        may_set_up: bool = True,
        has_marks: bool = False,
        is_first_look: bool = False,
        enough: int | None = None,
    ) -> CommandRun:
        """One run, with these texts and with the files `restored` as the base has them.

        A first look may start the runner alone. The whole command must have the last word on tests that
        pass in it, since the command may run them again in another setting. `enough` is `CutOff`'s.
        """
        reruns, comparison = self.reruns, self.reruns.comparison
        is_everything = self.needs_whole_suite or len(tests) >= len(reruns.gate.passed)
        only, restored = None if is_everything else tests, list(restored)
        cut_off = None if has_marks else CutOff.of(tests, reruns.gate, enough)
        run = partial(reruns.plain, label, only=only, timeout=timeout, has_marks=has_marks, cut_off=cut_off)
        if may_set_up and self._may_be_built([*texts, *restored]):
            commit = await comparison.new.with_files(comparison.new, [], texts) or comparison.new.commit
            commit = await self._workspace.repository.restore(commit, comparison.old.commit, restored)
            return await run(Overlay(commit))
        overlay = Overlay(
            comparison.new.commit, await comparison.new.with_files(comparison.old, restored, {})
        )
        if is_first_look and only and not restored and (shortcut := self._shortcut):
            quick = await shortcut.run(
                tests, texts, lambda command: run(overlay, texts=texts, command=command)
            )
            return quick or await run(overlay, texts=texts)
        return await run(overlay, texts=texts)

    @property
    def has_shortcut(self) -> bool:
        """Whether a first look can differ from a run of the whole command."""
        return self._shortcut is not None

    def _may_be_built(self, paths: Iterable[str]) -> bool:
        return self._workspace.detection.needs_set_up(set(paths) - self._live_paths)

    async def trace(self, tests: Sequence[Case]) -> Trace:
        """Runs the tests with the marks in place, over the set-up that is there already."""
        texts = self.marks.texts()
        run = await self.run("marks", texts, tests, may_set_up=False, has_marks=True)
        self.seconds = run.seconds
        files = {span.file for piece in self.marks.of for span in piece.spans}
        live_paths = {file.path for file in files if self.marks.in_file(file) & run.marks.keys()}
        self._live_paths |= live_paths
        if run.runner_call and not self._shortcut:
            self._shortcut = Shortcut(self.reruns, run, tests, texts, live_paths)
        return Trace.of(run, tests, self.reruns.gate)

    async def through_set_up(self, trace: Trace) -> Trace:
        """A trace again, with set-up run on the marked files, if it may build what the tests load."""
        if not self._may_be_built(texts := self.marks.texts()):
            return trace
        run = await self.run("marks", texts, trace.tests, has_marks=True)
        return trace.joined(Trace.of(run, trace.tests, self.reruns.gate))

    async def idle_among(self, tests: Sequence[Case], trace: Trace) -> tuple[Trace, list[Case]]:
        """The tests that execute no changed code, and the trace with what it took to tell.

        No test is idle if some of the change can't be marked.
        """
        pieces = self.change.live
        if not pieces or any(piece not in self.marks.of for piece in pieces):
            return trace, []
        if not trace.hits and trace.tests:
            trace = await self.through_set_up(trace)
        every_mark = set[int]().union(*self.marks.of.values())

        def idle() -> list[Case]:
            busy = {case.id for case in trace.of_only(tests).may_execute(every_mark)}
            return [case for case in tests if case.id not in busy]

        # A test may use what the code did for an earlier one, through a cache or a shared fixture.
        left = len(trace.tests)
        while 0 < len(rest := idle()) < left:
            left, trace = len(rest), trace.joined(await self.trace(rest))
        return trace, idle()
