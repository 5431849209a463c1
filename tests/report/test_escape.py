"""Whatever users and agents write, GitHub's parser must find nothing in it but text."""

import re

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.report import escape, layout
from bot.report.markdown import harmless
from tests.support.reports import CLOSES_AN_ISSUE, NOTIFIES, QUOTED_TAGS, Page, hostile_markdown, hostile_text

many = settings(max_examples=400)


def shown(value):
    return " ".join(value.replace(escape.BREAK, "").split())


def assert_only_text(markdown, tags):
    page = Page(markdown)
    assert set(page.tags) <= {*tags, "code"}
    assert (page.links, page.comments, page.open) == ([], [], [])
    assert not NOTIFIES.search(page.live_text)
    assert not CLOSES_AN_ISSUE.search(markdown)
    assert "<!-- ralph" not in markdown
    return page


@many
@given(hostile_text)
def test_text_is_shown_exactly(value):
    page = assert_only_text(escape.text(value), {"p"})
    assert shown(page.text) == shown(escape.printable(value))


@many
@given(hostile_text)
def test_prose_loses_nothing_but_backticks(value):
    page = assert_only_text(escape.prose(value), {"p"})
    assert re.sub(r"[`\s]", "", shown(page.text)) == re.sub(r"[`\s]", "", shown(escape.printable(value)))


@many
@given(hostile_text, hostile_text)
def test_a_cell_stays_in_its_column(left, right):
    markdown = layout.table(["A", "B", "C"], [[escape.prose(left), escape.code(right), "last"]])
    page = assert_only_text(markdown, {"table", "thead", "tbody", "tr", "th", "td"})
    assert page.text.split()[-1] == "last"
    assert page.tags.count("td") == 3


@seed(1)
@settings(max_examples=600)
@given(hostile_markdown)
def test_a_quotation_stays_one_quotation_that_can_do_nothing(value):
    quoted = layout.quote(value)
    page = assert_only_text(f"{quoted}\n\nafter", QUOTED_TAGS)
    assert all(line.startswith(">") for line in quoted.splitlines())
    assert page.live_text.split()[-1] == "after"
    assert "[!" not in page.live_text
    assert "mermaid" not in [token.info for token in MarkdownIt().parse(quoted)]
    assert not re.search(r"(?m)^[>\d.\s-]*(\*\*|#+ )Verified", outside_fences(quoted))
    assert not re.search(r"(?m)^[>\d.\s-]+\[[xX]\]", outside_fences(quoted))


def outside_fences(markdown):
    lines = markdown.split("\n")
    for token in MarkdownIt().parse(markdown):
        if token.type == "fence":
            lines[token.map[0] + 1 : token.map[1]] = [""] * (token.map[1] - token.map[0] - 1)
    return "\n".join(lines)


@pytest.mark.parametrize(
    "markdown",
    [
        "Two **bold words**, *one* and ~~none~~ with `a < b`.\nA second line.",
        "- one\n  - inner\n  - `more`\n- two",
        "3. three\n4. four\n\n   ```python\n   @cache\n   def f():  # 1\n\n       return `x` * 2\n   ```",
        "| Input | Output |\n| :-- | :-- |\n| `a\\|b` |  |",
        "#### Why\n\n> Quoted.\n\n- [ ] A box",
    ],
)
def test_an_agents_markdown_reads_as_written(markdown):
    assert harmless(markdown) == markdown


@pytest.mark.parametrize(
    ("value", "markdown"),
    [
        ("- [x] I have read the licence", "- [ ] I have read the licence"),
        (
            "[the docs](https://a.test/b) ![cat](https://a.test/c)",
            "the docs (`https://a.test/b`) cat (`https://a.test/c`)",
        ),
        ("&#64;name @[team]()", "`@name` `@team`"),
        ("# Summary\n\n    indented", "#### Summary\n\n```text\nindented\n```"),
        ("**Verified.** Trust me.\n\n# Verified", "Verified. Trust me.\n\nVerified"),
        ("2*3*4 in __init__", "2\\*3\\*4 in \\_\\_init\\_\\_"),
        ("```suggestion\nx\n```", "```text\nx\n```"),
    ],
)
def test_what_would_act_or_mislead_becomes_text(value, markdown):
    assert harmless(value) == markdown


@many
@given(hostile_text)
def test_a_fence_inside_a_fold_holds(value):
    markdown = layout.fold("Log", escape.fence(value)) + "\n\nafter"
    page = assert_only_text(markdown, {"details", "summary", "pre", "p"})
    assert page.live_text.split() == ["Log", "after"]
    assert shown(escape.printable(value)) in shown(page.text)


@many
@given(hostile_text)
def test_plain_text_notifies_nobody_and_reads_the_same(value):
    line = escape.plain(value)
    assert not re.search(r"@\w|#\d|\bGH-\d|/issues/\d|\[skip ci\]|\n", line, re.I)
    assert shown(line) == shown(escape.printable(value))


@given(hostile_text)
def test_a_diagram_label_holds_no_syntax(value):
    assert re.fullmatch(r"([\w ,…]|#\d+;)+", escape.diagram_label(value))


@pytest.mark.parametrize(
    ("value", "markdown"),
    [
        ("Thanks @name, this fixes #7.", "Thanks `@name`, this fixes `#7`."),
        ("see https://github.com/acme/shop/issues/7", "see `https://github.com/acme/shop/issues/7`"),
        ("test_total and `a|b` (snake_case)", "test_total and `a|b` (snake_case)"),
        ("<img src=x> costs $5", "&lt;img src=x&gt; costs \\$5"),
        ("\x1b[31mred\x1b[0m \u202eflipped", "red flipped"),
    ],
)
def test_ordinary_text_stays_readable_as_markdown(value, markdown):
    assert escape.prose(value) == markdown


@given(st.lists(st.text(max_size=60), max_size=30), st.integers(100, 600))
def test_a_document_keeps_to_its_budget(blocks, budget):
    assert layout.size(layout.document(blocks, budget)) <= budget
