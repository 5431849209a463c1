"""What one file defines and imports, and the pass over its syntax tree that collects this.

An outline depends on the file's content alone, so it is cached by the content's hash.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode, SgRoot

MAX_SIGNATURE = 200
MAX_SCOPE_DEPTH = 16
_LEFT_BY_LINE_BREAKS = re.compile(r"(?<=\() |,? (?=\))")


class Definition(NamedTuple):
    name: str
    kind: str
    line: int
    signature: str
    scope: str = ""
    """The dotted names of the definitions around it."""


class Import(NamedTuple):
    module: str
    """The module as the language writes it: `..models`, `./button`, `crate::db::Pool`."""
    line: int
    names: tuple[str, ...] = ()
    """The names after Python's `from ... import`, since each may be a module too."""


class Outline(NamedTuple):
    definitions: list[Definition]
    imports: list[Import]
    package: str = ""
    """The package that a Java file declares, which need not match its folder."""


class Reader:
    def __init__(self, text: str, grammar: str) -> None:
        self.root = SgRoot(text, grammar).root()
        self.outline = Outline([], [])
        self._text = text
        self._open: list[tuple[int, str, str]] = []

    def nodes(self, *kinds: str) -> Iterator[tuple[str, SgNode]]:
        """The nodes of these kinds in source order, from which `define` knows what encloses what."""
        for node in self.root.find_all(any=[{"kind": kind} for kind in kinds]):
            start = node.range().start.index
            while self._open and self._open[-1][0] <= start:
                self._open.pop()
            yield node.kind(), node

    @property
    def scope(self) -> list[str]:
        return [name for _, name, _ in self._open[-MAX_SCOPE_DEPTH:]]

    def scope_of(self, kind: str) -> list[str]:
        return [name for _, name, each in self._open[-MAX_SCOPE_DEPTH:] if each == kind]

    @property
    def enclosing_kind(self) -> str | None:
        return self._open[-1][2] if self._open else None

    def enter(self, node: SgNode, name: str, kind: str) -> None:
        self._open.append((node.range().end.index, name, kind))

    def define(
        self,
        node: SgNode,
        kind: str,
        name: SgNode | None = None,
        body: SgNode | None = None,
        scope: str = "",
        encloses: bool = True,
    ) -> None:
        """Records a definition. Its signature is the node's text up to its body."""
        name, body = name or node.field("name"), body or node.field("body")
        if name is None:
            return
        span, word = node.range(), name.text()[:MAX_SIGNATURE]
        start, end = span.start.index, body.range().start.index if body else span.end.index
        written = " ".join(self._text[start : min(end, start + 4 * MAX_SIGNATURE)].split())
        signature = _LEFT_BY_LINE_BREAKS.sub("", written).rstrip(":;{ ").removesuffix(" =")
        if len(signature) > MAX_SIGNATURE:
            signature = f"{signature[:MAX_SIGNATURE]}…"
        line = name.range().start.line + 1
        self.outline.definitions.append(
            Definition(word, kind, line, signature, scope or ".".join(self.scope))
        )
        if encloses:
            self._open.append((span.end.index, word, kind))

    def imports(self, node: SgNode, module: str, names: tuple[str, ...] = ()) -> None:
        self.outline.imports.append(Import(module, node.range().start.line + 1, names))


def text_of(node: SgNode | None) -> str:
    """A dotted or quoted name, less any quotes and line breaks in it."""
    return "".join(node.text().split()).replace("\\", "").strip("\"'`") if node else ""
