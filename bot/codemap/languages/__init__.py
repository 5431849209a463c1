"""One module for each language: how to read a file, and where its imports lead."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple, Protocol

from bot.codemap.languages import go, java, javascript, python, rust
from bot.codemap.layout import Layout
from bot.codemap.outline import Import, Outline, Reader


class Resolver(Protocol):
    def resolve(self, path: str, imported: Import) -> list[str]:
        """The project's files that an import in `path` leads to. Empty for an import of a library."""


class Language(NamedTuple):
    grammar: str
    read: Callable[[Reader], Outline]
    resolver: Callable[[Layout], Resolver]


def _scripts(grammar: str, read: Callable[[Reader], Outline], *suffixes: str) -> dict[str, Language]:
    return dict.fromkeys(suffixes, Language(grammar, read, javascript.JavaScriptResolver))


BY_SUFFIX = {
    **dict.fromkeys((".py", ".pyi"), Language("python", python.read, python.PythonResolver)),
    **_scripts("javascript", javascript.read, ".js", ".jsx", ".mjs", ".cjs"),
    **_scripts("typescript", javascript.read_typed, ".ts", ".mts", ".cts"),
    **_scripts("tsx", javascript.read_typed, ".tsx"),
    ".go": Language("go", go.read, go.GoResolver),
    ".rs": Language("rust", rust.read, rust.RustResolver),
    ".java": Language("java", java.read, java.JavaResolver),
}
LONGEST_COMMENT_LINES = 500
_COMMENT_BLOCK = re.compile(r"(?m)^[ \t]*+#.*+\n(?:[ \t\r]*+(?:#.*+)?\n)*+")
_MANIFESTS = ("package.json", "go.mod", "Cargo.toml", "pyproject.toml", "setup.py", "setup.cfg")


def suffix_of(path: str) -> str:
    return path[path.rfind(".") :]


def is_manifest(path: str) -> bool:
    name = posixpath.basename(path)
    return name in _MANIFESTS or (name.startswith(("tsconfig", "jsconfig")) and name.endswith(".json"))


def read_outline(suffix: str, content: bytes) -> Outline:
    language = BY_SUFFIX[suffix]
    text = without_long_comments(content.decode("utf-8-sig", errors="replace"))
    return language.read(Reader(text, language.grammar))


def without_long_comments(text: str) -> str:
    return _COMMENT_BLOCK.sub(_blank_if_long, text)


def _blank_if_long(block: re.Match[str]) -> str:
    """Empties a long block of comments, over which Python's grammar takes quadratic time."""
    lines = block[0].count("\n")
    return "\n" * lines if lines > LONGEST_COMMENT_LINES else block[0]
