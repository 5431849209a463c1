"""Markdown checklists as task lists."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bot.core.errors import InputError
from bot.core.plan import Plan, check_size, ids_of, linked, without
from bot.core.tasks import Task

_BOX = re.compile(r"\[ {0,3}([xX]?) {0,3}\](?![(\[])\s*(?=\S)")
_OPEN_BOX = re.compile(r"^((?:\s*(?:[-*+]|\d+[.)])\s)*\s*)\[\s{0,3}\](?![(\[])")
_STRAY_BOX = re.compile(r"\s*(?:[-*+•\u2013]|\d+[.)])?\s*\[ {0,3}\] +\S")
_TASKS_HEADING = re.compile(r"(sub ?)?tasks?( ?list)?|to ?dos?( list)?|(implementation )?plan|work items")
_BELOW_ANY_HEADING = 7


@dataclass
class _Item:
    task: Task
    ticked: bool
    lines: range


def blocks(text: str) -> list[SyntaxTreeNode]:
    return SyntaxTreeNode(MarkdownIt().disable("inline").parse(text)).children


def read_checklist(text: str, name: str, *, under_heading: bool = False) -> Plan | None:
    """The unticked items, or None if there is no checklist. Boxes within an item are part of its task."""
    items = _items(text, name, under_heading)
    if not items:
        return None
    ticked = {item.task.id for item in items if item.ticked}
    return Plan(tasks=without((item.task for item in items), ticked), ordering="written")


def tick_checklist(text: str, finished: Sequence[Task]) -> str:
    lines, items = lines_of(text), _items(text, "The task list", under_heading=False)
    ids = ids_of(finished, [item.task for item in items if not item.ticked])
    for item in items:
        if item.task.id in ids:
            for number in item.lines:
                lines[number] = _OPEN_BOX.sub(r"\1[x]", lines[number])
    return "".join(lines)


def _items(text: str, name: str, under_heading: bool) -> list[_Item]:
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    lines, nodes = lines_of(text), blocks(text)
    sections = _task_sections(nodes) if under_heading else nodes
    items = [item for node in sections for item in _boxes(node, lines, name)]
    waiting = [item for item in items if not item.ticked]
    check_size(len(waiting))
    # Ids count only waiting items, so a long history of ticked ones isn't held against the limit.
    for item, task in zip(waiting, linked([item.task for item in waiting]), strict=True):
        item.task = task
    return items


def lines_of(text: str) -> list[str]:
    """The lines as Markdown counts them. `splitlines` also splits at form feeds and the like."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def _task_sections(nodes: list[SyntaxTreeNode]) -> Iterator[SyntaxTreeNode]:
    """The blocks under a heading such as "Tasks". An issue's other boxes, such as criteria, are no tasks."""
    section_level: int | None = None
    for node in nodes:
        words = node.children[0].content if node.type in ("heading", "paragraph") else ""
        is_label = node.type == "paragraph" and re.fullmatch(r"\*\*[^\n]*\*\*:?|[^\n]{1,40}:", words)
        if node.type == "heading" or is_label:
            level = _BELOW_ANY_HEADING if is_label else int(node.tag[1])
            name = " ".join(re.findall(r"[a-z]+", words.lower()))
            if _TASKS_HEADING.fullmatch(name):
                section_level = level
            elif section_level is not None and (level <= section_level or "criteria" in name):
                section_level = None
        elif section_level is not None:
            yield node


def _boxes(node: SyntaxTreeNode, lines: list[str], name: str) -> Iterator[_Item]:
    first = node.children[0] if node.type == "list_item" and node.children else None
    words = first.children[0].content if first and first.type == "paragraph" else ""
    if first and first.map and node.map and (box := _BOX.match(words)):
        _refuse_stray_boxes(lines, range(first.map[0] + 1, first.map[1]), name)
        details = textwrap.dedent("\n".join(line.rstrip() for line in lines[first.map[1] : node.map[1]]))
        task = Task(title=" ".join(words[box.end() :].split()), description=details.strip())
        yield _Item(task, bool(box[1]), range(first.map[0], node.map[1]))
        if not box[1]:
            return
    if node.type in ("paragraph", "code_block") and node.map:
        _refuse_stray_boxes(lines, range(*node.map), name)
    elif node.type != "blockquote":
        for child in node.children:
            yield from _boxes(child, lines, name)


def _refuse_stray_boxes(lines: list[str], numbers: range, name: str) -> None:
    """Raises for a mistyped item, which is plain text to Markdown and would be lost without a word."""
    for number in numbers:
        if _STRAY_BOX.match(lines[number]):
            raise InputError(
                f"{name}, line {number + 1}: this looks like a task but is not an item of a Markdown list. "
                "Begin the line with '- [ ] ', indented like the other items."
            )
