"""What the runners share whose JUnit XML a probe asks for. Each has its own way to name a test there."""

import posixpath
import re
from collections.abc import Iterable
from typing import IO
from xml.etree import ElementTree

from bot.core.text import strip_ansi
from bot.ecosystems.reports import MAX_DOCUMENT_BYTES

_SEPARATOR = re.compile(rb"(.*)\nralph: JUnit XML from ([^\n]*)\n(.*)", re.DOTALL)
"""What `with_junit` in proof/shim.sh puts between a runner's output and its XML."""


def log_and_junit(file: IO[bytes]) -> tuple[str, str, ElementTree.Element | None]:
    """The folder in which a runner ran, its output, and its XML unless that is absent or broken.

    The first two are empty for a report that holds only XML.
    """
    report = file.read(MAX_DOCUMENT_BYTES)
    log, folder, xml = parts.groups() if (parts := _SEPARATOR.match(report)) else (b"", b"", report)
    try:
        document = ElementTree.fromstring(xml)
    except (ElementTree.ParseError, LookupError, ValueError):
        document = None
    return folder.decode(errors="replace"), strip_ansi(log.decode(errors="replace")), document


def from_root(file: str, folder: str, root: str) -> str | None:
    """The path in the repository of a file that a runner in `folder` has named. None if it is outside."""
    path = posixpath.normpath(posixpath.join(root, folder, file))
    return path.removeprefix(f"{root}/") if path.startswith(f"{root}/") else None


def any_title(titles: Iterable[str]) -> str:
    """A regular expression on one line for these titles, in the syntax that all runners share."""
    escaped = (re.sub(r"[][\\^$.|?*+(){}]", r"\\\g<0>", title).replace("\n", r"\n") for title in titles)
    return f"({'|'.join(sorted(set(escaped)))})"
