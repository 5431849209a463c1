"""How a change is cut into pieces, which of them are inert or depend on each other, and where marks go."""

from difflib import SequenceMatcher

import pytest

from bot.ecosystems.cases import Case
from bot.proof.cases import CommandRun
from bot.proof.comparison import ChangedFiles, Comparison, Side
from bot.proof.evidence import cutting, mutants
from bot.proof.evidence.blocks import blocks_of
from bot.proof.evidence.change import MOST_FILES, cut_change
from bot.proof.evidence.labels import Labeller
from bot.proof.evidence.marks import Marks
from bot.proof.evidence.pieces import EditedFile, LineSpan, spans_by_file, with_partners
from bot.proof.evidence.syntax import ParsedSource
from bot.proof.evidence.trims import trims_of
from bot.proof.evidence.undoing import reaction_to
from bot.proof.steps.under_test import questions_in
from bot.workspace import Repository
from bot.workspace.repository import EMPTY_TREE
from tests.ecosystems.samples import SAMPLES
from tests.support.repos import change

FUNCTION = "def f(a):\n    b = a + 1\n    return b\n"
JS = "function f(a) {\n  const b = a + 1\n  return b\n}\n"
STRAY_JS = JS.replace("  return", "  k()\n  return")
GO = "package a\n\nfunc F(a int) int {\n\tb := a + 1\n\treturn b\n}\n"
LONG = "".join(f"x{number} = {number}\n" for number in range(60))


@pytest.fixture
async def cut(tmp_path):
    repository = Repository(tmp_path)
    root = await repository.commit(EMPTY_TREE, [], "Start")

    async def cut_files(old, new, inline_tests=()):
        base = await change(repository, root, old)
        head = await change(repository, base, new)
        comparison = Comparison(Side(repository, base), Side(repository, head), new)
        gate = CommandRun(command="", exit_code=0).with_cases(list(inline_tests))
        result = await cut_change(repository, comparison, ChangedFiles(code=set(new)), gate)
        for file, spans in spans_by_file(result.pieces).items():
            if not inline_tests and file.path in old and not file.is_whole and file.role != "settings":
                assert file.without(spans) == old[file.path]
        return result

    return cut_files


def pieces_of(path, old, new):
    """The hunks come from difflib, which is quicker than a repository."""
    file = EditedFile(path, "source", old, new)
    edits = SequenceMatcher(None, file.old_lines, file.new_lines).get_opcodes()
    hunks = [LineSpan(file, range(a, b), range(c, d)) for kind, a, b, c, d in edits if kind != "equal"]
    return cutting.cut(file, hunks)


def inertness(path, old, new):
    return {piece.is_inert for piece in pieces_of(path, old, new)}


def lines(piece):
    """The new lines of a piece. A deletion counts as the negative of the line that follows it."""
    spans = sorted(piece.spans, key=lambda span: span.order)
    return [line + 1 for span in spans for line in span.new] or [-spans[0].new.start - 1]


