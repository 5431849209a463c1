"""The pull request that offers a run's work."""

from bot.github.errors import Refused, Unavailable
from bot.github.models import PullRequest
from bot.github.repository import GitHubRepository
from bot.publish.description import MAX_BODY_BYTES, Description, template
from bot.report import halts
from bot.report.layout import size
from bot.report.model import Report
from bot.report.pull_request import pull_request_body, pull_request_title

SMALLEST_REPORT = 400


async def offer(
    repo: GitHubRepository, branch: str, base: str, report: Report, draft: bool = True
) -> PullRequest:
    """Open the branch's pull request, or bring Ralph's part of its description up to date."""
    if existing := await repo.pulls.from_branch(branch):
        return await _update(repo, existing[0], base, report)
    body = _body(Description(below=await template(repo)), report)
    try:
        return await _create(repo, branch, base, pull_request_title(report), body, draft)
    except Refused as error:
        if error.says("already exists"):
            # The list lagged behind an earlier try. The next one will find it.
            raise Unavailable(error.status, error.message) from error
        raise halts.write_refused("the pull request", error.message) from error


async def describe(repo: GitHubRepository, number: int, report: Report) -> None:
    """Update Ralph's part of a description. Unlike `offer`, it opens none if this one has just closed."""
    pull = await repo.pulls.get(number)
    await _update(repo, pull, pull.base.ref, report)


async def _create(
    repo: GitHubRepository, branch: str, base: str, title: str, body: str, draft: bool
) -> PullRequest:
    try:
        return await repo.pulls.create(branch, base, title, body, draft)
    except Refused as error:
        if not error.says("draft pull requests are not supported"):
            raise
    return await repo.pulls.create(branch, base, title, body, draft=False)


async def _update(repo: GitHubRepository, pull: PullRequest, base: str, report: Report) -> PullRequest:
    changes = {"base": base} if pull.base.ref != base else {}
    description = Description.read(pull.body)
    body = _body(description, report)
    if size(body) <= MAX_BODY_BYTES and body != pull.body.replace("\r\n", "\n").strip("\n"):
        changes["body"] = body
    return await repo.pulls.edit(pull.number, **changes) if changes else pull


def _body(description: Description, report: Report) -> str:
    # Only a run of the plan can say that the missing tasks are done. A follow-up to a review can't.
    incomplete = description.partial and len(report.ending.tasks) < 2
    budget = description.room
    while True:
        own = pull_request_body(report, budget, incomplete)
        body = description.around(own, partial=report.is_partial or incomplete)
        if size(body) <= MAX_BODY_BYTES or budget <= SMALLEST_REPORT:
            return body
        budget = min(budget, size(own)) - (size(body) - MAX_BODY_BYTES)
