"""Finds a secret in text, in the spellings that ordinary tools print, whole or in pieces."""

import base64
import html
import json
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, chain
from urllib.parse import quote, quote_plus

Span = tuple[int, int]

SHORTEST_PIECE = 10
"""pytest shortens a long value to its first 12 and last 13 characters."""
ENOUGH_RANDOM = 8
"""A piece gives something away once it holds this many random characters of the secret."""

# Looking up `_KEY` characters at every `_STRIDE`th place meets each piece of `SHORTEST_PIECE` characters.
_KEY = 6
_STRIDE = SHORTEST_PIECE - _KEY + 1
_PLACES_PER_KEY = 4
_INSERTED = re.compile(r"(?:\r?\n|(?:\\r)?\\n)[ \t]*|\x1b\[[\d;]{0,20}[mK]")
"""What tools put in the middle of a value: line breaks, also escaped or indented, and colours."""
_JWT_HEADER = re.compile(r"eyJ[\w-]*\.")
_WORD = re.compile(r"(?=...)(?:[a-z]{0,15}(?:[A-Z][a-z]{2,15})*\d{0,3}|[A-Z]{3,12}|\d{3,5})")


def spellings_of(secret: str) -> set[str]:
    """The texts that hold the whole secret: as it is, escaped, in hex, and in base64 at each alignment."""
    data = secret.encode(errors="surrogateescape")
    in_json = json.dumps(secret)[1:-1]
    found = {
        secret,
        repr(secret)[1:-1],
        repr(data)[2:-1],
        shlex.quote(secret).strip("'"),
        html.escape(secret),
    }
    found |= {in_json, in_json.replace("/", "\\/"), json.dumps(in_json)[1:-1]}
    found |= {quote(data), quote(data, safe=""), quote_plus(data)}
    found |= {data.hex(), data.hex().upper(), data.hex(" "), data.hex(" ", 2), data.hex(" ", -2)}
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        found.add(encode(data).decode().rstrip("="))
        for before in range(3):
            # Each character holds six bits. The first and the last may share theirs with the neighbours.
            found.add(
                encode(bytes(before) + data).decode()[(8 * before + 5) // 6 : 8 * (before + len(data)) // 6]
            )
    return found


@dataclass(frozen=True, eq=False)
class _Spelling:
    text: str
    secret: str
    random_before: list[int]
    """For each place in the secret, how many of the characters before it are random."""

    def gives_away(self, start: int, end: int, is_cut_off: bool, is_tail: bool) -> bool:
        """Whether this part says more than a public prefix such as `sk-ant-api03-`, a host or a word.

        Less is enough if the text's start or end cut it off, or if it is the tail after an ellipsis.
        """
        first, last = (round(place * len(self.secret) / len(self.text)) for place in (start, end))
        if len(set(self.secret[first:last])) < 4:  # padding, or a placeholder's xxxx
            return False
        random = self.random_before[last] - self.random_before[first]
        if is_cut_off and random >= ENOUGH_RANDOM / 2:
            return True
        is_most = last - first >= max(16, len(self.secret) * 2 / 3)
        return end - start >= SHORTEST_PIECE and (random >= ENOUGH_RANDOM or is_most or is_tail)


def _count_random(secret: str) -> list[int]:
    is_random = [False] * len(secret)
    header = _JWT_HEADER.match(secret)
    for run in re.compile(r"[^\W_]+").finditer(secret, header.end() if header else 0):
        if not _WORD.fullmatch(run[0]):
            is_random[run.start() : run.end()] = [True] * len(run[0])
    return list(accumulate(is_random, initial=0))


class SecretSearch:
    """Its time grows in proportion to the text."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._whole: set[str] = set()
        self._places: dict[str, dict[_Spelling, list[int]]] = {}
        for secret in secrets:
            spellings, random_before = spellings_of(secret), _count_random(secret)
            joined = {_INSERTED.sub("", text) for text in spellings}
            self._whole |= spellings | {text for text in joined if len(text) >= _KEY}
            for text in joined:
                spelling = _Spelling(text, secret, random_before)
                for place in range(len(text) - _KEY + 1):
                    places = self._places.setdefault(text[place : place + _KEY], {}).setdefault(spelling, [])
                    if len(places) < _PLACES_PER_KEY:
                        places.append(place)

    def spans(self, text: str) -> list[Span]:
        """Where `text` holds a secret. The spans are sorted, and may overlap."""
        joined = _INSERTED.sub("", text)
        found = [*self._whole_in(joined), *self._pieces_in(joined)]
        if len(joined) < len(text):
            found = [*_in_original(found, text), *self._whole_in(text)]
        return sorted(found)

    def _whole_in(self, text: str) -> Iterator[Span]:
        for spelling in self._whole:
            end = 0
            while (start := text.find(spelling, end)) >= 0:
                yield start, (end := start + len(spelling))

    def _pieces_in(self, text: str) -> Iterator[Span]:
        first, last = len(text) - len(text.lstrip("…")), len(text.rstrip("…"))
        previous: dict[_Spelling, Span] = {}
        for at in chain(range(first, last - _KEY, _STRIDE), [max(first, last - _KEY)]):
            if not (candidates := self._places.get(text[at : at + _KEY])):
                continue
            for spelling, places in candidates.items():
                before = previous.get(spelling, (0, 0))
                if at + _KEY <= before[1]:
                    continue
                floor = max(0, before[1] - SHORTEST_PIECE)
                start, end, shift = max(
                    (_grow(text, at, floor, spelling.text, place) for place in places),
                    key=lambda piece: piece[1] - piece[0],
                )
                previous[spelling] = start, end
                # A test runner leaves out the middle of a long value, and an ellipsis stands for it.
                is_tail = end + shift == len(spelling.text) and text.endswith(("...", "…"), 0, start)
                if is_tail and before[1] and 0 < start - before[1] <= len("..."):
                    yield before[0], end
                elif spelling.gives_away(start + shift, end + shift, start <= first or end >= last, is_tail):
                    yield start, end


def _grow(text: str, at: int, floor: int, spelling: str, place: int) -> tuple[int, int, int]:
    """The start and end of the match around `at`, and what to add to get their places in `spelling`."""
    shift, start, end = place - at, at, at + _KEY
    while start > max(floor, -shift) and text[start - 1] == spelling[start - 1 + shift]:
        start -= 1
    while end < min(len(text), len(spelling) - shift) and text[end] == spelling[end + shift]:
        end += 1
    return start, end, shift


def _in_original(spans: list[Span], text: str) -> Iterator[Span]:
    """Turns spans of the text without what is `_INSERTED` into spans of `text` itself."""
    insertions = _INSERTED.finditer(text)
    moved, removed, coming = {}, 0, next(insertions, None)
    for place in sorted({place for start, end in spans for place in (start, end - 1)}):
        while coming and coming.start() - removed <= place:
            removed, coming = removed + len(coming[0]), next(insertions, None)
        moved[place] = place + removed
    return ((moved[start], moved[end - 1] + 1) for start, end in spans)
