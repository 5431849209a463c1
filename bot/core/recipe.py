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
        """The lines of YAML that make these commands the configured ones, as part of a sentence."""
        sections = {"commands": self.commands, "env": self.env}
        return " and ".join(f"`{name}: {json.dumps(values)}`" for name, values in sections.items() if values)
