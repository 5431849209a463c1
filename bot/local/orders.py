"""Turns a request into the loop's order, with a repository that holds its commits."""

import shutil

from bot.core.config import Config
from bot.core.errors import InputError
from bot.core.goals import coding_goal
from bot.core.order import Order
from bot.local.request import LocalRequest, load_config
from bot.local.run_folder import folder_of, is_live
from bot.store import blobs, runs
from bot.store.database import Database
from bot.workspace import Repository


async def order_for(request: LocalRequest, run_id: str, database: Database) -> tuple[Order, Repository]:
    if request.continues:
        return await _continued(request, request.continues, run_id, database)
    folder = folder_of(run_id)
    repository = await Repository.from_checkout(request.checkout, folder / "repository", request.revision)
    start = await repository.resolve("HEAD")
    for name, content in (request.images or {}).items():
        (folder / "images").mkdir(exist_ok=True)
        (folder / "images" / name).write_bytes(content)
    return request.as_order(run_id, start), repository


async def _continued(
    request: LocalRequest, earlier_id: str, run_id: str, database: Database
) -> tuple[Order, Repository]:
    """The config file counts as it is now. Over it go the earlier run's flags, and then the new ones."""
    earlier = await database.read(runs.find, earlier_id)
    if earlier is None or earlier.order is None or earlier.repository != str(request.checkout):
        raise InputError(f"This checkout has no run '{earlier_id}'. `ralph ui` lists the runs and their ids.")
    if earlier.state != "done" and is_live(earlier_id):
        raise InputError(
            f"Run {earlier_id} has not ended. Stop it first, or send it a message in `ralph ui`."
        )
    folder, old = folder_of(run_id), earlier.order
    repository = await Repository.from_checkout(request.checkout, folder / "repository", old.start)
    if earlier.bundle:
        bundle = folder / "checkpoint.bundle"
        bundle.write_bytes(await blobs.content(database, earlier_id, earlier.bundle))
        await repository.unbundle(bundle)
    if (images := folder_of(earlier_id) / "images").is_dir():
        shutil.copytree(images, folder / "images")
    overrides = Config.model_validate(old.overrides).overlaid(request.overrides)
    config = load_config(request.checkout).overlaid(overrides)
    order = old.but(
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
    return order, repository
