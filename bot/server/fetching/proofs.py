"""What the store knows of a pull request's `Ralph / proof` checks, whichever of its jobs made them."""

from sqlalchemy import Connection

from bot.core.outcomes import Outcome
from bot.server.fetching.task_run import run_of
from bot.store import jobs, runs
from bot.store.records import Job


def proven_bases(db: Connection, proof: Job) -> dict[str, str]:
    """The commits whose newest check holds a result, each with the base branch that the result is about."""
    bases = {}
    task = jobs.of_pull(db, proof.repository_id, proof.number, "work")
    if task and (origin := task.memory.origin):
        share = run_of(db, task, origin.run_id).terms
        # A task that builds on another is proven on top of it, and moves with it.
        bases[share.commit] = task.base_branch if origin.needs else share.base_branch
    for kind, outcome, terms in runs.ended_for_pull(db, proof.repository_id, proof.number):
        has_result = outcome is not Outcome.CANCELLED if kind == "proof" else outcome.is_proven
        bases[terms.commit] = terms.base_branch if has_result else None
    return {commit: base for commit, base in bases.items() if commit and base}


def is_being_proven(db: Connection, work: Job, pull_number: int) -> bool:
    proof = jobs.of_pull(db, work.repository_id, pull_number, "proof")
    return proof is not None and jobs.is_busy(db, proof)
