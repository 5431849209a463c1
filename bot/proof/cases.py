"""Results by test, in one shape for every runner."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal

from bot.core.model import Model

CaseStatus = Literal["unfinished", "skipped", "passed", "failed", "unloaded"]
"""`unloaded` stands for a whole file or package. `unfinished` was found, but the run ended without it."""

_MISSING_NAME = re.compile(
    r"\b(ImportError|ModuleNotFoundError|NameError|ReferenceError)\b|\bhasattr\("
    r"|AttributeError: (?!'NoneType').* has no attribute"
    r"|is not a (function|constructor)|Cannot find (module|package)|does not provide an export"
)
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
    def complaint(self) -> list[str]:
        """The lines of its message that name an error, without what edits and chance change in them."""
        lines = re.findall(r"^E .*|^\S*(?:Error|Exception)\b.*", self.message, re.MULTILINE)
        return [re.sub(r":\d+|0x[0-9a-f]+", "", line) for line in lines]

    @property
    def headline(self) -> str:
        """The line of its message that says most."""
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

    @property
    def misses_a_name(self) -> bool:
        """Whether it failed only for want of code, which says nothing on what that code does."""
        return self.status == "unloaded" or bool(_MISSING_NAME.search(self.message))


class CommandRun(Model):
    """One run of one command."""

    command: str
    exit_code: int
    timed_out: bool = False
    seconds: float = 0
    log: str = ""
    known_runner: bool = False
    can_pick: bool = True
    """False for a runner that Ralph knows only by its JUnit file."""
    cases: dict[str, Case] = {}
    remarks: list[tuple[str, int | None, str]] | None = None
    """Path, line and text of what a tool found. None if the output was too long to tell."""

    @classmethod
    def unloaded(cls, command: str, log: str) -> "CommandRun":
        """A run that never began, since set-up failed."""
        return cls(command=command, exit_code=1, log=log).with_cases([])

    def with_cases(self, cases: Iterable[Case]) -> "CommandRun":
        found = by_id(cases)
        if not self.succeeded and not any(case.is_red for case in found.values()):
            found[WHOLE_SUITE] = Case(id=WHOLE_SUITE, status="unloaded", message=self.log[-2000:])
        return CommandRun(
            **{name: getattr(self, name) for name in CommandRun.model_fields} | {"cases": found}
        )

    def without(self, cases: Iterable[Case]) -> "CommandRun":
        """As if these failing tests had not been there."""
        ids = {case.id for case in cases}
        kept = (case for case in self.cases.values() if case.id not in ids)
        return self.but(exit_code=0).with_cases(kept)

    @property
    def succeeded(self) -> bool:
        return self.exit_code == 0 and not self.timed_out

    @property
    def ending(self) -> str:
        return "timed out" if self.timed_out else f"ended with exit code {self.exit_code}"

    @cached_property
    def tests(self) -> list[Case]:
        return [case for case in self.cases.values() if case.status != "unloaded"]

    @cached_property
    def passed(self) -> list[Case]:
        return [case for case in self.tests if case.status == "passed"]

    @cached_property
    def red(self) -> list[Case]:
        """The tests and files that failed, as far as the runner named them."""
        return [case for case in self.cases.values() if case.is_red and case.id != WHOLE_SUITE]

    @cached_property
    def families(self) -> dict[str, list[Case]]:
        families: dict[str, list[Case]] = {}
        for case in self.tests:
            families.setdefault(case.family, []).append(case)
        return families

    def find(self, case: Case, source: "CommandRun") -> Case | None:
        """How a test that `source` reported did here, or the file or package that kept it from loading."""
        if case.id in self.cases:
            return self.cases[case.id]
        # Parameters such as the time or an address give a test another id in each run, as can an edit.
        siblings = self.families.get(case.family, [])
        if siblings and len(siblings) >= len(source.families.get(case.family, [])):
            renamed = [sibling for sibling in siblings if sibling.id not in source.cases]
            return max(renamed, key=lambda other: (other.is_red, other.status == "passed"), default=None)
        for group in (case.id.partition("::")[0], case.path, WHOLE_SUITE):
            if (found := self.cases.get(group or "")) and found.status == "unloaded":
                return found
        return None

    def reached(self, case: Case, source: "CommandRun") -> bool:
        """Whether the run got as far as this test."""
        found = self.find(case, source)
        return found is not None and found.status != "unloaded"

    def passes(self, case: Case, source: "CommandRun") -> bool:
        found = self.find(case, source)
        return found is not None and found.status == "passed"

    def fails(self, case: Case, source: "CommandRun") -> bool:
        found = self.find(case, source)
        return found is not None and found.is_red


WHOLE_SUITE = "the test suite"
"""The id of an `unloaded` case when the command failed and no test explains that."""


Selection = Sequence[Case]
"""The tests that matter to a run. A runner that can't pick them runs more."""


def by_id(cases: Iterable[Case]) -> dict[str, Case]:
    """Of two results under one id, the worse stands."""
    rank = ["unfinished", "skipped", "passed", "failed", "unloaded"]
    found: dict[str, Case] = {}
    for case in cases:
        if case.id not in found or rank.index(case.status) > rank.index(found[case.id].status):
            found[case.id] = case
    return found
