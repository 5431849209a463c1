"""Decides which experiments each piece gets, and labels it by their results.

The witnesses come first, since they are few and most fixes need no more. Only what they leave open costs a
run of the whole suite.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from bot.core.concurrency import together
from bot.core.proof import Evidence
from bot.ecosystems.cases import Case
from bot.proof.evidence.change import CutChange
from bot.proof.evidence.cutting import TOO_LARGE
from bot.proof.evidence.marks import MarkedStatement, Trace
from bot.proof.evidence.pieces import LineSpan, Piece
from bot.proof.evidence.trials import Trials
from bot.proof.evidence.undoing import SuiteReaction, Undoer

Experiment = Callable[[Piece], Awaitable[SuiteReaction]]

OUT_OF_TIME = "The time for experiments ran out."
UNNOTICED = "No test notices when it is undone, and Ralph can't tell whether any executes it."
UNBUILT = "The code doesn't build or load without it, so no test could be asked."


@dataclass(frozen=True)
class PieceLabel:
    evidence: Evidence
    tests: Sequence[str] = ()
    note: str = ""
    output: str = ""
    is_doubtful: bool = False
    """Whether it needs review, if it is source code."""


UNFINISHED = PieceLabel("unchecked", note=OUT_OF_TIME, is_doubtful=True)


class Labeller:
    """Its results stand in `labels` and `unexecuted` as they come, so that time may run out at any moment."""

    def __init__(self, change: CutChange) -> None:
        self.labels: dict[Piece, PieceLabel] = {}
        self.unexecuted: list[MarkedStatement] = []
        """The statements that no test executes, in pieces that some do."""
        self.unsettled: list[MarkedStatement] = []
        """Those that no witness executes, while the other tests have yet to be traced."""
        self.stand_ins: dict[Piece, list[Piece]] = {}
        """For a needed piece whose job others do too, those others."""
        self.whole_trace: Trace | None = None
        """The run of all tests with marks, if one was made."""
        self._change = change
        for piece in change.pieces:
            if piece.is_inert:
                self.labels[piece] = PieceLabel("inert")
            elif piece.why_untried:
                self.labels[piece] = PieceLabel(
                    "unchecked", note=piece.why_untried, is_doubtful=piece.why_untried == TOO_LARGE
                )

    @property
    def open(self) -> list[Piece]:
        inner = [piece for piece in self._change.inner if piece.within and self.is_needed(piece.within)]
        return [piece for piece in (*self._change.pieces, *inner) if piece not in self.labels]

    async def by_witnesses(
        self, trials: Trials, undoer: Undoer, trace: Trace, on_base: Sequence[Case]
    ) -> None:
        """Undoes each piece that a witness executes. `on_base` are their failures there."""
        marks = trials.marks

        async def undo(piece: Piece) -> SuiteReaction:
            own, tests = marks.of.get(piece), trace.may_execute(marks.of.get(piece))
            is_called = own is None or bool((own - marks.at_load) & trace.hits.keys())
            if is_called and self._change.is_all_of_it(piece):
                ids = {case.id for case in tests}  # fails-before has made this very experiment
                return SuiteReaction("noticed", [case for case in on_base if case.id in ids])
            return await undoer.undo([piece], tests, is_first_look=True)

        pieces = [piece for piece in self.open if trace.may_execute(marks.of.get(piece))]
        self.unsettled = self._unreached(trials, trace)
        data = [piece for piece in pieces if piece.file.role != "source"]
        if len(data) > 1 and (await undoer.undo(data, trace.tests)).kind == "unnoticed":
            pieces = [piece for piece in pieces if piece not in data]
        await self.one_by_one(pieces, undo)
        inner = [piece for piece in self.open if piece.within and trace.may_execute(marks.of.get(piece))]
        await self.one_by_one(inner, undo)

    async def one_by_one(self, pieces: list[Piece], undo: Experiment) -> dict[Piece, SuiteReaction]:
        """Labels the needed ones, and gives the reactions to the others.

        A helper waits for the pieces that it serves. If one of them is needed, so is the helper.
        """
        reactions: dict[Piece, SuiteReaction] = {}

        async def settle(piece: Piece) -> None:
            if user := next(
                (each for each in self._change.pieces if each in piece.serves and self.is_needed(each)), None
            ):
                note = f"The needed code at `{user.file.path}:{user.spans[0].new.start + 1}` depends on it."
                self.labels[piece] = PieceLabel("needed", self.labels[user].tests, note)
            elif (reaction := await undo(piece)).kind == "noticed":
                self.labels[piece] = _needed(reaction)
            else:
                reactions[piece] = reaction

        while pieces:
            ready = [piece for piece in pieces if piece.serves.isdisjoint(pieces)] or pieces
            await together(*map(settle, ready))
            pieces = [piece for piece in pieces if piece not in ready]
        return reactions

    def is_needed(self, piece: Piece) -> bool:
        return piece in self.labels and self.labels[piece].evidence == "needed"

    def is_in_doubt(self, span: LineSpan, lines: range) -> bool:
        """Whether these lines of a needed piece lie in a statement that has another label."""
        inner = [
            each.spans[0] for each in self._change.inner if each in self.labels and not self.is_needed(each)
        ]
        doubted = [each.new for each in inner if each.file is span.file]
        doubted += [each.lines for each in self.unexecuted if each.span is span]
        return any(lines.start in each for each in doubted)

    async def by_all_tests(
        self, trials: Trials, undoer: Undoer | None, tests: Sequence[Case], *, is_traced: bool
    ) -> None:
        """Labels all that is left. With no `undoer`, it is known that no test fails on the base.

        `is_traced` is false if a browser executes code too, where no mark can be seen.
        """
        marks = trials.marks
        for piece in self.open:
            if piece.file.role != "source":
                self.labels[piece] = PieceLabel("unchecked", note="No test that fails on the base needs it.")
        trace = Trace(tests, unsure=frozenset(case.id for case in tests))
        if tests and (self.unsettled or any(piece in marks.of for piece in self.open)):
            trace = await trials.trace(tests)
            if any(piece in marks.of and not trace.seen_at(marks.of[piece]) for piece in self.open):
                trace = await trials.through_set_up(trace)
            self.whole_trace = trace
            self.unexecuted = self._unreached(trials, trace) if is_traced else []
            self.unsettled = []

        def can_notice(pieces: Sequence[Piece]) -> list[Case]:
            """Whole files, since a test may use what a fixture or cache got from the code for another."""
            paths = {case.path for piece in pieces for case in trace.may_execute(marks.of.get(piece))}
            return [case for case in tests if case.path in paths]

        def unnoticed(piece: Piece) -> PieceLabel:
            if seen := trace.seen_at(marks.of.get(piece, ())):
                return PieceLabel("run", [case.id for case in seen], is_doubtful=True)
            if piece in marks.of and trace.is_telling and is_traced:
                return PieceLabel("not_run", is_doubtful=True)
            return PieceLabel("unchecked", note=UNNOTICED, is_doubtful=True)

        self.labels |= {piece: unnoticed(piece) for piece in self.open if not can_notice([piece])}
        reactions = await self._undo_the_rest(undoer, can_notice) if undoer else {}
        for piece in self.open:
            if piece not in reactions or reactions[piece].kind != "broken":
                self.labels[piece] = unnoticed(piece)
            elif piece.within:
                self.labels[piece] = self.labels[piece.within]
            elif piece.is_import:  # the old source is gone
                self.labels[piece] = PieceLabel("inert")
            else:
                note = reactions[piece].note or UNBUILT
                self.labels[piece] = PieceLabel("unchecked", note=note, is_doubtful=True)

    async def _undo_the_rest(
        self, undoer: Undoer, can_notice: Callable[[Sequence[Piece]], list[Case]]
    ) -> dict[Piece, SuiteReaction]:
        async def undo(*pieces: Piece) -> SuiteReaction:
            return await undoer.undo(pieces, can_notice(pieces))

        helpers = [piece for piece in self.open if any(map(self.is_needed, piece.serves))]
        await self.one_by_one(helpers, undo)
        # If no test misses them all, then those that break when undone alone only serve one another.
        if not self.open or (await undo(*self.open)).kind == "unnoticed":
            return {}
        reactions = await self.one_by_one(self.open, undo)
        inner = [piece for piece in self.open if piece not in reactions and can_notice([piece])]
        reactions |= await self.one_by_one(inner, undo)
        # Two pieces can each do the whole job, so that a test fails only without both.
        group = [piece for piece in self.open if piece in reactions and reactions[piece].kind == "unnoticed"]
        if len(group) > 1 and (reaction := await undo(*group)).kind == "noticed":
            for piece in list(group):
                rest = [each for each in group if each is not piece]
                if len(rest) > 1 and (smaller := await undo(*rest)).kind == "noticed":
                    group, reaction = rest, smaller
            note = "The test fails only when another block is undone with it."
            self.labels |= dict.fromkeys(group, _needed(replace(reaction, note=note)))
            self.stand_ins = {piece: [each for each in group if each is not piece] for piece in group}
            parts = {
                piece: self.stand_ins[piece.within]
                for piece in self.open
                if piece.within and piece.within in group
            }
            reactions |= await self.one_by_one(list(parts), lambda piece: undo(piece, *parts[piece]))
        return reactions

    @staticmethod
    def _unreached(trials: Trials, trace: Trace) -> list[MarkedStatement]:
        return [
            statement
            for piece, statements in trials.marks.statements.items()
            if trials.marks.of[piece] & trace.hits.keys()
            for statement in statements
            if statement.mark not in trace.hits
        ]


def _needed(reaction: SuiteReaction) -> PieceLabel:
    output = reaction.failures[0].account if reaction.failures else ""
    return PieceLabel("needed", [case.id for case in reaction.failures], reaction.note, output)
