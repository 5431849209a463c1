"""The manual's links lead somewhere."""

import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "cassettes/README.md"])


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    parsed = tokens(page)
    titles = [parsed[at + 1].content for at, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def resolves(page, link):
    url = urlsplit(link)
    target = page.parent / url.path if url.path else page
    return bool(url.scheme) or (target.exists() and (not url.fragment or url.fragment in anchors(target)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(page):
    parts = [part for token in tokens(page) for part in token.children or []]
    links = filter(None, (part.attrGet("href") or part.attrGet("src") for part in parts))
    assert [link for link in links if not resolves(page, link)] == []
