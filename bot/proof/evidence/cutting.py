"""Cuts a file's hunks along its syntax, so that a stray statement can't hide beside a fix."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest

from ast_grep_py import SgNode

from bot.proof.evidence import imports
from bot.proof.evidence.pieces import EditedFile, LineSpan, Piece, squeezed
from bot.proof.evidence.syntax import WORD, ParsedSource, Unit, lines_of

MOST_PAIRS = 2500
"""With more ways than this to pair old and new statements, they are paired by equal text and by position."""
MOST_PARSED_BYTES = 30 * 2**20
"""Each piece takes one more parse of its file. Past this, the file is left unchecked."""
TOO_LARGE = "The change is too large to be checked line by line."
SHORTEST_MOVE = 12
MOST_REWRAPPED = 12
"""More lines than this of one statement are the rows of a table."""

CALLED = re.compile(r"([\w$]+)\(")
_Pair = tuple[Unit | None, Unit | None]


def cut(file: EditedFile, hunks: list[LineSpan]) -> list[Piece]:
    """Pieces that cover the hunks. Undoing any one of them leaves valid syntax."""
    pieces = _with_rewraps_tied([piece for hunk in hunks for piece in _cut_hunk(hunk)])
    doubtful = [piece for piece in pieces if not (piece.is_inert or _is_whole_statement(piece))]
    if len(doubtful) * len(file.new) > MOST_PARSED_BYTES:
        return [Piece(hunks, why_untried=TOO_LARGE)]
    halves: list[Piece] = []
    for piece in doubtful:
        if _settle(piece):
            continue
        # It is one half of something, such as an opening brace, and waits for the other.
        halves.append(piece)
        if len(halves) > 1 and _settle(whole := _joined(halves)):
            pieces = [*(each for each in pieces if each not in halves), whole]
            halves = []
    if halves and len(pieces) * len(file.new) > MOST_PARSED_BYTES:
        return [Piece(hunks, why_untried=TOO_LARGE)]
    return _with_changed_imports(file, _with_halves_completed(pieces, halves, hunks))


def _with_halves_completed(pieces: list[Piece], halves: list[Piece], hunks: list[LineSpan]) -> list[Piece]:
    """Ties each half to pieces that are valid alone, as a new comma is to the row after it.

    Those are sought in its own hunk first. Only the ones that it needs are tied, or a stray could hide there.
    """

    def around(chosen: list[Piece]) -> list[Piece]:
        starts = [_start(span) for piece in chosen for span in piece.spans]
        touched = [hunk for hunk in hunks if hunk.new.stop >= min(starts) and _start(hunk) <= max(starts)]
        lines = range(_start(touched[0]), touched[-1].new.stop + 1)
        return [piece for piece in pieces if any(_start(span) in lines for span in piece.spans)]

    def with_fewest_tied(chosen: list[Piece]) -> list[Piece]:
        for piece in reversed(chosen):
            rest = [each for each in chosen if each is not piece]
            if piece not in halves and _settle(_joined(rest)):
                chosen = rest
        _settle((tied := _tied(pieces, chosen))[-1])
        return tied

    for half in halves:
        if half in pieces and _settle(_joined(near := around([half]))):
            pieces = with_fewest_tied(near)
    left = [half for half in halves if half in pieces]
    return with_fewest_tied(around(left)) if left else pieces


def with_moves_tied(pieces: list[Piece]) -> list[Piece]:
    """Ties an insertion to the piece that took the same code away somewhere else."""
    live = [piece for piece in pieces if piece.file.has_syntax and not piece.is_inert]
    texts = {piece: (squeezed(piece.old_text), squeezed(piece.new_text)) for piece in live}
    takers = [piece for piece in live if texts[piece][0]]
    moved = set()
    for piece, (old, new) in texts.items():
        if not old and len(new) >= SHORTEST_MOVE:
            for other in takers:
                if new in texts[other][0] and new not in texts[other][1]:
                    other.spans += piece.spans
                    moved.add(piece)
                    break
    return [piece for piece in pieces if piece not in moved]


def with_deletions_apart(pieces: list[Piece]) -> list[Piece]:
    """Gives each of several deleted statements its own piece, unless they were moved or rewritten."""

    def parts(piece: Piece) -> list[Piece]:
        is_several = len(piece.spans) > 1 and piece.file.has_syntax and not piece.new_text
        if is_several and not (piece.is_inert or piece.why_untried) and all(map(_was_whole, piece.spans)):
            return [Piece([span]) for span in piece.spans]
        return [piece]

    return [part for piece in pieces for part in parts(piece)]


def _was_whole(span: LineSpan) -> bool:
    """Whether its old lines are one statement or row, which could come back alone."""
    nodes = [unit.node for unit in span.file.before.units(span.old)]
    return len(nodes) == 1 and nodes[0] is not None and "clause" not in nodes[0].kind()


def _start(span: LineSpan) -> int:
    return span.new.start


def _joined(pieces: list[Piece]) -> Piece:
    return Piece([span for piece in pieces for span in piece.spans])


def _tied(pieces: list[Piece], chosen: list[Piece]) -> list[Piece]:
    return [*(piece for piece in pieces if piece not in chosen), _joined(chosen)]


def _settle(piece: Piece) -> bool:
    """Whether the piece can be undone alone. If so, this also notes whether it is inert."""
    file = piece.file
    undone = ParsedSource(file.path, file.without(piece.spans))
    if undone.faults > max(file.before.faults, file.after.faults):
        return False
    piece.is_inert = undone.does_the_same_as(file.after)
    return True


def _is_whole_statement(piece: Piece) -> bool:
    """Whether it only adds a statement, which needs no parse to tell that it can be undone."""
    span, source = piece.spans[0], piece.file.after
    if len(piece.spans) > 1 or span.old:
        return False
    node = source.units(span.new)[0].node
    return bool(node and node.parent() == source.root)


def _cut_hunk(hunk: LineSpan, *, opened: bool = False) -> list[Piece]:
    file = hunk.file
    old, new = file.before.units(hunk.old, opened=opened), file.after.units(hunk.new, opened=opened)
    if squeezed(hunk.old_text) == squeezed(hunk.new_text) and not opened:
        return [Piece([hunk])]  # only the layout differs, though in some languages that counts
    pieces: list[Piece] = []
    at_old, at_new = hunk.old.start, hunk.new.start
    for was, now in paired(file, old, new):
        span = LineSpan(
            file, was.lines if was else range(at_old, at_old), now.lines if now else range(at_new, at_new)
        )
        at_old, at_new = span.old.stop, span.new.stop
        is_inert = all(unit.is_inert for unit in (was, now) if unit)
        last = pieces[-1] if pieces else None
        if _without_line_ends(span.old_text) == _without_line_ends(span.new_text):
            pieces.append(Piece([span], is_inert=True))
        elif is_inert and not was and imports.is_one_a_line(span):
            # Go refuses an unused import, so each must be able to go with its own users.
            pieces += [Piece([LineSpan(file, span.old, range(n, n + 1))], is_inert) for n in span.new]
        elif was and now and _can_be_opened(file, was, now) and not (opened and len(old) == len(new) == 1):
            pieces += _cut_hunk(span, opened=True)
        elif last and not (now or last.new_text) and last.is_inert == is_inert:
            last.spans.append(span)  # statements that were deleted in a row
        else:
            pieces.append(Piece([span], is_inert))
    return _with_leftovers_tied(pieces)


def _without_line_ends(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _can_be_opened(file: EditedFile, was: Unit, now: Unit) -> bool:
    """Whether two statements with bodies are so alike that their parts can be paired."""
    if not (was.node and now.node and min(len(was.lines), len(now.lines)) > 1):
        return False
    return (
        was.node.kind() == now.node.kind()
        and was.node.range().start.column == now.node.range().start.column
        and all(
            any(
                source.is_statement(each) and lines_of(each) != unit.lines
                for each in source.significant(unit.lines)
                if lines_of(each).start > unit.lines.start
            )
            for source, unit in ((file.before, was), (file.after, now))
        )
    )


def _anchored(file: EditedFile, old: list[Unit], new: list[Unit]) -> Iterator[_Pair]:
    """Pairs the units of a long hunk, such as a whole file that got other line ends."""
    old_texts, new_texts = (
        [squeezed("".join(lines[unit.lines.start : unit.lines.stop])) for unit in units]
        for lines, units in ((file.old_lines, old), (file.new_lines, new))
    )
    for kind, i, i_end, j, j_end in SequenceMatcher(None, old_texts, new_texts).get_opcodes():
        was, now = old[i:i_end], new[j:j_end]
        is_short = kind != "equal" and len(was) * len(now) <= MOST_PAIRS
        yield from _most_alike(file, was, now) if is_short else zip_longest(was, now)


def paired(file: EditedFile, old: list[Unit], new: list[Unit]) -> Iterator[_Pair]:
    """The units in order, each with the one that it replaces."""
    return (_most_alike if len(old) * len(new) <= MOST_PAIRS else _anchored)(file, old, new)


def _most_alike(file: EditedFile, old: list[Unit], new: list[Unit]) -> Iterator[_Pair]:
    def words(lines: list[str], unit: Unit) -> set[str]:
        return set(WORD.findall("".join(lines[unit.lines.start : unit.lines.stop])))

    old_words = [words(file.old_lines, unit) for unit in old]
    new_words = [words(file.new_lines, unit) for unit in new]

    def likeness(i: int, j: int) -> float:
        if old[i].is_inert != new[j].is_inert:
            return -1
        kinds = [unit.node and unit.node.kind() for unit in (old[i], new[j])]
        kept = len(old_words[i] & new_words[j])
        share = kept / (len(old_words[i]) or 1) + 0.3 * kept / (len(new_words[j]) or 1)
        return (0.01 + share + 0.2 * (kinds[0] == kinds[1])) * (0.01 if old[i].is_inert else 1)

    best = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for i in reversed(range(len(old))):
        for j in reversed(range(len(new))):
            best[i][j] = max(best[i + 1][j], best[i][j + 1], best[i + 1][j + 1] + likeness(i, j))
    i = j = 0
    while i < len(old) or j < len(new):
        if i < len(old) and j < len(new) and best[i][j] == best[i + 1][j + 1] + likeness(i, j):
            yield old[i], new[j]
            i, j = i + 1, j + 1
        elif i < len(old) and best[i][j] == best[i + 1][j]:
            yield old[i], None
            i += 1
        else:
            yield None, new[j]
            j += 1


def _with_leftovers_tied(pieces: list[Piece]) -> list[Piece]:
    """Ties what has no partner to the replacement that it is a part of, as when statements get wrapped."""
    live = [piece for piece in pieces if not piece.is_inert]
    pairs = [piece for piece in live if piece.old_text and piece.new_text]
    for piece in live:
        if piece in pairs:
            continue
        words = set(WORD.findall(piece.old_text))
        for pair in pairs:
            if piece.new_text:
                text = squeezed(piece.new_text)
                belongs = text in squeezed(pair.old_text) and text not in squeezed(pair.new_text)
            else:
                gained = set(WORD.findall(pair.new_text)) - set(WORD.findall(pair.spans[0].old_text))
                kept = words & set(WORD.findall(pair.new_text))
                belongs = bool(words & gained) and 2 * len(kept) >= len(words)
            if belongs:
                lost = [span for span in piece.spans if _is_lost_call(span, pair.new_text)]
                pair.spans += [span for span in piece.spans if span not in lost]
                piece.spans = lost
                break
    return [piece for piece in pieces if piece.spans]


def _with_rewraps_tied(pieces: list[Piece]) -> list[Piece]:
    """Ties the lines of one statement between which words have moved, as when it is spread out anew."""
    by_statement: dict[SgNode, list[Piece]] = defaultdict(list)
    for piece in pieces:
        if not piece.is_inert and (statement := _statement_holding(piece)):
            by_statement[statement].append(piece)
    for own in by_statement.values():
        words = {
            each: [Counter(WORD.findall(text)) for text in (each.old_text, each.new_text)] for each in own
        }
        lost = {word for old, new in words.values() for word in old - new}
        moved = lost & {word for old, new in words.values() for word in new - old}
        chosen = [each for each, (old, new) in words.items() if any(old[word] != new[word] for word in moved)]
        if 1 < len(chosen) <= MOST_REWRAPPED:
            pieces = _tied(pieces, chosen)
    return pieces


def _statement_holding(piece: Piece) -> SgNode | None:
    """The statement that a piece is a part of, unless the piece is or holds a whole one."""
    span, source = piece.spans[0], piece.file.after
    lines = span.new or range(max(span.new.start - 1, 0), span.new.start)
    tokens = [node for node in source.significant(lines) if node.is_leaf()]
    statement = source.statement_around(tokens[0]) if tokens else None
    if statement is None or len(source.statements_in(lines)) > 1:
        return None
    return statement if lines_of(statement).stop > span.new.start else None


def _is_lost_call(span: LineSpan, replacement: str) -> bool:
    """Whether a deleted statement made calls, of which its replacement makes none."""
    calls = set(CALLED.findall(span.old_text))
    return bool(calls) and calls.isdisjoint(WORD.findall(replacement)) and _was_whole(span)


def _with_changed_imports(file: EditedFile, pieces: list[Piece]) -> list[Piece]:
    """Takes the label `inert` from the imports and directives that change what other lines do."""
    for name in imports.rebound_names(file):
        old, new = (
            {each.line for each in side.imports if each.name == name} for side in (file.before, file.after)
        )
        if chosen := [
            piece
            for piece in pieces
            if piece.is_inert or piece.is_import
            if any(old.intersection(span.old) or new.intersection(span.new) for span in piece.spans)
        ]:
            pieces = _tied(pieces, chosen)
            pieces[-1].is_import = True
    if changed := imports.changed_directives(file):
        for piece in pieces:
            if changed & imports.directives_in(file, f"{piece.old_text}\n{piece.new_text}"):
                piece.is_inert = False
    return pieces
