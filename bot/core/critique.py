"""A critic's verdict, and the tests with which it backs its doubts."""

from pydantic import Field, StrictBool

from bot.core.model import Model
from bot.core.proof import Block
from bot.core.section import Texts


class Point(Model):
    point: str = Field(description="One thing that the task asks for")
    met: StrictBool
    note: str = Field("", description="What shows that it is met, or what is missing")
    path: str | None = None
    line: int | None = None


class KeptBehaviour(Model):
    path: str
    line: int = Field(description="Any line of the block")
    reason: str = Field("", description="Why no input can tell the old code from the new")

    def is_about(self, block: Block) -> bool:
        return self.path == block.path and block.start <= self.line <= block.end


class Critique(Model):
    done: StrictBool = Field(description="True only if every point is met")
    reason: str = ""
    points: list[Point] = []
    changes_behaviour: bool = Field(True, description="False if the task asks for no change of behaviour")
    counterexamples: Texts = Field([], description="Paths of test files that you wrote, and that fail")
    asked_for: Texts = Field([], description="Those of them that show a difference which was asked for")
    concerns: Texts = Field([], description="What a maintainer should know, but is no ground for refusal")
    keeps_behaviour: list[KeptBehaviour] = Field([], description="The `run` blocks that keep behaviour")

    @property
    def approves(self) -> bool:
        return self.done and all(point.met for point in self.points)


class Counterexample(Model):
    """A test file that a critic wrote. It is no part of the change, and Ralph runs it on both sides."""

    path: str
    source: str
    tests: list[str] = []
    """Its tests, once one of them has failed on a change. Until each of them passes, the doubt stands."""
    is_asked_for: bool = False
    """Whether the critic says that the request asks for the difference that it shows."""
