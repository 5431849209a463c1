"""Runs git with the user's own settings, so that their filters, line endings and logins apply.

All other git runs isolated from those settings, through `workspace/git.py`.
"""

import os
import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

_OF_ANOTHER_CALL = re.compile(r"GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|\w+_PATHSPECS)")
"""Variables that would point git at other files than it is asked for, as those that a hook inherits do."""


class UserGitError(Exception):
    """Git failed. The message is its own."""


def user_git(
    folder: Path,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str] = {},
    timeout: float | None = None,
    strip: bool = True,
) -> str:
    """Git's output, less the last line break. Hooks stay off, since an agent may have written them.

    Without a `timeout`, git is detached from the terminal, so that Ctrl-C can't end a write half way.
    """
    inherited = {name: value for name, value in os.environ.items() if not _OF_ANOTHER_CALL.fullmatch(name)}
    try:
        done = subprocess.run(
            ["git", "-C", folder, "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", *args],
            input=stdin,
            env={**inherited, "GIT_TERMINAL_PROMPT": "0", **env},
            capture_output=True,
            timeout=timeout,
            start_new_session=timeout is None,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserGitError(str(error)) from None
    if done.returncode:
        raise UserGitError(done.stderr.decode(errors="replace").strip())
    return os.fsdecode(done.stdout).removesuffix("\n" if strip else "")


def ask_git(folder: Path, *args: str) -> str:
    """Git's answer, or an empty string if it fails."""
    with suppress(UserGitError):
        return user_git(folder, *args)
    return ""
