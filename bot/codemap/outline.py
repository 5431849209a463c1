"""What one file defines and imports. It depends on the file's content alone, so it is cached by its hash."""

from typing import NamedTuple


class Definition(NamedTuple):
    name: str
    kind: str
    line: int
    signature: str
    scope: str = ""
    """The dotted names of the definitions around it."""


class Import(NamedTuple):
    module: str
    """As the language writes it: `..models`, `./button`, `crate::db::Pool`."""
    line: int
    names: tuple[str, ...] = ()
    """What Python's `from` takes, since each may be a module too."""


class Outline(NamedTuple):
    definitions: list[Definition]
    imports: list[Import]
    package: str = ""
    """Java's, which need not match the folder."""
