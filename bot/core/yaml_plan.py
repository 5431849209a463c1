"""YAML task lists."""

import itertools
from collections.abc import Sequence

import yaml

from bot.core.errors import InputError
from bot.core.plan import Plan, check_size, ids_of, linked, without
from bot.core.section import Section, normal_key
from bot.core.tasks import Task
from bot.core.yaml_file import parse_yaml


class _ListedTask(Task):
    parallel_group: int | None = None
    completed: bool = False

    @classmethod
    def from_shorthand(cls, value: object) -> object:
        return {"title": value} if isinstance(value, str) else value


class _TaskFile(Section):
    title: str | None = None
    name: str | None = None
    description: str | None = None
    tasks: list[_ListedTask]

    @classmethod
    def from_shorthand(cls, value: object) -> object:
        return {"tasks": value} if isinstance(value, list) else value


def read_yaml_plan(text: str, name: str) -> Plan:
    listed, tasks, _ = _read(text, name)
    completed = {task.id for task, entry in zip(tasks, listed, strict=True) if entry.completed}
    declares_order = any(entry.depends_on or entry.parallel_group is not None for entry in listed)
    return Plan(tasks=without(tasks, completed), ordering="declared" if declares_order else "written")


def write_yaml_plan(tasks: list[Task]) -> str:
    entries = [task.model_dump(exclude_defaults=True) for task in tasks]
    return yaml.safe_dump({"tasks": entries}, sort_keys=False, allow_unicode=True)


def tick_yaml_plan(text: str, finished: Sequence[Task]) -> str:
    """Edits the text in place, to keep its comments and layout."""
    _, tasks, nodes = _read(text, "The task list")
    ids = ids_of(finished, tasks)
    newline = "\r\n" if "\r\n" in text else "\n"
    for task, node in reversed(list(zip(tasks, nodes, strict=True))):
        if task.id not in ids:
            continue
        start, end = node.start_mark.index, node.end_mark.index
        if not isinstance(node, yaml.MappingNode):
            entry = {"title": task.title, "completed": True}
            written = yaml.safe_dump(
                entry, default_flow_style=True, sort_keys=False, allow_unicode=True
            ).strip()
        elif old := _value(node, "completed"):
            start, end = old.start_mark.index, old.end_mark.index
            written = "true" if start < end else " true"
        else:
            first_key = node.value[0][0].start_mark
            start = end = first_key.index
            written = '"completed": true' if text[start] == '"' else "completed: true"  # JSON stays JSON
            written += ", " if node.flow_style else newline + " " * first_key.column
        text = text[:start] + written + text[end:]
    return text


def _read(text: str, name: str) -> tuple[list[_ListedTask], list[Task], list[yaml.Node]]:
    listed = parse_yaml(_TaskFile, text, name).tasks
    check_size(len(listed))
    root = yaml.compose(text, yaml.CSafeLoader)
    sequence = _value(root, "tasks") if isinstance(root, yaml.MappingNode) else root
    if not isinstance(sequence, yaml.SequenceNode):
        raise InputError(f"{name} must list its tasks directly under 'tasks:'.")
    places = [f"{name}, line {node.start_mark.line + 1}: " for node in sequence.value]
    tasks = linked([Task(**entry.model_dump(include=set(Task.model_fields))) for entry in listed], places)
    groups: dict[int, list[int]] = {}
    for index, entry in enumerate(listed):
        if entry.parallel_group is not None and not entry.completed:
            groups.setdefault(entry.parallel_group, []).append(index)
    for lower, higher in itertools.pairwise(sorted(groups)):
        earlier = [tasks[index].id for index in groups[lower]]
        for index in groups[higher]:
            tasks[index] = tasks[index].after([*tasks[index].depends_on, *earlier])
    return listed, linked(tasks, places) if len(groups) > 1 else tasks, sequence.value


def _value(mapping: yaml.MappingNode, name: str) -> yaml.Node | None:
    return next((value for key, value in mapping.value if normal_key(key.value) == name), None)
