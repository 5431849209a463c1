"""A checkout's settings, for people: where each comes from, and adding a rule."""

import json
import tempfile
from pathlib import Path
from typing import Any

import yaml
from pydantic_core import to_jsonable_python

from bot.core.config import CONFIG_PATH
from bot.core.errors import InputError
from bot.core.section import normal_key
from bot.core.task_lists import task_text
from bot.core.yaml_file import parse_config
from bot.local.files import read_in_checkout, writable_path, write_whole
from bot.local.request import load_config
from bot.workspace import Repository
from bot.workspace.detection import CONFIGURED, detect_at


async def explained(checkout: Path) -> dict[str, tuple[Any, str]]:
    """Each dotted key with its value and its source."""
    config = load_config(checkout)
    with tempfile.TemporaryDirectory() as folder:
        repository = await Repository.from_checkout(checkout, Path(folder))
        detection = await detect_at(repository, "HEAD", config.commands)
    settings = {key: (value, "default") for key, value in config.chosen(defaults=True)}
    settings |= {key: (value, CONFIG_PATH) for key, value in config.chosen()}
    settings = {
        key: (to_jsonable_python(value, exclude_none=True), by) for key, (value, by) in settings.items()
    }
    if detection.languages and not config.project.language:
        settings["project.language"] = (", ".join(detection.languages), "detected")
    for name, source in detection.sources.items():
        if source != CONFIGURED:
            settings[f"commands.{name}"] = (getattr(detection.commands, name), f"detected from {source}")
    return settings


def add_rule(checkout: Path, rule: str) -> bool:
    """Adds a rule to the config, keeping its comments and layout. False if the rule is already there."""
    rule, config, path = rule.strip(), load_config(checkout), writable_path(checkout, CONFIG_PATH)
    if not rule:
        raise InputError("The rule is empty. Give its text after --add-rule.")
    if rule in config.rules:
        return False
    text = task_text(read_in_checkout(checkout, CONFIG_PATH) or b"", CONFIG_PATH)
    edited = _with_rule(text, json.dumps(rule, ensure_ascii=False))
    try:
        is_right = parse_config(edited, CONFIG_PATH) == config.changed({"rules": [*config.rules, rule]})
    except InputError:
        is_right = False
    if not is_right:
        raise InputError(
            f"The layout of {CONFIG_PATH} doesn't allow that edit. Add the rule under 'rules:' by hand."
        )
    write_whole(path, edited.encode())
    return True


def _with_rule(text: str, quoted: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    if text and not text.endswith("\n"):
        text += newline
    root = yaml.compose(text, yaml.CSafeLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    rules = next((value for key, value in pairs if normal_key(key.value) == "rules"), None)
    if rules is None:
        return f"{text}rules:{newline}  - {quoted}{newline}"
    start, end = rules.start_mark.index, rules.end_mark.index
    if not rules.value:
        return f"{text[:start].rstrip(' ')} [{quoted}]{text[end:]}"
    if isinstance(rules, yaml.ScalarNode):
        return f"{text[:start]}[{json.dumps(rules.value, ensure_ascii=False)}, {quoted}]{text[end:]}"
    last = rules.value[-1].end_mark.index
    if rules.flow_style:
        return f"{text[:last]}, {quoted}{text[last:]}"
    line_end = text.index("\n", last - 1) + 1
    return f"{text[:line_end]}{' ' * rules.start_mark.column}- {quoted}{newline}{text[line_end:]}"
