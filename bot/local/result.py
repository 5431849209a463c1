"""The result of a local run. Its JSON form is part of the public contract."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from bot.core.errors import Halt
from bot.core.outcomes import Outcome
from bot.core.proof import Proof
from bot.core.result import RunResult
from bot.core.tasks import Task

SCHEMA = 1


@dataclass(frozen=True, kw_only=True)
class Result:
    run_id: str
    details: RunResult
    folder: Path
    """The folder with the run's prompts, events and gate output."""
    branch: str | None = None
    delivered: Literal["branch", "merge", "files", "pull_request"] | None = None
    """How far the work got. None if nothing of it is in the checkout."""
    task_branches: dict[str, str] = field(default_factory=dict)
    screenshots: list[Path] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What became of the work in the checkout."""
    pull_requests: list[dict[str, object]] = field(default_factory=list)
    awaits_approval: bool = False

    def with_remark(self, *remarks: str) -> "Result":
        return replace(self, remarks=[*self.remarks, *remarks])

    def ended_by(self, halt: Halt, fix: str) -> "Result":
        """A copy for work that could not be delivered. It ends with the cause, and keeps its evidence."""
        return replace(self, details=self.details.but(**dict(halt.ending.but(fix=fix))))

    @property
    def outcome(self) -> Outcome:
        return self.details.outcome

    @property
    def reason(self) -> str:
        return self.details.reason

    @property
    def proof(self) -> Proof | None:
        return self.details.proof

    @property
    def cost_usd(self) -> float | None:
        return self.details.spend.cost_usd

    def as_json(self) -> dict[str, Any]:
        details = self.details
        no_proof: dict[str, Any] = {"tree": None, "fail_to_pass": [], "blocks": []}
        return {
            "schema": SCHEMA,
            "run_id": self.run_id,
            "outcome": self.outcome.value,
            "reason_code": details.reason_code,
            "reason": details.reason,
            "fix": details.fix,
            "summary": details.summary,
            "branch": self.branch,
            "delivered": self.delivered,
            "attempts": details.attempts,
            "cost_usd": self.cost_usd,
            "tasks": [
                {
                    "id": task.id,
                    "title": task.title,
                    "outcome": task.outcome,
                    "reason_code": task.reason_code,
                    "reason": task.reason,
                    "branch": self.task_branches.get(task.id),
                }
                for task in details.tasks
            ],
            "proof": self.proof.model_dump(mode="json") if self.proof else no_proof,
            "critique": details.critique.model_dump(mode="json") if details.critique else None,
            "screenshots": [str(path) for path in self.screenshots],
            "pull_requests": self.pull_requests,
            "awaits_approval": self.awaits_approval,
            "folder": str(self.folder),
        }


def halt_as_json(halt: Halt) -> dict[str, Any]:
    """The JSON form of an ending that came before there was a run."""
    result = Result(run_id="", details=RunResult.of(halt.ending), folder=Path())
    return result.as_json() | {"run_id": None, "folder": None}


def plan_as_json(tasks: list[Task]) -> dict[str, Any]:
    return {
        "tasks": [
            {
                "id": task.id,
                "title": task.title,
                "outcome": None,
                "branch": None,
                "depends_on": task.depends_on,
            }
            for task in tasks
        ]
    }
