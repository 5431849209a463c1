"""What people keep among their programs, and a sandbox must not see."""

import os
import re
from contextlib import suppress
from pathlib import Path

LARGEST_SCRIPT = 2**16
SETTINGS_OF_A_PREFIX = ("etc/conda/activate.d", "conda-meta/state", "etc/npmrc")
"""Where a conda environment keeps the variables and logins that its user gave it."""

_NAMES = re.compile(r"\.git|\.env.*|\.netrc|\.npmrc")
_CREDENTIAL = re.compile(
    rb"""(?:_KEY|APIKEY|TOKEN|SECRET|PASSWORD|_PAT)(?:=["']?|["']?\]? ?[=:] ["'])[\w+][\w+/.=-]{7}"""
    rb"""|Bearer [\w.-]{20}|://[\w.-]*:[\w%.-]{4,}@"""
)


def holds_credential(file: Path) -> bool:
    """As a wrapper does that exports a key, or an `activate` script with a database's password."""
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= LARGEST_SCRIPT:
            content = file.read_bytes()
            return b"\0" not in content and bool(_CREDENTIAL.search(content))
    return False


def private_names(folder: Path, *, programs_only: bool) -> list[str]:
    """Links aren't listed: what one leads to is only there if it is mounted too."""

    def is_private(path: Path) -> bool:
        if programs_only and not (path.is_file() and os.access(path, os.X_OK)):
            return True
        return bool(_NAMES.fullmatch(path.name)) or holds_credential(path)

    with suppress(OSError):
        return [path.name for path in folder.iterdir() if not path.is_symlink() and is_private(path)]
    return []
