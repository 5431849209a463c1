"""What checking one page on both sides adds to a proof, on a static site and on a Vite app.

The figures include the dev server's own start, which the target leaves out.
"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.table import Row, show
from tests.browser.sites import SITE, app, asked, html
from tests.support.repos import change
from tests.support.tools import path_with

ROUNDS = 3
VITE = {
    "package.json": '{"type": "module", "scripts": {"dev": "vite"}}',
    "index.html": html("<h1>Shop</h1><script type=module src=/main.js></script>"),
    "main.js": "document.title = 'Shop';",
}


async def seconds(files: dict[str, str]) -> list[float]:
    """For a first attempt, and for a second, which finds the base already captured."""
    figures = []
    with tempfile.TemporaryDirectory() as folder:
        async with app(Path(folder), files, {"element_timeout": 5}, {"PATH": path_with("vite")}) as site:
            for label in ("Buy", "Buy now"):
                page = {"index.html": f"{files['index.html']}<button>{label}</button>"}
                commit = await change(site.repository, site.workspace.base, page)
                began = time.perf_counter()
                seen = await site.prover.browser.examine(commit, [asked("/", "button", pictured=True)])
                figures.append(time.perf_counter() - began)
                assert seen.pages[0].is_evidence and len(seen.pages[0].pictures) == 4, seen.step
    return figures


async def main() -> None:
    rows: list[Row] = []
    for name, files in (("Static site", SITE), ("Vite app", VITE)):
        first, later = map(
            statistics.median, zip(*[await seconds(files) for _ in range(ROUNDS)], strict=True)
        )
        rows.append((f"{name}: both sides at once", "5 s", f"{first:.1f} s"))
        rows.append((f"{name}: the base already captured", "", f"{later:.1f} s"))
    show("One page, red to green, four pictures", rows)


if __name__ == "__main__":
    asyncio.run(main())
