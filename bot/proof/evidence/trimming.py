"""Tries the trims of the needed pieces, and labels the lines of those that no test notices."""

from collections.abc import Sequence
from functools import partial

from bot.core.concurrency import in_thread, together
from bot.ecosystems.cases import Case
from bot.proof.evidence.labels import UNFINISHED, Experiment, Labeller, PieceLabel
from bot.proof.evidence.marks import Trace
from bot.proof.evidence.pieces import Piece
from bot.proof.evidence.syntax import overlap
from bot.proof.evidence.trials import Trials
from bot.proof.evidence.trims import Trim, trims_of
from bot.proof.evidence.undoing import SuiteReaction, Undoer


class Trimmer:
    """Its results stand in `labels` as they come, so that time may run out at any moment."""

    def __init__(self, trials: Trials, labeller: Labeller) -> None:
        self.labels: dict[Trim, PieceLabel] = {}
        """The trims that no test has noticed."""
        self.searched: set[Piece] = set()
        """The pieces whose trims are known. No other may be called needed."""
        self._trials = trials
        self._labeller = labeller

    async def search(self) -> None:
        """Finds the trims of the pieces that are known by now to be needed."""
        live, labeller = self._trials.change.live, self._labeller
        spans = [span for piece in live for span in piece.spans]
        for piece in live:
            if labeller.is_needed(piece) and piece not in self.searched:
                trims = await in_thread(partial(trims_of, piece, spans))
                self.labels |= {
                    trim: UNFINISHED for trim in trims if not labeller.is_in_doubt(trim.span, trim.lines)
                }
                self.searched.add(piece)

    async def run(
        self, undoer: Undoer | None, witnesses: Trace, suite: Sequence[Case], in_browser: Experiment | None
    ) -> None:
        """Asks the tests that need each piece first, and only then all that execute the statement."""
        await self.search()

        async def ask_the_nearest(trim: Trim) -> None:
            needing = set(self._labeller.labels[trim.whole].tests)
            tests = witnesses.may_execute(self._marks(trim)) or [case for case in suite if case.id in needing]
            if undoer and tests:
                await self._ask(undoer, trim, tests, is_first_look=True)
            if in_browser and trim in self.labels and (await in_browser(trim.piece)).kind == "noticed":
                del self.labels[trim]

        await together(*map(ask_the_nearest, list(self.labels)))
        while batch := self._next_batch():
            tests = self._can_notice(batch, suite)
            if undoer and tests and (reaction := await self._undo(undoer, batch, tests)).kind != "unnoticed":
                await self._blame(undoer, batch, tests, reaction)
            else:
                self._give_up(batch)

    async def _blame(
        self, undoer: Undoer, batch: list[Trim], tests: list[Case], reaction: SuiteReaction
    ) -> None:
        """Finds which of several trims the tests noticed. Those that failed are likely to tell."""
        if len(batch) == 1:
            del self.labels[batch[0]]
            return
        failed = {case.id for case in reaction.failures}
        if likely := [case for case in tests if case.id in failed]:
            await together(*(self._ask(undoer, trim, likely) for trim in batch))
        if all(trim in self.labels for trim in batch):
            await together(*(self._ask(undoer, trim, tests) for trim in batch))
            self._give_up([trim for trim in batch if trim in self.labels])

    async def _ask(
        self, undoer: Undoer, trim: Trim, tests: Sequence[Case], *, is_first_look: bool = False
    ) -> None:
        if (await self._undo(undoer, [trim], tests, is_first_look)).kind != "unnoticed":
            del self.labels[trim]

    async def _undo(
        self, undoer: Undoer, trims: list[Trim], tests: Sequence[Case], is_first_look: bool = False
    ) -> SuiteReaction:
        stand_ins = self._labeller.stand_ins.get(trims[0].whole, [])
        return await undoer.undo(
            [*(trim.piece for trim in trims), *stand_ins], tests, is_first_look=is_first_look
        )

    def _next_batch(self) -> list[Trim]:
        """Open trims that can be made together. One on a line that needs review already is dropped."""
        settled = [trim for trim, label in self.labels.items() if label is not UNFINISHED]
        batch: list[Trim] = []
        for trim in [trim for trim in self.labels if trim not in settled]:
            if any(
                each.span is trim.span and overlap(each.lines, trim.lines) == trim.lines for each in settled
            ):
                del self.labels[trim]
            elif trim.whole in self._labeller.stand_ins:
                return batch or [trim]
            elif not any(each.statement == trim.statement or _collide(each, trim) for each in batch):
                batch.append(trim)
        return batch

    def _can_notice(self, trims: list[Trim], suite: Sequence[Case]) -> list[Case]:
        if not (trace := self._labeller.whole_trace):
            return list(suite)
        paths = {case.path for trim in trims for case in trace.may_execute(self._marks(trim))}
        return [case for case in suite if case.path in paths]

    def _marks(self, trim: Trim) -> set[int] | None:
        return self._trials.marks.at(trim.whole, trim.span.file, trim.statement)

    def _give_up(self, trims: list[Trim]) -> None:
        for trim in trims:
            tests = self._labeller.labels[trim.whole].tests
            self.labels[trim] = PieceLabel("run", tests, trim.note, is_doubtful=True)


def _collide(one: Trim, other: Trim) -> bool:
    ours, theirs = one.piece.spans[0], other.piece.spans[0]
    return ours.file is theirs.file and bool(overlap(ours.new, theirs.new))
