"""Puts a run's work into the checkout, and its pictures into its folder."""

import asyncio
import shlex
from contextlib import suppress
from dataclasses import replace

from sqlalchemy.exc import SQLAlchemyError

from bot.core.changes import Change
from bot.core.errors import Halt
from bot.core.order import Order
from bot.core.outcomes import Outcome
from bot.core.plan import slug
from bot.core.reasons import Reason
from bot.local.checkout import Checkout, Position, refusal
from bot.local.history import continuation
from bot.local.request import LocalRequest
from bot.local.result import Result
from bot.proof.browser.pictures import export
from bot.report.commit import commit_subject
from bot.report.escape import printable
from bot.store import blobs
from bot.store.database import Database
from bot.workspace import Repository

UNDELIVERED = "undelivered.git"
"""The run's repository, kept in its folder when the checkout could not take the work."""


class Deliverer:
    """Delivers one run's work. It is made before any spend, and raises Halt if it could not."""

    def __init__(self, request: LocalRequest, order: Order, repository: Repository) -> None:
        self._request = request
        self._order = order
        self._repository = repository
        self._checkout = Checkout(request.checkout)
        self._name = f"{slug(order.brief.title)}-{order.run_id[:6]}"
        self._began_at: Position | None = None
        """Set if the work is to go into the user's files."""
        if not (request.goal or request.dry_run or order.read_only):
            self._checkout.try_branch(self._name, order.start)
            if request.delivery != "branch":
                self._began_at = self._checkout.position()
        if self._began_at and request.delivery == "merge":
            self._require_fast_forward(self._began_at.commit)

    def _require_fast_forward(self, head: str) -> None:
        """Only a user who names another start wants its commits on their branch too."""
        start, request = self._order.start, self._request
        names_start = request.revision != "HEAD" and not request.continues
        if head != start and not (head and names_start and self._checkout.is_ancestor(head, start)):
            reason = (
                f"--merge can't fast-forward this branch: the work starts from {start:.7}, not from HEAD."
            )
            raise refusal(reason, "Switch to that commit's branch, or leave out --merge.")

    async def deliver(self, result: Result) -> Result:
        """Gives the result as it is after the delivery, which a refusal ends."""
        details, name = result.details, self._checkout.branch_name(self._name)
        own = {
            task.id: f"{name}-{number}-{slug(task.id)}"
            for number, task in enumerate(details.tasks, 1)
            if task.change
        }
        branches = {own[task.id]: task.change.commit for task in details.tasks if task.change}
        if details.change:
            branches[name] = details.change.commit
        if not branches:
            # A read-only run, or a question, leaves only what the agent found.
            is_answer = details.outcome is Outcome.NO_CHANGE and details.summary not in details.reason
            is_shown = self._order.read_only or is_answer
            return result.with_remark(printable(details.summary)) if is_shown else result
        try:
            await self._checkout.add_branches(self._repository, branches, self._order.start)
        except (Halt, OSError) as error:
            return self._undelivered(result, _as_failure(error), branches)

        result = replace(result, branch=name if details.change else None, delivered="branch")
        if self._order.config.commits.sign_off:
            try:
                result = await asyncio.to_thread(self._signed_off, result, name, own)
            except Halt as halt:
                return result.ended_by(halt, f"The work is on {', '.join(branches)}, but not signed off.")
        if self._began_at:
            result = await self._take_in(result, name, self._began_at)
        in_main = [task.id for task in details.tasks if task.merged or len(details.tasks) == 1]
        task_branches = (dict.fromkeys(in_main, result.branch) if result.branch else {}) | own
        if not details.change and len(own) == 1:
            [only] = own.values()
            result = replace(result, branch=only)
        return replace(result, task_branches=task_branches)

    def _signed_off(self, result: Result, name: str, own: dict[str, str]) -> Result:
        """Makes each branch's commit anew with the trailer, after those that it builds on."""
        made: dict[str, str] = {}

        def anew(change: Change | None, branch: str) -> Change | None:
            if change is None:
                return None
            parents = [made.get(parent, parent) for parent in change.parents]
            moved = change.but(parents=parents, against=made.get(change.against, change.against))
            mine = self._commit_as_user(moved, branch, may_sign=False)
            made[change.commit] = mine.commit
            return mine

        details = result.details
        tasks = [task.but(change=anew(task.change, own.get(task.id, ""))) for task in details.tasks]
        return replace(result, details=details.but(tasks=tasks, change=anew(details.change, name)))

    def _commit_as_user(self, change: Change, branch: str, *, may_sign: bool) -> Change:
        subject, sign_off = commit_subject(change.title), self._order.config.commits.sign_off
        mine = self._checkout.as_users(change, subject, sign_off=sign_off, may_sign=may_sign)
        self._checkout.move_branch(branch, change.commit, mine.commit)
        return mine

    def _undelivered(self, result: Result, halt: Halt, branches: dict[str, str]) -> Result:
        """Keeps the work where it is, which takes no room: the checkpoint may have failed too."""
        kept = self._repository.folder.rename(result.folder / UNDELIVERED)
        refspecs = [f"{commit}:refs/heads/{name}" for name, commit in branches.items()]
        command = shlex.join(["git", "-C", str(self._request.checkout), "fetch", str(kept), *refspecs])
        return result.ended_by(halt, f"Mend that, then get the work with: {command}")

    async def _take_in(self, result: Result, branch: str, began_at: Position) -> Result:
        """Carries out `--merge` or `--no-commit`."""
        details, order, merges = result.details, self._order, self._request.delivery == "merge"
        if not details.change:
            return result.with_remark("Your files are as they were: each task's work is on its own branch.")
        if not details.offered:
            return result.with_remark("The work did not pass, so your files are as they were.")
        if order.brief.has_outsider_text and order.config.needs_approval(True) and not self._request.approved:
            command = f"{continuation(order.run_id)} {'--merge' if merges else '--no-commit'} --approve"
            return replace(result, awaits_approval=True).with_remark(
                "Your files are as they were, because the agent read text by someone without write access. "
                f"Read the change, then: {command}"
            )
        try:
            if merges:
                mine = await asyncio.to_thread(self._commit_as_user, details.change, branch, may_sign=True)
                result = replace(result, details=details.but(change=mine))
                await asyncio.to_thread(self._checkout.fast_forward, mine, began_at)
                return replace(result, delivered="merge").with_remark("The work is merged into your branch.")
            await asyncio.to_thread(self._checkout.apply, details.change, began_at, branch)
        except (Halt, OSError) as error:
            fix = f"The work ended `{details.outcome}`, and is on {branch}. Merge that when you are ready."
            return result.ended_by(_as_failure(error), fix).with_remark("Your files are as they were.")
        result = replace(result, branch=None, delivered="files")
        return result.with_remark("The work is in your files, uncommitted.")


async def with_pictures(result: Result, repository: Repository, database: Database) -> Result:
    """Saves the run's pictures in its folder, and in the store for `ralph ui`."""
    pictures = result.details.pictures
    with suppress(OSError, Halt, SQLAlchemyError):  # on a full disk, the work matters more
        files = await export(repository, pictures, result.folder / "screenshots")
        result = replace(result, screenshots=files)
        for picture, file in zip(pictures, files, strict=True):
            with file.open("rb") as source:
                await blobs.put(database, result.run_id, blobs.PICTURES + picture.sha, source)
    return result


def _as_failure(error: Halt | OSError) -> Halt:
    if isinstance(error, Halt):
        return error
    return Halt(Outcome.ERROR, Reason.CHECKOUT_REFUSED, f"The work can't be written: {error.strerror}.")
