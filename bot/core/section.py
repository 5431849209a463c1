"""The base of the mappings that people write by hand: the config's sections, and tasks."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, model_validator

from bot.core.model import Model


def as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Keyword = Annotated[str, BeforeValidator(lowered)]
Texts = Annotated[list[str], BeforeValidator(as_list)]


def normal_key(key: object) -> str:
    return str(key).strip().lower().replace("-", "_")


class Section(Model):
    """A mapping that people write by hand. Letter case in its keys and empty values don't matter."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        if isinstance(data, bool | str) and "enabled" in cls.model_fields:
            return {"enabled": data}
        if not isinstance(data, dict):
            return cls.from_shorthand(data)
        tidy = {normal_key(key): value for key, value in data.items()}
        if len(tidy) < len(data):
            raise ValueError("the same key is spelled in two ways; keep one")
        return {key: value for key, value in tidy.items() if value not in (None, "")}

    @classmethod
    def from_shorthand(cls, value: object) -> object:
        return value

    def chosen(self, *, defaults: bool = False) -> Iterator[tuple[str, Any]]:
        """Each value that was set, with its dotted key."""
        for name, value in self:
            if isinstance(value, Section):
                yield from ((f"{name}.{key}", inner) for key, inner in value.chosen(defaults=defaults))
            elif defaults or name in self.model_fields_set:
                yield name, value
