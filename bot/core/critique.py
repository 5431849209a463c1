"""A critic's verdict."""

from pydantic import Field, StrictBool

from bot.core.model import Model


class Point(Model):
    point: str = Field(description="One thing that the task asks for")
    met: StrictBool
    note: str = Field("", description="What shows that it is met, or what is missing")
    path: str | None = None
    line: int | None = None


class Critique(Model):
    done: StrictBool = Field(description="True only if every point is met")
    reason: str = ""
    points: list[Point] = []
    changes_behaviour: bool = Field(True, description="False if the task asks for no change of behaviour")

    @property
    def approves(self) -> bool:
        return self.done and all(point.met for point in self.points)
