"""A line of a report, for a terminal."""

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from bot.report.plain import TerminalLine


def coloured(line: TerminalLine) -> RenderableType:
    """Renders a line with colour in place of backticks. A long line wraps under its start."""
    text = Text(style=line.style, overflow="fold")
    parts = line.text.split("`")
    for index, part in enumerate(parts if len(parts) % 2 else [line.text]):
        text.append(part, "cyan" if index % 2 else None)
    row = Table.grid(padding=(0, 1))
    row.add_row(*([Text(line.mark, line.style)] if line.mark else []), text)
    return Padding.indent(row, line.indent)


def verbatim(line: TerminalLine) -> Text:
    """Renders a line of code, whose backticks and spaces are its own."""
    return Text(str(line), line.style)