CUTS = {
    "a stray beside the fix": ("a.py", FUNCTION, FUNCTION.replace("1", "2\n    b = round(b)"), [[2], [3]]),
    "two edits in a row": ("a.py", FUNCTION, "def f(a):\n    b = a + 2\n    return -b\n", [[2], [3]]),
    "two deletions": ("a.py", FUNCTION + "g()\nh()\nk()\n", FUNCTION + "k()\n", [[-4], [-4]]),
    "a deleted check on what the fix uses": ("a.py", "check(a)\nx = b + c\n", "x = a + c\n", [[-1], [1]]),
    "an inlined variable": ("a.py", "c = g(a)\nx = c\n", "x = g(a) + 1\n", [[1]]),
    "other line ends": ("a.py", LONG.replace("\n", "\r\n"), LONG.replace("= 7", "= 0"), [[8]]),
    "a rewrite": ("a.py", LONG, LONG.replace("=", "= -"), [[line] for line in range(1, 61)]),
    "many macros": ("a.h", "#define A 1\n" * 600, "#define A 1\n" * 600 + "#define B 2\n", [[601]]),
    "two imports with other sources": (
        "a.py", "import a as f\nf(g)\nimport b as g\n", "import c as f\nf(g)\nimport d as g\n", [[1], [3]]
    ),
    "a deletion beside the fix": ("a.py", "x = 1\ncheck()\ny = 2\n", "x = 3\ny = 2\n", [[1], [-2]]),
    "a wrap": ("a.py", "a()\nb()\n", "with lock:\n    a()\n    b()\n", [[1, 2, 3]]),
    "lost in a wrap": ("a.py", "f(a)\ng(a)\nx = h(a)\n", "with k:\n  f(a)\n  x = h(a)\n", [[-1], [1, 2, 3]]),
    "a head and its body": ("a.py", "if a:\n    b()\n", "if c:\n    d()\n", [[1], [2]]),
    "two heads in a row": ("a.py", "if a:\n if b:\n  c()\n", "if d:\n if e:\n  c()\n", [[1], [2]]),
    "a move": ("a.py", "first_thing()\nb()\nc()\n", "b()\nc()\nfirst_thing()\n", [[3]]),
    "a new file": ("b.py", None, f'"""Doc."""\nimport os\n\n{FUNCTION}\nX = 1\n', [[4, 5, 6], [8]]),
    "rows of a table": ("a.py", "T = [\n    1,\n]\n", "T = [\n    1,\n    2,\n    3,\n]\n", [[3], [4]]),
    "a blank line in a string": ("a.py", 'T = """\na\n"""\n', 'T = """\na\n\n"""\n', [[3]]),
    "indentation alone": ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n", [[3]]),
    "no last line break": ("a.py", "a = 1", "a = 1\nb = 2", [[2]]),
    "a mark and CRLF": ("a.py", "\ufeffa = 1\r\nb = 1\r\n", "\ufeffa = 2\r\nb = 2\r\n", [[1], [2]]),
    "another source for a name": ("a.py", "from a import f\nf()\n", "from b import f\nf()\n", [[1]]),
    "a validated field": ("a.py", "class A(Model):\n    x: int\n", "class A(Model):\n    x: str\n", [[2]]),
    "a log line with an effect": ("a.py", FUNCTION, FUNCTION + "log.info(queue.pop())\n", [[4]]),
    "a slice": ("a.py", "x = a[1:]\n", "x = a[:1]\n", [[1]]),
    "a format": ("a.py", "x = f'{a:.2f}'\n", "x = f'{a:,.2f}'\n", [[1]]),
    "a template string": ("a.js", "x = `a ${b}`\n", "x = `a  ${b}`\n", [[1]]),
    "a regular expression": ("a.js", "x = /a b/\n", "x = /a  b/\n", [[1]]),
    "braces that held two": ("a.js", "if (a) { b(); c() }\n", "if (a) b(); c()\n", [[1]]),
    "a far else": ("a.js", "if (a) { if (b) c() } else d()\n", "if (a) if (b) c(); else d()\n", [[1]]),
    "a tuple": ("a.py", "x = (a)\n", "x = (a,)\n", [[1]]),
    "spaces in a string": ("a.py", "x = 'a\\n b'\n", "x = 'a\\n  b'\n", [[1]]),
    "braces far apart": ("a.js", JS, f"try {{\n{JS}}} finally {{ g() }}\n", [[1, 6]]),
    "strays between two new last rows": (
        "a.js", f"x = [\n  1\n]\ng()\nh()\n{JS}y = [\n  3\n]\n",
        f"x = [\n  1,\n  2\n]\ng()\n{STRAY_JS}y = [\n  3,\n  4\n]\n",
        [[2, 3], [-6], [8], [12, 13]],
    ),
    "a stray between far braces, after a new last row": (
        "a.js", f"x = [\n  1\n]\n{JS}",
        f"x = [\n  1,\n  2\n]\ntry {{\n{STRAY_JS}}} finally {{ g() }}\n",
        [[2, 3], [5, 11], [8]],
    ),
    "statements in JavaScript": ("a.js", JS, JS.replace("+ 1", "+ 2\n  g(b)"), [[2], [3]]),
    "statements in Go": ("a.go", GO, GO.replace("+ 1", "+ 2\n\tb++"), [[4], [5]]),
    "a directive": ("a.go", GO, f"//go:build linux\n\n{GO}", [[1]]),
    "a rewrapped expression": ("a.py", "x = (\n a and b\n)\n", "x = a and (\n c\n or b\n)\n", [[1, 2, 3]]),
    "a template": ("a.html", "a\nb\nc\n", "A\nb\nC\n", [[1], [3]]),
}  # fmt: skip
INERT = {
    "braces around one statement": ("a.js", "if (a) {\n  b = 1\n}\n", "if (a) b = 1\n"),
    "a comment": ("a.py", FUNCTION, FUNCTION.replace("+ 1", "+ 1  # one more")),
    "a docstring": ("a.py", FUNCTION, FUNCTION.replace(":\n", ':\n    """Adds.\n\n    One."""\n')),
    "annotations": ("a.py", FUNCTION, FUNCTION.replace("(a)", "(a: int) -> int").replace("b =", "b: int =")),
    "a default's annotation": ("a.py", "def f(a=1): g()\n", "def f(a: int = 1): g()\n"),
    "layout": ("a.py", "x = f('a', b)\n", 'x = (\n    f(\n        "a",\n        b,\n    )\n)\n'),
    "imports": ("a.py", f"from a import b\n{FUNCTION}", f"import os\nfrom a import b, c\n{FUNCTION}"),
    "a log line": ("a.py", FUNCTION, FUNCTION.replace("    r", '    logger.debug("%s", len(b))\n    r')),
    "types": ("a.ts", JS, "type N = number\n" + JS.replace("(a)", "(a: N): N").replace("n b", "n b as N;")),
    "a require": ("a.js", JS, f"const {{ x }} = require('x');\n{JS}"),
    "Go's imports": ("a.go", GO, GO.replace("\nfunc", '\nimport (\n\t"os"\n)\n\n// F adds.\nfunc')),
    "brackets in a message": ("a.py", "g()\n", "g()\nlog.info('f(x) = %s', ', '.join(a), exc_info=(1))\n"),
    "a log line in JavaScript": ("a.js", "g()\n", "g()\nlogger.debug(`f(${a.b})`, JSON.stringify({ a }))\n"),
    "a log line in Go": ("a.go", GO, GO.replace("\tret", '\tlog.Printf("f(%d)", len(a))\n\tret')),
    "a log line in Rust": ("a.rs", "fn f() {\n}\n", 'fn f() {\n    log::info!("f({})", a.len());\n}\n'),
    "a log line in Ruby": ("a.rb", "g\n", 'g\nlogger.info "a #{b}"\n'),
    "Java's log": ("A.java", "class A { void f() {\n}}\n", 'class A { void f() {\nlog.info("a", b);\n}}\n'),
    "a log line in PHP": ("a.php", "<?php\n", '<?php\n$this->logger->info("a", [$b]);\n'),
    "an unused import goes": ("a.py", "import os, re\nre.os(os=1)\n", "import re\nre.os(os=1)\n"),
    "an import of a submodule": ("a.py", "import os.path\nos.path.x()\n", "import os\nos.path.x()\n"),
    "a moved import": ("a.py", "def f():\n    import os\n    os.x()\n", "import os\ndef f():\n    os.x()\n"),
    "only for types": ("a.py", "import t\nx: t.T = 1\n", "if TYPE_CHECKING:\n    import t\nx: t.T = 1\n"),
    "one more export": ("p/__init__.py", "import os\nfrom .a import f\n", "from .a import f, g\n"),
    "require becomes import": ("a.js", "const { f } = require('a')\nf()\n", "import { f } from 'a'\nf()\n"),
    "Rust's imports": ("a.rs", "use a::{b};\nconst X: u8 = b;\n", "use a::{b, c};\nconst X: u8 = b;\n"),
    "a property's annotation": ("a.py", "@property\ndef f(a): g()\n", "@property\ndef f(a) -> int: g()\n"),
    "line ends and a mark": ("a.py", "\ufeffs = '''a\r\nb'''\r\ng()\r\n", "s = '''a\nb'''\ng()\n"),
}  # fmt: skip
ONLY_LOOKS_INERT = [
    *(("a.py", "", f"log.info({each})\n") for each in ("x := 5", "await q", "t.join()", "f[0]()", "g ()")),
    *(("a.js", "", f"debug({each})\n") for each in ("i++", "x = 1", "q.pop?.()", "delete a.b", "new A")),
    ("a.py", "g()\n", "g()\nlog.info('a').b = 1\n"),
    ("a.js", "g()\n", "g()\ndebug(a), x = 5\n"),
    ("a.go", GO, GO.replace("\tret", "\tlog.Print(<-c)\n\tret")),
    ("a.rb", "g\n", "g\nlogger.info queue.pop\n"),
    ("a.js", "if (a)\n  g()\n", "if (a)\n  debug(a)\n  g()\n"),
    ("a.js", "for (a;;) g()\n", "for (;a;) g()\n"),
    ("a.py", "x = d[a]\n", "x = d[a,]\n"),
    ("a.py", "g()\n", "g()\n# a\rh()\n"),
    ("a.py", "g()\n", "g()\n__all__.append(h())\n"),
    ("a.py", "import os, re\nos.x()\n", "import re\nos.x()\n"),
    ("a.py", "import os\nos.x()\n", "if TYPE_CHECKING:\n    import os\nos.x()\n"),
    ("a.py", "pow(1)\n", "from math import pow\npow(1)\n"),
    ("a.py", "pow(1)\n", "from math import *\npow(1)\n"),
    ("a.py", "from a import f as g\ng()\n", "from a import h as g\ng()\n"),
    ("a.py", "from .a import f\nf()\n", "from ..a import f\nf()\n"),
    ("p/__init__.py", "from .a import f, g\n", "from .a import f\n"),
    ("p/__init__.py", "from p.a import f\n", "from p.b import f\n"),
    ("a.js", "import f from './a'\nf()\n", "import f from '../a'\nf()\n"),
    ("a.ts", "import f from './a'\nf()\n", "import { f } from './a'\nf()\n"),
    ("a.ts", "import { a as f } from 'a'\nf()\n", "import { b as f } from 'a'\nf()\n"),
    ("a.js", "const f = require('a').x\nf()\n", "const f = require('a').y\nf()\n"),
    ("a.js", "const { f } = require('a')\nx = { f }\n", "x = { f }\n"),
    ("a.js", "g()\n", "import './polyfill'\ng()\n"),
    ("a.js", "'use strict'\ng()\n", "g()\n"),
    ("a.go", GO, GO.replace("\nfunc", '\nimport _ "net/http/pprof"\n\nfunc')),
    ("a.go", 'import "math/rand"\nvar x = rand.N\n', 'import "math/rand/v2"\nvar x = rand.N\n'),
    ("a.php", "<?php\nuse A\\C;\nnew C();\n", "<?php\nuse B\\C;\nnew C();\n"),
    ("a.rb", "g\n", "# frozen_string_literal: true\ng\n"),
    ("a.py", "class A(Model):\n    x: list[int]\n", "class A(Model):\n    x: list[str]\n"),
    ("a.py", "@dataclass\nclass A:\n    x: int = 1\n", "@dataclass\nclass A:\n    x: ClassVar[int] = 1\n"),
    ("a.py", "@app.get('/')\ndef f(a: int): g()\n", "@app.get('/')\ndef f(a: str): g()\n"),
]  # fmt: skip


