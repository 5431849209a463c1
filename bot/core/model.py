"""The base of every value that is stored or sent."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, StringConstraints

Sha = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}$")]


class Model(BaseModel):
    # Unknown keys are ignored, so a server and a runner of different versions can still talk.
    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        """A copy with these fields replaced. Raises `TypeError` for a name that is no field."""
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {', '.join(sorted(unknown))}")
        return self.model_copy(update=changes)
