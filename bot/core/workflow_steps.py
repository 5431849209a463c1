"""The steps that give a runner the toolchain versions that a repository asks for.

The job checks nothing out before Ralph starts, so each version is written into its step.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

_VERSION = re.compile(r"(?=.*\d|lts/)[\w .*/^~<>=|-]{1,60}", re.ASCII)


@dataclass(frozen=True)
class Toolchain:
    name: str
    version: str
    source: str
    """The file that asks for this version."""
    lines: list[str]
    """The step as YAML. Its last line holds the version."""

    @property
    def step(self) -> list[str]:
        return [*self.lines[:-1], f"{self.lines[-1]} # from {self.source}"]


def setup_action(
    name: str, pin: str, versions: Iterable[tuple[str, str]], *inputs: str, publisher: str = "actions"
) -> Iterator[Toolchain]:
    """A use of PUBLISHER/setup-NAME for each plausible version, which comes after the file that names it.

    `inputs` must switch off the action's cache, or every branch would restore what this job had saved.
    """
    for source, version in versions:
        if _VERSION.fullmatch(version):
            given = [f"    {line}" for line in (*inputs, f"{name}-version: {json.dumps(version)}")]
            lines = [f"- uses: {publisher}/setup-{name}@{pin}", "  with:", *given]
            yield Toolchain(name.title(), version, source, lines)
