import ast
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.codemap import disagreements
from bot.codemap.index import Indexer
from bot.codemap.languages import BY_SUFFIX, read_outline
from tests.support.repos import make_repo

SOURCES = {
    ".py": (
        '''"""Größe 🙂"""
LIMIT: int = 3
@decorated
class Cart(Base):  # a comment
    async def total(
        self, tax="é"
    ) -> int:
        # another
        def inner(): pass
def free(): local = 1
try:
    LOW, HIGH = 1, 2
except Oops:
    class Size(Enum):
        SMALL = 1
type Cents = int
''',
        [
            (2, "variable", "LIMIT", "LIMIT: int"),
            (4, "class", "Cart", "class Cart(Base)"),
            (5, "method", "Cart.total", 'async def total(self, tax="é") -> int'),
            (9, "function", "Cart.total.inner", "def inner()"),
            (10, "function", "free", "def free()"),
            (12, "variable", "LOW", "LOW, HIGH"),
            (12, "variable", "HIGH", "LOW, HIGH"),
            (14, "class", "Size", "class Size(Enum)"),
            (15, "variable", "Size.SMALL", "SMALL"),
            (16, "variable", "Cents", "type Cents"),
        ],
    ),
    ".js": (
        """const fs = require("fs"), LIMIT = 3;
export default class Cart extends Base {
  total(tax) { const local = 1; }
  onClick = (event) => {};
}
export const add = async (a, b) => a + b;
exports.remove = function (item) {};
module.exports = function main() {};
""",
        [
            (1, "variable", "LIMIT", "LIMIT"),
            (2, "class", "Cart", "class Cart extends Base"),
            (3, "method", "Cart.total", "total(tax)"),
            (4, "method", "Cart.onClick", "onClick = (event) =>"),
            (6, "function", "add", "add = async (a, b) =>"),
            (7, "function", "remove", "exports.remove = function (item)"),
            (8, "function", "main", "module.exports = function main()"),
        ],
    ),
    ".tsx": (
        """export interface Props { render(): void }
type Id = string;
enum Size { Small }
abstract class Shape { abstract area(): number; }
export function View<T>(props: Props): Element { return <div /> }
""",
        [
            (1, "interface", "Props", "interface Props"),
            (1, "method", "Props.render", "render(): void"),
            (2, "type", "Id", "type Id = string"),
            (3, "enum", "Size", "enum Size"),
            (4, "class", "Shape", "abstract class Shape"),
            (4, "method", "Shape.area", "abstract area(): number"),
            (5, "function", "View", "function View<T>(props: Props): Element"),
        ],
    ),
    ".go": (
        """package shop
const Limit = 3
type Cart[T any] struct { items []T }
type Pricer interface { Price() int }
func (c *Cart[T]) Total(tax int) (int, error) { var local = 1 }
func New() {}
""",
        [
            (2, "variable", "Limit", "Limit"),
            (3, "type", "Cart", "Cart[T any] struct"),
            (4, "type", "Pricer", "Pricer interface"),
            (4, "method", "Pricer.Price", "Price() int"),
            (5, "method", "Cart.Total", "func (c *Cart[T]) Total(tax int) (int, error)"),
            (6, "function", "New", "func New()"),
        ],
    ),
    ".rs": (
        """pub const LIMIT: u8 = 3;
pub struct Cart<T> { items: T }
trait Priced { fn price(&self) -> u8; }
impl<T> Priced for Cart<T> { fn price(&self) -> u8 { 1 } }
macro_rules! twice { () => {} }
mod tests { fn works() {} }
""",
        [
            (1, "variable", "LIMIT", "pub const LIMIT: u8"),
            (2, "struct", "Cart", "pub struct Cart<T>"),
            (3, "trait", "Priced", "trait Priced"),
            (3, "method", "Priced.price", "fn price(&self) -> u8"),
            (4, "method", "Cart.price", "fn price(&self) -> u8"),
            (5, "macro", "twice", "macro_rules! twice"),
            (6, "module", "tests", "mod tests"),
            (6, "function", "tests.works", "fn works()"),
        ],
    ),
    ".java": (
        """public class Cart {
  Cart() {}
  @Override
  public int total(int tax) throws Oops { return 1; }
  record Item(String name) {}
  static final int MOST = 9;
  enum Size { SMALL }
}
""",
        [
            (1, "class", "Cart", "public class Cart"),
            (2, "constructor", "Cart.Cart", "Cart()"),
            (4, "method", "Cart.total", "@Override public int total(int tax) throws Oops"),
            (5, "record", "Cart.Item", "record Item(String name)"),
            (6, "variable", "Cart.MOST", "static final int MOST"),
            (7, "enum", "Cart.Size", "enum Size"),
            (7, "variable", "Cart.Size.SMALL", "SMALL"),
        ],
    ),
}


@pytest.mark.parametrize("suffix", SOURCES)
@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")], ids=["clean", "windows"])
def test_definitions(suffix, mark, newline):
    text, expected = SOURCES[suffix]
    outline = read_outline(suffix, (mark + text.replace("\n", newline)).encode())
    assert [
        (each.line, each.kind, f"{each.scope}.{each.name}".lstrip("."), each.signature)
        for each in outline.definitions
    ] == expected


@given(
    st.sampled_from(sorted(BY_SUFFIX)),
    st.sampled_from(sorted(SOURCES)),
    st.integers(0, 200),
    st.binary(max_size=8),
)
def test_broken_source_still_gives_lines_of_the_file(suffix, sample, cut, noise):
    source = SOURCES[sample][0].encode()
    content = source[:cut] + noise + source[cut + 3 :]
    outline = read_outline(suffix, content)
    assert all(
        1 <= each.line <= content.count(b"\n") + 1 for each in (*outline.definitions, *outline.imports)
    )


