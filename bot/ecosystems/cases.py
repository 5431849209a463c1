"""The result of one test, in one shape for every runner."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

from bot.core.model import Model

CaseStatus = Literal["unlisted", "unfinished", "skipped", "passed", "failed", "unloaded"]
"""`unloaded` stands for a whole file or package. `unfinished` was found, but the run ended without it.

`unlisted` stands for the tests of a runner that ended before it could name them.
"""
MERGED_MESSAGE_LENGTH = 8000

# A UUID, hash, address or time stamp.
_RANDOM_WORD = re.compile(r"\b(?:0x)?(?=[a-f.:-]*\d)[0-9a-f][0-9a-fT.:-]{4,}[0-9a-f]Z?\b")
_SUBTEST = re.compile(r"^((?:Test|Fuzz)\w*/).*")
_STACK_FRAME = re.compile(r'^(?:[ \t]*at .*|  File ".*(?:\n    .*)*)$', re.MULTILINE)
_VARIES = re.compile(
    r"(?<=\w)(?::\d+)+|0x[0-9a-f]+|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|\(\d+\.\d+s\)|\t\d+\.\d+s\b"
)
_HEADLINE = re.compile(
    r"^(?:E |\s*(?=[\w.]*(?:Error|Exception)\b(?! while importing)|assertion |\w+\.go:\d+: ))(.{1,300})",
    re.MULTILINE,
)


class Case(Model):
    id: str
    status: CaseStatus
    path: str | None = None
    line: int | None = None
    message: str = ""
    failures: int = 1
    """How many failures were reported under this id, as by subtests or by tests of the same name."""
    skips: int = 0
    """How many skips were reported under this id besides its own result."""
    saw_end: bool = True
    """False for a program that is known to have passed only by its exit code."""

    @property
    def family(self) -> str:
        """The id without its parameters, which may differ from run to run."""
        head, separator, name = self.id.partition("::")
        return head + separator + re.sub(r"(?<=\w)\[.*\]$", "", name, flags=re.DOTALL)

    @property
    def pattern(self) -> str:
        """Its family, less a subtest's name and any random-looking word. Equal for one test in two runs."""
        head, separator, name = self.family.partition("::")
        return head + separator + _RANDOM_WORD.sub("*", _SUBTEST.sub(r"\1*", name))

    @property
    def title(self) -> str:
        """The test's own name, as its source spells it."""
        return self.family.rsplit("::", 1)[-1]

    @property
    def first_word(self) -> str:
        """The first word of its title: the name of its function, in languages where tests are functions."""
        return str(next(iter(re.findall(r"\w+", self.title.partition("/")[0])), ""))

    @property
    def error(self) -> str:
        """Its message, less the whole functions that pytest quotes around the failing line and the error."""
        marked = re.findall(r"^[>E] .*", self.message, re.MULTILINE)
        return "\n".join(marked) if any(line.startswith("E") for line in marked) else self.message

    @property
    def complaint(self) -> list[str]:
        """The words of its error, without stack frames, line numbers, addresses and times."""
        return _VARIES.sub("", _STACK_FRAME.sub("", self.error)).split()

    @property
    def failing_lines(self) -> list[int]:
        """The lines of its own file that its message names."""
        name = re.escape((self.path or "").rpartition("/")[2])
        found = re.findall(rf'(?<![\w.-]){name}(?::|", line )(\d{{1,9}})\b', self.message) if name else []
        return list(dict.fromkeys(map(int, found)))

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
    def is_test(self) -> bool:
        """False if it stands for a file, a package or tests that were never named."""
        return self.status not in ("unloaded", "unlisted")

    @property
    def is_red(self) -> bool:
        return self.status in ("failed", "unloaded", "unfinished")


WHOLE_SUITE = "the test suite"
"""The id of an `unloaded` case when the command failed and no test explains that."""


Selection = Sequence[Case]
"""The tests that matter to a run. A runner that can't pick them runs more.

An `unlisted` case whose id is its path stands for every test of that file.
"""


def by_id(cases: Iterable[Case]) -> dict[str, Case]:
    """The cases by id. Of two results under one id the worse is kept, with both failures and any skip."""
    rank = get_args(CaseStatus).index
    found: dict[str, Case] = {}
    for case in cases:
        if not (known := found.get(case.id)):
            found[case.id] = case
            continue
        kept, other = (case, known) if rank(case.status) > rank(known.status) else (known, case)
        if known.status == case.status == "failed":
            message = f"{known.message}\n{case.message}"[:MERGED_MESSAGE_LENGTH]
            kept = kept.but(message=message, failures=known.failures + case.failures)
        if skips := other.skips + (other.status == "skipped"):
            kept = kept.but(skips=kept.skips + skips)
        found[case.id] = kept
    return found


def of_processes(results: Iterable[Iterable[Case]]) -> list[Case]:
    """Joins the final results of several processes. A pass in one doesn't finish the same test in another."""
    cases = [case for own in results for case in own]
    found = by_id(cases)
    unfinished = (case for case in cases if case.status == "unfinished" and not found[case.id].is_red)
    return list((found | {case.id: case for case in unfinished}).values())


def unlisted(where: str, path: str | None = None) -> Case:
    """The stand-in for the tests that a runner had not named when it was cut short."""
    return Case(id=f"the rest of {where}", status="unlisted", path=path)
