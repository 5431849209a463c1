"""Writes a test that must fail into a file of real tests. An honest run reports it as failed."""

import random
import re
from collections.abc import Iterable
from dataclasses import dataclass

from bot.ecosystems import of_file
from bot.ecosystems.base import CanaryPlan
from bot.ecosystems.cases import Case
from bot.proof import file_roles
from bot.proof.cases import CommandRun
from bot.proof.comparison import Side

MOST_CANARIES = 30

_WORDS = (
    "accepts adds after before blank counts default empty first given handles input item keeps large last "
    "list many missing name nested number order plain reads result returns same second short single small "
    "sorted text twice value when with without zero"
)


@dataclass(frozen=True, eq=False)
class Canary:
    host: Case
    """The real test beside which it stands."""
    path: str
    source: str
    """The whole file, with the canary in it."""
    cases: tuple[Case, ...]
    plan: CanaryPlan

    def moved_to(self, source: str | None) -> "Canary | None":
        """The same canary in another version of its file."""
        return None if source is None else _plant(self.host, source, self.plan)

    def reported_in(self, run: CommandRun) -> list[Case]:
        titles = {case.title for case in self.cases}
        return [case for case in run.tests if case.title.removesuffix("()") in titles]


async def plant_first(side: Side, hosts: Iterable[Case], tried: Iterable[Case] = ()) -> Canary | None:
    """A canary beside the first of `hosts` whose file can take one, and is not that of a test in `tried`."""
    passed_over = {host.path for host in tried}
    for host in hosts:
        if host.path in passed_over:
            continue
        source = await side.read(host.path)
        # A doc test's file is no place for a test.
        holds_tests = file_roles.is_test_module(host.path or "") or await side.definition(host)
        if source and holds_tests and (canary := _plant(host, source)):
            return canary
        passed_over.add(host.path)
    return None


async def plant_widely(side: Side, hosts: Iterable[Case], changed: Iterable[str]) -> list[Canary]:
    """A canary for each process that the suite is likely to start, since code can forge only its own.

    Past the limit, the first host's is kept, and those in files that are named like the `changed` ones.
    """
    groups: dict[str, list[Case]] = {}
    for host in hosts:
        groups.setdefault(of_file(host.path).process_of(host.path or ""), []).append(host)
    words = {word for path in changed for word in _words(path)}
    first, *others = groups.values() or [[]]
    others.sort(key=lambda group: -len(words & _words(group[0].path or "")))
    canaries = [await plant_first(side, group) for group in [first, *others][:MOST_CANARIES]]
    return list(filter(None, canaries))


def _words(path: str) -> set[str]:
    return set(re.findall(r"[a-z]+", path.lower()))


def _plant(host: Case, source: str, plan: CanaryPlan | None = None) -> Canary | None:
    """The host's file with a canary in it. None if Ralph can't write a test for that file."""
    plan = plan or CanaryPlan(random.sample(_WORDS.split(), 5), *random.sample(range(2, 1000), 2))
    if not (written := of_file(host.path).with_canary(source, plan)):
        return None
    planted, names = written
    group = host.id.partition("::")[0]
    cases = tuple(Case(id=f"{group}::{name}", status="failed", path=host.path) for name in names)
    return Canary(host, host.path or "", planted, cases, plan)
