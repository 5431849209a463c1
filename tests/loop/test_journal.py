"""What a run tells its host, and when."""

import asyncio

from bot.core.concurrency import cancel_all
from bot.core.config import Config
from bot.core.events import Event
from bot.core.masking import Mask
from bot.core.order import Brief, Order
from bot.core.plan import Plan
from bot.core.spend import Spend
from bot.core.tasks import Task
from bot.engines.base import Call, Engine, Reply
from bot.loop.budget import Budget
from bot.loop.calls import AgentCalls
from bot.loop.journal import Journal
from bot.loop.state import LoopState
from tests.support.agents import RecordingHost
from tests.support.engines import until

START = "1" * 40


def journal_of(folder, tasks):
    order = Order(run_id="run", config=Config(), base=START, start=START, brief=Brief(title="Work"))
    state, host = LoopState(start=START, head=START), RecordingHost()
    state.adopt(Plan(tasks=[Task(id=f"t{n}", title=f"Task {n}") for n in range(tasks)]))
    return (
        Journal(order, state, None, host, Budget(order.config.limits, host, order.spend), folder),
        state,
        host,
    )


async def test_a_long_plans_changes_share_an_event_and_the_last_is_never_lost(tmp_path):
    journal, state, host = journal_of(tmp_path, 500)
    for record in list(state.tasks.values())[:100]:
        record.status = "running"
        journal.progress("working")
    journal.flush()
    running = [sum(task.status == "running" for task in event.progress.tasks) for event in host.events]
    assert running == [1, 100]


async def test_each_checkpoint_is_masked_and_has_the_newest_records(tmp_path):
    journal, state, host = journal_of(tmp_path, 2)
    journal.mask = Mask(["hidden-value"])
    state.notes = state.tasks["t0"].summary = "It is hidden-value."
    await journal.save()
    state.tasks["t1"].submodules.append("hidden-value")
    await journal.save()
    saved = LoopState.model_validate(host.checkpoint.state)
    assert saved.notes == saved.tasks["t0"].summary == "It is ***."
    assert saved.tasks["t1"].submodules == ["***"]


async def test_a_message_is_saved_without_waiting_for_other_progress(tmp_path, monkeypatch):
    monkeypatch.setattr("bot.loop.journal.SAVE_DELAY_SECONDS", 0)
    journal, state, host = journal_of(tmp_path, 1)
    saving = asyncio.create_task(journal.keep_saving())
    AgentCalls(state, None, journal).tell("Use tabs")
    await until(lambda: host.checkpoint)
    await cancel_all(saving)
    assert host.checkpoint.state["messages"] == ["Use tabs"]


async def test_spend_is_reported_while_a_call_goes_on_so_that_a_lost_runner_loses_none(tmp_path):
    journal, state, host = journal_of(tmp_path, 1)
    reported = []

    class Spender(Engine):
        async def call(self, call):
            call.emit(Event(kind="usage", spend=Spend(usd=2)))
            reported.extend(event.progress.spend.usd for event in host.events if event.progress)
            return Reply(spend=Spend(usd=2, calls=1))

    call = Call(prompt="", role="coder", title="", worktree=None, answer=Task)
    await AgentCalls(state, journal._budget, journal).make(Spender(), state.plan.tasks[0], call)
    assert reported == [2]


async def test_changes_that_come_close_together_share_a_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr("bot.loop.journal.SAVE_DELAY_SECONDS", 0)
    journal, state, host = journal_of(tmp_path, 2)
    saved = asyncio.Queue()
    host.save = lambda checkpoint, _: saved.put(checkpoint.notes)
    saving = asyncio.create_task(journal.keep_saving())
    for notes in ("first", "second"):
        state.notes = notes
        journal.save_soon()
    assert await saved.get() == "second"
    await cancel_all(saving)
    assert saved.empty()
