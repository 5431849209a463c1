"""Proves commits against one base. This is all of `proof/` that the loop calls."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from bot.core.config import GATES
from bot.core.critique import Counterexample
from bot.core.events import Event
from bot.core.masking import Mask
from bot.core.proof import Proof, Step
from bot.proof import blame
from bot.proof.base_runs import BaseRunner
from bot.proof.baseline import Baseline, Proposer
from bot.proof.browser.checker import BrowserChecker
from bot.proof.cases import CommandRun
from bot.proof.comparison import Side
from bot.proof.counterexamples import Trial, try_counterexample
from bot.proof.gate_runner import GateRunner
from bot.proof.guards import Guards
from bot.proof.pipeline import Candidate, ProofContext, ProofStep, ProofTools, run_steps
from bot.proof.recipe_book import RecipeBook
from bot.proof.scanner import Scanner
from bot.proof.sharing import Shared
from bot.proof.steps import STEPS, browser, evidence, guards, setup, tests
from bot.workspace import Workspace


class Prover:
    """An async context manager. Entering it starts the gates on the base."""

    def __init__(
        self,
        workspace: Workspace,
        *,
        base: str,
        start: str,
        mask: Mask,
        emit: Callable[[Event], object],
        by_person: bool = False,
        runs_gates: bool = True,
        cache: Path | None = None,
        logs: Path | None = None,
        book: RecipeBook | None = None,
        propose: Proposer | None = None,
    ) -> None:
        """The proof is against `base`. Guards pass over what `start`, where this run began, already held.

        `by_person` says that Ralph did not write the commits and won't publish them; see `Guards`.
        With a `book`, the workspace's other recipes are tried if need be, so nothing else may be using it.
        """
        self._workspace = workspace
        self._base = base
        self._start = start
        self._mask = Mask(mask.secrets | workspace.mask.secrets)
        self._emit = emit
        self._by_person = by_person
        self._runs_gates = runs_gates
        self._cache = cache
        self._logs = logs
        self._book = book
        self._propose = propose
        self._first_commits: dict[str, str] = {}
        self._told: set[tuple[str, str]] = set()
        self._closing = AsyncExitStack()

    async def __aenter__(self) -> Self:
        workspace, mask, closing = self._workspace, self._mask, self._closing
        switches = workspace.config.quality_gates
        is_on = self._runs_gates and switches.enabled
        off = [gate for gate in GATES if not (is_on and getattr(switches, gate))]
        logs = self._logs or Path(closing.enter_context(TemporaryDirectory()))
        base, runner = Side(workspace.repository, self._base), GateRunner(workspace, mask, logs)
        self.browser = BrowserChecker(workspace, base, mask, logs)
        closing.push_async_callback(self.browser.close)
        scanner = await closing.enter_async_context(Scanner())
        on_base = BaseRunner(runner, base, self._cache, self._warn, has_change=self._by_person)
        gates = [gate for gate in GATES if gate not in off]
        baseline = Baseline(workspace, on_base, base, gates, self._book, self._propose)
        self._tools = ProofTools(
            workspace=workspace,
            base=base,
            runner=runner,
            baseline=baseline,
            guards=Guards(workspace, [self._base, self._start], mask, scanner, by_person=self._by_person),
            browser=self.browser,
            commands=baseline.commands,
            switched_off=off,
            by_person=self._by_person,
            shared=Shared(),
        )
        closing.push_async_callback(self._tools.baseline.close)
        closing.push_async_callback(self._tools.shared.close)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._closing.aclose()

    async def ready(self) -> None:
        """Returns once set-up and each gate are known to run on the base. Raises `Halt` if one can't."""
        await self._tools.baseline.ready()

    async def recipe_tried(self) -> None:
        """Returns once set-up and the tests have ended on the base. Raises `Halt` if no recipe works."""
        await self._tools.baseline.chosen()

    @property
    def gates(self) -> list[str]:
        """The gates that are switched on and have a command, by their key under `commands`."""
        return list(self._tools.commands)

    async def on_base(self, gate: str) -> CommandRun:
        """The gate's run on the base. Raises `Halt` if it can't run there."""
        return await self._tools.baseline.of(gate)

    @property
    def failing_on_base(self) -> dict[str, list[str]]:
        """The gates that are known by now to fail on the base, each with its failing tests."""
        runs = {gate: self._tools.baseline.ended_run(gate) for gate in self.gates}
        return {
            gate: [case.id for case in run.red] for gate, run in runs.items() if run and not run.succeeded
        }

    async def why_not_run(self, gate: str) -> str | None:
        """Why a gate that was found, and not configured, is left out, if it is."""
        return await self._tools.baseline.why_not_run(gate)

    async def refuse_if_not_to_blame(self, step: Step) -> None:
        """Raises `Halt` if a gate that has failed would fail like that with any change. See `blame.py`."""
        await blame.refuse_if_not_to_blame(self._tools, step)

    async def guard(self, candidate: Candidate) -> Proof:
        """The guards alone. Raises `Unpublishable` for content that GitHub's API can't take."""
        return await self._proof(candidate, [guards.STEP], is_final=False)

    async def browse(self, candidate: Candidate) -> Proof:
        """The guards, set-up and the browser checks alone."""
        return await self._proof(candidate, [guards.STEP, browser.STEP], is_final=False)

    async def check(self, candidate: Candidate) -> Proof:
        """The quick check of unfinished work: no experiments, and `commands.test_fast` if there is one."""
        return await self._proof(candidate, STEPS, is_final=False)

    async def label(self, candidate: Candidate) -> Proof:
        """The guards, the tests and the evidence for each block, without mutants or the critic's word.

        Its steps make no events, since the whole proof has the last word on them.
        """
        steps = [guards.STEP, setup.STEP, tests.STEP, evidence.LABELS]
        return await self._proof(candidate, steps, is_final=True, tells=False)

    async def prove(self, candidate: Candidate) -> Proof:
        """The whole proof. What an earlier call has run on the same tree is not run again."""
        return await self._proof(candidate, STEPS, is_final=True)

    async def try_counterexample(self, commit: str, example: Counterexample) -> Trial:
        """Runs a critic's test file on the commit and, if it fails there, on the base."""
        tree = await self._workspace.repository.tree_of(commit)
        return await try_counterexample(self._tools, self._first_commits.setdefault(tree, commit), example)

    async def _proof(
        self, candidate: Candidate, steps: Sequence[ProofStep], *, is_final: bool, tells: bool = True
    ) -> Proof:
        tree = await self._workspace.repository.tree_of(candidate.commit)
        # The first commit that was seen with a tree stands for all, so that they share set-up and results.
        candidate = replace(candidate, commit=self._first_commits.setdefault(tree, candidate.commit))
        context = ProofContext(self._tools, candidate, is_final=is_final)
        results = await run_steps(steps, context, lambda step: self._tell(tree, step) if tells else None)
        proof = Proof(
            tree=tree,
            base=self._base,
            steps=[each.step for each in results],
            fail_to_pass=[name for each in results for name in each.fail_to_pass],
            failing_on_base=[name for each in results for name in each.failing_on_base],
            flaky=sorted({name for each in results for name in each.flaky}),
            blocks=[block for each in results for block in each.blocks],
            sandboxed=self._workspace.config.sandbox,
            machine_packages=self._workspace.shows_machine_packages,
            blocked_hosts=self._workspace.blocked_hosts,
            pages=[page for each in results for page in each.pages],
            pictures_in=next((each.pictures_in for each in results if each.pictures_in), None),
        )
        return self._mask.model(proof)

    def _warn(self, text: str) -> None:
        self._emit(Event(kind="status", text=text))

    def _tell(self, tree: str, step: Step) -> None:
        step = self._mask.model(step)
        if (news := (tree, step.model_dump_json())) not in self._told:
            self._told.add(news)
            self._emit(Event(kind="step", text=step.summary, step=step))
