"""Finds the smaller versions of a needed piece, so that a stray change can't hide inside one statement.

A trim takes one thing out of the piece: one of several edits to a statement, an extra in new code, or the
loss of a statement. If no test notices, then the tests need only the rest.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

from ast_grep_py import SgNode

from bot.proof.evidence.cutting import CALLED, SHORTEST_MOVE
from bot.proof.evidence.extras import (
    Edit,
    extras_of,
    only_narrows,
    quoted,
    replaces_a_condition,
    values_in,
    without_member,
)
from bot.proof.evidence.inner import can_go
from bot.proof.evidence.pieces import LineSpan, Piece, squeezed
from bot.proof.evidence.syntax import WORD, ParsedSource, lines_of, overlap, parts_of

MOST_ROWS = 20
"""In a longer table, each row is compared by itself, since comparing the whole would take minutes."""
LONGEST_WRAPPED = 1000
"""In characters. Longer old code is not looked for inside a new call."""

_MESSAGE = re.compile(r"(raise|throw|panic|(return .*)?(fmt\.Errorf|errors\.New)|warnings\.warn)\b")
"""The start of a statement whose expressions only word an error."""
_CHECK = re.compile(r"(if|assert|delete)_statement")


class Trim(NamedTuple):
    piece: Piece
    """Undoing this makes the trim."""
    whole: Piece
    span: LineSpan
    lines: range
    """The new lines that it tells about, in that span of the needed piece."""
    statement: SgNode
    note: str


def trims_of(piece: Piece, change: Sequence[LineSpan]) -> list[Trim]:
    """`change` has the spans of all pieces, between which code may have moved."""
    spans = [span for span in piece.spans if span.file.has_syntax and span.new]
    own = [(span.file.before, node) for span in piece.spans for node in _old_nodes(span)]
    known = {squeezed(node.text()) for _, node in own}
    known |= {extra.name for source, node in own for extra in extras_of(source, node)}
    everywhere = (squeezed(node.text()) for span in change for node in _old_nodes(span))
    moved = {text for text in everywhere if len(text) >= SHORTEST_MOVE}
    found: dict[str, Trim] = {}
    for span in spans:
        file = span.file
        undone = ParsedSource(file.path, file.without(each for each in piece.spans if each.file is file))
        for statement, edit in (*_edits(piece, span, known, moved), *_lost_statements(piece, span, change)):
            text = file.without(_trim(piece, span, statement, edit).piece.spans)
            trimmed = ParsedSource(file.path, text)
            is_new = not (trimmed.does_the_same_as(undone) or trimmed.does_the_same_as(file.after))
            if is_new and trimmed.faults <= file.after.faults:
                trim = _trim(piece, span, statement, edit._replace(text=edit.built_as or edit.text))
                found.setdefault(file.path + squeezed(text), trim)
    return list(found.values())


def _edits(piece: Piece, span: LineSpan, known: set[str], moved: set[str]) -> Iterator[tuple[SgNode, Edit]]:
    source = span.file.after
    earlier = [node for each in piece.spans if each.file is span.file for node in _gone(each, piece)]
    old_words = set(WORD.findall(span.file.old))
    branches = (node for each in piece.spans for node in _old_nodes(each) if node.kind() == "elif_clause")
    old_conditions = {squeezed(each.text()) for node in branches for each in node.field_children("condition")}

    def is_old(node: SgNode) -> bool:
        return squeezed(node.text()) in known or not overlap(lines_of(node), span.new)

    def is_new(branch: SgNode) -> bool:
        lines = lines_of(branch)
        return overlap(lines, span.new) == lines and not _has_old_code(source, branch, known)

    for statement in _owners(source, span.new):
        if _MESSAGE.match(statement.text()):
            continue
        was = _earlier_form(source, statement, span.file.before, earlier)
        edits = [
            extra
            for node in _own_nodes(source, statement)
            if squeezed(node.text()) not in moved
            for extra in extras_of(source, node)
            if extra.name not in known
            and squeezed(extra.subject.text()) not in known
            and not _drops_old_code(extra, known, moved)
            # A guard is a helper of a new condition. Before an old one, it changes what that lets through.
            and all(map(is_old, extra.guarded))
            and not (was and replaces_a_condition(extra, statement, _own_nodes(span.file.before, was)))
            # A limit with a value of its own, such as `and user != "root"`, is a new rule all the same.
            and not (only_narrows(extra, is_old, is_new) and values_in(extra.subject) <= old_words)
        ]
        if (condition := statement.field("condition")) and squeezed(condition.text()) in old_conditions:
            pass  # an `if` that was an `elif` is neither new nor an edit of the `if` before it
        elif was:
            edits += [
                each for each in _differences(source, was, statement) if not _only_repeats(each, statement)
            ]
        elif not is_old(statement):
            edits += _without_effect(source, statement, span, known)
        yield from ((statement, each) for each in edits if _is_within(each.subject, span))


def _without_effect(
    source: ParsedSource, statement: SgNode, span: LineSpan, known: set[str]
) -> Iterator[Edit]:
    """Switches off a new statement that no piece undoes alone. Old code inside it still runs."""
    condition, switched_off = statement.field("condition"), source.rules.switched_off
    if condition and _has_old_code(source, statement.field("consequence"), known):
        always = "(1 == 1)" if condition.text().startswith("(") else "1 == 1"
        always = switched_off.get("&&", always).replace("CODE", f"({condition.text()})")
        yield Edit(condition, condition, always, condition, "if this condition is always true")
    elif _is_left_to_a_trim(source, statement, span, known):
        nothing = "{}" if source.is_bare(statement) else source.rules.empty_statement
        built_as = switched_off.get("", "").replace("CODE", f"{statement.text()}\n").strip()
        what = f"without {quoted(statement.text())}"
        yield Edit(statement, statement, nothing, statement, what, built_as=built_as)


def _drops_old_code(edit: Edit, known: set[str], moved: set[str]) -> bool:
    taken, left = squeezed(edit.subject.text()), squeezed(edit.text)
    long = (text for text in known if len(text) >= 2 * SHORTEST_MOVE)
    return taken in moved or any(text in taken and text not in left for text in long)


def _is_within(node: SgNode, span: LineSpan) -> bool:
    """Not if the span only adds lines in its middle."""
    lines = lines_of(node)
    return bool(overlap(lines, span.new)) if span.old else lines[0] in span.new or lines[-1] in span.new


def _trim(piece: Piece, span: LineSpan, statement: SgNode, edit: Edit) -> Trim:
    start, end, lines = edit.first.range().start, edit.last.range().end, [*span.file.new_lines, ""]
    text = lines[start.line][: start.column] + edit.text + lines[end.line][end.column :]
    made = LineSpan(span.file, range(0), range(start.line, end.line + 1), text)
    shown = overlap(lines_of(edit.subject), span.new)
    note = f"A test needs this line, but none fails {edit.what}."
    return Trim(Piece([made], within=piece), piece, span, shown or span.new[:1], statement, note)


def _old_nodes(span: LineSpan) -> list[SgNode]:
    nodes = span.file.before.significant(span.old) if span.file.has_syntax else ()
    return [node for node in nodes if node.is_named()]


def _owners(source: ParsedSource, lines: range) -> list[SgNode]:
    """The statements that have tokens of their own on these lines, in order. In a long table, the rows."""
    tables: set[SgNode] = set()
    owners: dict[SgNode, None] = {}
    for node in source.significant(lines):
        if len(parts := parts_of(node)) > 2 * MOST_ROWS and node.kind() not in source.rules.bodies:
            tables.add(node)
        if not parts and (statement := source.statement_around(node)):
            inside = takewhile(statement.__ne__, (node, *node.ancestors()))
            owners[next((each for each in inside if each.parent() in tables), statement)] = None
    return [each for each in owners if each.is_named()]


def _own_nodes(source: ParsedSource, statement: SgNode) -> Iterator[SgNode]:
    """A statement's nodes, less those of the statements inside it."""
    waiting = [statement]
    while waiting:
        yield (node := waiting.pop())
        waiting += [each for each in reversed(parts_of(node)) if not _is_apart(source, each)]


