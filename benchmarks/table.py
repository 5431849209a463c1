"""How every benchmark prints its figures."""

from collections.abc import Iterable, Sequence

Row = tuple[str, str, str]
"""What was measured, its target (empty if it has none) and the figure."""


def show(title: str, rows: Iterable[Row]) -> None:
    show_grid([(title, "Target", "Measured"), *rows])


def show_grid(lines: Sequence[Sequence[str]]) -> None:
    first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
    print()
    for name, *cells in lines:
        print(name.ljust(first), *map(str.rjust, cells, others), sep="  ")
