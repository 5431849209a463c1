"""`--create-pr`: takes a local run's work to GitHub, through the App's own publisher."""

import dataclasses
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from bot.core.errors import Halt, InputError
from bot.core.order import Order
from bot.core.outcomes import Outcome
from bot.core.plan import slug
from bot.core.reasons import Reason
from bot.core.result import RunResult
from bot.core.tasks import WHOLE_REQUEST
from bot.github.errors import NotFound, Refused
from bot.github.models import PullRequest
from bot.github.repository import GitHubRepository
from bot.local.account import GitHubAccount, require_write_access
from bot.local.result import Result
from bot.publish.deliver import Publisher
from bot.publish.refs import Overtaken, issue_branch
from bot.publish.rules import check_branch_rules
from bot.publish.screenshots import publish_album
from bot.publish.tasks import builds_on, new_bases, offered_tasks, task_branch, with_refusal
from bot.report import halts
from bot.report.commit import foreseen_messages
from bot.report.model import Report
from bot.user_git import ask_git
from bot.workspace import Repository
from bot.workspace.sources import fetch_into_checkout

Stack = dict[int, list[int]]
"""For each pull request, those that it builds on."""


@dataclass(frozen=True)
class Offer:
    """The wish for a pull request, before there is a run."""

    account: GitHubAccount
    checkout: Path
    draft: bool

    async def fresh_base(self, chosen: str | None) -> str:
        """Fetches the base's newest commit into the checkout, and gives it. No ref there moves."""
        async with self.account.connected() as repo:
            _, tip = await self._base(repo, chosen)
            url = (await repo.info()).html_url
        await fetch_into_checkout(self.checkout, f"{url}.git", tip, self.account.token)
        return tip

    async def prepare(self, order: Order) -> "Publication":
        """Checks, before anything is spent, that the work could be published, and chooses its branch."""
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
            messages = foreseen_messages(report, order)
            await check_branch_rules(repo, branch, messages, sign_off=order.config.commits.sign_off)
            if order.config.branch_per_task:
                await check_branch_rules(repo, task_branch(stem, order.run_id, 1, WHOLE_REQUEST))
            # A token may allow less than its owner can do, and only a write tells. This one leaves no trace.
            await repo.git.create_blob(b"")
        return Publication(self, order, report, base, stem, branch)

    async def _base(self, repo: GitHubRepository, chosen: str | None) -> tuple[str, str]:
        """The chosen branch, or the current one if GitHub has it, or else the default one."""
        current = ask_git(self.checkout, "branch", "--show-current")
        names = [chosen] if chosen else [current, (await repo.info()).default_branch]
        for name in filter(None, names):
            if tip := await repo.git.branch_head(name):
                return name, tip
        raise InputError(f"{repo.full_name} has no branch `{names[-1]}`. Push it, or give --base-branch.")


@dataclass(frozen=True)
class Publication:
    """Where one run's work will go. The branches of single tasks begin with `stem`."""

    offer: Offer
    order: Order
    report: Report
    base: str
    stem: str
    branch: str

    async def publish(self, result: Result, work: Repository, *, approved: bool) -> Result:
        """Opens the pull requests. The work is on a local branch by now, so no failure here loses it."""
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
                details, pulls = await self._publish(repo, result, work)
        except (Halt, InputError) as error:
            halt = (
                error if isinstance(error, Halt) else Halt(Outcome.BLOCKED, Reason.GITHUB_REFUSED, str(error))
            )
            fix = f"Mend that, then publish the work with: {again}{' --approve' if approved else ''}"
            return result.ended_by(halt, fix)
        opened = [{"number": pull.number, "url": pull.html_url, "branch": pull.head.ref} for pull in pulls]
        delivered = "pull_request" if pulls else result.delivered
        return dataclasses.replace(
            result, details=details, delivered=delivered, pull_requests=opened
        ).with_remark(*(f"Pull request: {pull.html_url}" for pull in pulls))

    async def _publish(
        self, repo: GitHubRepository, result: Result, work: Repository
    ) -> tuple[RunResult, list[PullRequest]]:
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
        publisher = Publisher(repo, order, read_blob, self.offer.draft)
        report = await publisher.keep_tasks(report)
        if not details.change:
            return await self._offer_tasks(publisher, report)
        offered = await publisher.offer_change(report, details.change, self.branch, self.base)
        if isinstance(offered, Overtaken):
            raise halts.write_refused(f"to move `{self.branch}`", "someone else has pushed to it")
        return report.ending, [offered[1]]

    async def _offer_tasks(self, publisher: Publisher, report: Report) -> tuple[RunResult, list[PullRequest]]:
        """Opens a pull request for each task, and stores the stack for `retarget_stacks`."""
        result = report.ending
        pulls: dict[str, PullRequest] = {}
        stack: Stack = {}
        for task in offered_tasks(self.order, result):
            needed = [pulls.get(name) for name in builds_on(result, task)]
            try:
                pulls[task.id] = await publisher.offer_task(report, task, self.stem, self.base, needed)
                stack[pulls[task.id].number] = [pull.number for pull in needed if pull]
            except Halt as halt:
                result = with_refusal(result, task, halt)
        if any(stack.values()):
            draft = self.offer.account.state_folder("stacks") / self.order.run_id
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(TypeAdapter(Stack).dump_json(stack))
            draft.replace(draft.with_suffix(".json"))
        return result, list(pulls.values())


async def retarget_stacks(account: GitHubAccount) -> list[str]:
    """Moves each stacked pull request whose base has been merged, as the App would, and says so in lines."""
    moved = []
    for file in sorted(account.state_folder("stacks").glob("*.json")):
        async with account.connected() as repo:
            # Another process may be done with the file, and this token may not reach pull requests.
            with suppress(FileNotFoundError, Refused):
                stack = TypeAdapter(Stack).validate_json(file.read_bytes())
                pulls = [await repo.pulls.get(number) for number in stack]
                for number, base in new_bases(pulls, stack).items():
                    await repo.pulls.edit(number, base=base)
                    moved.append(f"The base of #{number} is merged, so it now targets `{base}`.")
                still_open = {pull.number for pull in pulls if pull.state == "open"}
                if not any(still_open.intersection(stack[number]) for number in still_open):
                    file.unlink()
    return moved
