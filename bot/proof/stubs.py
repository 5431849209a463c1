"""Empties the functions that a change added or edited. A test that checks them must then fail."""

from ast_grep_py import SgNode

from bot.ecosystems import of_file
from bot.proof.sources import syntax_tree


def stubbed(path: str, old: str, new: str) -> str:
    """The new source, with new functions doing nothing and edited ones doing what they did before.

    Inline tests stay as they are.
    """
    ecosystem = of_file(path)
    syntax = ecosystem.syntax
    if not syntax.functions:
        return new
    code, inline_tests = ecosystem.split_inline_tests(new)
    before = _outermost(syntax_tree(path, old), syntax.functions)
    unchanged = {function.text() for function in before}
    earlier = {_heading(function): function for function in before if function.field("name")}
    root = syntax_tree(path, code)
    edits = []
    for function in _outermost(root, syntax.functions):
        if function.text() in unchanged or (body := function.field("body")) is None:
            continue
        if syntax.early_end:  # the body stays, or a compiler would refuse the unused imports
            edits.append(body.replace("{" + syntax.early_end + body.text()[1:]))
        elif was := earlier.get(_heading(function)):
            edits.append(function.replace(was.text()))
        else:
            edits.append(body.replace(syntax.empty_body))
    return root.commit_edits(edits) + inline_tests if edits else new


def _outermost(root: SgNode, kinds: tuple[str, ...]) -> list[SgNode]:
    found = root.find_all(any=[{"kind": kind} for kind in kinds])
    return [
        function for function in found if all(above.kind() not in kinds for above in function.ancestors())
    ]


def _heading(function: SgNode) -> tuple[object, ...]:
    names = (node.field("name") for node in (function, *function.ancestors()))
    return (function.range().start.column, *(name.text() for name in names if name))
