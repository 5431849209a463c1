"""Commit messages. They close no issue: only a description does, when all of the work is done."""

import textwrap

from bot.core.changes import Change
from bot.report.escape import plain
from bot.report.model import Report

WIDTH = 72
SHOWN_TESTS = 5

CARRIER_MESSAGE = "Carry Ralph's check runs\n\nThis commit is empty and on no branch. Don't merge it."


def commit_message(report: Report, change: Change) -> str:
    result = report.ending
    owner = next((task for task in result.tasks if task.change == change and change != result.change), result)
    paragraphs = [plain(change.title, WIDTH) or "Change by Ralph"]
    if owner.proof and owner.proof.tree == change.tree and (tests := owner.proof.fail_to_pass):
        lines = [f"- {plain(test, 200)}" for test in tests[:SHOWN_TESTS]]
        more = [f"- and {len(tests) - SHOWN_TESTS:,} more"] if len(tests) > SHOWN_TESTS else []
        paragraphs.append("\n".join(["Fails on the base and passes at this commit:", *lines, *more]))
    if owner is result and report.is_partial:
        missing = "; ".join(task.title for task in report.missing_tasks)
        paragraphs.append(textwrap.fill(f"Not done: {plain(missing)}", WIDTH))
    trailers = [f"Refs: #{report.issue}"] if report.issue else []
    if report.requested_by:
        trailers.append(f"Requested-by: {plain(report.requested_by)}")
    trailers += [f"Ralph-Run: {report.run_id}", f"Ralph-Outcome: {owner.outcome or result.outcome}"]
    return "\n\n".join([*paragraphs, "\n".join(trailers)])
