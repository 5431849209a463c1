"""Runs an order to its end, whatever happens on the way.

| What ends a launch | Where it is named |
|---|---|
| The evidence, or the agent's question | `verdict.py` |
| No attempts left, or no progress | `stop_rules.py` |
| A cap on money, tokens or calls | `budget.py` |
| A bad key, or the model's usage limit | `calls.py` |
| No usable plan; a merge that fails | `planner.py`; `merging.py` |
| A stop, a pause, the job's time limit, a dry run, bad input, a fault in Ralph | here |
"""

import asyncio
import traceback
from typing import Any, NoReturn

from bot.core.concurrency import cancel_all
from bot.core.ending import Ending
from bot.core.errors import Halt, InputError
from bot.core.events import Event
from bot.core.host import Host
from bot.core.masking import Mask
from bot.core.order import Order
from bot.core.outcomes import Outcome
from bot.core.plan import Plan
from bot.core.reasons import Reason
from bot.core.result import RunResult, Suspension
from bot.engines.base import Engine
from bot.engines.registry import open_engine
from bot.loop import prompts
from bot.loop.budget import Budget, Suspend
from bot.loop.calls import AgentCalls
from bot.loop.code_map import WorkerCodeMap
from bot.loop.context import RunContext
from bot.loop.environment import RunEnvironment
from bot.loop.guidance import Guidance
from bot.loop.journal import Journal
from bot.loop.plan_runner import PlanRunner
from bot.loop.planner import ask_planner, first_plan, led_by_planner
from bot.loop.result import result_of
from bot.loop.state import RunState
from bot.workspace.repository import Repository
from bot.workspace.workspace import Workspace

STOPPED = Ending(outcome=Outcome.CANCELLED, reason_code=Reason.STOPPED, reason="The run was stopped.")
PLANNED = Ending(outcome=Outcome.NO_CHANGE, reason_code=Reason.DRY_RUN, reason="This was a dry run.")


async def run_order(
    order: Order, repository: Repository, host: Host, site: RunEnvironment
) -> RunResult | Suspension:
    ending = await _Launch(order, repository, host, site).run()
    await host.finish(ending)
    return ending


