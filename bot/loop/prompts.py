"""Fills in the templates in `templates/`."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, **values: object) -> str:
    text = _templates().get_template(f"{template}.md").render(values)
    return text.strip() + "\n"


def compile_ahead() -> None:
    """For a thread, while set-up runs. Loading Jinja and the templates would else delay the first call."""
    for name in ("worker.md", "request.md", "critic.md"):
        _templates().get_template(name)


def _quoted(text: str) -> str:
    """In a fence that the text can't close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("bot.loop"), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["quoted"] = _quoted
    return environment
