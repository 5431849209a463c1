"""`ralph map`: the code map that agents get, for people."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Question(StrEnum):
    SYMBOL = "symbol"
    IMPORTERS = "importers"
    DEPS = "deps"


def map(
    question: Annotated[Question, typer.Argument(case_sensitive=False)],
    subject: Annotated[str, typer.Argument(metavar="NAME|FILE")],
    cwd: Annotated[Path, typer.Option("--cwd", "--repo", help="A folder in the checkout.")] = Path(),
) -> None:
    """Find where a name is defined, what imports a file, or what a file imports."""
    import asyncio

    lines = asyncio.run(_answer(question, subject, cwd))
    if not lines:
        print(f"Nothing found for {subject}.", file=sys.stderr)
        raise typer.Exit(1)
    print(*lines, sep="\n")


async def _answer(question: Question, subject: str, cwd: Path) -> list[str]:
    from bot.codemap import answers
    from bot.codemap.index import Indexer
    from bot.workspace.sources import checkout_root

    root = await checkout_root(cwd)
    code = await Indexer().of_checkout(root)
    if question is Question.SYMBOL:
        return answers.symbol_lines(code, subject)
    file = (cwd / subject).resolve()
    if file.is_file() and file.is_relative_to(root):
        subject = file.relative_to(root).as_posix()
    return (answers.importer_lines if question is Question.IMPORTERS else answers.dependency_lines)(
        code, subject
    )
