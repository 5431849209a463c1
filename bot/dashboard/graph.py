"""Lays out the tasks' dependency graph, from left to right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bot.core.tasks import TaskState

WIDTH, HEIGHT = 224, 52
ACROSS, DOWN = 44, 14
"""The gaps between boxes."""


@dataclass(frozen=True)
class Box:
    task: TaskState
    x: int
    y: int
    width: int = WIDTH
    height: int = HEIGHT


@dataclass(frozen=True)
class Graph:
    boxes: list[Box]
    edges: list[str]
    """SVG paths."""
    width: int
    height: int


def lay_out(tasks: Sequence[TaskState]) -> Graph:
    known = {task.id for task in tasks}
    columns: dict[str, int] = {}
    boxes: dict[str, Box] = {}
    filled: Counter[int] = Counter()
    waiting = list(tasks)
    while waiting:
        ready = [task for task in waiting if all(n in columns or n not in known for n in task.depends_on)]
        # A runner states the tasks, so even a cycle must be drawn somehow.
        for task in ready or waiting:
            column = max((columns[name] + 1 for name in task.depends_on if name in columns), default=0)
            columns[task.id] = column
            boxes[task.id] = Box(task, column * (WIDTH + ACROSS), filled[column] * (HEIGHT + DOWN))
            filled[column] += 1
        waiting = [task for task in waiting if task.id not in columns]
    edges = [
        _edge(boxes[name], box)
        for box in boxes.values()
        for name in box.task.depends_on
        if name in boxes and not _is_implied(name, box.task, boxes)
    ]
    width = max((box.x + WIDTH for box in boxes.values()), default=0)
    height = max((box.y + HEIGHT for box in boxes.values()), default=0)
    return Graph(list(boxes.values()), edges, width, height + DOWN // 2)


def _is_implied(name: str, task: TaskState, boxes: dict[str, Box]) -> bool:
    """Whether a line from further back would only repeat what two shorter ones show."""
    if boxes[task.id].x - boxes[name].x <= WIDTH + ACROSS:
        return False
    return any(name in boxes[other].task.depends_on for other in task.depends_on if other in boxes)


def _edge(source: Box, target: Box) -> str:
    x1, y1, x2, y2 = source.x + WIDTH, source.y + HEIGHT // 2, target.x, target.y + HEIGHT // 2
    if x2 - x1 <= ACROSS:
        return f"M{x1} {y1}{_curve(x1, y1, y2)}"
    # A longer line runs in the gap below a row, so that it doesn't seem to join the boxes on its way.
    lane = source.y + HEIGHT + DOWN // 2
    return f"M{x1} {y1}{_curve(x1, y1, lane)}H{x2 - ACROSS}{_curve(x2 - ACROSS, lane, y2)}"


def _curve(x: int, y1: int, y2: int) -> str:
    return f"C{x + ACROSS // 2} {y1} {x + ACROSS // 2} {y2} {x + ACROSS} {y2}"
