"""Commands that have been seen to work on a repository, in the form in which they are kept."""

import json

from bot.core.model import Model


class Recipe(Model):
    inputs: str
    """A digest of the files and settings that the commands were concluded from."""
    origin: str
    """Which of the candidates it is, or that the set-up agent proposed it."""
    commands: dict[str, str]
    env: dict[str, str] = {}

    def as_config(self) -> str:
        """The YAML that makes these commands the configured ones."""
        sections = {"commands": self.commands, "env": self.env}
        return "\n".join(
            line
            for name, values in sections.items()
            if values
            for line in (f"{name}:", *(f"  {key}: {json.dumps(value)}" for key, value in values.items()))
        )