@pytest.mark.parametrize("name", CUTS)
async def test_a_change_is_cut_along_its_syntax(cut, name):
    path, old, new, wanted = CUTS[name]
    result = await cut({path: old} if old else {}, {path: new})
    assert list(map(lines, result.live)) == wanted


@pytest.mark.parametrize("name", INERT)
def test_what_cannot_affect_a_run_is_inert(name):
    assert inertness(*INERT[name]) == {True}


@pytest.mark.parametrize(("path", "old", "new"), ONLY_LOOKS_INERT)
def test_what_only_looks_inert_gets_an_experiment(path, old, new):
    assert False in inertness(path, old, new)


async def test_a_new_go_import_is_undone_with_its_own_user_only(cut):
    old = 'package a\nimport (\n\t"io"\n)\nvar x = 1\nvar y = 2\n'
    new = 'package a\nimport (\n\t"io"\n\t"math"\n\t"os"\n)\nvar x = math.E\nvar y = os.Args\n'
    imports = [each for each in (await cut({"a.go": old}, {"a.go": new})).pieces if each.is_inert]
    assert [sorted(map(lines, with_partners([each]))) for each in imports] == [[[4], [7]], [[5], [8]]]


@pytest.mark.parametrize(("rest", "serves"), [("", True), ("y = g()\n", False)])
async def test_a_deleted_helper_goes_with_its_caller_only_if_it_has_no_other(cut, rest, serves):
    result = await cut({"a.py": f"def g(): h()\nk()\nx = g()\n{rest}"}, {"a.py": f"k()\nx = 1\n{rest}"})
    assert bool(result.live[0].serves) == serves


