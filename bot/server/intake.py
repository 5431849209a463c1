"""Webhooks: verify, store, answer. All work happens afterwards."""

import logging
import time
from collections.abc import Iterator
from functools import partial

from aiohttp import web

from bot.core.workflow import run_title
from bot.github.models import LONG_AGO, Issue, PullRequest
from bot.github.payloads import Payload, is_signed, parse_payload
from bot.publish.refs import issue_of_branch
from bot.server.labels import note_newcomers
from bot.server.services import Services
from bot.store.database import GroupCommit
from bot.store.jobs import Notice, take_notices
from bot.store.records import IssueText, Request

MAX_WEBHOOK_BYTES = 26 * 2**20
"""GitHub sends nothing over 25 MB."""

log = logging.getLogger(__name__)


class Intake:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._secret = services.settings.github_webhook_secret.get_secret_value()
        self._store = GroupCommit(services.database, take_notices)

    async def receive(self, request: web.Request) -> web.Response:
        signature = request.headers.get("X-Hub-Signature-256", "")
        body = await request.read() if signature else b""
        if not is_signed(body, signature, self._secret):
            raise web.HTTPUnauthorized(text="The signature does not match GITHUB_WEBHOOK_SECRET.")
        event, delivery = request.headers.get("X-GitHub-Event"), request.headers.get("X-GitHub-Delivery")
        if not (event and delivery and delivery.isascii()):
            raise web.HTTPBadRequest(text="X-GitHub-Event and X-GitHub-Delivery are both needed.")
        try:
            payload = parse_payload(event, body)
        except ValueError:
            log.warning("Delivery %r is not the JSON of a %r webhook", delivery, event)
            raise web.HTTPBadRequest(text="The body is not the JSON of this kind of webhook.") from None
        if payload:
            await note_newcomers(self._services, event, payload)
            for notice in notices(event, payload, delivery, self._services.settings.github_app_id):
                await self._store.add(notice)
                self._services.jobs_due.ring()
        return web.Response(status=202)


def notices(event: str, payload: Payload, delivery: str, app_id: int) -> Iterator[Notice]:
    """A notice with a request is acted on once. Any other only means: look again."""
    if not (payload.repository and payload.installation):
        return
    repository = payload.repository
    notice = partial(Notice, repository.id, payload.installation.id, repository.full_name, key=delivery)
    now = time.time()
    request = partial(Request, sender=payload.sender.login, at=now, received_at=now)
    by_person = not payload.sender.is_bot
    issue, pull, check, suite = payload.issue, payload.pull_request, payload.check_run, payload.check_suite

    match event, payload.action:
        case "issues", "labeled" if issue and payload.label and by_person:
            at = now if issue.updated_at == LONG_AGO else issue.updated_at.timestamp()
            label = request(
                kind="label", text=payload.label.name, place=issue.number, issue=_text(issue), at=at
            )
            yield notice(number=issue.number, request=label, opens_job=True)
        case "issues", "unlabeled" | "closed" | "deleted" | "transferred" if issue:
            yield notice(number=issue.number)
        case "issue_comment", "created" if issue and (comment := payload.comment) and by_person:
            said = request(
                kind="comment",
                text=comment.body,
                place=issue.number,
                issue=_text(issue),
                source_id=comment.id,
                at=comment.created_at.timestamp(),
            )
            key = f"comment {repository.id} {comment.id}"
            yield notice(number=issue.number, request=said, key=key, opens_job=said.names_ralph)
        case "pull_request_review", "submitted" if pull and (review := payload.review) and by_person:
            said = request(
                kind="review",
                text=review.body,
                place=pull.number,
                source_id=review.id,
                wants_changes=review.state == "changes_requested",
                at=review.submitted_at.timestamp(),
            )
            key = f"review {repository.id} {review.id}"
            number = issue_of_pull(pull) or pull.number
            yield notice(number=number, request=said, key=key, opens_job=said.names_ralph)
        case "pull_request", "closed" | "reopened" | "synchronize" | "edited" if pull:
            if number_of_issue := issue_of_pull(pull):
                yield notice(number=number_of_issue)
        case "check_run", "requested_action" | "rerequested" if check and check.external_id and by_person:
            click = request(kind="button", text=payload.button or "retry", run_id=check.external_id)
            yield notice(run_id=check.external_id, request=click)
        case "check_suite", "rerequested" if suite and suite.app.id == app_id and by_person:
            click = request(kind="button", text="retry")
            yield notice(number=issue_of_branch(suite.head_branch), commit=suite.head_sha, request=click)
        case "check_run" | "check_suite", "completed":
            source = check.check_suite if check else suite
            if source and source.app.id != app_id and (checked := issue_of_branch(source.head_branch)):
                yield notice(number=checked)
        case "workflow_run", "completed" if run := payload.workflow_run:
            if run.event == "workflow_dispatch" and run.display_title.startswith(run_title("")):
                yield notice(launch_id=run.display_title.removeprefix(run_title("")))
            elif tested := issue_of_branch(run.head_branch):
                yield notice(number=tested)
        case "push", _ if payload.ref.startswith("refs/heads/"):
            branch = payload.ref.removeprefix("refs/heads/")
            pushed = issue_of_branch(branch)
            yield notice(number=pushed) if pushed else notice(base_branch=branch)


def issue_of_pull(pull: PullRequest) -> int | None:
    """Anyone can name a fork's branch like Ralph's."""
    return issue_of_branch(pull.head.ref) if pull.head.repo == pull.base.repo else None


def _text(issue: Issue) -> IssueText | None:
    if issue.pull_request:
        return None
    return IssueText(title=issue.title, body=issue.body, author=issue.user.login)
