"""Text as its reader saw it. What GitHub hides could hold instructions that nobody authorised."""

import html
import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.token import Token

_BLOCKS = MarkdownIt("commonmark").disable(["inline", "reference"])
_DEFINITIONS = MarkdownIt("zero").enable("reference").disable("inline")

_CLOSERS = {"<!--": "-->", "<?": "?>", "<![CDATA[": "]]>", "<!": ">"}
_ATTRIBUTE = r"""\s+([A-Za-z_:][\w.:-]*)(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'=<>`]+))?"""
_HTML = rf"""
    (?P<opener><!--|<\?|<!\[CDATA\[|<!(?=[A-Za-z]))
    | <(?P<tag>[A-Za-z][A-Za-z0-9-]*)(?P<attributes>(?:{_ATTRIBUTE})++)\s*/?>
    | (?P<entity>&\#?\w{{1,32}};)
"""
_IN_HTML = re.compile(_HTML, re.X)
_IN_MARKDOWN = re.compile(
    rf"""{_HTML}
    | \\[^\w\s]
    | (?P<ticks>`+)
    | (?P<alt>!\[[^\[\]]*+)(?=\]\()
    | (?P<link>\]\([^\s()\[]*+)\s+(?:"[^"]*+"|'[^']*+'|\([^()]*+\))\s*\)
    """,
    re.X,
)
_FENCE_NOTE = re.compile(r"([`~]{3,}\s*\S*).*")
_FOOTNOTE = re.compile(r" *\[(\^[^\]\s]+)\]:")
_LABEL = re.compile(r"(?<!\\)\[([^\[\]]+)\](?!\()")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`).*?(?<!`)\1(?!`)", re.S)

_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u3164\uffa0"
_JOINERS = "\u200c\u200d\ufe0f"
_NOT_PLAIN = re.compile(r"[^\t\n -~]+")


def freeze(text: str) -> str:
    """Drops comments, attributes, alt text, link titles, unused definitions and invisible characters."""
    source = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    page = _Page(source.split("\n"))
    for opening, token in pairwise([Token("", "", 0), *_BLOCKS.parse(source)]):
        if token.map and not token.nesting:
            page.read(token, range(*token.map), after_hash=opening.markup.startswith("#"))
    return visible(page.text()).strip("\n").rstrip()


@dataclass
class _Definition:
    """The definition of a link or a footnote. It is shown only where something refers to it."""

    label: str
    span: range
    without_title: str | None = None


class _Page:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._shown: dict[int, str | None] = dict(enumerate(lines))
        self._definitions: list[_Definition] = []
        self._used: set[str] = set()
        self._in_comment = False

    def read(self, token: Token, span: range, after_hash: bool) -> None:
        if token.type == "inline" and not (after_hash or self._in_comment):
            span = self._past_definitions(token.content, span)
        block = "\n".join(self._lines[span.start : span.stop])
        in_html = token.type == "html_block"
        if self._in_comment:
            # A comment that HTML leaves open hides all that follows, up to the next "-->" that is HTML too.
            self._in_comment = not (
                "-->" in block and (in_html or (token.type == "inline" and "<!--" in block))
            )
            block = "" if self._in_comment else block.partition("-->")[2]
            self._replace(span, "")
        if block and token.type == "fence":
            self._shown[span.start] = _FENCE_NOTE.sub(r"\1", self._lines[span.start], count=1)
        elif block and (in_html or token.type == "inline"):
            block, self._in_comment = _without_hidden(block, in_html)
            self._replace(span, block)
            if footnote := _FOOTNOTE.match(block):
                self._definitions.append(_Definition(normalizeReference(footnote[1]), span))
            else:
                self._used.update(map(normalizeReference, _LABEL.findall(_CODE_SPAN.sub("", block))))

    def text(self) -> str:
        for definition in sorted(self._definitions, key=lambda definition: definition.span.start):
            if definition.label not in self._used:
                self._replace(definition.span, "")
            elif definition.without_title:
                self._replace(definition.span, definition.without_title)
            # Only the first definition of a label counts.
            self._used.discard(definition.label)
        return "\n".join(line for line in self._shown.values() if line is not None)

    def _past_definitions(self, paragraph: str, span: range) -> range:
        """Skips the definitions that open a paragraph, as GitHub does. The rest stays a paragraph."""
        found: dict[str, Any] = {}
        if paragraph.startswith("["):
            _DEFINITIONS.parse(re.sub(r"(?m)^[ \t]+", "", paragraph), found)
        duplicates = [(each["label"], each) for each in found.get("duplicate_refs", [])]
        taken = 0
        for label, each in [*found.get("references", {}).items(), *duplicates]:
            without_title = f"[{label.lower()}]: {each['href']}" if each["title"] else None
            self._definitions.append(_Definition(label, span[slice(*each["map"])], without_title))
            taken = max(taken, each["map"][1])
        return span[taken:]

    def _replace(self, span: range, text: str) -> None:
        self._shown.update(dict.fromkeys(span))
        if text.strip():
            self._shown[span.start] = text


def visible(text: str) -> str:
    """The text without invisible characters. That is all that a title needs, as it is not Markdown."""
    return _NOT_PLAIN.sub(lambda run: _visible_run(run[0]), text)


def _visible_run(run: str) -> str:
    # A joiner after a letter or an emoji shapes what is shown. Chains of them can carry a message.
    kept: list[str] = []
    for character in run:
        shapes = (
            character in _JOINERS
            and kept
            and (kept[-1] not in _JOINERS or kept[-1] + character == "\ufe0f\u200d")
        )
        if shapes or not _is_invisible(character):
            kept.append(character)
    return "".join(kept)


def _is_invisible(character: str) -> bool:
    return character not in "\t\n" and (
        unicodedata.category(character) in ("Cc", "Cf", "Cs")
        or character in _BLANK_LETTERS
        or "\ufe00" <= character <= "\ufe0f"
        or "\U000e0000" <= character <= "\U000e0fff"
    )


def _without_hidden(source: str, in_html: bool) -> tuple[str, bool]:
    """What is shown of a block, and whether it leaves a comment open."""
    pattern = _IN_HTML if in_html else _IN_MARKDOWN
    never_closed: set[str] = set()
    kept = []
    at = 0
    while found := pattern.search(source, at):
        kept.append(source[at : found.start()])
        at = found.end()
        parts = found.groupdict()
        opener = parts["opener"] or parts.get("ticks")
        if not opener:
            kept.append(_shown_form(found))
            continue
        closer = re.escape(_CLOSERS[opener]) if parts["opener"] else f"(?<!`){opener}(?!`)"
        # "<!-->" is a whole comment.
        start = at - 2 if opener == "<!--" else at
        end = None if opener in never_closed else re.compile(closer).search(source, start)
        if end:
            at = end.end()
            kept.append("" if parts["opener"] else source[found.start() : at])
        elif in_html:
            return "".join(kept), opener == "<!--"
        else:
            never_closed.add(opener)
            kept.append(opener)
    return "".join([*kept, source[at:]]), False


def _shown_form(found: re.Match[str]) -> str:
    parts = found.groupdict()
    if parts["tag"]:
        attributes = re.finditer(_ATTRIBUTE, parts["attributes"])
        addresses = "".join(each[0] for each in attributes if each[1].lower() in ("href", "src"))
        return f"<{parts['tag']}{addresses}>"
    if parts["entity"]:
        return found[0] if visible(html.unescape(found[0])) else ""
    if parts.get("alt"):
        return "![image"
    return f"{parts['link']})" if parts.get("link") else found[0]
