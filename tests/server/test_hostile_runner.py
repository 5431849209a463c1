"""Whatever a runner sends, it gets a clear answer, and the server neither crashes nor gets stuck."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.core import wire
from bot.core.changes import MAX_ENTRIES, Entry
from bot.core.checkpoint import Checkpoint
from bot.core.events import Event, Progress
from bot.core.spend import Spend
from bot.core.tasks import TaskResult, TaskState
from tests.support.postgres import both_databases
from tests.support.server import FILES, Refused, open_checks

NASTY = ["", "\0", "\ud800", "../..", "a" * 40, "x" * 70_000, -1, 2**31, 2**63, 10**400, 1e308, [], {}, None]
values = st.sampled_from(NASTY) | st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)
names = st.text("ab01._-", min_size=1, max_size=70).filter(lambda name: name.strip("."))


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    for key in keys:
        yield value, key
        yield from places(value[key])


@st.composite
def spoiled(draw, model):
    """A good body with one value replaced, so that it gets past the first checks."""
    body = model.model_dump(mode="json")
    holder, key = draw(st.sampled_from(list(places(body))))
    holder[key] = draw(values)
    return json.dumps(body)


async def for_all(strategy, check, examples):
    loop = asyncio.get_running_loop()

    @settings(max_examples=examples)
    @given(strategy)
    def holds(example):
        asyncio.run_coroutine_threadsafe(check(example), loop).result()

    await asyncio.to_thread(holds)


async def is_taken(runner, *args, **kwargs):
    try:
        await runner.call(*args, **kwargs)
    except Refused as refusal:
        assert 400 <= refusal.status < 500, refusal
        assert wire.Refusal.model_validate_json(str(refusal).partition(" ")[2]).message
        return False
    return True


@both_databases
async def test_any_body_on_any_route_is_taken_or_clearly_refused(ralph, repo, runner):
    spend = Spend(calls=1, usd=0.5)
    progress = Progress(phase="working", attempt=1, spend=spend, tasks=[TaskState(id="a", title="A")])
    good = {
        ("POST", wire.CLAIM): wire.ClaimRequest(oidc_token="a.b.c", nonce="n" * 32),
        ("POST", wire.EVENTS): wire.EventBatch(
            first=0, events=[Event(kind="progress", at=1, progress=progress)]
        ),
        ("PUT", wire.CHECKPOINT): wire.SavedCheckpoint(number=0, checkpoint=Checkpoint(start="a" * 40)),
        ("POST", wire.RESERVE): wire.Reservation(number=0, spend=spend),
    }
    others = [("PUT", wire.BUNDLE), ("GET", wire.BUNDLE), ("GET", wire.IMAGE), ("PUT", wire.BLOB)]
    others += [("PUT", wire.PICTURE), ("POST", wire.SMALL_BLOBS), ("POST", wire.FINISH)]
    calls = st.one_of(
        *(st.tuples(st.just(route), spoiled(model), names) for route, model in good.items()),
        st.tuples(st.sampled_from([*good, *others]), st.binary() | values.map(json.dumps), names),
    )
    counts = dict.fromkeys(good, 0)

    async def check(call):
        route, body, name = call
        # Only the next number is stored rather than passed over as a repeat.
        if isinstance(body, str):
            for key in ("first", "number"):
                body = body.replace(f'{{"{key}": 0', f'{{"{key}": {counts.get(route, 0)}', 1)
        if await is_taken(runner, *route, body, digest=name, sha=name, name=name):
            counts[route] += '"kind"' in body or route[1] != wire.EVENTS

    await for_all(calls, check, 250)
    assert [count > 0 for count in counts.values()] == [False, True, True, True]
    await runner.succeed()
    assert (await ralph.outcomes(), open_checks(repo)) == (["verified"], [])


async def test_any_place_in_the_inbox_is_taken_or_clearly_refused(runner, monkeypatch):
    monkeypatch.setattr(wire, "INBOX_HOLD_SECONDS", 0)

    async def check(after):
        assert await is_taken(runner, "GET", wire.INBOX, query={"after": after}) <= any(
            map(str.isdigit, after)
        )

    await for_all(st.text(max_size=20) | st.integers().map(str), check, 30)


async def test_any_result_that_is_taken_ends_its_run(github, ralph):
    async def at_work():
        repo = github.create_repository(f"acme/shop-{len(github.repositories)}", FILES)
        repo.open_issue("Fix the total", labels=["ralph"])
        runner = await ralph.runner(repo)
        task = TaskResult(id="a", title="A", outcome="verified", reason="Proven.")
        return runner, wire.Finish(ending=await runner.proven(tasks=[task]))

    runner, good = await at_work()

    async def check(example):
        nonlocal runner, good
        body = good.model_dump(mode="json")
        spots = list(places(body))
        holder, key = spots[example[0] % len(spots)]
        holder[key] = example[1]
        if await is_taken(runner, "POST", wire.FINISH, json.dumps(body)):
            await ralph.settled()
            assert ((await ralph.runs())[-1].terms.announced, open_checks(runner.job.repo)) == (True, [])
            runner, good = await at_work()

    await for_all(st.tuples(st.integers(0, 10_000), st.sampled_from(NASTY)), check, 30)


async def test_too_many_events_or_files_are_refused_with_the_limit(ralph, runner, monkeypatch):
    monkeypatch.setattr("bot.store.launches.MAX_EVENT_BYTES", 2000)
    await runner.emit(Event(kind="message", text="x" * 1000))
    with pytest.raises(Refused, match=r"413.*2,000 bytes of events"):
        await runner.emit(Event(kind="message", text="x" * 1000))
    result = await runner.proven()
    entries = [Entry(path=f"{number}.py") for number in range(MAX_ENTRIES + 1)]
    with pytest.raises(Refused, match=r"413.*10,000 files"):
        await runner.finish(result.but(change=result.change.but(entries=entries)))
