"""Reads the parts of a brief. All text comes back frozen, with its author's standing.

`authorised_at` is in seconds since the epoch, best by GitHub's own clock, since a webhook may come late.
"""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence

from bot.core.order import Remark, ReviewThread
from bot.github.errors import Refused
from bot.github.freeze import freeze, visible
from bot.github.models import CheckRun, Comment, ReviewComment
from bot.github.repository import Repository

MAX_COMMENTS = 100
MAX_COMMENT_TEXT = 200_000
"""Characters in all. The newest comments are kept."""
MAX_FAILED_JOBS = 5
LOG_BYTES_READ = 256_000
LOG_TEXT_KEPT = 12_000

_COMMAND = re.compile(r"\s*/ralph\b", re.I)
_LOG_NOISE = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*[A-Za-z]", re.M)


async def read_comments(repo: Repository, number: int, authorised_at: float) -> list[Remark]:
    """The discussion, without bots, hidden comments and commands, which reach a run as its instructions."""
    comments = [
        comment
        for comment in await repo.issues.comments(number)
        if not (comment.user.is_bot or comment.minimized or _COMMAND.match(comment.body))
    ][-MAX_COMMENTS:]
    remarks = _remarks(comments, await _writers(repo, comments), authorised_at)
    while sum(len(remark.text) for remark in remarks) > MAX_COMMENT_TEXT:
        del remarks[0]
    return remarks


async def read_threads(
    repo: Repository, number: int, review_id: int, authorised_at: float
) -> list[ReviewThread]:
    """Each thread in which the review has a comment, from its first comment on."""
    threads: dict[int, list[ReviewComment]] = defaultdict(list)
    for comment in await repo.pulls.review_comments(number):
        threads[comment.in_reply_to_id or comment.id].append(comment)
    reviewed = {
        first: comments
        for first, comments in threads.items()
        if any(comment.pull_request_review_id == review_id for comment in comments)
    }
    writers = await _writers(repo, [comment for comments in reviewed.values() for comment in comments])
    writers.add(await repo.login())
    return [
        _thread(first, comments[0], _remarks(comments, writers, authorised_at))
        for first, comments in reviewed.items()
    ]


async def read_ci_failure(repo: Repository, checks: Sequence[CheckRun]) -> str:
    """The name of each failed check, with the end of its log or else what it reported."""
    texts = await asyncio.gather(*(_failure(repo, check) for check in checks[:MAX_FAILED_JOBS]))
    if others := checks[MAX_FAILED_JOBS:]:
        texts.append(f"These failed too: {', '.join(check.name for check in others)}")
    return visible("\n\n".join(texts))


async def _writers(repo: Repository, comments: Sequence[Comment]) -> set[str]:
    people = {comment.user.login for comment in comments if not comment.user.is_bot}
    return {login for login in sorted(people) if await repo.can_write(login)}


def _remarks(comments: Sequence[Comment], writers: set[str], authorised_at: float) -> list[Remark]:
    """An outsider's comment counts only as the writer saw it, so not if it was made or edited later."""
    remarks = []
    for comment in comments:
        trusted = comment.user.login in writers
        seen = max(comment.created_at, comment.updated_at).timestamp() <= authorised_at
        if (trusted or seen) and (text := freeze(comment.body)):
            remarks.append(Remark(author=comment.user.login, text=text, trusted=trusted))
    return remarks


def _thread(first_id: int, first: ReviewComment, remarks: list[Remark]) -> ReviewThread:
    # An outdated comment has only the lines that it was made on.
    current = first.line is not None
    return ReviewThread(
        id=first_id,
        path=first.path,
        start_line=first.start_line if current else first.original_start_line,
        line=first.line if current else first.original_line,
        diff_hunk=first.diff_hunk,
        comments=remarks,
    )


async def _failure(repo: Repository, check: CheckRun) -> str:
    text = "\n".join(filter(None, [check.output.title, check.output.summary, check.output.text]))[
        :LOG_TEXT_KEPT
    ]
    if check.app.slug == "github-actions":
        try:
            text = _up_to_the_error(await repo.actions.log_tail(check.id, LOG_BYTES_READ))
        except Refused:
            text = f"{text}\n(GitHub no longer has this job's log.)"
    return f"Failed: {check.name}\n{text.strip()}"


def _up_to_the_error(log: str) -> str:
    """What follows the last error is the job's cleaning up."""
    before, error, after = _LOG_NOISE.sub("", log).rpartition("##[error]")
    return (before + error + (after.partition("\n")[0] if error else after))[-LOG_TEXT_KEPT:]
