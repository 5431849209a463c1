"""Turns a request into the loop's order, with a repository that holds its commits."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from bot.core.config import Config
from bot.core.errors import Halt, InputError
from bot.core.goals import ProveOnly, coding_goal
from bot.core.order import Order
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.local.checkout import Checkout
from bot.local.proving import proof_order
from bot.local.request import LocalRequest, load_config
from bot.local.run_folder import folder_of, is_live
from bot.loop.merging import merge_cleanly
from bot.store import blobs, runs
from bot.store.database import Database
from bot.store.records import Run
from bot.user_git import ask_git
from bot.workspace import Repository


async def earlier_run(request: LocalRequest, database: Database) -> Run | None:
    """The ended run that the request continues, if it names one."""
    if not (run_id := request.continues):
        return None
    earlier = await database.read(runs.find, run_id)
    if earlier is None or earlier.order is None or earlier.repository != str(request.checkout):
        raise InputError(f"This checkout has no run '{run_id}'. `ralph ui` lists the runs and their ids.")
    if earlier.state != "done" and is_live(run_id):
        raise InputError(f"Run {run_id} has not ended. Stop it first, or send it a message in `ralph ui`.")
    return earlier


async def order_for(
    request: LocalRequest, run_id: str, earlier: Run | None, builds_on: Sequence[str], database: Database
) -> tuple[Order, Repository]:
    """The order, and its repository. The run starts from a commit that holds all of `builds_on`."""
    folder = folder_of(run_id)
    continued = earlier and continued_order(request, earlier, run_id)
    revision = _present_base(continued, request.checkout) if continued else request.revision
    repository = await Repository.from_checkout(request.checkout, folder / "repository", revision)
    start = await _start_with(builds_on, repository, request.checkout, run_id)
    if not (earlier and continued):
        for name, content in (request.images or {}).items():
            (folder / "images").mkdir(exist_ok=True)
            (folder / "images" / name).write_bytes(content)
        order = request.as_order(run_id, start)
        ref = ask_git(
            request.checkout, "rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", revision
        )
        if ref.startswith("refs/") and not builds_on:
            order = order.but(base_ref=ref)
        if request.goal:
            order = await proof_order(order, request.goal, request.checkout, repository)
        return order, repository
    if checkpoint := earlier.checkpoint:
        for commit in {checkpoint.start, checkpoint.base or start} - {start}:
            await repository.take(commit)
    if earlier.bundle:
        bundle = folder / "checkpoint.bundle"
        bundle.write_bytes(await blobs.content(database, earlier.id, earlier.bundle))
        await repository.unbundle(bundle)
    if (images := folder_of(earlier.id) / "images").is_dir():
        shutil.copytree(images, folder / "images")
    order = continued.moved_to(base=start, start=start)
    # A message from the earlier run's closing moment becomes an instruction, which a worker then gets.
    read = (earlier.result and earlier.result.messages_read) or []
    messages = await database.read(runs.messages, earlier.id)
    unread = [sent.remark for sent in messages if sent.signal.text not in read]
    return order.but(brief=order.brief.but(instructions=[*order.brief.instructions, *unread])), repository


def _present_base(order: Order, checkout: Path) -> str:
    """The newest commit of the branch that a run began on, or its own start if there is no such branch."""
    tip = order.base_ref and ask_git(checkout, "rev-parse", "--verify", order.base_ref)
    return tip or order.start


def continued_order(request: LocalRequest, earlier: Run, run_id: str) -> Order:
    """The earlier order under today's config file. Over that go the earlier flags, and then the new ones."""
    old = earlier.ordered
    if isinstance(old.goal, ProveOnly):
        raise InputError(
            f"Run {earlier.id} only proved a change, and has no work to go on with. Prove it again."
        )
    overrides = Config.model_validate(old.overrides).overlaid(request.overrides)
    config = load_config(request.checkout).overlaid(overrides)
    return old.but(
        run_id=run_id,
        guidance="\n\n".join(remark.text for remark in request.brief.instructions),
        config=config.but(branch_per_task=old.config.branch_per_task),  # its work is laid out that way
        overrides=overrides.model_dump(mode="json", exclude_unset=True),
        checkpoint=earlier.checkpoint,
        reopen=True,
        goal=coding_goal(old.config, old.base, old.start),
        strict=request.strict or old.strict,
        retry_delay=request.retry_delay or old.retry_delay,
        read_only=request.read_only if "sandbox" in request.overrides.model_fields_set else old.read_only,
    )


async def _start_with(commits: Sequence[str], repository: Repository, checkout: Path, run_id: str) -> str:
    """A commit that holds the repository's HEAD and `commits`. A new one gets a branch in the checkout."""
    head = start = await repository.resolve("HEAD")
    for commit in commits:
        await repository.take(commit)
        if await repository.is_ancestor(head, commit):
            head = commit
        elif not await repository.is_ancestor(commit, head):
            merged = await merge_cleanly(repository, head, commit, "Merge the work that a task builds on")
            if not isinstance(merged, str):
                reason = f"The work that this task builds on conflicts in {', '.join(merged[:10])}."
                fix = "Merge those branches yourself, and add the task again."
                raise Halt(Outcome.BLOCKED, Reason.DEPENDENCIES_CONFLICT, reason, fix)
            head = merged
    if head not in (start, *commits):
        own = Checkout(checkout)
        await own.add_branches(repository, {own.branch_name(f"base-{run_id[:6]}"): head}, start)
    return head
