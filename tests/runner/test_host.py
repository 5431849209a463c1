import asyncio
import hashlib

import pytest
from aiohttp import web

from bot.core import wire
from bot.core.changes import Change, Entry
from bot.core.checkpoint import Checkpoint
from bot.core.errors import Halt
from bot.core.events import MAX_EVENT_TEXT, Event
from bot.core.outcomes import Outcome
from bot.core.result import RunResult, Suspension
from bot.core.spend import Spend
from bot.runner import connection as connection_module
from bot.runner.connection import Disconnected, Fenced, ServerRefused

SHA = "a" * 40
PAUSED = Suspension(reason="paused")


def result_with(entries):
    change = Change(commit=SHA, tree=SHA, parents=[SHA], against=SHA, entries=entries, title="Fix it")
    return RunResult(
        outcome=Outcome.VERIFIED, reason_code="proven", reason="Proven.", change=change, spend=Spend(usd=2)
    )


async def test_a_claim_whose_answer_was_lost_is_repeated_as_the_same_claim(server, connection):
    server.faults[wire.CLAIM] = ["lose"]
    assert (await connection.claim()).token == server.token
    first, second = server.received(wire.CLAIM, wire.ClaimRequest)
    assert first == second
    assert first.oidc_token == f"jwt for {wire.audience('launch-1')}"


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (lambda: web.Response(status=308, headers={"Location": "/elsewhere"}), "final address"),
        (lambda: web.Response(text="<h1>Welcome</h1>"), "Check the workflow's `server`"),
        (lambda: web.Response(status=413, text="<h1>Too large</h1>"), "Raise its limit"),
    ],
)
async def test_an_answer_from_something_else_is_explained(server, connection, answer, advice):
    server.faults[wire.CLAIM] = [answer()]
    with pytest.raises(ServerRefused, match=advice):
        await connection.claim()


async def test_events_outlast_an_outage_with_none_lost_or_doubled(server, host, output):
    tunnel_is_down = web.Response(status=404, text="<h1>Offline</h1>")
    server.faults[wire.EVENTS] = ["lose", web.Response(status=502), tunnel_is_down, None, "lose"]
    for number in range(1200):
        host.emit(Event(kind="thinking", text=str(number)))
        if number % 100 == 0:
            await asyncio.sleep(0.01)
    await host.finish(PAUSED)
    assert [event.text for event in server.events] == [str(number) for number in range(1200)]
    assert "is not answering" in output.getvalue()
    assert "is answering again" in output.getvalue()


async def test_batches_stay_small_enough_for_a_proxy(server, host):
    for _ in range(100):
        host.emit(Event(kind="tool_result", text="字" * MAX_EVENT_TEXT))
    await host.finish(PAUSED)
    assert len(server.events) == 100
    assert max(map(len, server.calls[wire.EVENTS])) < 10**6


async def test_half_a_surrogate_pair_costs_no_event(server, host):
    host.emit(Event(kind="message", text="before \ud83d after"))
    await host.finish(PAUSED)
    assert [event.text for event in server.events] == ["before ? after"]


async def test_refused_events_do_not_end_the_run(server, host, output):
    server.refuse(wire.EVENTS, 413, "too_large", "This run has too many events.")
    host.emit(Event(kind="message", text="hello"))
    await host.finish(PAUSED)
    assert server.ending == PAUSED
    assert "too many events" in output.getvalue()


async def test_each_signal_arrives_once_and_the_server_learns_which_were_taken(server, host):
    server.faults[wire.INBOX] = ["lose"]
    for text in ("one", "two", "three"):
        server.send("message", text)
    assert [(await host.next_signal()).text for _ in range(2)] == ["one", "two"]
    await host.finish(PAUSED)
    assert server.received(wire.FINISH, wire.Finish)[0].inbox_read == 2


async def test_a_repeated_reservation_keeps_its_number(server, host):
    server.faults[wire.RESERVE] = ["lose"]
    assert (await host.reserve(Spend())).usd_left_today == 50
    await host.reserve(Spend(calls=1))
    first, repeated, second = (each.number for each in server.received(wire.RESERVE, wire.Reservation))
    assert first == repeated < second


async def test_an_unchanged_bundle_is_not_sent_again(server, host, tmp_path):
    bundle = tmp_path / "bundle"
    for content in (b"one", b"one", b"two"):
        bundle.write_bytes(content)
        await host.save(Checkpoint(start=SHA), bundle)
    assert server.calls[wire.BUNDLE] == [b"one", b"two"]
    saved = server.received(wire.CHECKPOINT, wire.SavedCheckpoint)
    assert [each.bundle for each in saved] == [
        hashlib.sha256(c).hexdigest() for c in (b"one", b"one", b"two")
    ]


async def test_a_refused_checkpoint_is_a_named_ending(server, host):
    server.refuse(wire.CHECKPOINT, 413, "too_large", "The checkpoint is too large.")
    with pytest.raises(Halt, match="too large") as halt:
        await host.save(Checkpoint(start=SHA), None)
    assert halt.value.ending.reason_code == "checkpoint_refused"


async def test_each_blob_is_sent_once_and_the_small_ones_in_batches(server, host, repository):
    large = bytes(wire.MAX_SMALL_BLOB_BYTES + 1)
    small = [b"", b"\0binary\xff", *(bytes([n]) * wire.MAX_SMALL_BLOB_BYTES for n in range(5))]
    contents = [large, *small]
    entries = [await repository.store(f"file-{n}", content) for n, content in enumerate(contents * 2)]
    await host.finish(
        result_with([*entries, Entry(path="gone"), Entry(path="module", mode="160000", sha=SHA)])
    )
    assert server.calls[wire.BLOB] == [server.files[entries[0].sha]] == [large]
    first, second = server.received(wire.SMALL_BLOBS, wire.SmallBlobs)
    assert sorted(first.contents + second.contents) == sorted(small)


async def test_a_refused_result_still_ends_the_run_with_its_cause_and_cost(server, host, repository):
    server.refuse(wire.SMALL_BLOBS, 413, "too_large", "A file may have 40 MB.")
    await host.finish(result_with([await repository.store("big", b"content")]))
    assert server.ending == host.ending
    assert (server.ending.reason_code, server.ending.spend.usd) == ("result_refused", 2)
    assert "40 MB" in server.ending.fix


async def test_a_fenced_runner_sends_nothing_more(server, host, connection):
    server.refuse(wire.INBOX, wire.FENCED, "fenced", "Another runner has this run.")
    assert isinstance(await connection.lost, Fenced)
    with pytest.raises(Fenced):
        await host.save(Checkpoint(start=SHA), None)
    assert not server.calls[wire.CHECKPOINT]


async def test_a_runner_that_cannot_hear_the_server_gives_up(server, host, connection):
    server.refuse(wire.INBOX, 401, "unauthorized", "The token is unknown.")
    assert "The token is unknown." in str(await connection.lost)


async def test_patience_has_an_end(server, connection, monkeypatch):
    monkeypatch.setattr(connection_module, "PATIENCE_SECONDS", 0)
    await connection.claim()
    server.faults[wire.RESERVE] = [web.Response(status=503)]
    with pytest.raises(Disconnected, match="HTTP 503"):
        await connection.call("POST", wire.RESERVE)
