"""The base of every value that is stored or sent."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, StringConstraints

Sha = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}$")]


class Model(BaseModel):
    # Unknown keys are ignored, so a server and a runner of different versions can still talk.
    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        """A copy with these fields replaced."""
        return self.model_copy(update=changes)


def build_models_at_once() -> None:
    """For a process that lives long, before it imports any. It starts later, and they share their parts."""
    Model.model_config["defer_build"] = False
