"""Turns labelled pieces into the blocks that a proof shows."""

from collections.abc import Iterator
from itertools import groupby

from bot.core.proof import Block
from bot.proof.evidence.change import CutChange
from bot.proof.evidence.labels import UNFINISHED, Labeller, PieceLabel
from bot.proof.evidence.pieces import LineSpan
from bot.proof.evidence.trimming import Trimmer

MOST_TESTS = 20
LONGEST_OUTPUT = 1000

_NOT_RUN = PieceLabel("not_run", is_doubtful=True)
_NOT_SEEN = PieceLabel(
    "unchecked", note="No test was seen to run it, but not all could be watched.", is_doubtful=True
)


def blocks_of(change: CutChange, labeller: Labeller, trimmer: Trimmer | None = None) -> list[Block]:
    """In the order of the diff. A branch that no test executes is a block of its own."""
    own: dict[tuple[LineSpan, int], PieceLabel] = {}
    trimmed, searched = (trimmer.labels, trimmer.searched) if trimmer else ({}, set())
    for trim, label in sorted(trimmed.items(), key=lambda item: item[1].evidence == "run"):
        own |= {(trim.span, line): label for line in trim.lines}
    left_open = set(labeller.open)
    for piece in change.inner:
        inner = labeller.labels.get(piece, UNFINISHED if piece in left_open else None)
        if piece.within and inner and inner.evidence != "needed":
            own |= {
                (span, line): inner
                for span in piece.within.spans
                if span.file is piece.file
                for line in piece.spans[0].new
            }
    unreached = _NOT_RUN if labeller.whole_trace and labeller.whole_trace.is_telling else _NOT_SEEN
    for statements, label in ((labeller.unsettled, UNFINISHED), (labeller.unexecuted, unreached)):
        own |= {(each.span, line): label for each in statements for line in each.lines}
    labels = {
        span: UNFINISHED
        if labeller.is_needed(piece) and piece not in searched
        else labeller.labels.get(piece, UNFINISHED)
        for piece in change.pieces
        for span in piece.spans
    }
    blocks: list[Block] = []
    for span in sorted(labels, key=lambda span: span.order):
        for block in _of_span(span, labels[span], own):
            if blocks and (joined := _joined(blocks[-1], block)):
                blocks[-1] = joined
            else:
                blocks.append(block)
    return blocks


def _of_span(
    span: LineSpan, label: PieceLabel, own: dict[tuple[LineSpan, int], PieceLabel]
) -> Iterator[Block]:
    if not span.new:
        last = len(span.file.new_lines) or span.new.start
        yield _block(span, label, max(1, min(span.new.start + 1, last)), 0, len(span.old))
    removed = len(span.old)
    for each, group in groupby(span.new, lambda line: own.get((span, line), label)):
        lines = list(group)
        yield _block(span, each, lines[0] + 1, len(lines), removed)
        removed = 0


def _block(span: LineSpan, label: PieceLabel, start: int, added: int, removed: int) -> Block:
    return Block(
        path=span.file.path,
        start=start,
        end=start + max(added - 1, 0),
        evidence=label.evidence,
        tests=list(label.tests[:MOST_TESTS]),
        added=added,
        removed=removed,
        needs_review=label.is_doubtful and span.file.role == "source",
        note=label.note,
        output=label.output[:LONGEST_OUTPUT],
    )


def _joined(first: Block, second: Block) -> Block | None:
    """One block for two that touch and have the same evidence.

    Those that are `run` stay apart, since the critic may find that only one of them keeps behaviour.
    """
    same = ("path", "evidence", "tests", "needs_review", "note")
    if any(getattr(first, name) != getattr(second, name) for name in same):
        return None
    if second.start > first.start + first.added or (first.evidence == "run" and first.added and second.added):
        return None
    start = first.start if first.added or not second.added else second.start
    added = first.added + second.added
    return first.but(
        start=start, end=start + max(added - 1, 0), added=added, removed=first.removed + second.removed
    )
