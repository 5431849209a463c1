"""The steps that run on one tree. Each runs once, however many proofs of that tree are asked for."""

import asyncio
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, field

from bot.core.concurrency import cancel_all
from bot.core.proof import Step, StepName
from bot.core.reasons import Reason
from bot.proof import gates, tool_gates
from bot.proof.baseline import Baseline
from bot.proof.before import FailsBefore, nothing_fails_before
from bot.proof.comparison import Comparison
from bot.proof.gate_runner import GateRunner
from bot.proof.old_tests import OldTests
from bot.proof.reruns import CanaryRun, Reruns
from bot.proof.sharing import Shared
from bot.workspace import HostileTree, SetUpFailed

EXPERIMENTS: tuple[StepName, ...] = ("fails_before", "base_tests", "canary")


@dataclass
class PartOfProof:
    """Some steps, and the tests that they found worth naming."""

    steps: list[Step]
    fail_to_pass: list[str] = field(default_factory=list)
    failing_on_base: list[str] = field(default_factory=list)
    flaky: list[str] = field(default_factory=list)


class Trial:
    def __init__(
        self, bench: GateRunner, baseline: Baseline, commands: Mapping[str, str], sides: Comparison
    ) -> None:
        """`commands` are those of the gates that are on, by their key in the config."""
        self._bench = bench
        self._baseline = baseline
        self._commands = commands
        self._sides = sides
        self._shared = Shared()

    async def set_up(self) -> PartOfProof:
        return await self._shared.once("setup", self._set_up)

    async def tool_gate(self, name: StepName) -> PartOfProof:
        gate = tool_gates.ToolGate(name, self._commands[name], self._bench, self._baseline, self._sides)
        return PartOfProof([await self._shared.once(name, gate.judge)])

    async def test_gate(self, key: str) -> PartOfProof:
        step, reruns = await self._tested(key)
        old = [case.id for case in reruns.baseline.red if reruns.gate.fails(case, reruns.baseline)]
        return PartOfProof([step], failing_on_base=old, flaky=list(reruns.flaky))

    async def experiments(self) -> PartOfProof:
        return await self._shared.once("experiments", self._experiments)

    async def _set_up(self) -> PartOfProof:
        workspace = self._bench.workspace
        if not workspace.commands.setup or not self._commands:
            return PartOfProof([])
        step = Step(
            name="setup",
            status="passed",
            summary="Set-up works on this tree.",
            command=workspace.commands.setup,
        )
        try:
            await workspace.set_up(self._sides.new.commit)
            return PartOfProof([step])
        except (SetUpFailed, HostileTree) as failure:
            fix = "It works on the base, so correct what the change did to it."
            if hosts := workspace.blocked_hosts:
                fix += f" These hosts were blocked: {', '.join(hosts)}."
            return PartOfProof(
                [
                    step.but(
                        status="failed",
                        summary=failure.ending.reason,
                        code=Reason.SETUP_FAILED,
                        fix=fix,
                        log=failure.ending.log,
                    )
                ]
            )

    async def _tested(self, key: str) -> tuple[Step, Reruns]:
        async def test() -> tuple[Step, Reruns]:
            run = await self._bench.suite(self._commands[key], self._sides.new.commit)
            reruns = Reruns(self._bench, self._sides, await self._baseline.of(key), run)
            return await gates.judge_tests(reruns), reruns

        return await self._shared.once(key, test)

    async def _experiments(self) -> PartOfProof:
        if "test" not in self._commands:
            return PartOfProof(_not_run("No test ran."))
        early = asyncio.create_task(self._head_start())
        try:
            return await self._after_the_gate(early)
        finally:
            await cancel_all(early)

    async def _head_start(self) -> CanaryRun | None:
        """The base's tests take as long as the gate, so they start beside it, guessing at its results."""
        baseline = await self._baseline.of("test")
        workspace = self._bench.workspace
        # Without a sandbox, or with shared services, two suites have to take turns.
        if (
            not workspace.sandbox.runs_may_overlap
            or workspace.config.network.ports
            or not baseline.known_runner
        ):
            return None
        guess = Reruns(self._bench, self._sides, baseline, gate=baseline)
        return await OldTests(guess, await self._sides.parts(baseline, baseline)).head_start()

    async def _after_the_gate(self, early: Awaitable[CanaryRun | None]) -> PartOfProof:
        gate, reruns = await self._tested("test")
        if gate.status == "failed":
            return PartOfProof(_not_run("Not run, since the tests failed."))
        if not reruns.gate.known_runner:
            return PartOfProof(_not_run("It needs results by test."))
        parts = await self._sides.parts(reruns.baseline, reruns.gate)
        before = asyncio.create_task(FailsBefore(reruns, parts).gather())
        try:
            old_tests = await OldTests(reruns, parts).judge(await early)
            evidence = await before
        finally:
            await cancel_all(before)
        canary = await reruns.verdict()
        if reruns.is_forged:
            return PartOfProof([*_not_run("The test results can't be believed.")[:-1], canary])
        # The base's own tests ran meanwhile, and may have shown a witness to be flaky.
        witnesses = [name for name in evidence.tests if name not in reruns.flaky]
        step = nothing_fails_before() if evidence.tests and not witnesses else evidence.step
        return PartOfProof([step, old_tests, canary], fail_to_pass=witnesses, flaky=list(reruns.flaky))


def _not_run(why: str) -> list[Step]:
    return [Step(name=name, status="not_run", summary=why) for name in EXPERIMENTS]
