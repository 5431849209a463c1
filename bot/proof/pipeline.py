"""What a step of the proof is, what it is given, and how a list of steps is run on one commit."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from bot.core.browser import Page, RequestedCheck
from bot.core.concurrency import cancel_all, together
from bot.core.proof import Block, Step
from bot.proof.baseline import Baseline
from bot.proof.browser.checker import BrowserChecker
from bot.proof.comparison import Comparison, Side
from bot.proof.gate_runner import GateRunner
from bot.proof.guards import Guards
from bot.proof.packages import Packages
from bot.proof.sharing import Shared
from bot.workspace import Workspace

T = TypeVar("T")


@dataclass(frozen=True)
class Candidate:
    """A commit to be proven, with what is known about it besides its files."""

    commit: str
    checks: Sequence[RequestedCheck] = ()
    """The browser checks that it has to pass."""
    submodules_left_out: Sequence[str] = ()
    ignored_left_out: Sequence[str] = ()
    """What the agent made but the commit can't hold: changes to submodules, and ignored files."""
    keeps_behaviour: Callable[[], Awaitable[str | None]] | None = None
    """Gives a sentence on who says that no behaviour is meant to change, if anyone does."""
    block_keeps_behaviour: Callable[[Block], Awaitable[str | None]] | None = None
    """The same for one block that tests execute and don't need."""
    awaits_proof: bool = False
    """Whether its whole proof is under way too. A quick check then shares that run of all tests."""


@dataclass(frozen=True)
class StepResult:
    """A step's final result, with what it adds to the proof as a whole."""

    step: Step
    fail_to_pass: Sequence[str] = ()
    failing_on_base: Sequence[str] = ()
    flaky: Sequence[str] = ()
    blocks: Sequence[Block] = ()
    pages: Sequence[Page] = ()
    pictures_in: str | None = None


@dataclass(frozen=True)
class ProofStep:
    """One question about a commit. `run` gives None if the question doesn't arise, as with no linter."""

    name: str
    title: str
    run: Callable[["ProofContext"], Coroutine[Any, Any, StepResult | None]]
    needs: Sequence["ProofStep"] = ()
    """The steps that it waits for. If one of them fails, this one is left out."""
    final_only: bool = False
    """Whether it is left out of the quick check of work that is not finished."""


@dataclass(frozen=True, kw_only=True)
class ProofTools:
    """What all proofs against one base share."""

    workspace: Workspace
    base: Side
    runner: GateRunner
    baseline: Baseline
    guards: Guards
    browser: BrowserChecker
    commands: Mapping[str, str]
    """The commands of the gates that are switched on, by their key in the config."""
    switched_off: Sequence[str]
    by_person: bool
    """Whether the change is a person's, so that no agent waits for feedback."""
    shared: Shared


class ProofContext:
    """What the steps of one proof are given."""

    def __init__(self, tools: ProofTools, candidate: Candidate, *, is_final: bool) -> None:
        self.tools = tools
        self.candidate = candidate
        self.is_final = is_final
        self._results = Shared()

    async def once(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Does the work once for this commit, however many steps and proofs ask for it."""
        return await self.tools.shared.once((self.candidate.commit, key), work)

    async def comparison(self) -> Comparison:
        async def compare() -> Comparison:
            repository, commit = self.tools.workspace.repository, self.candidate.commit
            changed = await repository.changes(self.tools.base.commit, commit)
            return Comparison(self.tools.base, Side(repository, commit), (entry.path for entry in changed))

        return await self.once("comparison", compare)

    async def packages(self) -> Packages:
        repository = self.tools.workspace.repository
        return await self.once("packages", lambda: Packages.at(repository, self.candidate.commit))

    async def result(self, step: ProofStep) -> StepResult | None:
        """Runs the step, unless it has run already. A step calls this to read another's result."""
        return await self._results.once(step.name, lambda: self._run(step))

    async def has_failed(self, step: ProofStep) -> bool:
        result = await self.result(step)
        return result is not None and result.step.status == "failed"

    async def _run(self, step: ProofStep) -> StepResult | None:
        if (step.final_only and not self.is_final) or any([await self.has_failed(s) for s in step.needs]):
            return None
        result = await step.run(self)
        return result and replace(result, step=result.step.but(title=step.title))


async def run_steps(
    steps: Sequence[ProofStep], context: ProofContext, tell: Callable[[Step], None]
) -> list[StepResult]:
    """Runs all steps at once, and tells each result as it comes.

    The first step decides whether anything may be said of the commit: if it fails, the others are dropped,
    since their output could show a secret that it has found.
    """

    async def told(step: ProofStep) -> StepResult | None:
        result = await context.result(step)
        if result and not await context.has_failed(steps[0]):
            tell(result.step)
        return result

    async def tell_others() -> list[StepResult | None]:
        return await together(*map(told, steps[1:]))

    others = asyncio.create_task(tell_others())
    try:
        if first := await context.result(steps[0]):
            tell(first.step)
        results = [first] if await context.has_failed(steps[0]) else [first, *await others]
    finally:
        await cancel_all(others)
    return [result for result in results if result]
