import asyncio
import time

import pytest
from sqlalchemy.exc import IntegrityError

from bot.store import jobs, runs
from bot.store.hints import JobHint, store_hints
from bot.store.records import Request, Run


def hint(number=1, key="first", installation=5, opens_job=True):
    request = Request(kind="label", sender="maintainer", place=number, at=0, received_at=0, text=key)
    return JobHint(9, installation, "o/r", number=number, request=request, key=key, opens_job=opens_job)


async def leased(database, seconds=600):
    await database.write(store_hints, [hint()])
    [lease] = await database.write(jobs.lease_due, seconds, 10)
    return lease


async def test_a_request_is_stored_once_even_after_it_is_consumed(database):
    lease = await leased(database)
    await database.write(store_hints, [hint(), hint(key="second")])
    for expected in ("first", "second"):
        request = await database.read(jobs.next_request, lease.job_id)
        assert request.text == expected
        await database.write(jobs.consume, request.id)
    await database.write(store_hints, [hint()])
    assert await database.read(jobs.next_request, lease.job_id) is None


async def test_talk_on_an_unknown_issue_leaves_nothing(database):
    await database.write(store_hints, [hint(opens_job=False)])
    assert await database.write(jobs.lease_due, 600, 10) == []


async def test_a_job_has_one_holder_and_a_wake_up_during_the_lease_is_kept(database):
    lease = await leased(database)
    await database.write(store_hints, [hint(key="second")])
    assert await database.write(jobs.lease_due, 600, 10) == []
    await database.write(jobs.release, lease, time.time() + 600)
    [again] = await database.write(jobs.lease_due, 600, 10)
    await database.write(jobs.release, again, None)
    assert await database.write(jobs.lease_due, 600, 10) == []


async def test_a_silent_holder_is_replaced_and_can_write_no_more(database):
    stalled = await leased(database, seconds=-1)
    as_it_was = await database.read(jobs.get, stalled.job_id)
    [successor] = await database.write(jobs.lease_due, 600, 10)

    with pytest.raises(jobs.Outdated):
        await database.write(jobs.change, as_it_was, pull_number=7)
    await database.write(jobs.release, stalled, 0)
    assert await database.write(jobs.renew, [stalled], 600) == []
    assert await database.write(jobs.renew, [stalled, successor], 600) == [successor]


async def test_a_busy_installation_is_passed_over(database):
    await database.write(store_hints, [hint(1, "a", installation=5), hint(2, "b", installation=6)])
    assert [lease.installation_id for lease in await database.write(jobs.lease_due, 600, 10, [5])] == [6]


async def test_the_database_refuses_a_second_active_run(database):
    lease = await leased(database)
    run = Run(id="one", job_id=lease.job_id, repository="9", title="Fix", created_at=0)
    await database.write(runs.create, run)
    with pytest.raises(IntegrityError):
        await database.write(runs.create, run.model_copy(update={"id": "two"}))


async def test_racing_replicas_never_take_the_same_job(database):
    await database.write(store_hints, [hint(number, str(number)) for number in range(40)])
    taken = await asyncio.gather(*(database.write(jobs.lease_due, 600, 5) for _ in range(12)))
    assert sorted(lease.job_id for leases in taken for lease in leases) == list(range(1, 41))
