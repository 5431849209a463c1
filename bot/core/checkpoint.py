"""Where a run stands between attempts. With its git bundle, this is enough to go on elsewhere."""

from typing import Any

from bot.core.model import Model, Sha

MAX_BUNDLE_BYTES = 200 * 2**20


class Checkpoint(Model):
    start: Sha
    """The commit on GitHub at which the bundle is rooted."""
    base: Sha | None = None
    """Another commit on GitHub that the bundle may need."""
    notes: str = ""
    state: dict[str, Any] = {}
    """The loop's own record of the plan and its tasks. Hosts store it and don't read it."""