def _is_apart(source: ParsedSource, node: SgNode) -> bool:
    return node.kind() in source.rules.bodies or source.is_statement(node) or source.is_inert(node)


def _tokens(source: ParsedSource, statement: SgNode) -> list[str]:
    return [node.text() for node in _own_nodes(source, statement) if not parts_of(node)]


def _gone(span: LineSpan, piece: Piece) -> list[SgNode]:
    """The old statements with tokens on the span's lines, less those that the piece has kept as they were."""
    file = span.file
    kept = [
        _tokens(file.after, node)
        for each in piece.spans
        if each.file is file
        for node in _owners(file.after, each.new)
    ]
    return [node for node in _owners(file.before, span.old) if _tokens(file.before, node) not in kept]


def _earlier_form(
    source: ParsedSource, statement: SgNode, before: ParsedSource, gone: list[SgNode]
) -> SgNode | None:
    """The old statement that this one is most like, if it has kept most of that one's tokens."""
    tokens = _tokens(source, statement)

    def kept(old: SgNode) -> float:
        own = _tokens(before, old)
        blocks = SequenceMatcher(None, own, tokens).get_matching_blocks()
        return sum(block.size for block in blocks) / (len(own) or 1)

    best = max((each for each in gone if each.kind() == statement.kind()), key=kept, default=None)
    return best if best and kept(best) >= 0.5 else None


