"""Finds which tests execute which changed statement, by writing a mark before each.

A mark is a statement that records its own number and the running test. It works where coverage tools don't:
with any command, through any transpiler, and with no package in the project.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ast_grep_py import SgNode

from bot.ecosystems import of_file
from bot.ecosystems.cases import Case
from bot.proof.cases import CommandRun
from bot.proof.evidence.pieces import EditedFile, LineSpan, Piece, squeezed
from bot.proof.evidence.syntax import ParsedSource, lines_of, overlap


class MarkedStatement(NamedTuple):
    span: LineSpan
    lines: range
    mark: int


class Marks:
    """The marks for a change."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self._numbers: dict[EditedFile, dict[SgNode, int]] = defaultdict(dict)
        self._count = 0
        self.of: dict[Piece, set[int]] = {}
        """A piece has run if one of its marks has. One that can't be marked is absent."""
        self.statements: dict[Piece, list[MarkedStatement]] = defaultdict(list)
        """The new statements of each piece."""
        self.at_load: set[int] = set()
        """The marks outside all functions, which any test that loads the file sets off."""
        for piece in pieces:
            if all(span.file.has_syntax and span.file.after.rules.bodies for span in piece.spans):
                self._mark(piece)

    def _mark(self, piece: Piece) -> None:
        marks, old = set(), piece.statement_texts(is_new=False)
        for span in piece.spans:
            source = span.file.after
            nodes = list(source.significant(span.new))
            places = [] if span.new else [_in_place_of_deletion(span)]
            if token := next((node for node in nodes if node.is_leaf()), nodes[-1] if nodes else None):
                places.append(_place_of(source, token, span.new))
            for node in nodes:
                if source.is_statement(node) and lines_of(node).start in span.new:
                    places.append(place := _place_of(source, node, span.new))
                    if place and not piece.within and squeezed(node.text()) not in old:
                        lines = overlap(lines_of(node), span.new)
                        self.statements[piece].append(MarkedStatement(span, lines, self._number(span, place)))
            marks |= {self._number(span, place) for place in places if place}
        if marks:
            self.of[piece] = marks

    def _number(self, span: LineSpan, place: SgNode) -> int:
        numbers = self._numbers[span.file]
        if place not in numbers:
            numbers[place] = self._count = self._count + 1
            if not span.file.after.functions_around(place):
                self.at_load.add(self._count)
        return numbers[place]

    def at(self, piece: Piece, file: EditedFile, statement: SgNode) -> set[int] | None:
        """The marks that show whether one statement of a piece has run."""
        place = _place_of(file.after, statement, lines_of(statement))
        number = self._numbers.get(file, {}).get(place) if place else None
        return {number} if number else self.of.get(piece)

    def in_file(self, file: EditedFile) -> set[int]:
        return set(self._numbers.get(file, {}).values())

    def texts(self) -> dict[str, str]:
        """The files with their marks in them, by path."""
        return {file.path: _with_marks(file, numbers) for file, numbers in self._numbers.items()}


def _with_marks(file: EditedFile, numbers: Mapping[SgNode, int]) -> str:
    source, ecosystem, lines = file.after, of_file(file.path), list(file.new_lines)
    insertions = []
    for node, number in numbers.items():
        start, end, mark = node.range().start, node.range().end, ecosystem.mark(file.path, number)
        if not source.is_statement(node):  # a function's body that is one expression
            insertions += [
                (start.line, start.column, 1, f"({mark.strip(';')}, "),
                (end.line, end.column, -1, ")"),
            ]
        elif source.is_bare(node):
            insertions += [(start.line, start.column, 1, f"{{{mark} "), (end.line, end.column, 0, "}")]
        else:
            indent = lines[start.line][: start.column].lstrip("\ufeff")
            gap = f"\n{indent}" if source.starts_line(node) else " "
            insertions.append((start.line, start.column, 1, mark + gap))
    for line, column, _, text in sorted(insertions, reverse=True):
        lines[line] = lines[line][:column] + text + lines[line][column:]
    return ecosystem.ready_for_marks("".join(lines), list(numbers.values()))


def _place_of(source: ParsedSource, node: SgNode, changed: range) -> SgNode | None:
    """The statement whose mark shows that a node has run. A function has run once it is called."""
    for each in (node, *node.ancestors()):
        function = each if source.is_function(each) else None
        if function is None and source.is_statement(each):
            function = _function_defined_by(source, each)
            if function is None or function.range().start.line not in changed:
                return _if_markable(source, each)
        if function and (first := _first_statement(source, function)):
            return first
        if source.is_statement(each):
            return _if_markable(source, each)
    return None


def _if_markable(source: ParsedSource, statement: SgNode) -> SgNode | None:
    return statement if source.rules.runs_top_level or source.functions_around(statement) else None