async def test_code_that_arrives_from_another_function_is_tried_where_it_arrives(cut):
    old = "def f(a):\n    check_range(a)\n    h()\ndef g(a):\n    k()\n"
    new = "def f(a):\n    h()\ndef g(a):\n    check_range(a)\n    k()\n"
    result = await cut({"a.py": old}, {"a.py": new})
    assert len(result.live) == 1
    assert list(map(lines, result.inner)) == [[4]]


async def test_a_piece_in_two_places_is_not_taken_for_an_inline_test(cut):
    tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {}\n}\n"
    old, new = "fn f() {\n    g();\n}\n", "fn f() {\nif a() {\n    g();\n}\n\n}\n"
    assert (await cut({"a.rs": old + tests}, {"a.rs": new + tests})).live


async def test_a_new_inline_test_is_no_piece(cut):
    sample = SAMPLES["cargo test"]
    case = Case(id=sample.witness, status="passed", path=sample.witness_file)
    result = await cut(sample.files, sample.fix, [case])
    assert list(map(lines, result.live)) == [[1]]


@pytest.mark.parametrize(
    ("old", "new", "path", "role"),
    [
        ({}, {"bin/tool": "#!/bin/sh\nrm a\n"}, "bin/tool", "source"),
        ({}, {"app/commands/setup.py": FUNCTION}, "app/commands/setup.py", "source"),
        ({}, {"setup.py": FUNCTION}, "setup.py", "settings"),
        ({"a.py": FUNCTION}, {"a.py": None, "a.bak": FUNCTION}, "a.py", "source"),
    ],
)
async def test_source_code_is_told_from_data_and_settings(cut, old, new, path, role):
    assert {piece.file.path: piece.file.role for piece in (await cut(old, new)).live}[path] == role


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        (FUNCTION, "def f(a):\n    c = 2\n    b = a + c\n    return b\n", {2: [2, 3], 3: [3]}),
        (FUNCTION, "def f(a, c):\n    b = a + c\n    return b\n", {1: [1, 2], 2: [2]}),
        (FUNCTION, "def f(a):\n    c = a + 1\n    return c\n", {2: [2, 3], 3: [2, 3]}),
        (FUNCTION, "def f(a):\n    b = g(a)\n    return b\ndef g(a):\n    return 1\n", {2: [2], 4: [2, 4]}),
        (FUNCTION, "def f(a):\n    c = 1\n    b = a + 1\n    return b\nX = c\n", {2: [2], 5: [5]}),
        ("def f(a):\n    return a.b\n", "def f(a):\n    a.b = 0\n    return -a.b\n", {2: [2], 3: [3]}),
        ("def f():\n    return B\n", "def f():\n    B = 0\n    return -B\n", {2: [2], 3: [3]}),
    ],
)
async def test_a_piece_is_undone_with_those_that_need_its_names(cut, old, new, wanted):
    result = await cut({"a.py": old}, {"a.py": new})
    groups = {lines(each)[0]: sorted(lines(p)[0] for p in with_partners([each])) for each in result.live}
    assert groups == wanted


