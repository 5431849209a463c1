"""Launches, and what a runner may write. Each write checks, in its transaction, that it is not fenced."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, select, update

from bot.core.changes import MAX_ENTRIES
from bot.core.events import Event, Progress
from bot.core.host import CallGrant
from bot.core.result import RunResult
from bot.core.wire import EventBatch, Finish, RequestRefused, Reservation, SavedCheckpoint
from bot.store import blobs, budget, jobs, runs, tables
from bot.store.records import Launch, SentSignal
from bot.store.tables import launches

MAX_EVENT_BYTES = 500 * 2**20


class LaunchFenced(RequestRefused):
    def __init__(self) -> None:
        message = "This launch is over, or another job has it. To run again, comment /ralph retry."
        super().__init__("fenced", message)


@dataclass(frozen=True, eq=False)
class EventPost:
    """One request's events, and its size in bytes."""

    launch: Launch
    batch: EventBatch
    size: int


def create(db: Connection, launch: Launch) -> None:
    db.execute(insert(launches).values(dict(launch)))


def find(db: Connection, launch_id: str) -> Launch | None:
    row = db.execute(select(launches).where(launches.c.id == launch_id)).mappings().first()
    return Launch.model_validate(dict(row)) if row else None


def change(db: Connection, launch: Launch, /, **fields: Any) -> None:
    """Updates a launch, or raises Outdated if a runner has claimed or finished it since it was read."""
    unchanged = update(launches).where(launches.c.id == launch.id, launches.c.state == launch.state)
    if not db.execute(unchanged.values(fields)).rowcount:
        raise jobs.Outdated


def claim(db: Connection, launch: Launch, actions_run: int, attempt: int, token_hash: str) -> Launch:
    """Binds the launch to the first runner that asks. Only that runner may ask again."""
    jobs.wake_for_run(db, launch.run_id)
    sent = select(tables.runs.c.signal_count).where(tables.runs.c.id == launch.run_id).scalar_subquery()
    unclaimed = update(launches).where(
        launches.c.id == launch.id, launches.c.state.in_(["new", "dispatched"])
    )
    bound = {"actions_run": actions_run, "actions_attempt": attempt, "token_hash": token_hash}
    db.execute(unclaimed.values(state="claimed", inbox_after=sent, inbox_read=sent, **bound))
    row = _live(db, launch.id)._mapping
    if any(row[name] != value for name, value in bound.items()):
        raise LaunchFenced
    return Launch.model_validate(dict(row))


def require_live(db: Connection, launch: Launch) -> None:
    if db.scalar(select(launches.c.state).where(launches.c.id == launch.id)) != "claimed":
        raise LaunchFenced


def inbox(db: Connection, launch: Launch, after: int) -> list[SentSignal]:
    require_live(db, launch)
    return runs.signals_after(db, launch.run_id, after)


def inbox_sizes(db: Connection, launch_ids: Collection[str]) -> dict[str, int]:
    """The number of the newest signal for each of these launches that is still live."""
    sizes = select(launches.c.id, tables.runs.c.signal_count).join(tables.runs)
    rows = db.execute(sizes.where(launches.c.id.in_(launch_ids), launches.c.state == "claimed"))
    return {row.id: row.signal_count for row in rows}


def add_events(db: Connection, posts: Sequence[EventPost]) -> dict[EventPost, bool | Exception]:
    """Stores the events. Gives each post its refusal, or whether its run has reached a new stage."""
    live = {row.id: dict(row._mapping) for row in note_heartbeats(db, {post.launch.id for post in posts})}
    fresh: dict[str, list[Event]] = {}
    answers: dict[EventPost, bool | Exception] = {}
    for post in posts:
        try:
            new = _unseen(post, live.get(post.launch.id))
        except RequestRefused as refusal:
            answers[post] = refusal
            continue
        fresh.setdefault(post.launch.run_id, []).extend(new)
        reported = [_stage(event.progress) for event in post.batch.events if event.progress]
        # The server that stored the first copy may have died before it acted on it.
        is_repeat = len(new) < len(post.batch.events)
        answers[post] = bool(reported) and (
            is_repeat or reported[-1] != _stage(_column(db, post.launch, "progress"))
        )
    runs.append_to_each(db, fresh)
    if live:
        counts = [{"launch": row.pop("id"), **row} for row in live.values()]
        db.execute(update(launches).where(launches.c.id == bindparam("launch")), counts)
    return answers