def _function_defined_by(source: ParsedSource, node: SgNode) -> SgNode | None:
    while node.kind() in source.rules.definitions and (children := node.named_children()):
        node = children[-1]
    return node if source.is_function(node) else None


def _first_statement(source: ParsedSource, function: SgNode) -> SgNode | None:
    body = function.field("body")
    if body and body.kind() not in source.rules.bodies and source.rules.has_comma_operator:
        return body
    while body and body.kind() in source.rules.bodies:
        inner = [node for node in body.named_children() if not source.is_inert(node)]
        if first := next(filter(source.is_statement, inner), None):
            return first
        body = inner[0] if inner else None
    return None


def _in_place_of_deletion(span: LineSpan) -> SgNode | None:
    """A statement that runs whenever the deleted lines would have: the next one, or else one before."""
    source, line = span.file.after, span.new.start
    indent = min(
        (len(text) - len(text.lstrip()) for text in span.old_text.splitlines() if text.strip()), default=0
    )
    statements = source.statements
    following = next((node for node in statements if node.range().start.line >= line), None)
    around = [node for node in source.significant(range(max(line - 1, 0), line)) if line in lines_of(node)]
    if (
        following
        and following.range().start.column == indent
        and all(node in following.ancestors() for node in around)
    ):
        return _if_markable(source, following)
    last = next((node for node in reversed(statements) if node.range().start.line < line), None)
    for node in (last, *last.ancestors()) if last else ():
        column = node.range().start.column
        if (
            source.is_statement(node)
            and column == indent
            and all(each in node.ancestors() for each in around)
        ):
            return _if_markable(source, node)
    return _place_of(source, around[-1], range(0)) if around else None


@dataclass(frozen=True)
class Trace:
    """What a run with marks showed."""

    tests: Sequence[Case] = ()
    """The tests that were to run."""
    hits: Mapping[int, set[str]] = field(default_factory=dict)
    """By mark, the ids of the tests that set it off."""
    unsure: frozenset[str] = frozenset()
    """The tests that did not pass with the marks in place. They may execute anything."""
    was_cut_short: bool = False

    @classmethod
    def of(cls, run: CommandRun, tests: Sequence[Case], gate: CommandRun) -> "Trace":
        by_name: dict[str, set[str]] = defaultdict(set)
        for case in tests:
            for name in {case.id, case.family, case.id.replace("::", " "), case.path or ""} - {""}:
                by_name[name].add(case.id)
        everyone = {case.id for case in tests}

        def ids(record: str) -> set[str]:
            """A record names a test, or else its file. A mark outside all tests may serve any of them."""
            return next((by_name[name] for name in _names_in(record) if name in by_name), everyone)

        known = {record: ids(record) for records in run.marks.values() for record in records}
        hits = {
            mark: set().union(*(known[record] for record in records)) for mark, records in run.marks.items()
        }
        unsure = frozenset(case.id for case in tests if not run.passes(case, gate))
        return cls(tests, hits, unsure, run.was_cut_short)

    def joined(self, other: "Trace") -> "Trace":
        """This trace, with what a further run of some of its tests showed."""
        marks = self.hits.keys() | other.hits.keys()
        hits = {mark: self.hits.get(mark, set()) | other.hits.get(mark, set()) for mark in marks}
        return Trace(self.tests, hits, self.unsure | other.unsure, self.was_cut_short or other.was_cut_short)

    def of_only(self, tests: Sequence[Case]) -> "Trace":
        """What it shows of these tests. One that it didn't run may execute anything."""
        ids = {case.id for case in tests}
        hits = {mark: own & ids for mark, own in self.hits.items() if own & ids}
        return Trace(tests, hits, self.unsure & ids | ids.difference(case.id for case in self.tests))

    def seen_at(self, marks: Iterable[int]) -> list[Case]:
        ids = set[str]().union(*(self.hits.get(mark, ()) for mark in marks))
        return [case for case in self.tests if case.id in ids]

    def may_execute(self, marks: Iterable[int] | None) -> list[Case]:
        """The tests that can notice a change at these marks. None stands for code that has none."""
        if marks is None:
            return list(self.tests)
        ids = self.unsure.union(*(self.hits.get(mark, ()) for mark in marks))
        return [case for case in self.tests if case.id in ids]

    @property
    def is_telling(self) -> bool:
        """False if the marks kept most tests from passing, as where they break the build, or from running."""
        return not self.was_cut_short and 2 * len(self.unsure) < len(self.tests)


def _names_in(record: str) -> Iterator[str]:
    file, _, test = record.partition("\t")
    yield from (f"{file}::{test}", f"{file} {test}", f"{file}::{test.partition('[')[0]}", file)
