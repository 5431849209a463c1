"""Paths that no change may touch. The runner applies these rules, and the server applies them again."""

from collections.abc import Iterable

from pathspec import GitIgnoreSpec

from bot.core.config import CONFIG_PATH

# CI runs workflows and actions with the repository's secrets, and the config sets the rules of the proof.
_PROTECTED = {
    "is a workflow": ["/.github/workflows"],
    "is a local action": ["/.github/actions", "action.yml", "action.yaml"],
    "is Ralph's config": [f"/{CONFIG_PATH}"],
    "is git's own folder": [".git"],
}


def forbidden_paths(paths: Iterable[str], never_touch: Iterable[str]) -> dict[str, str]:
    """Each forbidden path with the reason, worded to follow the path in a sentence."""
    protected = {reason: GitIgnoreSpec.from_lines(lines) for reason, lines in _PROTECTED.items()}
    boundary = GitIgnoreSpec.from_lines(pattern.strip().removeprefix("./") for pattern in never_touch)
    found = {}
    for path in paths:
        folded = path.lower()
        if {"", ".", ".."} & set(path.split("/")):
            found[path] = "is not a path inside the repository"
        elif folded == ".github":
            found[path] = "would replace the folder that holds the workflows"
        elif reason := next((why for why, spec in protected.items() if spec.match_file(folded)), None):
            found[path] = reason
        elif boundary.match_file(path):
            found[path] = "is listed under boundaries.never_touch"
    return found
