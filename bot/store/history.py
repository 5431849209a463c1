"""What the dashboard reads: pages of runs, and one run as it stood at any event."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, case, func, select, true, tuple_, update

from bot.core.events import Event, EventKind, Progress
from bot.core.model import Model
from bot.core.outcomes import Outcome
from bot.core.run_states import RunState, WaitReason
from bot.core.spend import Spend
from bot.store import jobs as job_rows
from bot.store.records import Job, Run, RunHandling
from bot.store.tables import events, jobs, runs

ACTIVE = "active"
"""The value of `Search.outcome` that finds the runs that have none yet."""


@dataclass(frozen=True)
class Search:
    within: Mapping[str, str] | None
    """The names of the only repositories to look in, by `Run.repository`. None looks in all."""
    words: str = ""
    repository: str = ""
    outcome: str = ""
    before: str = ""
    """The last run of the page before."""


class Listed(Model):
    id: str
    repository: str
    title: str
    state: RunState
    waiting_for: WaitReason | None
    outcome: Outcome | None
    progress: Progress | None
    spend: Spend
    terms: RunHandling
    merged: int
    created_at: float
    ended_at: float | None
    issue: int | None


@dataclass(frozen=True)
class Totals:
    runs: int
    active: int
    verified: int
    merged: int
    seconds: float
    spend: Spend


@dataclass(frozen=True)
class Listing:
    rows: list[Listed]
    has_more: bool
    totals: Totals
    repositories: dict[str, str]
    """The name of each visible repository that has a run, whatever was searched for."""


@dataclass(frozen=True)
class HistoryRow:
    run: Run
    job: Job | None
    event_count: int
    merged: int
    """How many of the run's pull requests have been merged."""


def listing(db: Connection, search: Search, size: int) -> Listing:
    """One page of runs, with totals. All but the page's own rows is read from one index."""
    names = repositories(db, search.within)
    matches = _matches(search, names)
    newest = select(runs.c.id).where(*matches).order_by(runs.c.created_at.desc(), runs.c.id.desc())
    if search.before:
        its_time = select(runs.c.created_at).where(runs.c.id == search.before)
        newest = newest.where(
            tuple_(runs.c.created_at, runs.c.id) < (db.scalar(its_time) or 0, search.before)
        )
    totals = _totals(db, matches)
    ids = db.scalars(newest.limit(min(size + 1, totals.runs))).all()
    columns = [runs.c[name] for name in Listed.model_fields if name in runs.c]
    found = select(*columns, jobs.c.number.label("issue")).select_from(_with_job())
    rows = {row.id: row._asdict() for row in db.execute(found.where(runs.c.id.in_(ids[:size])))}
    return Listing([Listed(**rows[run_id]) for run_id in ids[:size]], len(ids) > size, totals, names)


def repositories(db: Connection, within: Mapping[str, str] | None) -> dict[str, str]:
    """The names of the repositories that have runs, by key and in alphabetical order."""
    keys = db.scalars(select(runs.c.repository).distinct()).all()
    if within is None:
        hosted = select(jobs.c.repository_id, func.max(jobs.c.repository)).group_by(jobs.c.repository_id)
        within = _folder_names(keys) | {str(key): name for key, name in db.execute(hosted)}
    named = [(key, within[key]) for key in keys if key in within]
    return dict(sorted(named, key=lambda pair: pair[1].casefold()))


def unfinished(db: Connection, repository: str, limit: int) -> list[tuple[str, str]]:
    """The id and title of each run that a new task could wait for."""
    active = select(runs.c.id, runs.c.title).where(runs.c.repository == repository, runs.c.outcome.is_(None))
    return [(row.id, row.title) for row in db.execute(active.order_by(runs.c.created_at.desc()).limit(limit))]


def unfinished_local(db: Connection) -> list[str]:
    active = select(runs.c.id, runs.c.repository).where(runs.c.outcome.is_(None))
    # The repository of a server's run is a number. Asking for its job would read whole rows.
    return [row.id for row in db.execute(active) if not row.repository.isdecimal()]


def count_merge(db: Connection, run_id: str) -> None:
    db.execute(update(runs).where(runs.c.id == run_id).values(merged=runs.c.merged + 1))


def record(db: Connection, run_id: str) -> HistoryRow | None:
    wanted = (column for column in runs.c if column is not runs.c.checkpoint)
    if (row := db.execute(select(*wanted).where(runs.c.id == run_id)).first()) is None:
        return None
    job = job_rows.get(db, row.job_id) if row.job_id else None
    return HistoryRow(Run.model_validate(row._asdict()), job, row.event_count, row.merged)


def pulses(db: Connection, run_ids: Collection[str]) -> dict[str, Row[Any]]:
    """For each run, a value that changes whenever its page does."""
    of_run = ("id", "event_count", "state", "waiting_for", "until", "usd", "merged", "terms")
    found = select(*(runs.c[name] for name in of_run), jobs.c.run_id).select_from(_with_job())
    return {row.id: row for row in db.execute(found.where(runs.c.id.in_(run_ids)))}


def latest(
    db: Connection, run_id: str, kind: EventKind, until: int, limit: int, after: int = 0
) -> list[tuple[int, Event]]:
    """The last events of one kind up to a number, each with its own, oldest first."""
    found: Select[Any] = select(events.c.number, events.c.body).where(
        events.c.run_id == run_id, events.c.kind == kind, events.c.number.between(after + 1, until)
    )
    rows = db.execute(found.order_by(events.c.number.desc()).limit(limit)).all()
    return [(row.number, row.body) for row in reversed(rows)]


def _with_job() -> Any:
    return runs.outerjoin(jobs, jobs.c.id == runs.c.job_id)


def _folder_names(paths: Collection[str]) -> dict[str, str]:
    """A name for each checkout: that of its folder, or its whole path if another has the same."""
    names = [PurePath(path).name for path in paths]
    return {path: name if names.count(name) == 1 else path for path, name in zip(paths, names, strict=True)}


def _matches(search: Search, names: Mapping[str, str]) -> list[ColumnElement[bool]]:
    matches: list[ColumnElement[bool]] = [true() if search.within is None else runs.c.repository.in_(names)]
    if search.repository:
        matches.append(runs.c.repository == search.repository)
    if search.outcome:
        matches.append(runs.c.outcome == (None if search.outcome == ACTIVE else search.outcome))
    for word in search.words.casefold().split():
        in_run = runs.c.keywords.contains(word, autoescape=True)
        named = [key for key, name in names.items() if word in name.casefold()]
        matches.append(in_run | runs.c.repository.in_(named) if named else in_run)
    return matches


def _totals(db: Connection, matches: list[ColumnElement[bool]]) -> Totals:
    def how_many(condition: ColumnElement[bool]) -> ColumnElement[int]:
        return func.count(case((condition, 1)))

    count, ended, verified, merged, unpriced, seconds, usd = db.execute(
        select(
            func.count(),
            func.count(runs.c.outcome),
            how_many(runs.c.outcome == Outcome.VERIFIED.value),
            func.sum(runs.c.merged),
            how_many(~runs.c.is_priced),
            func.sum(runs.c.ended_at - runs.c.created_at),
            func.sum(runs.c.usd),
        ).where(*matches)
    ).one()
    spend = Spend(usd=usd or 0, unmetered_calls=unpriced)
    return Totals(count, count - ended, verified, merged or 0, seconds or 0, spend)