def test_lines_stay_right_after_a_huge_block_of_comments():
    outline = read_outline(".py", b"def first():\n" + b"  # note\n" * 100_000 + b"  pass\ndef second(): ...")
    assert [(each.name, each.line) for each in outline.definitions] == [("first", 1), ("second", 100_003)]


def test_python_agrees_with_its_own_parser_on_the_standard_librarys_asyncio():
    files = sorted((Path(ast.__file__).parent / "asyncio").glob("*.py"))
    assert len(files) > 20
    for file in files:
        assert not disagreements(file.read_bytes(), read_outline(".py", file.read_bytes())), file


# The first file's imports, in order, lead to these files. An empty list is a library.
PROJECTS = {
    "python": (
        {
            "src/shop/web/views.py": "import json, shop.db as db\nfrom . import forms, NAME\n"
            "from ..db import (\n  connect,\n)\nfrom shop.space import inner\n"
            "from .... import nothing\n"
            "def late():\n  from shop import *\n",
            **dict.fromkeys(["src/shop/__init__.py", "src/shop/db.py", "src/shop/space/inner.py"], ""),
            **dict.fromkeys(
                ["src/shop/web/__init__.py", "src/shop/web/forms.py", "src/shop/web/json.py"], ""
            ),
        },
        [
            [],
            ["src/shop/db.py"],
            ["src/shop/web/forms.py", "src/shop/web/__init__.py"],
            ["src/shop/db.py"],
            ["src/shop/space/inner.py"],
            [],
            ["src/shop/__init__.py"],
        ],
    ),
    "python scripts": (
        {"tools/run.py": "import helper, app", "tools/helper.py": "", "app.py": ""},
        [["tools/helper.py"], ["app.py"]],
    ),
    "typescript": (
        {
            "web/src/app.ts": 'import {\n a,\n} from "./a.js";\nexport * from "./parts";\n'
            'import "@/style.css";\nimport b = require("~b");\nimport("@shop/ui");\n'
            'import React from "react";\n// import "./a"\n',
            "web/tsconfig.json": '\ufeff{"extends": "../tsconfig.base", /* nothing more */ }',
            "tsconfig.base.json": '{"compilerOptions": {"paths": {\n// aliases\n'
            '"@/*": ["none/*", "web/src/*"], "~b": ["web/src/a"],}}}',
            "ui/package.json": '{"name": "@shop/ui", "main": "dist/index.js"}',
            **dict.fromkeys(
                ["web/src/a.ts", "web/src/parts/index.tsx", "web/src/style.css", "ui/src/index.ts"], ""
            ),
        },
        [
            ["web/src/a.ts"],
            ["web/src/parts/index.tsx"],
            ["web/src/style.css"],
            ["web/src/a.ts"],
            ["ui/src/index.ts"],
            [],
        ],
    ),
    "commonjs": (
        {
            "test/a.js": "require('..'); const { b } = require('../lib/b'); require(name); require('b')",
            "package.json": '{"main": "lib/main"}',
            "jsconfig.json": '{"extends": "./jsconfig.json", "compilerOptions": {"baseUrl": "lib"}}',
            **dict.fromkeys(["lib/main.js", "lib/b.cjs"], ""),
        },
        [["lib/main.js"], ["lib/b.cjs"], ["lib/b.cjs"]],
    ),
    "go": (
        {
            "cmd/main.go": 'package main\nimport (\n"fmt"\n'
            'store "example.test/shop/db"\n"example.test/shop"\n)',
            "go.mod": "module example.test/shop\r\n",
            **dict.fromkeys(["shop.go", "db/a.go", "db/b.go", "db/a_test.go"], ""),
        },
        [[], ["db/a.go", "db/b.go"], ["shop.go"]],
    ),
    "rust": (
        {
            "app/src/web/views.rs": "mod forms;\nuse crate::{db::{self, pool::Pool as P}, Error};\n"
            "use std::io;\n"
            "use super::Router;\nuse shop_core::Id;\nmod tests { use super::super::*; use super::*; }",
            "core/Cargo.toml": '[package]\nedition = "2021"\nname = "shop-core"\n',
            **dict.fromkeys(["app/src/main.rs", "app/src/web.rs", "app/src/web/views/forms.rs"], ""),
            **dict.fromkeys(["app/src/db/mod.rs", "app/src/db/pool.rs", "core/src/lib.rs"], ""),
        },
        [
            *(
                ["app/src/web/views/forms.rs"],
                ["app/src/db/mod.rs"],
                ["app/src/db/pool.rs"],
                ["app/src/main.rs"],
            ),
            *([], ["app/src/web.rs"], ["core/src/lib.rs"], ["app/src/web.rs"], ["app/src/web/views.rs"]),
        ],
    ),
    "java": (
        {
            "App.java": "import java.util.List; import shop.Cart;"
            "import static shop.Cart.Tax.RATE; import shop.*;",
            "src/shop/Cart.java": "package shop; class Cart {}",
            "elsewhere/Item.java": "package shop; class Item {}",
        },
        [[], ["src/shop/Cart.java"], ["src/shop/Cart.java"], ["elsewhere/Item.java", "src/shop/Cart.java"]],
    ),
}


@pytest.mark.parametrize(("files", "expected"), PROJECTS.values(), ids=PROJECTS)
async def test_imports_are_resolved(tmp_path, files, expected):
    code = await Indexer().of_checkout(make_repo(tmp_path, files))
    assert [dependency.targets for dependency in code.dependencies(next(iter(files)))] == expected
