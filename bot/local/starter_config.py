"""The text of a new `.github/ralph.yml`."""

import math
from typing import Any

import yaml

from bot.core.config import ENGINES, Commands, Config, Limits

_OPENING = """\
# Ralph's settings. Every key is optional, and the App reads them from the default branch.
# To use an example, remove the "# " in front of its lines. `ralph config` shows every key and its value.
"""


def starter_config(chosen: Config, detected: Commands) -> str:
    """What is `chosen` is set. All else is a comment, so that detection goes on following the repository."""
    commands = detected.model_dump(exclude_none=True)
    limits = {name: int(getattr(Limits(), name)) for name in ("max_retries", "usd_per_run", "usd_per_day")}
    examples: dict[str, tuple[str, Any]] = {
        "commands": (
            "Ralph detects commands on every run, and found these today. One that you set replaces its own."
            if commands
            else "Ralph detected no commands. Without `test`, no run can end as verified.",
            commands or {"setup": "make deps", "test": "make test"},
        ),
        "engine": (f"The coding agent, one of {', '.join(ENGINES)}.", {"name": "claude", "model": "sonnet"}),
        "rules": ("What every change must respect.", ["Keep handlers free of SQL"]),
        "boundaries": (
            "Paths that no change may touch, as gitignore patterns.",
            {"never_touch": ["vendor/**"]},
        ),
        "label": ("The label that starts a run.", chosen.label),
        "secrets": ("Actions secrets for the commands. List each in the workflow too.", ["STRIPE_TEST_KEY"]),
        "network": (
            "Hosts that commands need, besides their package registries.",
            {"allow": ["api.example.com"]},
        ),
        "limits": ("Further attempts per task, and spend in US dollars.", limits),
    }
    values = chosen.model_dump(exclude_unset=True)
    blocks = [_yaml(key, value) for key, value in values.items()]
    for key, (meaning, example) in examples.items():
        if key not in values:
            lines = _yaml(key, example).splitlines(keepends=True)
            blocks.append(f"## {meaning}\n" + "".join(f"# {line}" for line in lines))
    return "\n".join([_OPENING, *blocks])


def _yaml(key: str, value: Any) -> str:
    return yaml.safe_dump({key: value}, sort_keys=False, allow_unicode=True, width=math.inf)
