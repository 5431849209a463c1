"""Splitting a program's output into lines in bounded memory, and shortening them."""

import asyncio
import string
from collections.abc import AsyncIterator, Callable

LONGEST_LINE = 16 * 2**20
IN_A_SECRET = string.ascii_letters + string.digits + "-_+/=.%"


class Lines:
    """Splits chunks into lines. A line past the limit is cut there, so it no longer parses as JSON."""

    def __init__(self) -> None:
        self._open = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        """The lines that the chunk completes. An empty chunk ends the stream."""
        *ends, rest = (chunk or b"\n").split(b"\n")
        if ends:
            ends[0] = bytes(self._open) + ends[0][: LONGEST_LINE - len(self._open)]
            self._open.clear()
        self._open += rest[: LONGEST_LINE - len(self._open)]
        return [line for line in ends if line.strip()]


async def lines_of(stream: asyncio.StreamReader, on_chunk: Callable[[], None]) -> AsyncIterator[str]:
    lines = Lines()
    while True:
        chunk = await stream.read(2**16)
        on_chunk()
        for line in lines.feed(chunk):
            yield line.decode("utf-8-sig", errors="replace").rstrip()
        if not chunk:
            return
        await asyncio.sleep(0)  # reading from a full buffer would never let the clocks run


def head(text: str, size: int) -> str:
    """The start of the text. It is cut between words, since half of a secret would escape masking."""
    return text if len(text) <= size else text[: size - 1].rstrip(IN_A_SECRET) + "…"


def tail(text: str, size: int) -> str:
    return text if len(text) <= size else "…" + text[1 - size :].lstrip(IN_A_SECRET)