def _differences(source: ParsedSource, old: SgNode, new: SgNode) -> Iterator[Edit]:
    """The separate edits that lead from one node to the other, each as its own undoing."""
    if squeezed(old.text()) == squeezed(new.text()) or new.kind() in source.rules.bodies:
        return
    if _renames_an_unused_parameter(source, old, new):
        return
    if len(old.text()) <= LONGEST_WRAPPED and (inner := _holder(source, old, new)):  # `extras_of` unwraps it
        yield from _differences(source, old, inner)
        return
    was, now = ([each for each in parts_of(node) if not source.is_inert(each)] for node in (old, new))
    if old.kind() != new.kind() or not (was and now) or "string" in new.kind():
        yield _put_back([old], [new])
        return
    before, after = ([squeezed(each.text()) for each in side] for side in (was, now))
    for kind, i, i_end, j, j_end in SequenceMatcher(None, before, after).get_opcodes():
        olds, news = was[i:i_end], now[j:j_end]
        if kind == "equal" or any(map(source.is_statement, news[:1])):
            continue
        if kind == "delete":
            anchor, text = now[max(j - 1, 0)], " ".join(each.text() for each in olds)
            joined = f"{anchor.text()} {text}" if j else f"{text} {anchor.text()}"
            yield Edit(anchor, anchor, joined, anchor, f"if {quoted(text.strip(', '))} is put back")
            continue
        # Items that were edited come first in a list, and those that were added after them.
        is_list = any(each.text() == "," for each in news[len(olds) :][:2])
        if len(olds) == len(news) or is_list:
            for pair in zip(olds, news, strict=False):
                yield from _differences(source, *pair)
            yield from (without_member(each) for each in news[len(olds) :] if each.is_named())
        else:
            yield _put_back(olds, news)


def _renames_an_unused_parameter(source: ParsedSource, old: SgNode, new: SgNode) -> bool:
    parent = new.parent()
    if not (parent and parent.kind() in source.rules.parameters and old.kind() == new.kind() == "identifier"):
        return False
    words = WORD.findall([*source.functions_around(new), source.root][0].text())
    return new != parent.field("value") and words.count(new.text()) == 1 and old.text() not in words


def _only_repeats(edit: Edit, statement: SgNode) -> bool:
    """Whether it puts back only what now stands in another part of the statement."""
    new, old = (set(WORD.findall(text)) for text in (edit.first.text() + " " + edit.last.text(), edit.text))
    return new < old <= set(WORD.findall(statement.text()))


def _holder(source: ParsedSource, old: SgNode, new: SgNode) -> SgNode | None:
    """The part of a new node that is more like the old one than the whole is."""

    def likeness(node: SgNode) -> float:
        before, after = (re.findall(r"\w+|\S", each.text()) for each in (old, node))
        return SequenceMatcher(None, before, after).ratio()

    def form(node: SgNode) -> tuple[str, list[str]]:
        return node.kind(), [each.text() for each in node.field_children("operator")]

    inner = [node for node in _own_nodes(source, new) if node != new and node.kind() == old.kind()]
    if form(new) == form(old):
        inner = [node for node in inner if form(node) == form(old)]
    best = max(inner, key=likeness, default=None)
    return best if best and likeness(best) > max(likeness(new), 0.5) else None


