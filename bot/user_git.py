"""Runs git with the user's own settings, so that their filters, line endings and logins apply.

All other git runs isolated from those settings, through `workspace/git.py`.
"""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


class UserGitError(Exception):
    """Git failed. The message is its own."""


def user_git(
    folder: Path, *args: str, stdin: bytes = b"", env: Mapping[str, str] = {}, timeout: float | None = None
) -> str:
    """Git's output, less the last line break. Hooks stay off, since an agent may have written them.

    Without a `timeout`, git is detached from the terminal, so that Ctrl-C can't end a write half way.
    """
    try:
        done = subprocess.run(
            ["git", "-C", folder, "-c", f"core.hooksPath={os.devnull}", *args],
            input=stdin,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0", **env},
            capture_output=True,
            timeout=timeout,
            start_new_session=timeout is None,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserGitError(str(error)) from None
    if done.returncode:
        raise UserGitError(done.stderr.decode(errors="replace").strip())
    return os.fsdecode(done.stdout).removesuffix("\n")


def ask_git(folder: Path, *args: str) -> str:
    """Git's answer, or an empty string if it fails."""
    with suppress(UserGitError):
        return user_git(folder, *args)
    return ""