@pytest.mark.parametrize(
    ("path", "source", "count"),
    [
        ("a.py", '@d\ndef f(a):\n "Doc."\n if a: return 1\n match a:\n  case 1:\n   g()\n', 4),
        ("a.ts", "export const f = (a) => {\nif (a) return 1\nelse g()\nswitch (a) { case 1: h() }\n}\n", 5),
        ("a.js", "const f = (a) => ({ a })\n", 1),
        ("a.go", GO, 2),
        ("a.rs", "fn f(a: i32) -> i32 {\n    let b = a;\n    b\n}\n", 2),
        ("A.java", "class A {\n  int f(int a) {\n    if (a > 1) return 2;\n    return a;\n  }\n}\n", 3),
        ("a.rb", "def f(a)\n  g\nrescue X\n  1\nend\n", 2),
        ("a.php", "<?php\nfunction f($a) {\n  return $a;\n}\n", 1),
        ("a.cpp", "int f(int a) {\n  return a;\n}\n", 1),
    ],
)  # fmt: skip
async def test_each_new_statement_gets_a_mark_and_the_file_stays_valid(cut, path, source, count):
    result = await cut({}, {path: source})
    marks = Marks(result.live)
    assert len(marks.in_file(result.live[0].file)) == count
    assert not marks.at_load
    assert ParsedSource(path, marks.texts()[path]).faults == 0