def _put_back(olds: list[SgNode], news: list[SgNode]) -> Edit:
    old, new = (" ".join(each.text() for each in side) for side in (olds, news))
    what = f"with {quoted(old)} in place of {quoted(new)}" if old else f"without {quoted(new)}"
    return Edit(news[0], news[-1], old, news[0], what)


def _has_old_code(source: ParsedSource, branch: SgNode | None, known: set[str]) -> bool:
    inside = source.statements_in(lines_of(branch)) if branch else []
    return any(squeezed(each.text()) in known for each in inside)


def _is_left_to_a_trim(source: ParsedSource, statement: SgNode, span: LineSpan, known: set[str]) -> bool:
    """Whether no piece undoes a statement alone: it shares a line with another, stands in the place of an
    old one, or is all of one branch among several."""
    lines, parent = lines_of(statement), statement.parent()
    if not (parent and source.is_statement(statement) and can_go(source, statement)):
        return False
    if siblings := source.statements_beside(statement):
        is_in_place = lines.start == span.new.start and not _has_old_code(source, statement, known)
        return is_in_place or any(overlap(lines_of(each), lines) for each in siblings)
    around = source.statement_around(parent)
    if around is None or lines.start == span.new.start:
        return False
    others = [each for each in source.statements_in(lines_of(around)) if each != around]
    return any(not overlap(lines_of(each), lines) for each in others) and not source.is_function(
        parent.parent() or parent
    )


def _lost_statements(
    piece: Piece, span: LineSpan, change: Sequence[LineSpan]
) -> Iterator[tuple[SgNode, Edit]]:
    """Puts back a call or a check for which the piece has nothing, though new lines stand in its place."""
    before, source = span.file.before, span.file.after
    news = source.statements_in(span.new)
    if not (news and source.starts_line(first := news[0])):
        return
    indent = source.lines[lines_of(first).start][: first.range().start.column]
    end, piece_words = 0, set(WORD.findall(piece.new_text))
    for node in before.statements_in(span.old):
        if lines_of(node).start < end:
            continue
        if lines_of(node).stop <= span.old.stop:
            words = piece_words
        elif _has_another_body(node, first):  # the two heads were paired, and so were the bodies
            words = set(WORD.findall(first.text()))
        else:
            continue
        end = lines_of(node).stop
        new_forms = (each for each in news if _earlier_form(source, each, before, [node]))
        if _is_dropped(node, words, new_forms) and not any(
            squeezed(node.text()) in squeezed(each.new_text) for each in change
        ):
            text = re.sub(rf"\n[ \t]{{{node.range().start.column}}}", f"\n{indent}", node.text())
            what = f"if {quoted(node.text())} is put back before it"
            yield first, Edit(first, first, f"{text}\n{indent}{first.text()}", first, what)


def _has_another_body(old: SgNode, new: SgNode) -> bool:
    """Whether both are checks, with neither condition nor body in common."""
    parts = [(old.field(name), new.field(name)) for name in ("condition", "consequence")]
    return all(was and now and squeezed(was.text()) != squeezed(now.text()) for was, now in parts)


def _is_dropped(old: SgNode, new_words: set[str], new_forms: Iterator[SgNode]) -> bool:
    """Whether a statement is a call or a check, and the new code is no edit of it.

    `new_forms` are the new statements that resemble it. They are slow to find, so they are asked for last.
    """
    kind = (old.named_children()[0] if old.kind() == "expression_statement" else old).kind()
    own = set(WORD.findall(old.text())) - {"if", "self", "this", "return"}
    kept = len(own & new_words)
    if kind.startswith("call"):
        is_still_called = not new_words.isdisjoint(CALLED.findall(old.text())[:1])
        return 2 * kept < len(own) or not (is_still_called or any(new_forms))
    return bool(_CHECK.match(kind)) and 2 * kept <= len(own)
