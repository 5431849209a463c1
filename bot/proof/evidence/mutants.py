"""Puts small faults into needed lines, to find what the tests leave unchecked there."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from ast_grep_py import SgNode

from bot.core.concurrency import together
from bot.core.proof import Mutant
from bot.core.text import readable
from bot.ecosystems.cases import Case
from bot.proof.evidence.pieces import EditedFile, Piece, squeezed
from bot.proof.evidence.trials import Trials
from bot.proof.evidence.undoing import HANG_FACTOR, SuiteReaction, reaction_to

QUICK_SUITE_SECONDS = 2
"""A survivor is tried against the whole suite if that takes no longer, and else against its tests' files."""
HANG_SECONDS = 2
"""Shorter than for undoing: a mutant that is wrongly taken to hang costs only a note."""
LONGEST_LINE = 300

# The most telling come first: a boundary, then logic, then arithmetic.
_OPERATORS = {
    "<": "<=", "<=": "<", ">": ">=", ">=": ">",
    "and": "or", "or": "and", "&&": "||", "||": "&&",
    "==": "!=", "!=": "==", "===": "!==", "!==": "===",
    "is": "is not", "is not": "is", "in": "not in", "not in": "in",
    "-": "+", "+": "-", "*": "/", "/": "*", "//": "*", "%": "*", "+=": "-=", "-=": "+=",
}  # fmt: skip
_TRUTHS = {"True": "False", "False": "True", "true": "false", "false": "true"}
_NUMBERS = (
    "integer",
    "number",
    "int_literal",
    "integer_literal",
    "decimal_integer_literal",
    "number_literal",
)


class Mutation(NamedTuple):
    piece: Piece
    file: EditedFile
    line: int
    text: str
    """The whole line, with the fault in it."""


def choose(pieces: Iterable[Piece], left_out: set[tuple[EditedFile, int]], most: int) -> list[Mutation]:
    """At most one for each line, spread over the pieces."""
    by_piece = [
        [each for each in _mutations(piece) if (each.file, each.line) not in left_out] for piece in pieces
    ]
    return list(filter(None, chain.from_iterable(zip_longest(*by_piece))))[:most]


def _mutations(piece: Piece) -> list[Mutation]:
    found, old = [], squeezed(piece.old_text)
    for span in piece.spans:
        for node in span.file.after.significant(span.new) if span.file.has_syntax else ():
            start, end = node.range().start, node.range().end
            if start.line == end.line and start.line in span.new:
                line = span.file.new_lines[start.line]
                for rank, fault in _faults(node) if squeezed(line) not in old else ():
                    text = line[: start.column] + fault + line[end.column :]
                    found.append((rank, Mutation(piece, span.file, start.line, text)))
    best: dict[tuple[EditedFile, int], Mutation] = {}
    for _, mutation in sorted(found, key=lambda ranked: ranked[0]):
        best.setdefault((mutation.file, mutation.line), mutation)
    return list(best.values())


def _faults(node: SgNode) -> Iterator[tuple[int, str]]:
    """What could stand in a node's place, with its rank."""
    kind, before, after, parent = node.kind(), node.prev(), node.next(), node.parent()
    is_operator = parent and any(word in parent.kind() for word in ("binary", "operator", "assignment"))
    if kind in _OPERATORS and is_operator and before and after and before.is_named() and after.is_named():
        is_javascript_in = kind == "in" and parent and parent.kind() == "binary_expression"
        is_text = kind in ("+", "%") and any("string" in each.kind() for each in (before, after))
        if not (is_javascript_in or is_text):
            yield list(_OPERATORS).index(kind), _OPERATORS[kind]
    elif kind in ("not", "!") and after and not before and parent and parent.kind() not in _OPERATORS:
        yield len(_OPERATORS), ""
    elif node.is_leaf() and kind.lower() in _TRUTHS and node.text() in _TRUTHS:
        yield len(_OPERATORS) + 1, _TRUTHS[node.text()]
    elif kind in _NUMBERS and node.text().isdecimal() and len(node.text()) < 10:
        yield len(_OPERATORS) + 2, str(int(node.text()) + 1)


class MutantHunt:
    """Its results stand in `results` as they come, so that time may run out at any moment."""

    def __init__(self, trials: Trials, suite: Sequence[Case]) -> None:
        self.results: dict[Mutation, Mutant] = {}
        self._trials = trials
        self._suite = suite
        self._gate = trials.reruns.gate

    async def run(self, tests: Mapping[Mutation, Sequence[Case]]) -> None:
        """Tries each against the tests that need its line, and the survivors against more."""
        usual = self._trials.seconds or self._gate.seconds
        alive = await self._survivors(tests, usual, is_first_look=True)
        if not alive:
            return
        is_quick = self._gate.seconds <= QUICK_SUITE_SECONDS
        paths = {case.path for mutation in alive for case in tests[mutation]}
        wider = [case for case in self._suite if is_quick or case.path in paths]
        if self._trials.has_shortcut or any(len(tests[mutation]) < len(wider) for mutation in alive):
            # All at once: one run shows that no test minds any of them, or else which tests to ask again.
            reaction = await self._try(alive, wider, self._gate.seconds)
            if reaction.kind != "unnoticed" and len(alive) == 1:
                self._note(alive.pop(), reaction)
            elif reaction.kind != "unnoticed":
                failed = {case.id for case in reaction.failures if case.status == "failed"}
                asked = [case for case in wider if case.id in failed] or wider
                alive = await self._survivors(dict.fromkeys(alive, asked), self._gate.seconds)
        for mutation in alive:
            self.results[mutation] = _mutant(mutation, survived=True).but(
                whole_suite=len(wider) == len(self._suite)
            )

    async def _survivors(
        self, tests: Mapping[Mutation, Sequence[Case]], usual: float, *, is_first_look: bool = False
    ) -> list[Mutation]:
        async def survives(mutation: Mutation) -> bool:
            reaction = await self._try([mutation], tests[mutation], usual, is_first_look)
            self._note(mutation, reaction)
            return reaction.kind == "unnoticed"

        fates = await together(*map(survives, tests))
        return [mutation for mutation, is_alive in zip(tests, fates, strict=True) if is_alive]

    def _note(self, mutation: Mutation, reaction: SuiteReaction) -> None:
        if reaction.kind == "noticed":  # one that doesn't build has shown nothing
            self.results[mutation] = _mutant(mutation, survived=False)

    async def _try(
        self, mutations: Sequence[Mutation], tests: Sequence[Case], usual: float, is_first_look: bool = False
    ) -> SuiteReaction:
        faults: dict[EditedFile, dict[int, str]] = defaultdict(dict)
        for each in mutations:
            faults[each.file][each.line] = each.text
        texts = {
            file.path: "".join(own.get(number, line) for number, line in enumerate(file.new_lines))
            for file, own in faults.items()
        }
        timeout = HANG_SECONDS + HANG_FACTOR * usual
        enough = 1 if len(mutations) == 1 else None
        run = await self._trials.run(
            "mutant", texts, tests, timeout=timeout, is_first_look=is_first_look, enough=enough
        )
        return reaction_to(run, tests, self._gate)


def _mutant(mutation: Mutation, *, survived: bool) -> Mutant:
    text = readable(mutation.text.strip()[:LONGEST_LINE])
    return Mutant(line=mutation.line + 1, text=text, survived=survived)
