"""Reads the config files of Super Ralphy and @juicerq/ralph, and says what has no place in Ralph's."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ast_grep_py import SgNode, SgRoot
from pydantic import AliasChoices, Field, ValidationError, model_validator

from bot.core.config import Codemap, Config
from bot.core.section import Section, normal_key
from bot.core.task_lists import task_text
from bot.core.yaml_file import parse_yaml
from bot.local.files import read_file
from bot.local.request import SUPER_RALPHY, earlier_files

_TYPESCRIPT_KEYS = {
    "label": "label",
    "concurrency": "limits.max_parallel",
    "model": "engine.model",
    "prompt": "prompt",
}
_WRAPPERS = ("satisfies_expression", "as_expression", "parenthesized_expression")
_ESCAPE = re.compile(r"\\(?:u\{(\w+)\}|u(\w{4})|x(\w\w)|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


def convert(checkout: Path) -> tuple[Config, list[str]]:
    """The settings, and a line for each thing that was left out."""
    config, left_out = Config(), []
    for name in earlier_files(checkout):
        text = task_text(read_file(checkout / name), name).replace("\r\n", "\n")
        found, missing = _from_super_ralphy(text) if name == SUPER_RALPHY else _from_typescript(text)
        config = config.overlaid(found)
        left_out += [f"{name}: {line}" for line in missing]
    return config, left_out


class _SuperRalphy(Config):
    """Super Ralphy's config. A wrong value is an error with its line, but an unknown key is only left out."""

    codemap: Codemap = Field(Codemap(), validation_alias=AliasChoices("argus", "codemap"))
    left_out: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _known_part(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        left_out: list[str] = []
        return {**_known(Config, data, "", left_out), "left_out": left_out}


def _known(section: type[Section], data: dict[Any, Any], prefix: str, left_out: list[str]) -> dict[str, Any]:
    kept = {}
    for key, value in data.items():
        name = normal_key(key)
        name = "codemap" if (name, prefix) == ("argus", "") else name
        if name not in section.model_fields:
            is_map = prefix.lower() == "argus."
            why = "the code map is always fresh" if is_map else "Ralph has no such setting"
            left_out.append(f"`{prefix}{key}`, since {why}.")
        elif isinstance(value, dict) and isinstance(inner := section.model_fields[name].default, Section):
            kept[key] = _known(type(inner), value, f"{prefix}{key}.", left_out)
        else:
            kept[key] = value
    return kept


def _from_super_ralphy(text: str) -> tuple[Config, list[str]]:
    found = parse_yaml(_SuperRalphy, text, SUPER_RALPHY)
    values, left_out = dict(found.chosen()), list(found.left_out)
    del values["left_out"]
    # Super Ralphy's `--init` switches off each gate that it has no command for, and writes placeholders.
    for gate in ("test", "lint", "typecheck"):
        if values.get(f"quality_gates.{gate}") is False and f"commands.{gate}" not in values:
            del values[f"quality_gates.{gate}"]
            left_out.append(f"`quality_gates.{gate}: false`, since no run could then end `verified`.")
    for key, placeholder in (
        ("project.language", "Unknown"),
        ("project.framework", "Unknown"),
        ("commands.dev", "go run"),
    ):
        if values.get(key) == placeholder:
            del values[key]
            left_out.append(f"`{key}: {placeholder}`, which is only a placeholder.")
    return Config.of(values), left_out


def _from_typescript(text: str) -> tuple[Config, list[str]]:
    """The plain values that ralph.config.ts exports. The file is parsed, never run."""
    exported = _exported_object(SgRoot(text, "typescript").root())
    if exported is None:
        return Config(), ["everything, since its default export is not a plain object."]
    config, left_out = Config(), []
    for entry in _children(exported):
        key, node = entry.field("key"), entry.field("value")
        name = (key or entry).text().strip("\"'")
        if key and name not in _TYPESCRIPT_KEYS:
            left_out.append(f"`{name}`, since Ralph has no such setting.")
        elif node is None or (value := _plain_value(node)) is None:
            left_out.append(f"`{name}`, since it is not a plain value.")
        else:
            try:
                config = config.changed({_TYPESCRIPT_KEYS[name]: value})
            except ValidationError as error:
                left_out.append(f"`{name}`, since it {error.errors()[0]['msg'].removeprefix('Input ')}.")
    return config, left_out


def _exported_object(root: SgNode) -> SgNode | None:
    exports = (statement.field("value") for statement in root.find_all(kind="export_statement"))
    node = next(filter(None, exports), None)
    variables = {
        name.text(): declared.field("value")
        for declared in root.find_all(kind="variable_declarator")
        if (name := declared.field("name"))
    }
    while node and node.kind() != "object":
        if node.kind() == "identifier":
            node = variables.pop(node.text(), None)
        elif node.kind() == "call_expression":
            arguments = [*_children(node.field("arguments") or node)]
            node = arguments[0] if len(arguments) == 1 else None
        else:
            node = next(_children(node), None) if node.kind() in _WRAPPERS else None
    return node


def _children(node: SgNode) -> Iterator[SgNode]:
    return (child for child in node.children() if child.is_named() and child.kind() != "comment")


def _plain_value(node: SgNode) -> str | None:
    if node.kind() == "as_expression":
        node = next(_children(node))
    if node.kind() == "number":
        return node.text()
    if node.kind() not in ("string", "template_string") or node.find(kind="template_substitution"):
        return None
    try:
        # JavaScript escapes a character beyond 16 bits as two halves.
        return _ESCAPE.sub(_unescaped, node.text()[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16")
    except (ValueError, OverflowError):
        return None


def _unescaped(escape: re.Match[str]) -> str:
    digits = escape[1] or escape[2] or escape[3]
    return chr(int(digits, 16)) if digits else _ESCAPED.get(escape[4], escape[4])
