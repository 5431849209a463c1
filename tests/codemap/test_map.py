import subprocess
import sys

import pytest

from bot.codemap import index, parsing
from bot.codemap.excerpt import excerpt
from bot.codemap.index import Indexer
from bot.codemap.questions import CodeTools
from tests.support.repos import make_repo, open_workspace, write_files

FILES = {
    ".gitignore": "generated/\n",
    "shop/__init__.py": "",
    "shop/cart.py": "import json\nfrom .tax import rate\nclass Cart:\n    def total(self): ...\n",
    "shop/tax.py": "def rate(country): ...\ndef total(): ...\n",
    "shop/mail.py": "from shop import tax\ndef send_welcome_email(user): ...\n",
    "tests/tax.py": "def test_welcome_email(): ...\n",
}


@pytest.fixture
def checkout(tmp_path):
    return make_repo(tmp_path / "checkout", FILES)


@pytest.mark.slow
async def test_an_agents_questions(tmp_path):
    async with open_workspace(tmp_path, FILES) as workspace, workspace.worktree("HEAD", setup=False) as tree:
        tools = CodeTools(Indexer(), tree)
        method = "shop/cart.py:4: def total(self)  (in Cart)"
        assert await tools.find_symbol("total") == f"{method}\nshop/tax.py:2: def total()"
        assert await tools.find_symbol("Cart.total()") == method
        assert await tools.find_symbol("shop.tax.total") == "shop/tax.py:2: def total()"
        assert await tools.find_symbol("SEND_") == "shop/mail.py:2: def send_welcome_email(user)"
        assert await tools.find_symbol("absent") == "Nothing is called absent."
        assert (
            await tools.find_importers(f"{tree.inside}/shop/tax.py")
            == "shop/cart.py:2: .tax\nshop/mail.py:1: shop"
        )
        assert await tools.get_file_deps("cart.py") == (
            "shop/cart.py:1: json -> (external)\nshop/cart.py:2: .tax -> shop/tax.py"
        )
        assert "could be any of: shop/tax.py, tests/tax.py" in await tools.get_file_deps("tax.py")
        assert await tools.find_importers("shop.tax") == await tools.find_importers("shop/tax.py")
        assert "is a folder. Give one of its files, such as tests/tax.py" in await tools.find_importers(
            "tests"
        )
        assert "There is no file" in await tools.find_importers("../outside.py")


@pytest.mark.slow
async def test_the_map_follows_a_live_worktree_and_trusts_nothing_in_it(tmp_path):
    write_files(tmp_path, {"outside/secret.py": "def leaked(): ..."})
    async with open_workspace(tmp_path, FILES) as workspace, workspace.worktree("HEAD", setup=False) as tree:
        tools = CodeTools(Indexer(), tree)
        assert "shop/tax.py:1" in await tools.find_symbol("rate")
        await tree.run(f"""
            sed -i s/rate/levy/ shop/tax.py; rm shop/mail.py; echo 'import shop.tax' >new.py
            mkdir generated; echo 'def leaked(): ...' >generated/ignored.py
            ln -s {tmp_path}/outside/secret.py link.py; rm -r tests; ln -s {tmp_path}/outside tests
            git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:shop/tax.py),tests/secret.py
            rm shop/__init__.py; mkfifo shop/__init__.py
        """)
        assert await tools.find_symbol("levy") == "shop/tax.py:1: def levy(country)"
        assert await tools.find_importers("shop/tax.py") == "new.py:1: shop.tax\nshop/cart.py:2: .tax"
        assert await tools.find_symbol("leaked") == "Nothing is called leaked."

        await tree.run("rm -rf .git")
        assert "shop/tax.py:1" in await tools.find_symbol("levy")


async def test_each_content_is_parsed_once(checkout, tmp_path, monkeypatch):
    batches = []

    async def counting(sources):
        batches.append(len(sources))
        return await parsing.parse(sources)

    monkeypatch.setattr(index, "parse", counting)
    indexer = Indexer()
    await indexer.of_checkout(checkout)
    await indexer.of_checkout(make_repo(tmp_path / "another", FILES))
    write_files(checkout, {"shop/tax.py": "NEW = 1"})
    await indexer.of_checkout(checkout)
    assert batches == [5, 0, 1]


@pytest.mark.slow
async def test_worker_processes_give_the_same_map(checkout, monkeypatch):
    alone = await Indexer().of_checkout(checkout)
    monkeypatch.setattr(parsing, "BYTES_PER_WORKER", 10)
    assert (await Indexer().of_checkout(checkout)).outlines == alone.outlines


async def test_generated_files_stay_out(checkout):
    noise = {"app.min.js": "function total(){};" * 500, "huge.py": "def total(): ...\n" * 70_000}
    noise["node_modules/a/index.js"] = "function total() {}"
    write_files(checkout, noise)
    code = await Indexer().of_checkout(checkout)
    assert [symbol.path for symbol in code.symbols("total")] == ["shop/cart.py", "shop/tax.py"]


@pytest.mark.parametrize(
    ("task", "first"),
    [
        ("The welcome emails go out twice", "shop/mail.py\n  2: def send_welcome_email(user)\n"),
        ("Tidy cart.py.", "shop/cart.py\n  3: class Cart\n  4: def total(self)\n"),
        ("Make it faster", "shop/tax.py\n  1: def rate(country)\n  2: def total()\n"),
    ],
)
async def test_the_excerpt_leads_with_what_the_task_is_about(checkout, task, first):
    assert excerpt(await Indexer().of_checkout(checkout), task, limit=60) == first


@pytest.mark.slow
def test_the_command(checkout):
    write_files(
        checkout,
        {"shop/draft.py": "from . import tax\ndef draft(color='\x1b[2J'): ...\nfrom ..gone import it"},
    )

    def ralph(*args):
        program = "from bot.cli.main import main; main()"
        command = [sys.executable, "-c", program, "map", *args]
        done = subprocess.run(command, cwd=checkout / "shop", capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    assert ralph("symbol", "draft") == (0, "shop/draft.py:2: def draft(color='\ufffd[2J')\n")
    assert ralph("importers", "tax.py") == (
        0,
        "shop/cart.py:2: .tax\nshop/draft.py:1: .\nshop/mail.py:1: shop\n",
    )
    assert ralph("deps", "shop/tax.py") == (1, "No import was found in shop/tax.py.\n")
    assert "shop/draft.py:3: ..gone -> (not found)" in ralph("deps", "draft.py")[1]
    assert ralph("deps", "absent.py") == (
        2,
        "There is no file absent.py in the project, or git ignores it.\n",
    )
