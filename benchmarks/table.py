"""How every benchmark prints its figures."""

from collections.abc import Iterable

Row = tuple[str, str, str]
"""What was measured, its target (empty if it has none) and the figure."""


def show(title: str, rows: Iterable[Row]) -> None:
    lines = [(title, "Target", "Measured"), *rows]
    name, target, figure = (max(map(len, column)) for column in zip(*lines, strict=True))
    print()
    for line in lines:
        print(f"{line[0]:<{name}}  {line[1]:>{target}}  {line[2]:>{figure}}")
