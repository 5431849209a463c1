"""The stored record of local runs: how each has ended, also if its process was killed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from bot.core.errors import Halt
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.core.result import RunResult
from bot.local.run_folder import is_live
from bot.store import history, runs
from bot.store.records import Run


@contextmanager
def storing() -> Iterator[None]:
    """Turns a failure of the database into an ending, for a run that is under way."""
    try:
        yield
    except SQLAlchemyError as error:
        reason = f"The database failed: {error.orig}." if isinstance(error, DBAPIError) else str(error)
        raise Halt(Outcome.ERROR, Reason.STORE_FAILED, reason) from None


def change_handling(db: Connection, run_id: str, /, **fields: Any) -> None:
    runs.change(db, run_id, terms=runs.get(db, run_id).terms.but(**fields))


def end_run(db: Connection, run_id: str, result: RunResult, branch: str | None = None) -> None:
    """Stores a run's ending together with its branch, unless the run was never stored or has ended."""
    if (run := runs.find(db, run_id)) and run.state != "done":
        runs.end(db, run_id, result)
        change_handling(db, run_id, ref=f"refs/heads/{branch}" if branch else "")


def end_dead_runs(db: Connection) -> list[Run]:
    """Ends the runs whose process is gone, which would otherwise seem to go on, and gives them."""
    dead = [runs.get(db, run_id) for run_id in history.unfinished_local(db) if not is_live(run_id)]
    for run in dead:
        reason = "The process that drove this run has ended."
        halt = Halt(Outcome.ERROR, Reason.PROCESS_DIED, reason, f"To go on, retry it: {continuation(run.id)}")
        runs.end(db, run.id, RunResult.of(halt.ending))
    return dead


def continuation(run_id: str) -> str:
    return f"ralph run --continue {run_id}"
