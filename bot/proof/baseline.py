"""The gates on the base commit: which recipe makes them run, and what already fails.

Recipes are tried in order. The run of the tests under the one that is kept is the baseline.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from typing import NamedTuple

from bot.core.concurrency import cancel_all, together
from bot.core.config import CONFIG_PATH
from bot.core.ending import Ending
from bot.core.errors import Halt
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.text import count
from bot.ecosystems.finding.statements import LEAST
from bot.proof import file_roles
from bot.proof.base_faults import BaseFault, runs_few_files
from bot.proof.base_runs import BaseRun, BaseRunner
from bot.proof.cases import CommandRun
from bot.proof.comparison import Side
from bot.proof.missing_dependencies import lacks_package
from bot.proof.recipe_book import RecipeBook
from bot.proof.services import NO_ANSWER, ServiceMissing, advice
from bot.workspace import SetUpFailed, Workspace
from bot.workspace.context import PROPOSED
from bot.workspace.detection import Detection

SHOWN_LOG = 8000


class FailedRecipe(NamedTuple):
    recipe: Detection
    ending: Ending


Proposer = Callable[[Sequence[FailedRecipe]], Awaitable[Detection | None]]
"""Gives one more recipe to try when all have failed, or None."""


class Baseline:
    def __init__(
        self,
        workspace: Workspace,
        runner: BaseRunner,
        base: Side,
        gates: Sequence[str],
        book: RecipeBook | None,
        propose: Proposer | None = None,
    ) -> None:
        """`gates` are those switched on. With no `book`, only the workspace's present recipe is tried."""
        self.commands: dict[str, str] = {}
        """The gates' commands by their key in the config. They are final once `ready` has returned."""
        self._workspace = workspace
        self._runner = runner
        self._base = base
        self._gates = gates
        self._book = book
        self._propose = propose
        self._runs: dict[str, asyncio.Task[BaseRun]] = {}
        self._working: dict[str, asyncio.Event] = {}
        self._failed: list[FailedRecipe] = []
        self._has_lacked_package = False
        self._is_final = asyncio.Event()
        self._choosing = asyncio.create_task(self._choose())
        self._choosing.add_done_callback(lambda _: self._is_final.set())

    async def close(self) -> None:
        await cancel_all(self._choosing)
        await cancel_all(*self._runs.values())

    async def ready(self) -> None:
        """Returns once the tests and each configured gate are known to run. Raises `Halt` if one can't."""
        await self._is_final.wait()
        if self._choosing.done():
            self._choosing.result()
        await together(*(self._ready(key) for key in self._runs if key != "test" and self._is_required(key)))

    async def chosen(self) -> None:
        await asyncio.shield(self._choosing)

    async def of(self, key: str) -> CommandRun:
        """A command's run on the base. Raises `Halt` if the tests or a configured gate can't run there."""
        run, fault = await self._result(key)
        if fault and fault.weight == "fatal" and self._is_required(key):
            raise self._refusal(key, run, fault)
        return run

    def ended_run(self, key: str) -> CommandRun | None:
        """A command's run on the base, if that has ended by now."""
        task = self._runs.get(key)
        return (
            task.result().run if task and task.done() and not (task.cancelled() or task.exception()) else None
        )

    async def why_not_run(self, key: str) -> str | None:
        """For a gate that was found and not configured: why it can't run here, if it can't."""
        run, fault = await self._result(key)
        if not fault or self._is_required(key):
            return None
        return f"`{run.command}` can't run here: on the base it {fault.cause}."

    async def refuse_if_not_mended(self, key: str, run: CommandRun) -> None:
        """Raises `Halt` if the tests can't start on the base, nor for the same cause in this later run."""
        before, fault = await self._result(key)
        if fault and fault.weight == "mendable":
            now = await self._runner.fault_of(key, run, self._base)
            if now and now.weight != "harmless" and now.error == fault.error:
                raise (
                    await self._blocked(self._failed) if key == "test" else self._refusal(key, before, fault)
                )

    async def _result(self, key: str) -> BaseRun:
        await self._is_final.wait()
        if key == "test" or self._choosing.done():
            await self.chosen()
        if key not in self._runs:
            self._start_gate(key, self._working[key])
        return await asyncio.shield(self._runs[key])

    async def _ready(self, key: str) -> None:
        await self._working[key].wait()
        if self._runs[key].done():
            await self.of(key)

    def _is_required(self, key: str) -> bool:
        return key.startswith("test") or bool(getattr(self._workspace.config.commands, key))

    async def _choose(self) -> None:
        """Keeps the first recipe under which the whole suite runs and mostly passes.

        Failing that, it keeps the best one that runs a part of the suite, or that a change may yet mend.
        """
        tolerable: list[tuple[Detection, asyncio.Task[BaseRun]]] = []
        lacking: list[ServiceMissing] = []
        most_counted = 0
        too_narrow: set[str | None] = set()  # test commands that no other set-up would make report more
        has_tests = any(map(file_roles.is_test_file, await self._base.entries()))
        async for recipe, may_start_early in self._recipes(lambda: not (tolerable or lacking)):
            if recipe.commands.test in too_narrow:
                continue
            await self._start(recipe, may_start_early)
            try:
                run, fault = await self._tests()
                if run and recipe.origin == PROPOSED and not (fault and fault.weight == "fatal"):
                    fault = _left_out_tests(run, most_counted) or fault
                most_counted = max(most_counted, len(run.tests) if run else 0)
            except ServiceMissing as failure:
                if failure.is_listed:
                    raise
                lacking.append(failure)  # another recipe may do without it, but no agent can start it
            except SetUpFailed as failure:
                self._failed.append(FailedRecipe(recipe, failure.ending))
            else:
                if not run:
                    return
                if fault and fault.weight != "harmless":
                    self._failed.append(FailedRecipe(recipe, self._refusal("test", run, fault).ending))
                if not fault or fault.weight != "fatal":
                    tolerable.append((recipe, self._runs["test"]))
                if run.exited_well and not run.known_runner:
                    too_narrow.add(recipe.commands.test)
                lacks = any([await lacks_package(case, self._base) for case in run.red])
                self._has_lacked_package |= lacks
                if not fault and not lacks and await runs_few_files(run, self._base):
                    too_narrow.add(recipe.commands.test)
                elif not fault and not lacks:
                    break
                if not fault and await self._is_settled(recipe):
                    break
            if self._is_final.is_set() or (tolerable and not has_tests):
                break
        if lacking and all(tests.result().fault for _, tests in tolerable):
            raise lacking[0]
        if not tolerable:
            if self._book:
                await self._book.forget()
            raise await self._blocked(self._failed)
        recipe, tests = max(tolerable, key=lambda each: _promise(each[1].result()))
        if tests is not self._runs.get("test"):
            await self._start(recipe, False, tests)
        if not tests.result().fault:
            self._workspace.keep_set_up()
        # An agent's recipe is kept even if it falls short, so that no later run need pay for it again.
        if self._book and (recipe.origin == PROPOSED or not tests.result().fault):
            await self._book.keep(recipe)

    async def _is_settled(self, recipe: Detection) -> bool:
        """Whether a recipe that mostly passes stays, though it leaves tests out or lacks a package."""
        return recipe.origin == PROPOSED or not self._book or recipe == await self._book.kept()

    async def _recipes(self, is_stuck: Callable[[], bool]) -> AsyncIterator[tuple[Detection, bool]]:
        """Each recipe to try, and whether work may begin during its tests, which makes it the last."""
        workspace, has_change = self._workspace, self._runner.has_change
        if not self._book:
            yield workspace.detection, True
            return
        kept = await self._book.kept()
        ordered = [*filter(None, [kept]), workspace.detection, *workspace.recipes]
        distinct: dict[object, Detection] = {}
        for each in ordered:
            distinct.setdefault((each.commands.setup, each.commands.test, *each.env.items()), each)
        found = [each for each in distinct.values() if each.commands.test] or list(distinct.values())
        is_only_one = len(found) == 1 and (has_change or bool(workspace.config.commands.test))
        for tried, each in enumerate(found):
            # It would hide a list of packages that a change has broken, so it is a last resort.
            if each.origin != LEAST or len(self._failed) == tried:
                yield each, is_only_one or (each is kept and not has_change)
        # A project that lists its dependencies gets no others, unless its tests can't run on them.
        first = workspace.recipes[0]
        is_needed = len(self._failed) == len(found) or (self._has_lacked_package and not first.commands.setup)
        if is_needed and (last := workspace.with_machine_packages(first)) and last != kept:
            yield last, False
        while self._propose and is_stuck() and (proposed := await self._propose(self._failed)):
            yield proposed, False

    async def _start(
        self, recipe: Detection, may_start_early: bool, tests: asyncio.Task[BaseRun] | None = None
    ) -> None:
        """Starts all of a recipe's gates at once, but for `tests` that have run already.

        With a change at hand, the others wait to be asked for, which they are only if they fail on it.
        """
        await cancel_all(*self._runs.values())
        await self._workspace.use(recipe)
        commands = recipe.commands
        has_fast = "test" in self._gates and commands.test_fast != commands.test
        keys = ["test_fast"] * has_fast + list(self._gates)
        self.commands.clear()
        self.commands |= {key: command for key in keys if (command := getattr(commands, key))}
        self._working = {key: asyncio.Event() for key in self.commands}
        self._runs = {"test": tests} if tests else {}
        for key, working in self._working.items():
            if key not in self._runs and (key == "test" or not self._runner.has_change):
                self._start_gate(key, self._is_final if key == "test" and may_start_early else working)

    def _start_gate(self, key: str, seems_to_work: asyncio.Event) -> None:
        self._runs[key] = asyncio.create_task(self._runner.run(key, self.commands[key], seems_to_work.set))
        self._runs[key].add_done_callback(partial(_set, self._working[key]))

    async def _tests(self) -> BaseRun | tuple[None, None]:
        """The tests' result. With no test command, it is enough that set-up works."""
        if "test" in self._runs:
            return await asyncio.shield(self._runs["test"])
        if self.commands:
            async with self._workspace.worktree(self._base.commit):
                pass
        return None, None

    def _refusal(self, key: str, run: CommandRun, fault: BaseFault) -> Halt:
        fixes = [
            f"In {CONFIG_PATH}, correct `commands.{key}`, or make `commands.setup` install what it needs."
        ]
        if hosts := self._workspace.blocked_hosts:
            fixes.append(f"These hosts were blocked: {', '.join(hosts)}.")
        if NO_ANSWER.search(fault.cause):
            fixes.append(advice([]))
        reason = f"The {key} command `{run.command}` can't run on the base: it {fault.cause}."
        fix = " ".join(filter(None, [*fixes, fault.fix]))
        return Halt(Outcome.BLOCKED, Reason.GATE_CANNOT_RUN, reason, fix, run.log)

    async def _blocked(self, failed: Sequence[FailedRecipe]) -> Halt:
        """The first recipe's failure, with those of the others, and the config to fill in."""
        (recipe, first), others = failed[0], [each.ending for each in failed[1:]]
        # By what follows the command, since recipes often differ a little and fail alike.
        reasons: dict[str, str] = {}
        for each in (first, *others):
            reasons.setdefault(each.reason.partition("` ")[2], each.reason)
        fix, configured = first.fix, self._workspace.config.commands
        if self._book and not (configured.setup and configured.test):
            fix += f" Start from {(await self._book.written(recipe)).as_config()}."
        logs = [
            f"{each.reason}\n{each.log[-SHOWN_LOG // len(failed) :]}" for each in (*reversed(others), first)
        ]
        return Halt(
            Outcome.BLOCKED,
            Reason(first.reason_code),
            " Another recipe failed too. ".join(reasons.values()),
            fix,
            "\n\n".join(logs) if others else first.log,
        )


def _set(event: asyncio.Event, _: object) -> None:
    event.set()


def _left_out_tests(run: CommandRun, counted: int) -> BaseFault | None:
    """For an agent's commands: whether they dodge the tests that other recipes have `counted`."""
    if not run.tests or 2 * len(run.tests) < counted:
        return BaseFault("fatal", f"runs only {count(len(run.tests), 'test')}")
    return None


def _promise(result: BaseRun) -> tuple[bool, bool, bool, int]:
    """Ranks runs: by whether they are sound, whether tests start, whether any is counted, and by passes."""
    run, fault = result
    is_harmless = not fault or fault.weight == "harmless"
    is_counted = bool(run.tests or run.red)
    return not fault, is_harmless and is_counted, is_counted, len(run.passed)
