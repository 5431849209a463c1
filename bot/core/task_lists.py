"""Finds the tasks in a file or an issue."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from bot.core.checklist import blocks, lines_of, read_checklist, tick_checklist
from bot.core.errors import InputError
from bot.core.plan import Plan
from bot.core.tasks import Task
from bot.core.yaml_file import check_file_size
from bot.core.yaml_plan import read_yaml_plan, tick_yaml_plan

_BYTE_ORDER_MARK = "\ufeff"
# Issues also quote the YAML of other tools that have a `tasks` key. Ours has titles.
_TASKS = r"""["']?\btasks["']? *:"""
_AT_TOP_OF_JSON = r"""\A\s*\{(?:"(?:\\.|[^"\\])*+"|[^"\[{])*?"""
_TASKS_KEY = re.compile(f"(^|{_AT_TOP_OF_JSON}){_TASKS}", re.IGNORECASE | re.MULTILINE)
_TITLE_KEY = re.compile(r"""(^[ \t]*(- +)?|[{,] *)["']?title["']? *:""", re.IGNORECASE | re.MULTILINE)


class _Block(NamedTuple):
    first_line: int
    content: str


def is_yaml(name: str) -> bool:
    return PurePath(name).suffix.lower() in (".yml", ".yaml")


def task_text(content: bytes, name: str) -> str:
    check_file_size(content, name)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: this is not UTF-8. Save the file as UTF-8.") from None


def plan_in_document(text: str, name: str, *, is_issue: bool = False) -> Plan | None:
    """The tasks in a Markdown text's YAML block or checklist, or None if it lists none."""
    if block := _yaml_block(text):
        # The padding makes an error's line number that of the whole document.
        return read_yaml_plan("\n" * block.first_line + block.content, name)
    return read_checklist(text, name, under_heading=is_issue)


def ticked(content: bytes, name: str, finished: Sequence[Task]) -> bytes:
    """The file with the finished tasks marked, and every other byte as it was."""
    mark = _BYTE_ORDER_MARK if content.startswith(_BYTE_ORDER_MARK.encode()) else ""
    tick = tick_yaml_plan if is_yaml(name) else _tick_document
    return (mark + tick(task_text(content, name), finished)).encode()


def _tick_document(text: str, finished: Sequence[Task]) -> str:
    if not (block := _yaml_block(text)):
        return tick_checklist(text, finished)
    lines = lines_of(text)
    inside = slice(block.first_line, block.first_line + len(lines_of(block.content)))
    lines[inside] = [tick_yaml_plan("".join(lines[inside]), finished)]
    return "".join(lines)


def _yaml_block(text: str) -> _Block | None:
    for node in blocks(text) if re.search(_TASKS, text, re.IGNORECASE) else ():
        label = node.info.strip().lower() if node.type == "fence" else None
        # JSON with these keys is far more often an API's answer in a bug report.
        is_yaml_block = label in ("yaml", "yml") or (
            label == "" and not node.content.lstrip().startswith("{")
        )
        if is_yaml_block and node.map and _TASKS_KEY.search(node.content) and _TITLE_KEY.search(node.content):
            return _Block(node.map[0] + 1, node.content)
    return None
