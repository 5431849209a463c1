"""One run of a command, with its results by test."""

from collections.abc import Iterable
from functools import cached_property

from bot.core.model import Model
from bot.ecosystems.cases import WHOLE_SUITE, Case, by_id


class CommandRun(Model):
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
        """This run, as it would have been without these failing tests."""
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
