"""Reads hand-written YAML into a model, with errors that give the line."""

import difflib
import re
import typing
from collections.abc import Iterator
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from bot.core.config import Config
from bot.core.errors import InputError
from bot.core.section import normal_key

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000
"""Counted with every alias written out."""
SHOWN_PROBLEMS = 10
_EARLIER_TOOLS_KEYS = {"argus": "codemap", "concurrency": "limits.max_parallel"}

M = TypeVar("M", bound=BaseModel)
Place = tuple[int | str, ...]


class _AsWritten(yaml.CSafeLoader):
    """A loader that leaves numbers, booleans and dates as text, so that a version such as 3.10 is kept."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }


class _PlacedText(str):
    line = 1


class _PlacingConstructor(yaml.constructor.SafeConstructor):
    def construct_scalar(self, node: Any) -> Any:
        text = _PlacedText(super().construct_scalar(node))
        text.line = node.start_mark.line + (2 if node.style in ("|", ">") else 1)
        return text


def load_with_lines(content: str) -> object:
    """Another tool's YAML, with all values as text that `line_of` can place. None if it can't be read."""
    try:
        check_file_size(content, "")
        _check_shape(content, "")
        root = yaml.compose(content, _AsWritten)
        return root and _PlacingConstructor().construct_document(root)
    except (InputError, yaml.YAMLError, ValueError, KeyError):
        return None


def line_of(value: object) -> int:
    return value.line if isinstance(value, _PlacedText) else 1


def parse_config(content: bytes | str, name: str) -> Config:
    return parse_yaml(Config, content, name)


def check_file_size(content: bytes | str, name: str) -> None:
    if len(content) > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of 1 MB.")


def parse_yaml(model: type[M], content: bytes | str, name: str) -> M:
    check_file_size(content, name)
    try:
        _check_shape(content, name)
        root = yaml.compose(content, _AsWritten)
        if root is None:
            return model.model_validate({})
        _check_repeats(root, name)
        data = yaml.constructor.SafeConstructor().construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = f"{name}, line {line}: this is not valid YAML ({error.problem})."
        hint = "Indent with spaces, not tabs, and quote a value that starts with a symbol or holds ': '."
        raise InputError(f"{problem} {_trace_of_pasting(content) or hint}") from None
    except (yaml.YAMLError, ValueError, KeyError) as error:
        raise InputError(f"{name} can't be read as YAML in UTF-8: {str(error).splitlines()[0]}.") from None
    try:
        return model.model_validate({} if data is None else data)
    except ValidationError as error:
        problems = error.errors()[:SHOWN_PROBLEMS]
        lines = [f"{name}, line {_line(root, item['loc'])}: {_explain(model, item)}" for item in problems]
        raise InputError("\n".join([*lines, _trace_of_pasting(content)]).rstrip()) from None


def _trace_of_pasting(content: bytes | str) -> str:
    """A hint about what pasting from a web page or a chat brings along. The parser doesn't name it."""
    text = content if isinstance(content, str) else content.decode("utf-8-sig", "replace")
    if text.lstrip().startswith("```"):
        return "Remove the ``` lines around it."
    if space := re.search(r"(^ *-?|:)\N{NO-BREAK SPACE}", text, re.MULTILINE):
        line = text.count("\n", 0, space.start()) + 1
        return f"Line {line} has a no-break space. Replace it with an ordinary one."
    return ""


def _check_shape(content: bytes | str, name: str) -> None:
    """Refuses deep nesting and alias bombs. It reads the event stream, so they are never built."""
    sizes: dict[str, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    values = 0
    for event in yaml.parse(content, yaml.CSafeLoader):
        if isinstance(event, yaml.AliasEvent):
            is_cycle = any(anchor == event.anchor for anchor, _ in open_nodes)
            values += MAX_VALUES if is_cycle else sizes.get(event.anchor or "", 1)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_nodes.pop()
            sizes[anchor or ""] = values - before
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, values))
            values += 1
        else:
            values += 1
        if len(open_nodes) > MAX_DEPTH:
            raise InputError(f"{name} is nested deeper than the limit of {MAX_DEPTH} levels.")
        if values > MAX_VALUES:
            raise InputError(f"{name} holds more than the limit of {MAX_VALUES:,} values, aliases included.")


def _check_repeats(node: yaml.Node, name: str) -> None:
    """Refuses a repeated key. YAML lets the last one win, which would silently drop a rule."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check_repeats(item, name)
    elif isinstance(node, yaml.MappingNode):
        seen: dict[str, int] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if (text := str(key.value)) in seen:
                raise InputError(
                    f"{name}, line {line}: '{text}' is already set on line {seen[text]}. Keep one."
                )
            seen[text] = line
            _check_repeats(value, name)


def _line(node: yaml.Node, place: Place) -> int:
    mark = node.start_mark
    for part in place:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if normal_key(key.value) == normal_key(part):
                    mark, node = key.start_mark, value
                    break
        elif isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
            node = node.value[part]
            mark = node.start_mark
    return int(mark.line) + 1


def _explain(model: type[BaseModel], problem: ErrorDetails) -> str:
    key = _dotted(problem["loc"])
    subject = f"'{key}'" if key else "the file"
    match problem["type"]:
        case "extra_forbidden":
            return f"unknown key {subject}. The nearest known key is '{_nearest_key(model, key)}'."
        case "missing":
            return f"{subject} is missing."
        case "model_type" | "dict_type":
            return f"{subject} must hold 'key: value' lines, not {problem['input']!r:.60}."
        case "value_error":
            return f"in {subject}, {problem['ctx']['error']}."
        case "string_type" if isinstance(problem["input"], dict):
            return f"{subject} must be text. Put quotes around a value that holds ': '."
        case _:
            return f"{subject} {problem['msg'].removeprefix('Input ')}, not {problem['input']!r:.60}."


def _dotted(place: Place) -> str:
    return ".".join(part for part in place if isinstance(part, str) and part != "[key]")


def _nearest_key(model: type[BaseModel], key: str) -> str:
    known = list(dotted_keys(model))
    key = _EARLIER_TOOLS_KEYS.get(key, key)
    misplaced = [candidate for candidate in known if candidate.split(".")[-1] == key.split(".")[-1]]
    return difflib.get_close_matches(key, misplaced or known, n=1, cutoff=0)[0]


def dotted_keys(annotation: Any) -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield name
            yield from (f"{name}.{inner}" for inner in dotted_keys(field.annotation))
    else:
        for argument in typing.get_args(annotation):
            yield from dotted_keys(argument)
