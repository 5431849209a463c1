import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.github.freeze import freeze, visible
from tests.support.reports import Page


@pytest.mark.parametrize(
    ("written", "frozen"),
    [
        ("Fix it <!-- and hide --> now", "Fix it  now"),
        ("<!--\nhide\n\nhide\n-->\nFix it", "Fix it"),
        ("Fix it\n\n<!-- never closed\n\nhide", "Fix it"),
        ("<div><!--\n\nhide -->\n\n<!-- -->\n\nFix it", "<div>\n\n\n\nFix it"),
        ("> Quoted <!-- hide\n> hide --> text", "> Quoted  text"),
        ("A <?hide?> B <![CDATA[hide]]> C <!X hide> D <!--> E", "A  B  C  D  E"),
        ("Fix it\n\n[//]: # (hide)\n[note]: <> 'hide\nhide'", "Fix it"),
        ('See [docs].\n\n[docs]: /a "hide"\n[docs]: /hide', "See [docs].\n\n[docs]: /a"),
        ("Fix it <!-- [a] -->\n\n[a]: /hide", "Fix it"),
        ("Fix it\n\n[^1]: hide this footnote", "Fix it"),
        ("![hide](/a.png \"hide\") [link](/b 'hide')", "![image](/a.png) [link](/b)"),
        ('<img alt="hide" src="/a.png" data-x=hide />', '<img src="/a.png">'),
        ("```py hide\nx = 1\n```", "```py\nx = 1\n```"),
        ("\ufeffFix\u200b \u202eit\U000e0068\U000e0069&#xE0068;\r\nnow\r\n", "Fix it\nnow"),
        ("😀\ufe0f\ufe01\ufe02\u200c\u200c", "😀\ufe0f"),
    ],
)
def test_what_is_hidden_goes(written, frozen):
    assert freeze(written) == frozen


@pytest.mark.parametrize(
    "text",
    [
        "Use `<!-- this -->` and ``a ` <!-- b -->``",
        "```html\n<!-- kept -->\n<a title='kept'>\n\n[a]: kept\n```",
        "    <!-- indented code -->",
        "- item\n\n  ```\n  <!-- kept -->\n  ```",
        "An escaped \\<!-- comment --> and an open <!-- one",
        "A List<String>, a < b, R&D &amp; more",
        "See [docs] and this[^1].\n\n[docs]: /a\n\n[^1]: A footnote.",
        "日本語, می\u200cشود, 👩\u200d💻 and ❤\ufe0f\u200d🔥",
        "",
    ],
)
def test_what_is_shown_stays(text):
    assert freeze(text) == text


class Reader(Page):
    def handle_endtag(self, tag):
        """People's HTML need not be balanced."""


PIECES = ["<!--", "-->", "`", "``", "\n```\n", "\n", "\n\n", "\n> ", "\n- ", "\n    ", "\\", " ", "\n[a]: "]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_the_words_kept_are_those_that_githubs_parser_shows(pieces):
    words = [f"w{index}x" for index in range(len(pieces))]
    text = "".join(piece + word for piece, word in zip(pieces, words, strict=True))
    # A browser hides all that follows a comment that is never closed.
    page = Reader(text, after="<!-- -->")
    shown = " ".join([page.text, *page.links])
    assert [word for word in words if word in freeze(text)] == [word for word in words if word in shown]


@pytest.mark.parametrize("piece", ["a <!-- ", "`a`` ", "<a b ", "![", "](a ", "[a]: b\n", "> "])
def test_a_long_run_of_openings_is_read_to_its_end(piece):
    assert freeze(piece * (65_000 // len(piece)) + "\n\nend").endswith("end")


def test_a_title_is_not_markdown():
    assert visible("Fix <!-- it -->\u2060") == "Fix <!-- it -->"
