"""The proof of a commit: which steps run, in what order, and only once for each tree."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, get_args

from bot.core.concurrency import cancel_all, together
from bot.core.events import Event
from bot.core.masking import Mask
from bot.core.pictures import Asked
from bot.core.proof import Proof, Step, StepName
from bot.proof import gates
from bot.proof.baseline import Baseline
from bot.proof.browser.checker import BrowserChecker, BrowserResult
from bot.proof.browser.judging import awaits_browser, with_evidence
from bot.proof.cases import CommandRun
from bot.proof.comparison import Comparison, Side
from bot.proof.gate_runner import GATES, GateRunner
from bot.proof.guards import Guards, refuse_oversized
from bot.proof.scanner import Scanner
from bot.proof.sharing import Shared
from bot.proof.trial import PartOfProof, Trial
from bot.workspace import Workspace


class Prover:
    def __init__(
        self,
        workspace: Workspace,
        *,
        base: str,
        start: str,
        mask: Mask,
        emit: Callable[[Event], object],
        request: str = "",
        cache: Path | None = None,
        logs: Path | None = None,
    ) -> None:
        """The proof is against `base`. Guards pass over what `start`, where this run began, already held.

        `request` is the text of what was asked for, which may be to mend tests that don't load on the base.
        """
        self._workspace = workspace
        self._repository = workspace.repository
        self._base = base
        self._mask = Mask(mask.secrets | workspace.mask.secrets)
        self._emit = emit
        self._request = request
        self._cache = cache
        self._logs = logs
        self.scanner = Scanner()
        self._guards = Guards(
            self._repository, [base, start], workspace.config.boundaries.never_touch, self._mask, self.scanner
        )
        self._old = Side(self._repository, base)
        self._shared = Shared()
        self._commits: dict[str, str] = {}
        self._told: set[tuple[str, str]] = set()
        self._closing = AsyncExitStack()

        switches, commands = workspace.config.quality_gates, workspace.commands
        self._off = [gate for gate in GATES if not (switches.enabled and getattr(switches, gate))]
        keys = ["test_fast"] if "test" not in self._off and commands.test_fast != commands.test else []
        keys += [gate for gate in GATES if gate not in self._off]
        self._commands: dict[str, str] = {key: command for key in keys if (command := getattr(commands, key))}

    async def __aenter__(self) -> Self:
        logs = self._logs or Path(self._closing.enter_context(TemporaryDirectory()))
        self._bench = GateRunner(self._workspace, self._mask, logs)
        self._baseline = Baseline(self._bench, self._base, self._commands, self._request, self._cache)
        self.browser = BrowserChecker(self._workspace, self._old, self._mask, logs)
        self._closing.push_async_callback(self.browser.close)
        await self._closing.enter_async_context(self.scanner)
        self._closing.push_async_callback(self._baseline.close)
        self._closing.push_async_callback(self._shared.close)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._closing.aclose()

    async def ready(self) -> None:
        """Returns once set-up and each gate are known to run on the base. Raises `Halt` if one can't."""
        self.scanner.stand_by()  # set-up and the baseline leave a processor free
        await self._baseline.ready()

    @property
    def gates(self) -> list[str]:
        """Those that are switched on and have a command, by their key under `commands`."""
        return list(self._commands)

    async def on_base(self, gate: str) -> CommandRun:
        """Raises `Halt` if it can't run there."""
        return await self._baseline.of(gate)

    async def guard(self, commit: str) -> Step:
        """Raises `Unpublishable` for content that GitHub's API can't take."""
        tree, commit = await self._identify(commit)
        step = await self._shared.once(("guards", tree), lambda: self._guards.inspect(commit))
        return self._tell(tree, step)

    async def guard_ahead(self, commit: str) -> None:
        """Tells nothing. A later commit that has the same files need not wait for their scan."""
        await self._guards.inspect(commit)

    async def check(self, commit: str, checks: Sequence[Asked] = ()) -> Proof:
        """Guards, gates and browser checks only, with `commands.test_fast` if there is one."""
        return await self._proof(commit, checks, thorough=False)

    async def prove(self, commit: str, checks: Sequence[Asked] = ()) -> Proof:
        return await self._proof(commit, checks, thorough=True)

    async def browse(self, commit: str, checks: Sequence[Asked]) -> BrowserResult:
        return await self.browser.examine((await self._identify(commit))[1], checks)

    async def _identify(self, commit: str) -> tuple[str, str]:
        """The tree, and the first commit that was seen with it, whose set-up and results serve all."""
        tree = await self._shared.once(("tree", commit), lambda: self._repository.tree_of(commit))
        return tree, self._commits.setdefault(tree, commit)

    def _tell(self, tree: str, step: Step) -> Step:
        step = self._mask.model(step)
        if (news := (tree, step.model_dump_json())) not in self._told:
            self._told.add(news)
            self._emit(Event(kind="step", text=step.summary, step=step))
        return step

    async def _proof(self, commit: str, checks: Sequence[Asked], *, thorough: bool) -> Proof:
        tree, commit = await self._identify(commit)
        # The scanner is slow, so gates start beside it. Nothing of theirs is told unless the guards pass.
        running = asyncio.create_task(self._run_steps(tree, commit, checks, thorough))
        try:
            guards = await self.guard(commit)
            shown = await running if guards.status == "passed" else []
        finally:
            await cancel_all(running)
        proof = Proof(
            tree=tree,
            base=self._base,
            steps=[guards, *sorted((step for each in shown for step in each.steps), key=_place)],
            fail_to_pass=[name for each in shown for name in each.fail_to_pass],
            failing_on_base=[name for each in shown for name in each.failing_on_base],
            flaky=sorted({name for each in shown for name in each.flaky}),
            sandboxed=self._workspace.config.sandbox,
            blocked_hosts=self._workspace.blocked_hosts,
        )
        if checks and any(step.name == "browser" for step in proof.steps):
            seen = await self.browse(commit, checks)
            proof = with_evidence(proof.but(pages=seen.pages, pictures_in=seen.pictures_in))
            for step in proof.steps:
                self._tell(tree, step)
        return self._mask.model(proof)

    async def _run_steps(
        self, tree: str, commit: str, checks: Sequence[Asked], thorough: bool
    ) -> list[PartOfProof]:
        async def in_browser() -> PartOfProof:
            return PartOfProof([(await self.browse(commit, checks)).step])

        async def told(work: Callable[[], Awaitable[PartOfProof]]) -> PartOfProof:
            shown = await work()
            if (await self.guard(commit)).status == "passed":
                for step in shown.steps:
                    if not (checks and awaits_browser(step)):
                        self._tell(tree, step)
            return shown

        trial = await self._shared.once(("trial", tree), lambda: self._trial(commit))
        await self._baseline.ready()
        if any(step.status == "failed" for step in (await trial.set_up()).steps):
            return [await told(trial.set_up)]
        work: list[Callable[[], Awaitable[PartOfProof]]] = [trial.set_up, self._absent_gates]
        work += [partial(trial.tool_gate, gate) for gate in GATES[1:] if gate in self._commands]
        if (
            key := "test_fast" if not thorough and "test_fast" in self._commands else "test"
        ) in self._commands:
            work.append(partial(trial.test_gate, key))
        if thorough:
            work.append(trial.experiments)
        if checks:
            work.append(in_browser)
        return await together(*map(told, work))

    async def _trial(self, commit: str) -> Trial:
        refuse_oversized(await self._guards.entries(commit))
        changed = await self._repository.changes(self._base, commit)
        sides = Comparison(self._old, Side(self._repository, commit), (entry.path for entry in changed))
        return Trial(self._bench, self._baseline, self._commands, sides)

    async def _absent_gates(self) -> PartOfProof:
        steps = [gates.switched_off(gate) for gate in self._off]
        if "test" not in self._off and "test" not in self._commands:
            steps.append(gates.no_test_command())
        return PartOfProof(steps)


def _place(step: Step) -> int:
    return get_args(StepName).index(step.name)
