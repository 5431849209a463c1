"""What Ralph and these programs tell each other."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

STOP_FILE = "stop"
RESULT_FILE = "result.json"
DEVICES = {"desktop": (1280, 720), "phone": (390, 720)}

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""
Trouble = Literal["step", "http", "redirected", "left", "bad_selector", "log_in"]


class Exit(IntEnum):
    """Why the app's side gave up."""

    SEED_FAILED = 70
    DIED = 71
    SILENT = 72
    PORT_TAKEN = 73


@dataclass
class FilmFrame:
    file: str
    step: int
    target: Box | None = None


@dataclass
class Visit:
    """One check on one side."""

    trouble: Trouble | None = None
    detail: str = ""
    step: int = 0
    """The last that was begun."""
    waits: list[float] = field(default_factory=list)
    """For each step, the seconds from the action before it until its element came, or was given up."""
    errors: list[str] = field(default_factory=list)
    snapshot: str = ""
    stills: dict[str, str] = field(default_factory=dict)
    """A file's name, by device."""
    frames: list[FilmFrame] = field(default_factory=list)
    is_steady: bool = True
    """False if a repeat ended the other way."""


@dataclass
class Drawn:
    """Files that are fit to publish."""

    file: str
    width: int


@dataclass
class Compared:
    before: Drawn | None
    after: Drawn | None
    changed: bool


@dataclass
class Sheet:
    """All the pictures of one check."""

    views: dict[Literal["desktop", "phone"], Compared]
    film: Drawn | None
