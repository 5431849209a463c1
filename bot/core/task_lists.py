"""Finds the tasks in a file or an issue."""

import re
from pathlib import PurePath

from bot.core.checklist import blocks, read_checklist, tick_checklist
from bot.core.errors import InputError
from bot.core.plan import Plan
from bot.core.yaml_file import check_file_size
from bot.core.yaml_plan import read_yaml_plan, tick_yaml_plan

_BYTE_ORDER_MARK = "\ufeff"
# Issues also quote the YAML of other tools that have a `tasks` key. Ours has titles.
_TASKS_KEY = re.compile(r"^tasks *:", re.IGNORECASE | re.MULTILINE)
_TITLE_KEY = re.compile(r"(^ *(- +)?|[{,] *)title *:", re.IGNORECASE | re.MULTILINE)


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
    """None if the Markdown lists no tasks."""
    for node in blocks(text) if _TASKS_KEY.search(text) else ():
        is_yaml_block = node.type == "fence" and node.info.strip().lower() in ("yaml", "yml", "")
        if is_yaml_block and node.map and _TASKS_KEY.search(node.content) and _TITLE_KEY.search(node.content):
            # The padding makes an error's line number that of the whole document.
            return read_yaml_plan("\n" * (node.map[0] + 1) + node.content, name)
    return read_checklist(text, name, under_heading=is_issue)


def ticked(content: bytes, name: str, finished: set[str]) -> bytes:
    """The file with the finished tasks marked, and every other byte as it was."""
    mark = _BYTE_ORDER_MARK if content.startswith(_BYTE_ORDER_MARK.encode()) else ""
    tick = tick_yaml_plan if is_yaml(name) else tick_checklist
    return (mark + tick(task_text(content, name), finished)).encode()
