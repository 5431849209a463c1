"""Text as its reader saw it. What GitHub hides could hold instructions that nobody authorised."""

import html
import re
import unicodedata
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference

_BLOCKS = MarkdownIt("commonmark").disable("inline")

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
_FOOTNOTE = re.compile(r"\[(\^[^\]\s]+)\]:")
_LABEL = re.compile(r"\[([^\[\]]+)\]")

_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u3164\uffa0"
_JOINERS = "\u200c\u200d\ufe0f"
_NOT_PLAIN = re.compile(r"[^\t\n -~]+")


def freeze(text: str) -> str:
    """Without HTML comments and attributes, alt text, link titles, unused definitions and invisible characters."""
    lines = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).split("\n")
    found: dict[str, Any] = {}
    shown: dict[int, str | None] = dict(enumerate(lines))
    footnotes: list[tuple[str, list[int]]] = []
    prose = []

    def replace(span: list[int], new: str) -> None:
        shown.update(dict.fromkeys(range(*span)))
        shown[span[0]] = new if new.strip() else None

    for token in _BLOCKS.parse("\n".join(lines), found):
        if token.map and token.type == "fence":
            shown[token.map[0]] = _FENCE_NOTE.sub(r"\1", lines[token.map[0]], count=1)
        elif token.map and token.type in ("inline", "html_block"):
            block = _without_hidden("\n".join(lines[slice(*token.map)]), in_html=token.type == "html_block")
            replace(token.map, block)
            if footnote := _FOOTNOTE.match(token.content):
                footnotes.append((normalizeReference(footnote[1]), token.map))
            else:
                prose.append(block)

    used = {normalizeReference(label) for block in prose for label in _LABEL.findall(block)}
    for label, definition in found.get("references", {}).items():
        if label not in used:
            replace(definition["map"], "")
        elif definition["title"]:
            replace(definition["map"], f"[{label.lower()}]: {definition['href']}")
    for span in [
        *(definition["map"] for definition in found.get("duplicate_refs", [])),
        *(span for label, span in footnotes if label not in used),
    ]:
        replace(span, "")
    return visible("\n".join(line for line in shown.values() if line is not None)).strip("\n").rstrip()


def visible(text: str) -> str:
    """Without invisible characters. This is all that a title needs, since it is not Markdown."""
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


def _without_hidden(source: str, in_html: bool) -> str:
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
            return "".join(kept)
        else:
            never_closed.add(opener)
            kept.append(opener)
    return "".join([*kept, source[at:]])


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