def _unseen(post: EventPost, counts: dict[str, Any] | None) -> list[Event]:
    """The post's events that are not stored yet. It adds them to the launch's `counts`."""
    if counts is None:
        raise LaunchFenced
    stored, batch = counts["event_count"], post.batch
    if batch.first > stored:
        raise RequestRefused("invalid", f"The next event is number {stored}, not {batch.first}.")
    if new := batch.events[stored - batch.first :]:
        if counts["event_bytes"] + post.size > MAX_EVENT_BYTES:
            raise RequestRefused("too_large", f"One job may send {MAX_EVENT_BYTES:,} bytes of events.")
        counts["event_count"] += len(new)
        counts["event_bytes"] += post.size
    return new


def note_heartbeats(db: Connection, launch_ids: Collection[str]) -> Sequence[Row[Any]]:
    """Notes a heartbeat and gives those that are live. Rows are locked in one order, against deadlock."""
    live = select(launches.c.id).where(launches.c.id.in_(launch_ids), launches.c.state == "claimed")
    locked = live.order_by(launches.c.id).with_for_update(key_share=True)
    noted = update(launches).where(launches.c.id.in_(locked)).values(heard_at=time.time())
    return db.execute(noted.returning(*launches.c["id", "event_count", "event_bytes"])).all()


def save_checkpoint(db: Connection, launch: Launch, saved: SavedCheckpoint) -> None:
    if saved.number <= _live(db, launch.id).checkpoint_number:
        return
    bundle = blobs.BUNDLES + saved.bundle if saved.bundle else None
    if bundle and not blobs.exists(db, launch.run_id, bundle):
        raise RequestRefused("invalid", "Upload the bundle before its checkpoint.")
    runs.save_checkpoint(db, launch.run_id, saved.checkpoint, bundle)
    _set(db, launch, checkpoint_number=saved.number)


def reserve(db: Connection, launch: Launch, reservation: Reservation) -> CallGrant:
    counted = reservation.number <= _live(db, launch.id).reservation_number
    limits = _column(db, launch, "order").config.limits
    grant = budget.reserve(db, launch.run_id, reservation.spend, limits, counted=counted)
    if not counted and grant.retry_at is None:
        _set(db, launch, reservation_number=reservation.number)
    return grant


def finish(db: Connection, launch: Launch, report: Finish) -> None:
    jobs.wake_for_run(db, launch.run_id)
    if db.scalar(select(launches.c.state).where(launches.c.id == launch.id)) == "finished":
        return
    read = max(_live(db, launch.id).inbox_read, report.inbox_read)
    ending = report.ending
    if isinstance(ending, RunResult):
        if any(len(change.entries) > MAX_ENTRIES for change in ending.changes):
            raise RequestRefused("too_large", f"A change may touch {MAX_ENTRIES:,} files.")
        needed = {entry.sha for change in ending.changes for entry in change.entries if entry.has_blob}
        if missing := needed - blobs.names(db, launch.run_id, blobs.FILES):
            raise RequestRefused(
                "invalid", f"Upload each file before the result. {len(missing)} are missing."
            )
        budget.record(db, launch.run_id, ending.spend)
    _set(db, launch, state="finished", ending=ending, inbox_read=read)


def _live(db: Connection, launch_id: str) -> Row[Any]:
    """Locks a live launch's row and returns it. Every transaction locks job, then launch, then run."""
    live = update(launches).where(launches.c.id == launch_id, launches.c.state == "claimed")
    row = db.execute(live.values(heard_at=time.time()).returning(launches)).first()
    if row is None:
        raise LaunchFenced
    return row


def _set(db: Connection, launch: Launch, **fields: Any) -> None:
    db.execute(update(launches).where(launches.c.id == launch.id).values(fields))


def _column(db: Connection, launch: Launch, name: str) -> Any:
    return db.scalar(select(tables.runs.c[name]).where(tables.runs.c.id == launch.run_id))


def _stage(progress: Progress | None) -> object:
    return progress and (progress.phase, progress.attempt, progress.tasks)
