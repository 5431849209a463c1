"""`--create-pr`: takes a local run's work to GitHub, through the App's own publisher."""

import dataclasses
import time
from dataclasses import dataclass
from pathlib import Path

from bot import workspace
from bot.core.errors import Halt, InputError
from bot.core.order import Order
from bot.core.outcomes import Outcome
from bot.core.plan import slug
from bot.core.reasons import Reason
from bot.core.tasks import WHOLE_REQUEST
from bot.github.errors import NotFound
from bot.github.models import PullRequest
from bot.github.repository import GitHubRepository
from bot.local import stacks
from bot.local.account import GitHubAccount, git_says, require_write_access
from bot.local.result import Result
from bot.publish.commits import publish_change
from bot.publish.pulls import offer
from bot.publish.refs import Published, issue_branch
from bot.publish.rules import check_branch_rules
from bot.publish.screenshots import publish_album
from bot.publish.tasks import builds_on, keep_tasks, offer_tasks, offered_tasks, task_branch
from bot.report import halts
from bot.report.commit import commit_message, foreseen_messages
from bot.report.model import Report
from bot.workspace.sources import fetch_into_checkout


@dataclass(frozen=True)
class Offer:
    account: GitHubAccount
    checkout: Path
    draft: bool

    async def fresh_base(self, chosen: str | None) -> str:
        """The base's newest commit, which the checkout then has, though none of its refs moves."""
        async with self.account.connected() as repo:
            _, tip = await self._base(repo, chosen)
            url = (await repo.info()).html_url
        await fetch_into_checkout(self.checkout, f"{url}.git", tip, self.account.token)
        return tip

    async def prepare(self, order: Order) -> "Publication":
        """Raises, before anything is spent, if the work could not be published."""
        async with self.account.connected() as repo:
            await require_write_access(repo)
            base, tip = await self._base(repo, order.config.base_branch)
            try:
                is_on_base = (await repo.git.compare(order.start, tip)).head_contains_base
            except NotFound:
                is_on_base = False
            if not is_on_base:
                raise InputError(
                    f"The run would start from {order.start:.7}, which `{base}` of {repo.full_name} doesn't "
                    "have. Push your commits first, or name another base with --base-branch."
                )
            stem = (
                issue_branch(order.brief.issue) if order.brief.issue else f"ralph/{slug(order.brief.title)}"
            )
            is_free = order.brief.issue and not await repo.git.branch_head(stem)
            branch = stem if is_free else f"{stem}-{order.run_id[:6]}"
            report = Report(
                run_id=order.run_id,
                title=order.brief.title,
                repository_url=(await repo.info()).html_url,
                issue=order.brief.issue,
                requested_by=await repo.login(),
                engine=order.config.engine.name,
                limits=order.config.limits,
                started_at=time.time(),
            )
            await check_branch_rules(repo, branch, foreseen_messages(report, order))
            if order.config.branch_per_task:
                await check_branch_rules(repo, task_branch(stem, order.run_id, 1, WHOLE_REQUEST))
            # A token may allow less than its owner can do, and only a write tells. This one leaves no trace.
            await repo.git.create_blob(b"")
        return Publication(self, order, report, base, stem, branch)

    async def _base(self, repo: GitHubRepository, chosen: str | None) -> tuple[str, str]:
        """The chosen branch, or the current one if GitHub has it, or else the default one."""
        current = git_says(self.checkout, "branch", "--show-current")
        names = [chosen] if chosen else [current, (await repo.info()).default_branch]
        for name in filter(None, names):
            if tip := await repo.git.branch_head(name):
                return name, tip
        raise InputError(f"{repo.full_name} has no branch `{names[-1]}`. Push it, or give --base-branch.")


@dataclass(frozen=True)
class Publication:
    offer: Offer
    order: Order
    report: Report
    base: str
    stem: str
    branch: str

    async def publish(self, result: Result, work: workspace.Repository, *, approved: bool) -> Result:
        """The work is on a local branch by now, so no failure here loses it."""
        order, details = self.order, result.details
        if details.outcome is Outcome.CANCELLED or not (details.offered or offered_tasks(order, details)):
            return result.with_remark("Nothing is proven, so there is no pull request.")
        again = f"ralph run --continue {order.run_id} {'--draft-pr' if self.offer.draft else '--create-pr'}"
        if not approved and order.config.needs_approval(order.brief.has_outsider_text):
            return dataclasses.replace(result, awaits_approval=True).with_remark(
                "Nothing is on GitHub yet: a push runs CI with its secrets, and this change needs approval. "
                f"Read it, then: {again} --approve"
            )
        try:
            async with self.offer.account.connected() as repo:
                report, pulls = await self._publish(repo, result, work)
        except (Halt, InputError) as error:
            halt = (
                error if isinstance(error, Halt) else Halt(Outcome.BLOCKED, Reason.GITHUB_REFUSED, str(error))
            )
            fix = f"Mend that, then publish the work with: {again}{' --approve' if approved else ''}"
            return result.ended_by(halt, fix)
        opened = [{"number": pull.number, "url": pull.html_url, "branch": pull.head.ref} for pull in pulls]
        return dataclasses.replace(result, details=report.ending, pull_requests=opened).with_remark(
            *(f"Pull request: {pull.html_url}" for pull in pulls)
        )

    async def _publish(
        self, repo: GitHubRepository, result: Result, work: workspace.Repository
    ) -> tuple[Report, list[PullRequest]]:
        async def read_blob(sha: str) -> bytes:
            return b"".join([chunk async for chunk in work.stream(sha)])

        order, details = self.order, result.details
        was_cut = len(details.tasks) == order.max_tasks and details.tasks[0].id != WHOLE_REQUEST
        report = self.report.but(
            result=details,
            updated_at=time.time(),
            lacks_tasks=order.brief.lacks_tasks or was_cut,
            closes=details.finished(order.brief.parts),
            album=await publish_album(repo, order.run_id, details.pictures, read_blob),
        )
        details, commits = await keep_tasks(repo, order, report, read_blob)
        report = report.but(result=details, task_commits=commits)
        if not (change := details.change):
            details, pulls = await offer_tasks(repo, order, report, self.stem, self.base, self.offer.draft)
            stack = {
                pulls[task.id].number: [pulls[name].number for name in builds_on(details, task)]
                for task in details.tasks
                if task.id in pulls
            }
            stacks.remember(self.offer.account, order.run_id, stack)
            return report.but(result=details), list(pulls.values())
        if details.proof and details.proof.tree != change.tree:
            raise halts.tree_mismatch(details.proof.tree, change.tree)
        ref, message = f"refs/heads/{self.branch}", commit_message(report, change)
        known, never_touch = {order.start: order.start}, order.config.boundaries.never_touch
        pushed = await publish_change(repo, change, ref, message, read_blob, known, never_touch)
        if not isinstance(pushed, Published):
            raise halts.write_refused(f"to move `{self.branch}`", "someone else has pushed to it")
        report = report.but(commit=pushed.commit)
        return report, [await offer(repo, self.branch, self.base, report, self.offer.draft)]
