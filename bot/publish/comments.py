"""Comments, known again by a marker on their first line. Anyone can type one, so only Ralph's count."""

from collections.abc import Iterable
from hashlib import sha256
from typing import TypeVar
from urllib.parse import quote

from bot.github.models import Comment
from bot.github.repository import Repository
from bot.report.ending import final_comment
from bot.report.model import Report
from bot.report.replies import thread_reply
from bot.report.status import milestone, status_comment

C = TypeVar("C", bound=Comment)


async def say(repo: Repository, number: int, key: str, body: str) -> Comment:
    """Post a comment, unless this conversation has had one with the same key."""
    said = _marked(await repo.issues.comments(number), await repo.login(), key)
    return said or await repo.issues.comment(number, f"{_marker(key)}-->\n{body}")


async def show_status(repo: Repository, number: int, report: Report) -> Comment | None:
    """Keep the conversation's one status comment true. Only a milestone edits it."""
    marker = f"{_marker('status')}{sha256(milestone(report).encode()).hexdigest()[:12]} -->"
    body = f"{marker}\n{status_comment(report)}"
    comments, login = await repo.issues.comments(number), await repo.login()
    shown = _marked(comments, login, "status")
    # A list that lagged for long behind the first has led to a second.
    for extra in comments:
        if extra is not shown and _marked([extra], login, "status"):
            await repo.issues.delete_comment(extra.id)
    if shown is None:
        # The final comment says all there is to say about a run that ended before it began.
        never_began = report.state == "done" and report.progress is None
        return None if never_began else await repo.issues.comment(number, body)
    if shown.body.startswith(marker):
        return shown
    return await repo.issues.edit_comment(shown.id, body)


async def announce(repo: Repository, number: int, report: Report) -> Comment:
    """The run's final comment, or its request for approval."""
    key = f"approval:{report.commit or report.run_id}" if report.awaits_approval else f"end:{report.run_id}"
    return await say(repo, number, key, final_comment(report))


async def answer_threads(repo: Repository, number: int, report: Report, threads: Iterable[int]) -> None:
    """One reply in each review thread that still exists."""
    comments = await repo.pulls.review_comments(number)
    login = await repo.login()
    existing = {comment.id for comment in comments}
    for thread in dict.fromkeys(threads):
        key = f"reply:{report.run_id}:{thread}"
        if thread in existing and not _marked(comments, login, key):
            await repo.pulls.reply(number, thread, f"{_marker(key)}-->\n{thread_reply(report, thread)}")


def _marker(key: str) -> str:
    return f"<!-- ralph:{quote(key, safe=':')} "


def _marked(comments: Iterable[C], login: str, key: str) -> C | None:
    marker = _marker(key)
    return next((c for c in comments if c.user.login == login and c.body.startswith(marker)), None)
