"""Which tests use the changed code, going by the names in the source.

No run can tell this of a test that is skipped, or that fails in its set-up before it gets to the code.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import PurePosixPath
from typing import NamedTuple

from ast_grep_py import SgNode

from bot.ecosystems import of_file
from bot.ecosystems.cases import Case
from bot.proof.comparison import Comparison, Side
from bot.proof.sources import inline_tests, syntax_tree

MOST_HOPS = 3
"""How many callers may stand between a test and the changed code."""
MOST_FILES = 2000
"""How many files are read for each hop. Those with tests come first."""

_WORD = re.compile(r"\w+")
_CALLED = re.compile(r"\b(\w+)\(")
_CALLED_BY_CLASS = re.compile(r"__\w+__|constructor")


class NamedCode(NamedTuple):
    """A function or constant that is not local to a function."""

    name: str
    text: str
    uses: frozenset[str]
    """The words in it, apart from its own label."""
    is_function: bool


class ChangedNames(NamedTuple):
    """The names by which other code would use what has changed."""

    of_definitions: set[str]
    of_files: set[str]
    """A file's own name stands for what no definition holds."""
    of_edited_functions: set[str]
    """Those of the first kind whose function is on both sides."""


async def changed_names(comparison: Comparison, code: Iterable[str]) -> ChangedNames:
    found = ChangedNames(set(), set(), set())
    for path in code:
        old, new = [
            set(_definitions(path, await side.read(path) or "")) for side in (comparison.old, comparison.new)
        ]
        found.of_definitions.update(each.name for each in old ^ new)
        found.of_edited_functions.update(
            {each.name for each in old - new} & {each.name for each in new - old if each.is_function}
        )
        # A module with one definition may export it under any name.
        if old == new or len(new) <= 1:
            stem = PurePosixPath(path).stem
            camel_case = "".join(map(str.capitalize, re.split(r"[\W_]", stem)))
            found.of_files.update(_WORD.findall(stem)[-1:], {camel_case} - {""})
    return found


async def reach_of_tests(side: Side, changed: set[str], cases: Iterable[Case]) -> dict[str, dict[str, int]]:
    """For each changed name, the ids of the tests that use it, with the number of callers between."""
    by_file = defaultdict(list)
    for case in cases:
        by_file[case.path or ""].append(case)
    reach: dict[str, dict[str, int]] = {name: {} for name in changed}
    # Each name to look for, with the changed names that it leads to.
    wanted = {name: {name} for name in changed}
    seen = {(name, name) for name in changed}
    for distance in range(MOST_HOPS + 1):
        callers: dict[str, set[str]] = defaultdict(set)
        paths = sorted(await side.references.mentioning(wanted), key=lambda path: path not in by_file)
        for path in paths[:MOST_FILES]:
            source = await side.read(path) or ""
            definitions = list(_definitions(path, source))
            for words, tests in await _tests_by_words(side, path, definitions, by_file.get(path, [])):
                for origin, case in product(_origins(words, wanted), tests):
                    reach[origin].setdefault(case.id, distance)
            for definition in definitions:
                for origin in _origins(definition.uses, wanted):
                    if (definition.name, origin) not in seen:
                        seen.add((definition.name, origin))
                        callers[definition.name].add(origin)
        wanted = callers
    return reach


def _origins(words: Iterable[str], wanted: dict[str, set[str]]) -> set[str]:
    return {origin for word in words if word in wanted for origin in wanted[word]}


def _definitions(path: str, source: str) -> Iterator[NamedCode]:
    syntax = of_file(path).syntax
    if not (kinds := (*syntax.functions, *syntax.bindings)):
        return
    for node in syntax_tree(path, source).find_all(any=[{"kind": kind} for kind in kinds]):
        is_local = any(
            above.kind() in syntax.functions and _is_named(above, kinds) for above in node.ancestors()
        )
        if is_local or not (label := _label(node)) or not (words := _WORD.findall(label.text())):
            continue
        name = words[-1]
        if _CALLED_BY_CLASS.fullmatch(name):
            name = next((each.text() for above in node.ancestors() if (each := above.field("name"))), name)
        decorators, before = "", node.prev()
        while before and before.kind() in syntax.decorators:
            decorators, before = f"{before.text()}\n{decorators}", before.prev()
        uses = frozenset(_WORD.findall(decorators + node.text().replace(label.text(), "", 1)))
        is_function = any(each.kind() in syntax.functions for each in (node, *node.children()))
        yield NamedCode(name, decorators + node.text(), uses, is_function)


def _label(node: SgNode) -> SgNode | None:
    return node.field("name") or node.field("left") or node.field("key")


def _is_named(function: SgNode, kinds: tuple[str, ...]) -> bool:
    """False for a callback or a module's wrapper, whose contents are as good as global."""
    parent = function.parent()
    return bool(_label(function) or (parent and parent.kind() in kinds and _label(parent)))


async def _tests_by_words(
    side: Side, path: str, definitions: list[NamedCode], cases: list[Case]
) -> list[tuple[set[str], list[Case]]]:
    """Sets of words, each with the tests that use them.

    A test uses its own words, and the calls of the file's set-up code, which is all that is neither a test
    nor a helper that tests name. One whose text can't be found uses every word of its file.
    """
    if not cases:
        return []
    source = await side.read(path) or ""
    source = inline_tests(path, source) or source
    by_text: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        by_text[found.text if (found := await side.definition(case)) else source].append(case)
    texts = by_text.keys() - {source}
    in_tests = {word for text in texts for word in _WORD.findall(text)}
    helpers = [each.text for each in definitions if each.is_function and each.name in in_tests]
    apart = {line.strip() for text in (*texts, *helpers) for line in text.splitlines()}
    set_up = "\n".join(line for line in source.splitlines() if line.strip() not in apart)
    own = [(set(_WORD.findall(text)), tests) for text, tests in by_text.items()]
    return [*own, (set(_CALLED.findall(set_up)), cases)]
