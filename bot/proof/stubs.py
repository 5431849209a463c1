"""Empties the functions that a change added or edited. A test that checks them must then fail."""

from pathlib import PurePosixPath

from ast_grep_py import SgNode, SgRoot

from bot.proof.sources import readable

_SCRIPT = ("function_declaration", "function_expression", "arrow_function", "method_definition")
_LANGUAGES = {
    ".py": ("python", ("function_definition",)),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), ("javascript", _SCRIPT)),
    **dict.fromkeys((".ts", ".mts", ".cts"), ("typescript", _SCRIPT)),
    ".tsx": ("tsx", _SCRIPT),
    ".go": ("go", ("function_declaration", "method_declaration")),
    ".rs": ("rust", ("function_item",)),
    ".java": ("java", ("method_declaration",)),
}
# A compiler would miss the imports that the body uses, so there the body stays, behind an early end.
_EARLY_END = {
    "go": 'if true { panic("stub") };',
    "rust": 'if true { panic!("stub") }',
    "java": 'if (true) throw new Error("stub");',
}
_DYNAMIC_STUB = {"python": "return None"}


def stubbed(path: str, old: str, new: str) -> str:
    """The new source, with new functions doing nothing and edited ones doing what they did before."""
    if (known := _LANGUAGES.get(PurePosixPath(path).suffix)) is None:
        return new
    language, kinds = known
    before = _functions(SgRoot(readable(old), language).root(), kinds)
    unchanged = {function.text() for function in before}
    earlier = {_heading(function): function for function in before if function.field("name")}
    root = SgRoot(readable(new), language).root()
    edits = []
    for function in _functions(root, kinds):
        if function.text() in unchanged or (body := function.field("body")) is None:
            continue
        if language in _EARLY_END:
            edits.append(body.replace("{" + _EARLY_END[language] + body.text()[1:]))
        elif was := earlier.get(_heading(function)):
            edits.append(function.replace(was.text()))
        else:
            edits.append(body.replace(_DYNAMIC_STUB.get(language, "{}")))
    return root.commit_edits(edits) if edits else new


def _functions(root: SgNode, kinds: tuple[str, ...]) -> list[SgNode]:
    """The outermost ones."""
    found = root.find_all(any=[{"kind": kind} for kind in kinds])
    return [
        function for function in found if all(above.kind() not in kinds for above in function.ancestors())
    ]


def _heading(function: SgNode) -> tuple[object, ...]:
    names = (node.field("name") for node in (function, *function.ancestors()))
    return (function.range().start.column, *(name.text() for name in names if name))
