"""Evaluates the `${{ }}` expressions of GitHub Actions, as far as a commit's files tell."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from bot.ecosystems.calls import UNKNOWN

Context = Mapping[str, Any]
"""By name, such as `matrix`. What a context lacks is unknown, unless it is one of `_COMPLETE`."""

_COMPLETE = ("matrix", "inputs", "env")
_LONGEST = 2000
_EXPRESSION = re.compile(r"\$\{\{(.{0,2000}?)\}\}", re.DOTALL)
_TOKEN = re.compile(r"'(?:[^']|'')*'|[\w.*-]+|&&|\|\||[=!<>]=|\S")
_CONSTANTS = {"true": True, "false": False, "null": None}
_FUNCTIONS: dict[str, Callable[..., object]] = {
    "always": lambda: True,
    "success": lambda: True,
    "failure": lambda: False,
    "cancelled": lambda: False,
    "contains": lambda whole, part: (
        _folded(part) in ([*map(_folded, whole)] if isinstance(whole, list) else _folded(whole))
    ),
    "startswith": lambda whole, part: _folded(whole).startswith(_folded(part)),
    "endswith": lambda whole, part: _folded(whole).endswith(_folded(part)),
    "format": lambda form, *values: re.sub(r"\{(\d)\}", lambda at: _text(values[int(at[1])]), form)[
        :_LONGEST
    ],
    "fromjson": lambda text: json.loads(text, parse_int=str, parse_float=str),
}


def filled(value: object, context: Context) -> str:
    """A value as text, with its expressions replaced."""
    return _EXPRESSION.sub(lambda found: _text(_evaluate(found[1], context))[:_LONGEST], _text(value))


def resolved(value: object, context: Context) -> object:
    """The same, except that a value which is one expression may give a list or a mapping."""
    if not isinstance(value, str):
        return value
    whole = _EXPRESSION.match(value.strip())
    return _evaluate(whole[1], context) if whole and whole[0] == value.strip() else filled(value, context)


def holds(condition: object, context: Context) -> bool:
    """Whether an `if` may be true."""
    text = _text(condition)
    return not text or _is_true(_evaluate(text.replace("${{", "(").replace("}}", ")"), context))


def _evaluate(text: str, context: Context) -> object:
    try:
        return _Expression(_TOKEN.findall(text[:_LONGEST]), context).either()
    except (LookupError, TypeError, ValueError, RecursionError):
        return UNKNOWN


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else value if isinstance(value, str) else UNKNOWN


def _folded(value: object) -> str:
    return _text(value).lower()


def _is_true(value: object) -> bool:
    return bool(value) and value != "false"  # the YAML is read as text


class _Expression:
    """A parser by recursive descent, with one method for each level of precedence."""

    def __init__(self, tokens: list[str], context: Context) -> None:
        self._tokens = ["", *reversed(tokens)]
        self._context = context

    def _takes(self, *wanted: str) -> str:
        return self._tokens.pop() if self._tokens[-1] in wanted else ""

    def either(self) -> object:
        value = self._both()
        while self._takes("||"):
            other = self._both()
            value = value if _is_true(value) else other
        return value

    def _both(self) -> object:
        value = self._comparison()
        while self._takes("&&"):
            other = self._comparison()
            if _is_true(value) and not (value == UNKNOWN and _is_true(other)):
                value = other
        return value

    def _comparison(self) -> object:
        left = self._operand()
        if not (sign := self._takes("==", "!=", "<", "<=", ">", ">=")):
            return left
        sides = _folded(left), _folded(self._operand())
        if UNKNOWN.lower() in "".join(sides):
            return UNKNOWN
        if sign in ("==", "!="):
            return (sides[0] == sides[1] or set(sides) == {"", "false"}) == (sign == "==")
        first, second = map(float, sides)
        return "=" in sign if first == second else (first < second) == ("<" in sign)

    def _operand(self) -> object:
        token = self._tokens.pop()
        if token == "!":
            value = self._operand()
            return value if value == UNKNOWN else not _is_true(value)
        if token == "(":
            value = self.either()
            self._takes(")")
            return value
        if token[0] == "'" or token[0].isdigit():
            return token.removeprefix("'").removesuffix("'").replace("''", "'")
        if self._takes("("):
            arguments = []
            while not self._takes(")"):
                arguments.append(self.either())
                self._takes(",")
            function = _FUNCTIONS.get(token.lower())
            return function(*arguments) if function and UNKNOWN not in arguments else UNKNOWN
        path = token.split(".")
        while self._takes("["):
            path.append(_text(self.either()))
            self._takes("]")
        return _CONSTANTS[token] if token in _CONSTANTS else self._look_up(path)

    def _look_up(self, path: list[str]) -> object:
        value: object = self._context
        for name in path:
            if value == []:
                break
            if not isinstance(value, Mapping) or name not in value:
                return None if path[0] in _COMPLETE and value != UNKNOWN else UNKNOWN
            value = value[name]
        return value
