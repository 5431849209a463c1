"""Finds the parts of a piece that can be tried alone, so that a stray line can't hide inside a fix."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from bot.proof.evidence.cutting import paired
from bot.proof.evidence.pieces import LineSpan, Piece, squeezed
from bot.proof.evidence.syntax import WORD, ParsedSource, Unit, lines_of, overlap

MOST_PLAIN_LINES = 10
"""In a language with no grammar here, a longer hunk is only tried whole."""

_CANNOT_GO = re.compile("return|raise|throw|break|continue|definition|declaration")
_SAYS_NOTHING = re.compile(r"\W*$|\s*(#\s|//|--\s|/?\*|<!--|\{#|</[\w.-]+>\s*$)")
"""A line that holds no word, a comment or a closing tag, in whatever language."""


def inner_pieces(piece: Piece) -> Iterator[Piece]:
    for span in piece.spans:
        if span.file.has_syntax and span.new:
            yield from (Piece([each], within=piece) for each in _statements(span, piece))
        elif span.file.role == "source" and not (span.file.has_syntax or span.file.is_whole):
            yield from (Piece([each], within=piece) for each in _plain_lines(span))


def _plain_lines(span: LineSpan) -> Iterator[LineSpan]:
    """The lines of a short replacement, each with the old one that it is most like."""
    if not (0 < len(span.old) <= MOST_PLAIN_LINES and 1 < len(span.new) <= MOST_PLAIN_LINES):
        return
    old, new = ([Unit(range(line, line + 1)) for line in side] for side in (span.old, span.new))
    for was, now in paired(span.file, old, new):
        line = LineSpan(span.file, was.lines if was else range(0), now.lines if now else range(0))
        if not _SAYS_NOTHING.match(line.new_text) and squeezed(line.new_text) not in squeezed(span.old_text):
            yield line


def _statements(span: LineSpan, piece: Piece) -> Iterator[LineSpan]:
    """Those that were edited as they were wrapped, and those in a new branch or loop that could be left out.

    A new function counts as a whole. Code that arrives from another function is tried too, as a test may only
    need it gone from there.
    """
    source, old, taken = span.file.after, piece.statement_texts(is_new=False), range(0)
    is_moved = not span.old and squeezed(span.new_text) in squeezed(piece.old_text)
    if is_moved and _is_in_another_function(span, piece.spans[0]):
        yield span
    gone = _statements_gone(piece)
    for node in reversed(source.statements_in(span.new)):
        lines, around = lines_of(node), source.functions_around(node)
        inner = LineSpan(span.file, range(0), lines)
        if (
            not (inner.is_inside(span) and source.has_own_lines(node))
            or overlap(lines, taken)
            or (around and lines_of(around[-1]).start in span.new)
            or squeezed(node.text()) in old
        ):
            continue
        if len(lines) == 1 and span.file is piece.file and (earlier := _earlier_form(node, gone)):
            taken = lines
            yield LineSpan(span.file, lines_of(earlier), lines, inner.new_text[: node.range().start.column])
        elif _can_go(source, node):
            taken = lines
            yield inner


def _statements_gone(piece: Piece) -> list[SgNode]:
    """The statements of one line that the piece takes from its own file."""
    source, new = piece.file.before, piece.statement_texts(is_new=True)
    return [
        node
        for span in piece.spans
        if span.file is piece.file
        for node in source.statements_in(span.old)
        if len(lines_of(node)) == 1 and source.has_own_lines(node) and squeezed(node.text()) not in new
    ]


def _earlier_form(node: SgNode, gone: list[SgNode]) -> SgNode | None:
    """The one old statement that starts like this one and has most of its words in it, if only one does."""
    words = WORD.findall(node.text())
    alike = [
        each
        for each in gone
        if each.kind() == node.kind() and (own := WORD.findall(each.text()))[:1] == words[:1]
        if 2 * len(set(own).intersection(words)) > len(set(own))
    ]
    return alike[0] if len(alike) == 1 else None


def _can_go(source: ParsedSource, node: SgNode) -> bool:
    """Not if it is all of its branch, ends it, or names something new."""
    siblings = [each for each in (*node.prev_all(), *node.next_all()) if source.is_statement(each)]
    return not (
        source.is_bare(node)
        or all(map(source.is_inert, siblings))
        or _CANNOT_GO.search(node.kind())
        or _names_something(source, lines_of(node))
    )


def _is_in_another_function(span: LineSpan, origin: LineSpan) -> bool:
    source = span.file.after
    node = source.units(span.new)[0].node if span.new else None
    if not (around := source.functions_around(node) if node else []):
        return False
    lines = lines_of(around[-1])
    return span.file is not origin.file or not lines.start < origin.new.start <= lines.stop


def _names_something(source: ParsedSource, lines: range) -> bool:
    """Whether the first of these lines is the first to bind some name in its function."""
    seen = set()
    for binding in source.bindings(set(WORD.findall(source.lines[lines.start]))):
        if binding.line == lines.start and (binding.name, binding.function) not in seen:
            return True
        seen.add((binding.name, binding.function))
    return False
