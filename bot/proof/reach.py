"""Which tests use the changed code, going by the names in the source.

No run can tell this of a test that is skipped, or that fails in its set-up before it gets to the code.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from ast_grep_py import SgNode

from bot.ecosystems import of_file
from bot.ecosystems.cases import Case
from bot.proof.cases import CommandRun
from bot.proof.comparison import Comparison, Side
from bot.proof.sources import inline_tests, syntax_tree
from bot.workspace import GitError, Repository

MOST_HOPS = 3
"""How many callers may stand between a test and the changed code."""
MOST_FILES = 2000
"""How many files are read for each hop. Those with tests come first."""

_WORD = re.compile(r"\w+")
_CALLED = re.compile(r"\b(\w+)\(")
_CALLED_BY_CLASS = re.compile(r"__\w+__|constructor")


async def reach_of_tests(
    repository: Repository, comparison: Comparison, code: Collection[str], run: CommandRun
) -> dict[str, dict[str, int]]:
    """For each changed function or constant, the ids of the tests that use it, with the callers between."""
    side, by_file = comparison.new, defaultdict(list)
    for case in run.cases.values():
        by_file[case.path or ""].append(case)
    changed = {name for path in code for name in await _changed_names(comparison, path)}
    reach: dict[str, dict[str, int]] = {name: {} for name in changed}
    # Each name to look for, with the changed names that it leads to.
    wanted = {name: {name} for name in changed}
    seen = {(name, name) for name in changed}
    for distance in range(MOST_HOPS + 1):
        callers: dict[str, set[str]] = defaultdict(set)
        paths = sorted(
            await _files_naming(repository, side.commit, wanted), key=lambda path: path not in by_file
        )
        for path in paths[:MOST_FILES]:
            source = await side.read(path) or ""
            for case, words in await _words_by_test(side, path, source, by_file.get(path, [])):
                for origin in _origins(words, wanted):
                    reach[origin].setdefault(case.id, distance)
            for name, text in _definitions(path, source):
                for origin in _origins(set(_WORD.findall(text)), wanted):
                    if (name, origin) not in seen:
                        seen.add((name, origin))
                        callers[name].add(origin)
        wanted = callers
    return reach


def _origins(words: set[str], wanted: dict[str, set[str]]) -> set[str]:
    return {origin for word in words if word in wanted for origin in wanted[word]}


async def _changed_names(comparison: Comparison, path: str) -> set[str]:
    """The names whose definitions differ. The file's own name stands for what no definition holds."""
    old, new = [
        set(_definitions(path, await side.read(path) or "")) for side in (comparison.old, comparison.new)
    ]
    names = {name for name, _ in old ^ new}
    # A module with one definition may export it under any name.
    if names and len(new) > 1:
        return names
    stem = PurePosixPath(path).stem
    return (
        names
        | set(_WORD.findall(stem)[-1:])
        | {"".join(map(str.capitalize, re.split(r"[\W_]", stem)))} - {""}
    )


def _definitions(path: str, source: str) -> Iterator[tuple[str, str]]:
    """The name and text of each function and constant that is not local to a function."""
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
        text, before = node.text().replace(label.text(), "", 1), node.prev()
        while before and before.kind() in syntax.decorators:
            text, before = f"{before.text()}\n{text}", before.prev()
        yield name, text


def _label(node: SgNode) -> SgNode | None:
    return node.field("name") or node.field("left") or node.field("key")


def _is_named(function: SgNode, kinds: tuple[str, ...]) -> bool:
    """False for a callback or a module's wrapper, whose contents are as good as global."""
    parent = function.parent()
    return bool(_label(function) or (parent and parent.kind() in kinds and _label(parent)))


async def _words_by_test(
    side: Side, path: str, source: str, cases: list[Case]
) -> list[tuple[Case, set[str]]]:
    """The words in each test, and the calls that the file makes outside any test, as its set-up code does."""
    if not cases:
        return []
    source = inline_tests(path, source) or source
    texts = {case.id: found.text for case in cases if (found := await side.definition(case))}
    words = {text: set(_WORD.findall(text)) for text in set(texts.values())}
    in_tests = {line.strip() for text in words for line in text.splitlines()}
    outside = "\n".join(line for line in source.splitlines() if line.strip() not in in_tests)
    for_all, every_word = set(_CALLED.findall(outside)), set(_WORD.findall(source))
    words = {text: own | for_all for text, own in words.items()}
    return [(case, words[texts[case.id]] if case.id in texts else every_word) for case in cases]


async def _files_naming(repository: Repository, commit: str, names: Collection[str]) -> list[str]:
    if not names:
        return []
    try:
        found = await repository.git(
            "grep", "-Ilwz", "-F", "-f", "-", commit, stdin="\n".join(names).encode()
        )
    except GitError:  # nothing matches
        return []
    return [path.removeprefix(f"{commit}:") for path in found.split("\0") if path]
