"""The result of one test, in one shape for every runner."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from bot.core.model import Model

CaseStatus = Literal["unfinished", "skipped", "passed", "failed", "unloaded"]
"""`unloaded` stands for a whole file or package. `unfinished` was found, but the run ended without it."""

_HEADLINE = re.compile(
    r"^(?:E |\s*(?=[\w.]*(?:Error|Exception)\b|assertion |\w+\.go:\d+: ))(.{1,300})", re.MULTILINE
)


class Case(Model):
    id: str
    status: CaseStatus
    path: str | None = None
    line: int | None = None
    message: str = ""

    @property
    def family(self) -> str:
        """The id without its parameters, which may differ from run to run."""
        head, separator, name = self.id.partition("::")
        return head + separator + re.sub(r"(?<=\w)\[.*\]$", "", name, flags=re.DOTALL)

    @property
    def title(self) -> str:
        """The test's own name, as its source spells it."""
        return self.family.rsplit("::", 1)[-1]

    @property
    def first_word(self) -> str:
        """The first word of its title: the name of its function, in languages where tests are functions."""
        return str(next(iter(re.findall(r"\w+", self.title.partition("/")[0])), ""))

    @property
    def complaint(self) -> list[str]:
        """The lines of its message that name an error, without line numbers and addresses."""
        lines = re.findall(r"^E .*|^\S*(?:Error|Exception)\b.*", self.message, re.MULTILINE)
        return [re.sub(r":\d+|0x[0-9a-f]+", "", line) for line in lines]

    @property
    def headline(self) -> str:
        """The line of its message that names the error, or else the first."""
        found = _HEADLINE.search(self.message)
        return (found[1] if found else self.message.strip().partition("\n")[0][:300]).strip()

    @property
    def account(self) -> str:
        """Its message, led by its headline: a report may show no more than that."""
        is_led = self.message.lstrip().startswith(self.headline)
        return self.message if is_led else f"{self.headline}\n\n{self.message}"

    @property
    def is_red(self) -> bool:
        return self.status in ("failed", "unloaded", "unfinished")


WHOLE_SUITE = "the test suite"
"""The id of an `unloaded` case when the command failed and no test explains that."""


Selection = Sequence[Case]
"""The tests that matter to a run. A runner that can't pick them runs more."""


def by_id(cases: Iterable[Case]) -> dict[str, Case]:
    """The cases by id. Of two results under one id, the worse is kept."""
    rank = ["unfinished", "skipped", "passed", "failed", "unloaded"]
    found: dict[str, Case] = {}
    for case in cases:
        if case.id not in found or rank.index(case.status) > rank.index(found[case.id].status):
            found[case.id] = case
    return found
