"""The code map on Django: its speed, and its agreement with Python's own parser."""

import ast
import asyncio
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.table import Row, show
from bot.codemap.excerpt import excerpt
from bot.codemap.index import Indexer
from bot.codemap.outline import Outline
from bot.codemap.questions import CodeTools
from tests.support.repos import make_repo, open_workspace

DJANGO = "django==5.2"
EDITED = "django/db/models/query.py"


def download_django(folder: Path) -> Path:
    """Its source release, unpacked."""
    pip = [
        sys.executable,
        "-m",
        "pip",
        "download",
        "-q",
        "--no-deps",
        "--no-binary",
        "django",
        "-d",
        str(folder),
    ]
    subprocess.run([*pip, DJANGO], check=True)
    shutil.unpack_archive(next(folder.glob("*.tar.gz")), folder)
    return next(path for path in folder.iterdir() if path.is_dir())


def disagreements(source: bytes, outline: Outline) -> set[tuple[object, ...]]:
    """Functions, classes and imports that only one of the two parsers finds, by name and line."""
    expected: set[tuple[object, ...]] = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            expected.add((node.name, node.lineno))
        elif isinstance(node, ast.Import):
            expected.update((alias.name, node.lineno, ()) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            expected.add((module, node.lineno, tuple(alias.name for alias in node.names)))
    found = {(each.name, each.line) for each in outline.definitions if each.kind != "variable"}
    return expected ^ {*found, *outline.imports}


async def measure(folder: Path) -> list[Row]:
    checkout = folder / "checkout"
    shutil.copytree(download_django(folder / "download") / "django", checkout / "django")
    make_repo(checkout, {})
    async with open_workspace(folder) as workspace, workspace.worktree(workspace.base, setup=False) as tree:
        indexer, started = Indexer(), time.perf_counter()
        code = await indexer.of_worktree(tree)
        cold = time.perf_counter() - started

        started = time.perf_counter()
        excerpt(code, "QuerySet.bulk_create ignores update_conflicts on SQLite")
        ranking = time.perf_counter() - started

        tools, refreshes = CodeTools(indexer, tree), []
        for number in range(7):
            tree.files.write(EDITED, (checkout / EDITED).read_text() + f"\ndef added_{number}(): ...\n")
            started = time.perf_counter()
            answer = await tools.find_symbol(f"added_{number}")
            refreshes.append(time.perf_counter() - started)
            assert answer.startswith(EDITED), answer

    sources = {path: (checkout / path).read_bytes() for path in code.outlines if path.endswith(".py")}
    lines = sum(source.count(b"\n") for source in sources.values())
    wrong = sum(len(disagreements(source, code.outlines[path])) for path, source in sources.items())
    imports = [each for path in sources for each in code.dependencies(path)]
    misled = sum(
        bool(targets) != (imported.module.partition(".")[0] in ("", "django"))
        for _, imported, targets in imports
    )
    return [
        (f"Cold index of {lines:,} lines", "2 s", f"{cold:.2f} s"),
        (
            "Answer after one large file changed (median)",
            "100 ms",
            f"{statistics.median(refreshes) * 1000:.0f} ms",
        ),
        ("Excerpt for a prompt", "", f"{ranking * 1000:.0f} ms"),
        ("Definitions and imports that differ from ast's", "0", str(wrong)),
        (f"Wrongly resolved, of {len(imports):,} imports", "0", str(misled)),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        show("Code map", asyncio.run(measure(Path(folder))))


if __name__ == "__main__":
    main()
