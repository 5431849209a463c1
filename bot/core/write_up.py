"""What an agent says of a whole change, and the repository's template for that."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from bot.core.model import Model

MAX_TITLE = 256
MAX_DESCRIPTION = 16_000
TEMPLATE_PLACES = (".github", "", "docs")
TEMPLATE_NAME = "pull_request_template"
TEMPLATE_CHOICES = ("ralph", "default", TEMPLATE_NAME)
"""The names that are preferred, in this order, in a folder of several templates."""


class WriteUp(Model):
    """The agent's title and description, in Markdown. Nothing has checked them, and either may be empty."""

    title: str = ""
    description: str = ""

    def revised(self, title: str, description: str) -> "WriteUp":
        """A copy with what is given. What is left empty stays as it was."""
        return WriteUp(
            title=" ".join(title.split())[:MAX_TITLE] or self.title,
            description=description.strip()[:MAX_DESCRIPTION] or self.description,
        )


def template_among(paths: Iterable[str]) -> str | None:
    """The path of the template for pull requests. None if there is none, or no clear choice."""
    texts = {
        PurePosixPath(path.lower()): path
        for path in paths
        if TEMPLATE_NAME in path.lower() and PurePosixPath(path.lower()).suffix in ("", ".md", ".txt")
    }
    homes = [PurePosixPath(place, TEMPLATE_NAME) for place in TEMPLATE_PLACES]
    found = [text for home in homes for text in texts if text.with_suffix("") == home]
    if not found:
        found = [text for home in homes for text in texts if text.parent == home and text.stem != "readme"]
        if len(found) > 1:
            found = [text for name in TEMPLATE_CHOICES for text in found if text.stem == name]
    return texts[found[0]] if found else None
