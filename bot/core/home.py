"""Where Ralph keeps its state."""

import os
from pathlib import Path


def ralph_home() -> Path:
    """RALPH_HOME, or `ralph` in the user's folder for state. It may not exist yet."""
    if chosen := os.environ.get("RALPH_HOME"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "ralph"