class _Launch:
    def __init__(self, order: Order, repository: Repository, host: Host, site: RunEnvironment) -> None:
        self._order = order
        self._repository = repository
        self._host = host
        self._site = site
        instructions = [remark.text for remark in order.brief.instructions]
        fresh = RunState(
            start=order.start, head=order.start, notes=order.notes, instructions_seen=len(instructions)
        )
        self._state = RunState.model_validate(order.checkpoint.state) if order.checkpoint else fresh
        self._state.take_in(instructions)
        if order.reopen:
            self._state.reopen(order.guidance)
        self._budget = Budget(order.config.limits, host, order.spend)
        self._journal = Journal(order, self._state, repository, host, self._budget, site.folder)
        self._journal.mask = Mask(
            [*site.held, *(site.environ.get(name, "") for name in order.config.secrets)]
        )
        if order.reopen:
            self._journal.save_soon()  # this run has no checkpoint of its own yet
        self._calls = AgentCalls(self._state, self._budget, self._journal)

    async def run(self) -> RunResult | Suspension:
        saving = asyncio.ensure_future(self._journal.keep_saving())
        try:
            ending = await self._work_until_ended(saving)
            try:
                await self._journal.save()
            except Exception as error:
                # A result carries its own work. Only a run that is to go on can't do without its checkpoint.
                ending = _ending_of(error) if isinstance(ending, Suspension) else ending
        finally:
            await cancel_all(saving)
        if isinstance(ending, Suspension):
            self._journal.progress()  # tells the host what has been spent
            self._journal.flush()
            return ending
        try:
            result = await result_of(self._order, self._state, self._repository, ending)
        except Exception as error:
            result = RunResult.of(_as_halt(error).ending)
        return self._journal.mask.model(result.but(spend=self._budget.spend))

    async def _work_until_ended(self, saving: asyncio.Future[NoReturn]) -> Ending | Suspension | None:
        """The first of these decides: a signal, the end of the work, a checkpoint that can't be saved."""
        working, listening = asyncio.ensure_future(self._work()), asyncio.ensure_future(self._listen())
        racing: list[asyncio.Future[Any]] = [listening, working, saving]
        try:
            await asyncio.wait(racing, return_when=asyncio.FIRST_COMPLETED)
            ending: Ending | Suspension | None = next(each for each in racing if each.done()).result()
            return ending
        except Exception as error:
            return _ending_of(error)
        finally:
            await cancel_all(working, listening)
            self._journal.flush()

    async def _listen(self) -> Ending | Suspension:
        while True:
            signal = await self._host.next_signal()
            match signal.kind:
                case "message":
                    self._calls.tell(signal.text)
                case "stop":
                    return STOPPED.but(reason=signal.text or STOPPED.reason)
                case "pause":
                    return Suspension(reason="paused")
                case "time_limit":
                    return Suspension(reason="time_limit")

    async def _work(self) -> Ending | None:
        """A message can come after the proof, while the workspace closes. The host counts it as read."""
        while True:
            ending = await self._work_in_workspace()
            if not (ending and ending.outcome.is_proven and self._state.has_unheard_message):
                return ending

    async def _work_in_workspace(self) -> Ending | None:
        order, site, state, journal = self._order, self._site, self._state, self._journal
        journal.progress("setting_up")
        if unset := ", ".join(name for name in order.config.secrets if not site.environ.get(name)):
            journal.emit(Event(kind="status", text=f"Listed under `secrets`, but not set: {unset}."))
        engine, critic_engine = self._open_engines()
        journal.mask = Mask([*journal.mask.secrets, *engine.secrets, *critic_engine.secrets])
        plan = state.plan or await self._first_plan(engine)
        guidance = await Guidance.read(self._repository, order.base, order.config)
        for task in plan.tasks:
            await guidance.check(task)
        folder = site.folder / "work"
        async with Workspace(
            self._repository, order.base, order.config, folder, site.environ, journal.mask
        ) as workspace:
            asyncio.get_running_loop().run_in_executor(None, prompts.compile_ahead)
            run = RunContext(
                order=order,
                site=site,
                state=state,
                journal=journal,
                calls=self._calls,
                engine=engine,
                critic_engine=critic_engine,
                workspace=workspace,
                guidance=guidance,
                code_map=WorkerCodeMap(order.brief, engine.has_tools)
                if order.config.codemap.enabled
                else None,
            )
            if order.dry_run:
                state.adopt((await ask_planner(run, plan)).first(order.max_tasks))
                return PLANNED
            async with run.prover(order.base, order.start) as prover:
                await prover.ready()
                if plan.ordering == "planner":
                    plan = await ask_planner(run, plan)
                plan = plan.first(order.max_tasks)
                state.adopt(plan)
                return await PlanRunner(run, plan, prover).conduct()

    async def _first_plan(self, engine: Engine) -> Plan:
        order = self._order
        if order.start != order.base:
            has_base = await self._repository.is_ancestor(order.base, order.start)
            return first_plan(order, must_merge_base=not has_base)
        plan = first_plan(order, must_merge_base=False)
        return led_by_planner(plan) if order.config.pm_mode and not engine.has_tools else plan

    def _open_engines(self) -> tuple[Engine, Engine]:
        config, site = self._order.config, self._site
        engine = open_engine(config.engine, site.environ, limits=config.limits, root=site.checkout)
        if not (config.critique.enabled and config.critique.engine) or site.critic:
            return engine, engine
        return engine, open_engine(
            config.critique.engine, site.environ, limits=config.limits, root=site.checkout
        )


def _ending_of(error: Exception) -> Ending | Suspension:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return error.wait if isinstance(error, Suspend) else _as_halt(error).ending


def _as_halt(error: Exception) -> Halt:
    if isinstance(error, Halt):
        return error
    if isinstance(error, InputError):
        return Halt(Outcome.BLOCKED, Reason.BAD_INPUT, str(error))
    reason = f"Ralph itself failed: {type(error).__name__}: {error}"
    log = "".join(traceback.format_exception(error))[-4000:]
    return Halt(
        Outcome.ERROR, Reason.INTERNAL_ERROR, reason, "Try again. If it recurs, report it with the log.", log
    )
