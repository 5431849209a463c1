"""Finds what an expression can do without: a further condition, a call around a value, an option.

Grammars share the names of these nodes and their fields, so one set of rules serves all languages.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from bot.core.text import readable
from bot.proof.evidence.pieces import squeezed
from bot.proof.evidence.syntax import WORD, ParsedSource

MOST_MEMBERS = 8
"""A longer list that is all new counts as a whole."""

_AND, _OR = ("and", "&&"), ("or", "||")
_ARITHMETIC = ("+", "-", "*", "/", "//", "%", "&", "|", "^", "<<", ">>")
_MEMBER_ACCESS = re.compile(r"attribute|(member|selector|field)_expression")
_LISTS = ("tuple", "list", "set", "array", "array_expression")
_LITERAL = re.compile(r"string|literal|number|integer|float|regex|^(true|false|none|null|nil|undefined)$")
_VALUE = re.compile(r"string|number|integer|float|(int|rune)_literal|regex")
_FUNCTION = re.compile(r"lambda|function|closure")
_CHECK = re.compile(
    r"""(?:!|not\ )?(?P<truth>[\w$.]+)
    | (?P<null>[\w$.]+)\ (?:is(?:\ not)?|[!=]==?)\ (?:None|null|nil|undefined|""|'')
    | (?:!|not\ )?(?:[\w.]*\b(?:isinstance|hasattr|callable|isArray)\(|typeof\ )(?P<type>[\w$.]+).*
    | (?P<instance>[\w$.]+)\ instanceof\ .*
    | (?:len\((?P<size>[\w$.]+)\)|(?P<length>[\w$.]+)\.length)(?:\ (?:>=?|[!=]==?)\ \w+|\ <=?\ \d)?
    | [\w\ +-]+\ [<>]=?\ (?:len\((?P<bound>[\w$.]+)\)|(?P<last>[\w$.]+)\.length)
    | (?P<index>\w+)\ >=?\ 0""",
    re.VERBOSE,
)
"""A condition on whether a value is there, or has some type or length. Its one group names the value."""
_DENIAL = re.compile(
    r"^(!|not )|is None| ===? (null|nil|undefined|0|\"\"|'')|^typeof.*!=|(\)|length) (<|!=)|>= .*len"
)
"""Such a condition in the form that comes before `or`: it holds if the value is of no use."""
_NO_EXTRAS = re.compile(
    r"len|range|enumerate|zip|iter|str|String|bool|Boolean|list|tuple|frozenset|(\w+\.)?cast|re\.compile"
)
"""Calls that give another kind of thing than they get, or only make sure of a type."""


class Edit(NamedTuple):
    """Other text for a row of siblings in the new file."""

    first: SgNode
    last: SgNode
    text: str
    subject: SgNode
    """What the edit takes away, or else changes."""
    what: str
    """The edit in words that follow "No test fails"."""
    name: str = ""
    """Equal for two extras that do the same job, such as calls of one function."""
    built_as: str = ""
    """A form of `text` that still has its names, for a compiler that refuses unused ones."""
    guarded: tuple[SgNode, ...] = ()
    """The later conditions that the subject keeps from raising an error."""


def extras_of(source: ParsedSource, node: SgNode) -> Iterator[Edit]:
    """The ways to take one thing out of this node, and leave valid code."""
    kind = node.kind()
    left, operator, right = map(node.field, ("left", "operator", "right"))
    if left and operator and right and "assign" not in kind:
        if operator.text() in (*_AND, *_OR, "??"):
            yield from _conditions(source, node, left, operator.text(), right)
        elif operator.text() in _ARITHMETIC and not any("string" in each.kind() for each in (left, right)):
            yield _keeping(node, left, right, f"{operator.text()} {right.text()}")
    elif arguments := node.field("arguments"):
        yield from _wrapping_call(source, node, arguments)
        yield from _options(arguments)
    elif kind in ("conditional_expression", "ternary_expression") and len(parts := _named(node)) == 3:
        values = (parts[1], parts[2]) if node.field("condition") else (parts[0], parts[2])
        yield _keeping(node, values[0], values[1])
        yield _keeping(node, values[1], values[0])
    elif kind == "slice_expression" or (kind == "subscript" and _named(node)[-1].kind() == "slice"):
        value = _named(node)[0]
        yield _keeping(node, value, node, node.text().removeprefix(value.text()))
    elif kind in ("if_clause", "elif_clause"):
        yield _without(node, node, "", node, node.text().partition("\n")[0])
    elif kind in _LISTS and 1 < len(members := _named(node)) <= MOST_MEMBERS and _is_choice(node):
        yield from map(without_member, members)


def without_member(member: SgNode) -> Edit:
    """Takes an item out of a list, with one comma."""
    before, after = member.prev(), member.next()
    if after and after.text() == ",":
        return _without(member, after, "", member)
    # The comma before it stays, so that a tuple of one is still a tuple.
    is_tuple = (parent := member.parent()) is not None and parent.kind() == "tuple"
    return _without(
        before if before and before.text() == "," and not is_tuple else member, member, "", member
    )


def quoted(code: str) -> str:
    """Code for a sentence: short, and on one line."""
    text = readable(" ".join(code.split()).replace("`", "'"))
    return f"`{text[:79]}…`" if len(text) > 80 else f"`{text}`"


def _without(first: SgNode, last: SgNode, text: str, subject: SgNode, shown: str = "") -> Edit:
    shown = shown or subject.text()
    return Edit(first, last, text, subject, f"without {quoted(shown)}", squeezed(shown))


def _keeping(node: SgNode, kept: SgNode, subject: SgNode, shown: str = "") -> Edit:
    is_loose = kept.field("operator") or "\n" in kept.text() or "conditional" in kept.kind()
    return _without(node, node, f"({kept.text()})" if is_loose else kept.text(), subject, shown)


def _named(node: SgNode) -> list[SgNode]:
    return [child for child in node.named_children() if not child.kind().endswith("comment")]


def _conditions(
    source: ParsedSource, node: SgNode, left: SgNode, operator: str, right: SgNode
) -> Iterator[Edit]:
    for operand, other in ((right, left), (left, right))[: 1 if _operator(left) == operator else 2]:
        if operand is right and right.text().startswith(f"{left.text()}."):
            continue  # `a && a.b` is one condition
        edit = _keeping(node, other, operand)._replace(guarded=_guarded_by(operand, operator))
        if form := source.rules.switched_off.get(operator):
            sides = [
                form.replace("CODE", each.text()) if each is operand else each.text()
                for each in (left, right)
            ]
            edit = edit._replace(built_as=f" {operator} ".join(sides))
        yield edit


def only_narrows(edit: Edit, is_old: Callable[[SgNode], bool], is_new: Callable[[SgNode], bool]) -> bool:
    """Whether the edit takes out a condition that only limits when new code takes effect.

    Where such a condition doesn't hold, the code does what it did before, so it changes nothing by itself.
    """
    own = _operator(edit.first) if edit.subject.parent() == edit.first else ""
    if own not in (*_AND, *_OR):
        return False
    node, limiting = edit.subject, own in _AND  # whether it can only turn `node` from true to false
    while parent := node.parent():
        operator = _operator(parent)
        if operator in (*_AND, *_OR):
            if any(is_old(each) for each in _named(parent) if each != node):
                return limiting == (operator in _OR)
        elif operator == "!" or parent.kind() == "not_operator":
            limiting = not limiting
        elif parent.field("condition") == node:
            return limiting and (branch := parent.field("consequence")) is not None and is_new(branch)
        elif "parenthesized" not in parent.kind():
            break
        node = parent
    return False


def values_in(node: SgNode) -> set[str]:
    """The numbers and the words of the strings that it spells out, less those that any code has."""
    literals = [each for each in (node, *node.find_all(pattern="$A")) if _VALUE.search(each.kind())]
    return {word for each in literals for word in WORD.findall(each.text()) if len(word) > 1}


def replaces_a_condition(edit: Edit, statement: SgNode, old_nodes: Iterator[SgNode]) -> bool:
    """Whether it takes out a condition that stands in an old one's place. That is no smaller change."""

    def side(node: SgNode, name: str) -> str:
        return squeezed(operand.text()) if (operand := node.field(name)) else ""

    new, operator = edit.first, _operator(edit.first)
    if edit.subject.parent() != new or operator not in (*_AND, *_OR):
        return False
    own, other = ("left", "right") if edit.subject == new.field("left") else ("right", "left")
    return any(
        side(old, other) == side(new, other) and side(old, own) not in squeezed(statement.text())
        for old in old_nodes
        if _operator(old) == operator
    )


def _operator(node: SgNode) -> str:
    return operator.text() if (operator := node.field("operator")) else ""


def _later_operands(operand: SgNode, operator: str) -> Iterator[SgNode]:
    while (parent := operand.parent()) and _operator(parent) == operator:
        if (right := parent.field("right")) and right != operand:
            yield right
        operand = parent


def _guarded_by(operand: SgNode, operator: str) -> tuple[SgNode, ...]:
    text = " ".join(operand.text().split())
    if not (found := _CHECK.fullmatch(text)) or bool(_DENIAL.search(text)) != (operator in _OR):
        return ()
    value = re.escape(found[found.lastgroup or 0])
    use = (
        rf"\[{value}\b"
        if found.lastgroup == "index"
        else rf"(?<![\w$.]){value}[.\[(]|(\w\(|, | in |\*){value}\b"
    )
    return tuple(each for each in _later_operands(operand, operator) if re.search(use, each.text()))


def _wrapping_call(source: ParsedSource, call: SgNode, arguments: SgNode) -> Iterator[Edit]:
    """A call such as `round(x, 2)` or `x.strip()` gives way to the value that it works on."""
    function = call.field("function")
    receiver = call.field("object") or call.field("receiver")
    if function and _MEMBER_ACCESS.fullmatch(function.kind()):
        receiver = _named(function)[0]
    if not _gives_a_value(source, call):
        return
    callee = call.text().removesuffix(arguments.text())
    if receiver and not _is_namespace(source, receiver):
        if _VALUE.search(receiver.kind()) or _is_compared_with_a_number(call):
            return  # it gives another kind of thing than its receiver is
        name = callee.removeprefix(receiver.text())
        yield _keeping(call, receiver, call, name + arguments.text())._replace(name=squeezed(name))
        return
    is_receiver = (parent := call.parent()) is not None and _MEMBER_ACCESS.fullmatch(parent.kind())
    if _NO_EXTRAS.fullmatch(callee) or (is_receiver and len(_named(arguments)) == 1):
        return  # `String(x).trim()` only makes sure of the method
    values = list(filter(_is_variable, _named(arguments)))
    for value in values if len(values) == 2 else values[:1]:
        yield _keeping(call, value, call, f"{callee}(…)")._replace(name=squeezed(callee))


def _gives_a_value(source: ParsedSource, call: SgNode) -> bool:
    """Not if it is a statement or a condition, which are tried as such, or if it gives several."""
    parent = call.parent()
    while parent and (parent.kind() in source.rules.wrappers or "await" in parent.kind()):
        call, parent = parent, parent.parent()
    if parent is None or source.is_statement(call) or parent.kind() == "expression_statement":
        return False
    assignment = (parent.parent() if parent.kind() == "expression_list" else None) or parent
    target = assignment.field("left") or assignment.field("name")
    if target and re.search("pattern|expression_list", target.kind()) and len(_named(target)) > 1:
        return False
    if _operator(parent) in _OR:
        return _gives_a_value(source, parent)
    is_condition = parent.field("condition") == call or _operator(parent) in ("!", *_AND)
    return not (is_condition or parent.kind() in ("not_operator", "if_clause", "decorator"))


def _is_compared_with_a_number(call: SgNode) -> bool:
    return bool(re.fullmatch(r"([!=]==?|[<>]=?)-?\d+", "".join(each.text() for each in call.next_all())))


def _is_namespace(source: ParsedSource, receiver: SgNode) -> bool:
    name = receiver.text()
    is_class = name.isidentifier() and name[0].isupper()
    return (
        is_class
        or name in ("self", "cls", "this", "super()")
        or any(each.name == name for each in source.imports)
    )


def _is_variable(argument: SgNode) -> bool:
    kind = argument.kind()
    is_data = not (_LITERAL.search(kind) or _FUNCTION.search(kind) or argument.text().isupper())
    return is_data and not re.search("keyword|splat|spread|generator|type", kind)


def _options(arguments: SgNode) -> Iterator[Edit]:
    """Keyword arguments, the keys of an object of options, and a last argument that is a number or a flag."""
    given = _named(arguments)
    for each in given:
        if each.kind() == "keyword_argument":
            yield without_member(each)._replace(name=each.text().partition("=")[0] + "=")
        elif each.kind() == "object" and len(keys := _named(each)) <= MOST_MEMBERS:
            yield from map(without_member, keys)
    if len(given) > 1 and re.fullmatch(r"-?\d+|[Tt]rue|[Ff]alse|(\w+\.)+[A-Z_]+", given[-1].text()):
        yield without_member(given[-1])._replace(name=f"argument {len(given)}")


def _is_choice(node: SgNode) -> bool:
    """Whether a list holds only names and literals, and isn't a row of values to be taken apart."""
    parent = node.parent()
    is_flat = all(
        _LITERAL.search(each.kind()) or re.fullmatch(r"[\w$.]+", each.text()) for each in _named(node)
    )
    return (
        is_flat
        and parent is not None
        and not re.search("return|yield", parent.kind())
        and parent.kind() not in _LISTS
    )
