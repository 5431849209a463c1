"""The parts of a run that its stages share."""

from dataclasses import dataclass
from pathlib import Path

from bot.core.config import Config
from bot.core.order import Order
from bot.loop.calls import AgentCalls, Engines
from bot.loop.code_map import WorkerCodeMap
from bot.loop.environment import RunEnvironment
from bot.loop.guidance import Guidance
from bot.loop.journal import Journal
from bot.loop.state import LoopState
from bot.proof.prover import Prover
from bot.workspace.repository import Repository
from bot.workspace.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class RunContext:
    order: Order
    environment: RunEnvironment
    state: LoopState
    journal: Journal
    calls: AgentCalls
    engines: Engines
    workspace: Workspace
    guidance: Guidance
    code_map: WorkerCodeMap | None

    @property
    def config(self) -> Config:
        return self.order.config

    @property
    def repository(self) -> Repository:
        return self.workspace.repository

    @property
    def images(self) -> list[Path]:
        folder = self.environment.images
        return [folder / name for name in self.order.brief.images] if folder else []

    def prover(self, base: str, start: str, *, by_person: bool = False) -> Prover:
        return Prover(
            self.workspace,
            base=base,
            start=start,
            mask=self.journal.mask,
            emit=self.journal.emit,
            by_person=by_person,
            cache=self.environment.cache,
            logs=self.environment.folder / "gates",
        )
