"""Finds a test in its source file, and tests in files that also hold code."""

import difflib
import re
import textwrap
from dataclasses import dataclass

from ast_grep_py import SgNode, SgRoot

from bot.proof.cases import Case

DIFF_LENGTH = 8000
ASSERTS = re.compile(r"\b(assert|expect|should|raises|require|t\.(Error|Fatal|is|equal|deepEqual|same|ok))")

_CONTINUES = re.compile(r"\s*([)\]}{]|$)")
_EXAMPLE = re.compile(
    r"""^[ \t]*(?:>>> .*(?:\n[ \t]*(?!>>>|"{3}|'{3})\S.*)*|//[/!].*\bassert.*)""", re.MULTILINE
)
_DECORATES = re.compile(r"\s*(@|#\[)")


@dataclass(frozen=True)
class CaseSource:
    line: int
    text: str
    body: tuple[str, ...]
    """Its lines below the name, without indentation."""


def function_name(title: str) -> str:
    """Without a Go subtest's name or a Java method's parameters."""
    return re.split(r"[/({]", title)[0]


def definition(source: str, case: Case) -> CaseSource | None:
    """A test's text, by its indentation, which works in every language that people format."""
    *groups, title = case.family.split("::")
    after = 0
    for group in map(re.escape, groups[1:]):
        if found := re.compile(rf"\b(class|mod) +{group}\b|[\"'`]{group}[\"'`]\s*,").search(source, after):
            after = found.end()
    function = rf"\b(def|fn|func|void) +{re.escape(function_name(title))} *[(<]"
    start = re.compile(rf"{function}|\(\s*[\"'`]{re.escape(title)}[\"'`]\s*,").search(source, after)
    if not start:
        return None
    lines = source.split("\n")
    first = named = source.count("\n", 0, start.start())
    last = named + 1
    while last < len(lines) and (
        _indent(lines[last]) > _indent(lines[named]) or _CONTINUES.match(lines[last])
    ):
        if lines[last].strip() and _indent(lines[last]) < _indent(lines[named]):
            break
        last += 1
    for above in range(named - 1, -1, -1):
        if _DECORATES.match(lines[above]) and _indent(lines[above]) == _indent(lines[named]):
            first = above
        elif not lines[above].strip() or not (
            _indent(lines[above]) > _indent(lines[named]) or lines[above].strip() in (")", "])")
        ):
            break
    header = lines[named].replace(title, "")
    body = [line.strip() for line in lines[named + 1 : last] if line.strip()] or [header.strip()]
    return CaseSource(named + 1, textwrap.dedent("\n".join(lines[first:last])).strip(), tuple(body))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def both_versions(path: str, old: str, new: str) -> str:
    diff = difflib.unified_diff(old.splitlines(), new.splitlines(), f"a/{path}", f"b/{path}", lineterm="")
    return readable("\n".join(diff)[:DIFF_LENGTH])


def readable(source: str) -> str:
    """Sources keep the bytes that aren't UTF-8, so as to be written back. Parsers and reports can't."""
    return source.encode(errors="replace").decode()


def split_rust(source: str) -> tuple[str, str]:
    """The file's code, and the items that only `cargo test` compiles."""
    code: list[str] = []
    tests: list[str] = []
    attributes: list[SgNode] = []
    for item in SgRoot(readable(source), "rust").root().children():
        if item.kind() in ("attribute_item", "line_comment", "block_comment"):
            attributes.append(item)
            continue
        is_test = any(
            re.match(r"#\[(cfg\((all\()?test\b|(\w+::)?test\b)", each.text()) for each in attributes
        )
        (tests if is_test else code).extend(node.text().rstrip("\n") for node in (*attributes, item))
        attributes = []
    return "\n".join(code) + "\n", "\n".join(tests) + "\n" if tests else ""


def is_doc_test(case: Case) -> bool:
    """Cargo names one after its file, and pytest after its module."""
    module = (case.path or "").removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
    return ".rs - " in case.title or bool(module and f".{module}." in f".{case.title}.")


def examples(source: str) -> set[str]:
    """What doc tests check: Python's examples with their output, and the assertions in Rust's comments."""
    return {" ".join(example.split()) for example in _EXAMPLE.findall(source)}
