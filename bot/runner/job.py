"""What GitHub and the action tell a job through its environment."""

import math
import re
from collections.abc import MutableMapping
from dataclasses import dataclass, field
from pathlib import Path

from bot.core.errors import InputError

DEFAULT_HAND_BACK_MINUTES = 330

TOKEN_NAMES = ("GITHUB_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "ACTIONS_RUNTIME_TOKEN")

_ONLY_IN_ACTIONS = (
    "`ralph work` runs inside Ralph's workflow on GitHub Actions. In a terminal, use `ralph run`."
)
_NEEDS_ID_TOKEN = "Give the job the permission `id-token: write`."
_REQUIRED = {
    "GITHUB_SERVER_URL": _ONLY_IN_ACTIONS,
    "RALPH_URL": "Set the action's `server` input to the Ralph server's address.",
    "RALPH_LAUNCH": "Set the action's `launch` input to `${{ inputs.launch }}`.",
    "GITHUB_TOKEN": "Leave the action's `github-token` input at its default.",
    "ACTIONS_ID_TOKEN_REQUEST_URL": _NEEDS_ID_TOKEN,
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN": _NEEDS_ID_TOKEN,
}


@dataclass(frozen=True)
class ActionsJob:
    server_url: str
    launch: str
    github_url: str
    oidc_url: str
    hand_back_seconds: float
    temp: Path | None
    summary: Path | None
    github_token: str = field(repr=False)
    oidc_request_token: str = field(repr=False)
    tokens: list[str] = field(repr=False)

    @classmethod
    def take_from(cls, environ: MutableMapping[str, str]) -> "ActionsJob":
        """Removes the job's tokens from `environ`, so that no child process inherits them."""
        values = {name: environ.get(name, "").strip() for name in _REQUIRED}
        tokens = [environ.pop(name) for name in TOKEN_NAMES if name in environ]
        for name, fix in _REQUIRED.items():
            if not values[name]:
                raise InputError(f"{name} is not set. {fix}")
        if not values["RALPH_URL"].lower().startswith(("https://", "http://")):
            raise InputError(f"RALPH_URL doesn't begin with https://. {_REQUIRED['RALPH_URL']}")
        # Anyone who can dispatch the workflow chooses this text, and it becomes part of an address.
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,100}", values["RALPH_LAUNCH"]):
            raise InputError(
                "The `launch` input is not an id that Ralph made. To start a run, label an issue."
            )
        temp, summary = environ.get("RUNNER_TEMP"), environ.get("GITHUB_STEP_SUMMARY")
        return cls(
            server_url=values["RALPH_URL"].rstrip("/"),
            launch=values["RALPH_LAUNCH"],
            github_url=values["GITHUB_SERVER_URL"].rstrip("/"),
            oidc_url=values["ACTIONS_ID_TOKEN_REQUEST_URL"],
            hand_back_seconds=60 * _minutes(environ.get("RALPH_HAND_BACK_MINUTES", "")),
            temp=Path(temp) if temp else None,
            summary=Path(summary) if summary else None,
            github_token=values["GITHUB_TOKEN"],
            oidc_request_token=values["ACTIONS_ID_TOKEN_REQUEST_TOKEN"],
            tokens=tokens,
        )


def _minutes(text: str) -> float:
    try:
        minutes = float(text.strip() or DEFAULT_HAND_BACK_MINUTES)
    except ValueError:
        minutes = math.nan
    if not 0 < minutes < math.inf:
        raise InputError("The action's `hand-back-minutes` input must be a number above 0, such as 330.")
    return minutes
