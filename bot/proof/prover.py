"""The proof of a commit: which steps run, in what order, and only once for each tree."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, cast, get_args

from bot.core.events import Event
from bot.core.masking import Mask
from bot.core.proof import Finding, Proof, Step, StepName
from bot.proof import gates, scanner
from bot.proof.baseline import Baseline
from bot.proof.before import Evidence, FailsBefore, nothing_fails_before
from bot.proof.bench import GATES, Bench, Subject
from bot.proof.guards import Guards, refuse_oversized
from bot.proof.old_tests import OldTests
from bot.proof.reruns import Reruns
from bot.proof.sharing import Shared, end, together
from bot.proof.sides import Side, Sides
from bot.proof.wording import named
from bot.workspace import HostileTree, SetUpFailed, Workspace

_EXPERIMENTS: tuple[StepName, ...] = ("fails_before", "base_tests", "canary")


@dataclass
class _Shown:
    """What one line of inquiry adds to a proof."""

    steps: list[Step]
    fail_to_pass: list[str] = field(default_factory=list)
    failing_on_base: list[str] = field(default_factory=list)
    flaky: list[str] = field(default_factory=list)


class Prover:
    def __init__(
        self,
        workspace: Workspace,
        *,
        base: str,
        start: str,
        mask: Mask,
        emit: Callable[[Event], object],
        cache: Path | None = None,
        logs: Path | None = None,
    ) -> None:
        """The proof is against `base`. Guards pass over what `start`, where this run began, already held."""
        self._workspace = workspace
        self._repository = workspace.repository
        self._base = base
        self._mask = Mask(mask.secrets | workspace.mask.secrets)
        self._emit = emit
        self._cache = cache
        self._logs = logs
        self._guards = Guards(
            self._repository, [base, start], workspace.config.boundaries.never_touch, self._mask
        )
        self._old = Side(self._repository, base)
        self._shared = Shared()
        self._commits: dict[str, str] = {}
        self._told: set[tuple[str, str]] = set()
        self._closing = AsyncExitStack()

        switches, commands = workspace.config.quality_gates, workspace.commands
        self._off = {gate for gate in GATES if not (switches.enabled and getattr(switches, gate))}
        keys = [gate for gate in GATES if gate not in self._off]
        keys += ["test_fast"] if "test" in keys and commands.test_fast != commands.test else []
        self._commands: dict[str, str] = {key: command for key in keys if (command := getattr(commands, key))}

    async def __aenter__(self) -> Self:
        logs = self._logs or Path(self._closing.enter_context(TemporaryDirectory()))
        self._bench = Bench(self._workspace, self._mask, logs)
        self._baseline = Baseline(self._bench, self._base, self._commands, self._cache)
        self._warming = asyncio.create_task(scanner.warm())
        self._closing.push_async_callback(end, self._warming)
        self._closing.push_async_callback(self._baseline.close)
        self._closing.push_async_callback(self._shared.close)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._closing.aclose()

    async def ready(self) -> None:
        """Returns once set-up and each gate are known to run on the base. Raises `Halt` if one can't."""
        await self._baseline.ready()

    async def guard(self, commit: str) -> Step:
        """Raises `Unpublishable` for content that GitHub's API can't take."""
        tree, commit = await self._identify(commit)
        step = await self._shared.once(("guards", tree), lambda: self._guards.inspect(commit, self._warming))
        return self._tell(tree, step)

    async def check(self, commit: str) -> Proof:
        """Guards and gates only, with `commands.test_fast` if there is one."""
        return await self._proof(commit, thorough=False)

    async def prove(self, commit: str) -> Proof:
        return await self._proof(commit, thorough=True)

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

    async def _proof(self, commit: str, *, thorough: bool) -> Proof:
        tree, commit = await self._identify(commit)
        # The scanner is slow, so gates start beside it. Nothing of theirs is told unless the guards pass.
        inquiries = asyncio.create_task(self._inquire(tree, commit, thorough))
        try:
            guards = await self.guard(commit)
            shown = await inquiries if guards.status == "passed" else []
        finally:
            await end(inquiries)
        proof = Proof(
            tree=tree,
            base=self._base,
            steps=[guards, *sorted((step for each in shown for step in each.steps), key=_place)],
            fail_to_pass=[name for each in shown for name in each.fail_to_pass],
            failing_on_base=[name for each in shown for name in each.failing_on_base],
            flaky=sorted({name for each in shown for name in each.flaky}),
            sandboxed=self._workspace.sandboxed,
            blocked_hosts=self._workspace.blocked_hosts,
        )
        return self._mask.model(proof)

    async def _inquire(self, tree: str, commit: str, thorough: bool) -> list[_Shown]:
        async def told(work: Coroutine[Any, Any, _Shown]) -> _Shown:
            shown = await work
            if (await self.guard(commit)).status == "passed":
                for step in shown.steps:
                    self._tell(tree, step)
            return shown

        sides = await self._shared.once(("sides", tree), lambda: self._sides(commit))
        await self.ready()
        set_up = await told(self._shared.once(("setup", tree), lambda: self._set_up(commit)))
        if any(step.status == "failed" for step in set_up.steps):
            return [set_up]
        key = "test_fast" if not thorough and "test_fast" in self._commands else "test"
        work = [
            self._test_gate(key, sides),
            *(self._tool_gate(cast(StepName, gate), sides) for gate in GATES[1:]),
        ]
        if thorough:
            work.append(self._shared.once(("experiments", commit), lambda: self._experiments(sides)))
        return [set_up, *await together(*map(told, work))]

    async def _sides(self, commit: str) -> Sides:
        refuse_oversized(await self._guards.entries(commit))
        changed = await self._repository.changes(self._base, commit)
        return Sides(self._old, Side(self._repository, commit), (entry.path for entry in changed))

    async def _set_up(self, commit: str) -> _Shown:
        command = self._workspace.commands.setup
        if not command or not self._commands:
            return _Shown([])
        try:
            async with self._workspace.worktree(commit, exact=True):
                return _Shown(
                    [
                        Step(
                            name="setup",
                            status="passed",
                            summary="Set-up works on this tree.",
                            command=command,
                        )
                    ]
                )
        except (SetUpFailed, HostileTree) as failure:
            hosts = self._workspace.blocked_hosts
            fix = "It works on the base, so correct what the change did to it."
            fix += f" These hosts were blocked: {', '.join(hosts)}." if hosts else ""
            step = Step(
                name="setup",
                status="failed",
                summary=failure.reason,
                code="setup_failed",
                fix=fix,
                command=command,
                log=failure.log,
            )
            return _Shown([step])

    async def _tool_gate(self, name: StepName, sides: Sides) -> _Shown:
        if name in self._off:
            return _Shown([gates.switched_off(name)])
        if name not in self._commands:
            return _Shown([])
        return _Shown(
            [await self._shared.once((name, sides.new.commit), lambda: self._run_tool(name, sides))]
        )

    async def _run_tool(self, name: StepName, sides: Sides) -> Step:
        step = await self._judge_tool(name, sides, Subject(sides.new.commit))
        settings = await sides.wiring(name, self._commands[name]) if step.status == "passed" else {}
        overlay = await sides.new.with_files(sides.old, [], settings)
        if (
            overlay
            and (strict := await self._judge_tool(name, sides, Subject(sides.new.commit, overlay))).status
            != "passed"
        ):
            diffs = [
                Finding(
                    message=f"This changes the {name} gate.",
                    level="warning",
                    path=path,
                    diff=await sides.diff(path),
                )
                for path in settings
            ]
            update = {
                "status": "needs_review",
                "code": "gate_config_changed",
                "summary": f"It passes only with the change to {named(sorted(settings))}.",
                "fix": "Check that the gate is meant to be less strict.",
                "findings": diffs
                + [each.model_copy(update={"level": "warning"}) for each in strict.findings],
            }
            return strict.model_copy(update=update)
        return step

    async def _judge_tool(self, name: StepName, sides: Sides, subject: Subject) -> Step:
        run = await self._bench.gate(name, self._commands[name], subject)
        if run.succeeded:
            return gates.step_of(name, run, "passed", f"`{run.command}` passed.")
        if run.timed_out:
            return gates.timed_out(name, run)
        deleted = sides.changed - (await sides.new.entries()).keys()
        return gates.judge_tool(name, run, await self._baseline.of(name), deleted)

    async def _test_gate(self, key: str, sides: Sides) -> _Shown:
        if key not in self._commands:
            return _Shown([gates.switched_off("test") if "test" in self._off else gates.no_test_command()])
        step, reruns = await self._tested(key, sides)
        old = [case.id for case in reruns.baseline.red if reruns.gate.fails(case, reruns.baseline)]
        return _Shown([step], failing_on_base=old, flaky=list(reruns.flaky))

    async def _tested(self, key: str, sides: Sides) -> tuple[Step, Reruns]:
        async def test() -> tuple[Step, Reruns]:
            run = await self._bench.suite(self._commands[key], sides.new.commit)
            reruns = Reruns(self._bench, self._commands[key], sides, await self._baseline.of(key), run)
            return await gates.judge_tests(reruns), reruns

        return await self._shared.once((key, sides.new.commit), test)

    async def _experiments(self, sides: Sides) -> _Shown:
        if "test" not in self._commands:
            return _not_run("No test ran.")
        gate, reruns = await self._tested("test", sides)
        if gate.status == "failed":
            return _not_run("The test gate failed.")
        if not reruns.gate.known_runner:
            return _not_run("It needs results by test.")
        parts = await sides.parts((reruns.baseline, reruns.gate))
        before = asyncio.create_task(FailsBefore(reruns, parts).gather())
        try:
            old_tests = await OldTests(reruns, parts).judge()
            evidence: Evidence = await before
        finally:
            await end(before)
        canary = await reruns.verdict()
        if reruns.is_forged:
            return _Shown([*_not_run("The test results can't be believed.").steps[:2], canary])
        shown = [name for name in evidence.tests if name not in reruns.flaky]
        step = nothing_fails_before() if evidence.tests and not shown else evidence.step
        return _Shown([step, old_tests, canary], fail_to_pass=shown, flaky=list(reruns.flaky))


def _not_run(why: str) -> _Shown:
    return _Shown([Step(name=name, status="not_run", summary=why) for name in _EXPERIMENTS])


def _place(step: Step) -> int:
    return get_args(StepName).index(step.name)
