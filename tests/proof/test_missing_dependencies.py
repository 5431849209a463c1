"""Which import errors on the base stop a run before any work. The request has no say in that."""

import pytest

from bot.ecosystems.cases import Case
from bot.proof.cases import CommandRun
from bot.proof.missing_dependencies import could_be_declared, missing_packages


class Files(dict):
    async def entries(self):
        return self

    async def read(self, path):
        return self[path]


@pytest.mark.parametrize(
    ("error", "files", "blocks"),
    [
        ("No module named 'yaml'", {}, True),
        ("No module named 'yaml'", {"requirements-dev.txt": "PyYAML\n"}, True),
        ("No module named 'yaml'", {"package.json": "{}"}, True),
        ("No module named 'yaml'", {"requirements.txt": "rich\n"}, False),
        ("No module named 'shop'", {"pyproject.toml": ""}, True),
        ("Cannot find module '@scope/tool/sub' from 'a.js'", {}, True),
        ("Cannot find module '../dist/index.js'", {}, True),
        ("No module named 'shapes'", {}, False),
        ("No module named 'shop.orders'", {}, False),
        ("cannot import name 'total' from 'shop'", {}, False),
        ("Cannot find module './area'", {}, False),
    ],
)
async def test_whether_a_suite_that_does_not_load_blocks(error, files, blocks):
    case = Case(id="a", status="unloaded", path="tests/shop/test_shapes.py", message=error)
    run = CommandRun(command="", exit_code=1).with_cases([case])
    side = Files({"src/shop/__init__.py": "", **files})
    missing = await missing_packages(run, side)
    assert (bool(missing) and not await could_be_declared(missing, run, side)) == blocks
