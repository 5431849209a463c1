"""The default for RALPH_ACTION: the clone that Ralph runs from."""

import re
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from bot.core.workflow import ACTION_FOLDER

OWN_FOLDER = Path(__file__).resolve().parents[2]

_REMOTE = re.compile(
    r"(?:\w+://)?(?:[^/]*@)?(?:ssh\.)?(?P<host>[\w.-]+)(?::\d+/|:/?|/)(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?",
    re.ASCII,
)


def own_action(github_url: str, clone: Path = OWN_FOLDER) -> str | None:
    """Its origin at the newest commit that the origin is known to have. None unless that is on GitHub."""
    if not ((clone / ".git").exists() and (clone / ACTION_FOLDER).is_dir()):
        return None
    try:
        origin = _REMOTE.fullmatch(_git(clone, "config", "--get", "remote.origin.url"))
        if not origin or origin["host"].lower() != urlsplit(github_url).hostname:
            return None
        unpushed = _git(clone, "rev-list", "--boundary", "HEAD", "--not", "--remotes=origin").split()
        pushed = [line[1:] for line in unpushed if line.startswith("-")]
        commit = next(iter(pushed), None) if unpushed else _git(clone, "rev-parse", "HEAD")
    except (OSError, subprocess.CalledProcessError):
        return None
    return commit and f"{origin['name']}@{commit}"


def _git(clone: Path, *args: str) -> str:
    # A service often runs as another user than the one who made the clone.
    command = ["git", "-c", f"safe.directory={clone}", "-C", str(clone), *args]
    return subprocess.run(
        command, capture_output=True, text=True, errors="replace", check=True
    ).stdout.strip()