@pytest.mark.parametrize(
    ("deleted", "marked"),
    [
        ("    g()\n", "    if a:"),
        ("        k()\n", "        h()"),
        ("    if a:\n        h()\n        k()\n", "    return"),
    ],
)
async def test_a_deletion_is_marked_where_it_stood(cut, deleted, marked):
    old = "def f(a):\n    g()\n    if a:\n        h()\n        k()\n    return\n"
    result = await cut({"a.py": old}, {"a.py": old.replace(deleted, "")})
    assert f"hit(1);\n{marked}" in Marks(result.live).texts()["a.py"]


async def test_statements_in_a_new_branch_or_function_are_tried_apart(cut):
    branch = (
        "    if a:\n        c = a\n        b = round(b)\n        if c:\n            g()\n        return c\n"
    )
    new = FUNCTION.replace("    return", f"{branch}    return") + "def g():\n    h()\n    k()\n"
    result = await cut({"a.py": FUNCTION}, {"a.py": new})
    assert sorted(map(lines, result.inner)) == [[5], [6, 7], [11], [12]]


@pytest.mark.parametrize(
    ("path", "old", "new", "undone"),
    [
        ("a.kt", "f()\n", "f()\nif (a) {\n  g()\n}\n", ["f()\nif (a) {\n}\n"]),
        ("a.sql", "a\n", "a\n" + LONG, ["a\n" + LONG.replace(f"x{n} = {n}\n", "") for n in range(60)]),
        ("a.go", GO, GO + "func G() {\n\th()\n\treturn\n}\n",
         [GO + "func G() {\nif false {\n\th()\n}\n\treturn\n}\n"]),
        ("a.sql", "SELECT a\n", "SELECT b\n-- why\nLIMIT 9\n",
         ["SELECT a\n-- why\nLIMIT 9\n", "SELECT b\n-- why\n"]),
    ],
)  # fmt: skip
async def test_an_edit_inside_a_larger_piece_is_undone_alone_too(cut, path, old, new, undone):
    result = await cut({path: old}, {path: new})
    assert [each.file.without(each.spans) for each in result.inner] == undone


