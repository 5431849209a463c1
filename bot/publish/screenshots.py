"""A run's pictures on GitHub: one commit with no parent and no branch, as private as the repository."""

from collections.abc import Sequence
from hashlib import sha256

from bot.core.browser import Picture, PublishedPictures
from bot.core.errors import Halt
from bot.github.errors import Refused
from bot.github.git import EMPTY_TREE
from bot.github.repository import GitHubRepository
from bot.publish.refs import Overtaken, advance, require_own, work_ref
from bot.publish.trees import ReadBlob, upload

MESSAGE = "Screenshots taken by Ralph"


async def publish_album(
    repo: GitHubRepository, run_id: str, pictures: Sequence[Picture], read_blob: ReadBlob
) -> PublishedPictures | None:
    """Upload the pictures. None if there are none or GitHub refuses them: the work is offered without."""
    paths = {picture.sha: f"{picture.sha[:8]}-{picture.name}" for picture in reversed(pictures)}
    if not paths:
        return None
    # A run that is overtaken proves its work again, and so has other pictures.
    ref = work_ref(run_id, f"screenshots-{sha256(repr(sorted(paths.items())).encode()).hexdigest()[:12]}")
    if existing := await repo.git.ref(ref):
        return PublishedPictures(ref=ref, commit=existing, paths=paths)
    try:
        for sha, path in paths.items():
            await upload(repo.git, path, sha, await read_blob(sha))
        entries = [
            {"path": path, "mode": "100644", "type": "blob", "sha": sha} for sha, path in paths.items()
        ]
        commit = await repo.git.create_commit(MESSAGE, await repo.git.create_tree(EMPTY_TREE, entries), [])
        moved = await advance(repo, ref, commit)
    except (Refused, Halt):
        return None
    return PublishedPictures(
        ref=ref, commit=moved.head if isinstance(moved, Overtaken) else moved.commit, paths=paths
    )


async def remove_album(repo: GitHubRepository, ref: str) -> None:
    require_own(ref)
    if await repo.git.ref(ref):
        await repo.git.delete_ref(ref)
