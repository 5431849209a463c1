"""Tasks with their order: checking the graph, and ranking its tasks."""

import difflib
import graphlib
import heapq
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from bot.core.errors import InputError
from bot.core.model import Model
from bot.core.tasks import WHOLE_REQUEST, Task

MAX_TASKS = 500

Ordering = Literal["declared", "written", "planner"]


class Plan(Model):
    tasks: list[Task] = []
    ordering: Ordering = "declared"
    """`declared`: as `depends_on` allows. `written`: one after another. `planner`: a model finds the
    dependencies, and also the tasks if there are none."""
    file: str | None = None
    """The task list's path in the repository, where finished tasks are ticked."""

    def first(self, count: int | None) -> "Plan":
        return self.but(tasks=in_order(self.tasks)[:count]) if count else self


def slug(text: str) -> str:
    """A short form of the text that is safe in a branch or file name."""
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return re.sub(r"[^a-z0-9]+", "-", "".join(letters).lower())[:40].strip("-") or "task"


def check_size(count: int) -> None:
    if count > MAX_TASKS:
        raise InputError(f"There are more than the limit of {MAX_TASKS} tasks. Split the list.")


def linked(tasks: Sequence[Task], places: Sequence[str] = ()) -> list[Task]:
    """The tasks with an id each and with `depends_on`, which may give titles, as ids.

    `places` says where each task is written, for the message about a bad one.
    """
    check_size(len(tasks))
    places = places or [""] * len(tasks)
    tasks = _with_ids(tasks, places)
    by_title: dict[str, list[str]] = {}
    for task in tasks:
        by_title.setdefault(_folded(task.title), []).append(task.id)
    names = by_title | {_folded(task.id): [task.id] for task in tasks}

    def find(name: str, task: Task, place: str) -> str:
        found = names.get(_folded(name), [])
        if len(found) == 1:
            return found[0]
        problem = f"{place}'{task.title}' depends on '{name}'"
        if found:
            raise InputError(f"{problem}, which is the title of {len(found)} tasks. Give them ids.")
        nearest = difflib.get_close_matches(name, [other.id for other in tasks], n=1, cutoff=0)[0]
        raise InputError(f"{problem}, which is no task's id or title. The nearest id is '{nearest}'.")

    result = [
        task.after(find(name, task, place) for name in task.depends_on)
        for task, place in zip(tasks, places, strict=True)
    ]
    if cycle := find_cycle({task.id: task.depends_on for task in result}):
        place = places[[task.id for task in result].index(cycle[0])]
        raise InputError(f"{place}these tasks wait for each other in a cycle: {' -> '.join(cycle)}.")
    return result


def find_cycle(waits_for: dict[str, list[str]]) -> list[str]:
    try:
        graphlib.TopologicalSorter(waits_for).prepare()
    except graphlib.CycleError as error:
        return list(reversed(error.args[1]))
    return []


def in_order(tasks: Sequence[Task]) -> list[Task]:
    """The tasks as written, except that each task comes after those that it depends on."""
    position = {task.id: index for index, task in enumerate(tasks)}
    sorter = graphlib.TopologicalSorter({task.id: task.depends_on for task in tasks})
    sorter.prepare()
    ready: list[int] = []
    ordered = []
    while sorter.is_active():
        for task_id in sorter.get_ready():
            heapq.heappush(ready, position[task_id])
        ordered.append(tasks[heapq.heappop(ready)])
        sorter.done(ordered[-1].id)
    return ordered


def chain_lengths(tasks: Sequence[Task]) -> dict[str, int]:
    """For each task, the length of the longest chain that begins with it."""
    lengths = {task.id: 1 for task in tasks}
    for task in reversed(in_order(tasks)):
        for dependency in task.depends_on:
            lengths[dependency] = max(lengths[dependency], lengths[task.id] + 1)
    return lengths


def without(tasks: Iterable[Task], finished: set[str]) -> list[Task]:
    return [
        task.after(name for name in task.depends_on if name not in finished)
        for task in tasks
        if task.id not in finished
    ]


def ids_of(finished: Sequence[Task], listed: Sequence[Task]) -> set[str]:
    """The finished tasks' ids in `listed`, which may be another version of the file, with other ids."""
    ids = {(task.title, task.id) for task in finished}
    titles, copies = {task.title for task in finished}, Counter(task.title for task in listed)
    return {
        task.id
        for task in listed
        if (task.title, task.id) in ids or (task.title in titles and copies[task.title] == 1)
    }


def _with_ids(tasks: Sequence[Task], places: Sequence[str]) -> list[Task]:
    taken: set[str] = set()
    for task, place in zip(tasks, places, strict=True):
        if task.id and _folded(task.id) in taken:
            raise InputError(f"{place}the id '{task.id}' is used twice. Give each task its own.")
        taken.add(_folded(task.id))
    named = []
    for task in tasks:
        name = stem = task.id or slug(task.title)
        copies = 0 if stem == WHOLE_REQUEST else 1
        while not task.id and (name in taken or name == WHOLE_REQUEST):
            copies += 1
            name = f"{stem}-{copies}"
        taken.add(name)
        named.append(task.but(id=name))
    return named


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())