TABLE = "T = [\n" + "  f(1),\n" * 30 + "  g(%s),\n]"
TRIMS = {
    "one edit": ("a.py", "x = a // 2", "x = a / 2", []),
    "one more condition": ("a.py", "x = a and b", "x = a and b and c", []),
    "another condition": ("a.js", "x = a == c && b", "x = !d && b", []),
    "another and one more": ("a.py", "x = a or b", "x = a or c or d", ["x = (a or c)", "x = a or b or d"]),
    "two edits": ("a.py", "x = f(a // 2, 5)", "x = f(a / 2, 6)", ["x = f(a // 2, 6)", "x = f(a / 2, 5)"]),
    "a call around the fix": ("a.py", "x = a // 2", "x = round(a / 2)", ["x = (a / 2)", "x = round(a // 2)"]),
    "a method": ("a.js", "x = 1", "x = a.trim()", ["x = a"]),
    "a module's function": ("a.py", "import m\nx = 1", "import m\nx = m.floor(a)", ["import m\nx = a"]),
    "conditions": ("a.js", "g()", "g()\nx = a > 1 || b", ["g()\nx = (a > 1)", "g()\nx = b"]),
    "a guard": ("a.js", "g()", "g()\nx = a !== null && a.b", ["g()\nx = (a !== null)"]),
    "guards of an old condition": (
        "a.js", "x = a.b", "x = a !== null && a instanceof C && a.b",
        ["x = (a !== null) && a.b", "x = (a instanceof C) && a.b"],
    ),
    "no guard": ("a.py", "g()", "g()\nx = len(a) < 99 and a.b", ["g()\nx = len(a) < 99", "g()\nx = a.b"]),
    "an option": ("a.py", "f(a)", "f(b, c=1)", ["f(b)", "f(a, c=1)"]),
    "a lost argument": ("a.js", "f(a, b, c)", "g(a, b)", ["f(a, b)", "g(a, b , c)"]),
    "members": ("a.py", "a in (1, 2)", "a in (1, 2, 3, 4)", ["a in (1, 2,  4)", "a in (1, 2, 3, )"]),
    "a choice": ("a.py", "x = 1", "x = a if b else c", ["x = a", "x = c"]),
    "a slice": ("a.py", "x = 1", "x = a[:9]", ["x = a"]),
    "a default": ("a.py", "def f(a=1): 0", "def f(a=2, b=3): 0", ["def f(a=1, b=3): 0", "def f(a=2): 0"]),
    "an edit in a wrap": ("a.py", "f(\n 1)", "with k:\n f(\n  2)", ["with k:\n f(\n  1)"]),
    "a condition around old code": ("a.py", "g(a)", "if b:\n g(a)\n h()", ["if 1 == 1:\n g(a)\n h()"]),
    "an elif that became an if": (
        "a.py", "if a is b:\n g()\nelif a in c:\n h()", "if a is b:\n g()\nwith k:\n if a in c:\n  h()", []
    ),
    "a lost check": ("a.py", "check(a)", "x = b", ["check(a)\nx = b"]),
    "a check lost to one with its words": (
        "a.py", "check(a, b)", "if a > b: c", ["check(a, b)\nif a > b: c"]
    ),
    "a check lost to another": (
        "a.py", "if a:\n g()", "if b:\n h()", ["if a:\n g()\nif b:\n h()", "if b:\n g()\n h()"]
    ),
    "a stray in the place of a deletion": (
        "a.py", "del a\ng()", "x.y = b\ng()", ["pass\ng()", "del a\nx.y = b\ng()"]
    ),
    "limits on a new branch": ("a.py", "g()", "g()\nif a and b > 0: h()", []),
    "a limit with its own value": ("a.py", "g()", "g()\nif a and b < 99: h()", ["g()\nif a: h()"]),
    "ways into a new branch": ("a.py", "g()", "g()\nif a or b: h()", ["g()\nif a: h()", "g()\nif b: h()"]),
    "limits on a new case": ("a.js", "x = a", "x = a || b && c", []),
    "limits on a new exception": ("a.py", "x = a", "x = a and not (b and c)", []),
    "limits on old code": ("a.py", "x = a", "x = a and b and c", ["x = (a and b)", "x = a and c"]),
    "two on a line": ("a.js", "x = 1;", "x = 2; h();", ["x = 2;", "x = 1; h();"]),
    "a parameter that isn't used": ("a.js", "f(b, (a, b) => 1)", "f(b, (a, c) => 2)", ["f(b, (a, c) => 1)"]),
    "a parameter that hid a name": (
        "a.ts", "f(1, (a, b) => b)", "f(2, (a, c) => b)", ["f(2, (a, b) => b)", "f(1, (a, c) => b)"]
    ),
    "a row of a long table": (
        "a.py", TABLE % "a, b", TABLE % "c, d", [TABLE % "a, d", TABLE % "c, b"]
    ),
    "all of an else": (
        "a.py", "g()", "g()\nif a:\n return\nelse:\n h()", ["g()\nif a:\n return\nelse:\n pass"]
    ),
    "several values": ("a.py", "g()", "g()\nx, y = a.f(b)", []),
    "only a type": ("a.py", "x = 1", "x = cast(T, a)", []),
    "one more condition in Go": ("a.go", "var x = a", "var x = a || b", []),
    "an error's words": ("a.py", "g()", "g()\nraise E(a.strip() or b)", []),
    "names that Go wants used": (
        "a.go", "var x = 1", "var x = a && b", ["var x = a && (true || b)", "var x = (true || a) && b"]
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", TRIMS)
def test_a_statement_is_tried_without_each_thing_that_is_new_in_it(name):
    path, old, new, wanted = TRIMS[name]
    pieces = [piece for piece in pieces_of(path, f"{old}\n", f"{new}\n") if not piece.is_inert]
    spans = [span for piece in pieces for span in piece.spans]
    trims = [trim.piece for piece in pieces for trim in trims_of(piece, spans)]
    assert sorted(each.file.without(each.spans).strip() for each in trims) == sorted(wanted)


async def test_a_new_branch_is_watched_though_its_text_is_a_part_of_the_old_code(cut):
    result = await cut({"a.py": "x = a + 1\n"}, {"a.py": "if a:\n    x = a + 2\nelse:\n    x = a\n"})
    [statements] = Marks(result.live).statements.values()
    assert [each.lines.start + 1 for each in statements] == [1, 2, 4]


async def test_a_line_gets_one_mutant_and_a_log_line_none(cut):
    new = (
        "def f(a):\n    if a + 1 < 3:\n        log.info('%s', a + 1)\n        return True\n    return not a\n"
    )
    result = await cut({}, {"a.py": new})
    chosen = [each.text.strip() for each in mutants.choose(result.live, set(), 7)]
    assert chosen == ["if a + 1 <= 3:", "return  a", "return False"]
    assert len(mutants.choose(result.live, set(), 2)) == 2


@pytest.mark.parametrize(
    ("path", "line", "asks"),
    [
        ("a.py", 'x = "pytest" in sys.modules', True),
        ("a.py", 'x = os.getenv("PYTEST_CURRENT_TEST")', True),
        ("a.py", "x = 1  # not PYTEST_CURRENT_TEST", False),
        ("a.py", 'x = ["pytest", "ruff"]', False),
        ("a.js", "x = process.env.NODE_ENV === 'test'", True),
        ("a.js", "x = process.env.NODE_ENV === 'production'", False),
        ("a.ts", "x = process.env.VITEST", True),
        ("a.go", "var x = testing.Testing()", True),
        ("a.rs", "const X: bool = cfg!(test);", True),
    ],
)
async def test_new_code_that_asks_whether_it_is_under_test_is_found(cut, path, line, asks):
    result = await cut({}, {path: f"{line}\n"})
    assert [finding.line for piece in result.live for finding in questions_in(piece)] == [1] * asks


async def test_an_old_question_that_is_only_edited_is_not_new(cut):
    old = 'x = "pytest" in sys.modules\n'
    [piece] = (await cut({"a.py": old}, {"a.py": old.replace("x", "y", 1)})).live
    assert not list(questions_in(piece))


async def test_files_that_have_no_lines_to_cut_still_get_a_block(cut):
    old = {"gone.py": FUNCTION, "from.js": JS, "logo.png": b"\0a", "package.json": "{}\n"}
    new = {
        "gone.py": None,
        "from.js": None,
        "to.js": JS,
        "logo.png": b"\0b",
        "package.json": "{ }\n",
        "e.py": "",
    }
    result = await cut(old, new)
    found = {
        block.path: (block.evidence, block.needs_review) for block in blocks_of(result, Labeller(result))
    }
    assert found == {
        "e.py": ("inert", False),
        "gone.py": ("unchecked", True),  # as no experiment has been made
        "logo.png": ("unchecked", False),
        "package.json": ("unchecked", False),
        "to.js": ("unchecked", False),
    }


async def test_a_change_of_many_files_is_left_unchecked(cut, monkeypatch):
    monkeypatch.setattr("bot.proof.evidence.change.MOST_FILES", MOST_FILES // 100)
    result = await cut({}, {f"m{number}.py": f"x = {number}\n" for number in range(3)})
    labeller = Labeller(result)
    assert not labeller.open
    assert [(block.evidence, block.needs_review) for block in blocks_of(result, labeller)] == [
        ("unchecked", True)
    ] * 3


@pytest.mark.parametrize(
    ("reported", "timed_out", "kind"),
    [
        (Case(id="t.py::a", status="passed"), False, "unnoticed"),
        (Case(id="t.py::a", status="failed"), False, "noticed"),
        (Case(id="t.py::a", status="unfinished"), True, "noticed"),
        (Case(id="t.py::a", status="passed"), True, "unnoticed"),
        (Case(id="t.py", status="unloaded"), False, "broken"),
        (Case(id="other.py::b", status="failed"), False, "broken"),
    ],
)
def test_only_a_test_that_ran_can_notice(reported, timed_out, kind):
    gate = CommandRun(command="", exit_code=0).with_cases([Case(id="t.py::a", status="passed")])
    run = CommandRun(command="", exit_code=0, timed_out=timed_out).with_cases([reported])
    assert reaction_to(run, gate.passed, gate).kind == kind
