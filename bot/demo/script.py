"""What the scripted agent does, and the files that put it into a repository."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib.resources import files

FOLDER = ".demo"
ENGINE = {"name": "command", "command": ["python3", f"{FOLDER}/agent.py"]}


@dataclass(frozen=True)
class Move:
    role: str
    answer: Mapping[str, object]
    cue: str = ""
    """Words that must be in the prompt. Of the moves that fit, the last is made."""
    files: Mapping[str, str] = field(default_factory=dict)
    reply: str = ""
    """The answer to each review thread in the prompt."""
    seconds: float = field(default=0, kw_only=True)
    """How long the agent takes over it."""
    task: str = ""
    """The title of the only task that it is for."""


def work(
    summary: str, files: Mapping[str, str], *, cue: str = "", reply: str = "", task: str = "", **said: str
) -> Move:
    """A worker's `done`. `said` has its `title` and `description`."""
    return Move("coder", {"status": "done", "summary": summary, **said}, cue, files, reply, task=task)


def approve(reason: str, points: Mapping[str, str], *, cue: str = "") -> Move:
    """The critic's approval. `points` has a note for each thing that was asked."""
    met = [{"point": point, "met": True, "note": note} for point, note in points.items()]
    return Move("critic", {"done": True, "reason": reason, "points": met}, cue)


def agent_files(script: Sequence[Move]) -> dict[str, str]:
    return {
        f"{FOLDER}/agent.py": files("bot.demo").joinpath("agent.py").read_text(encoding="utf-8"),
        f"{FOLDER}/script.json": json.dumps([asdict(move) for move in script], indent=2),
    }
