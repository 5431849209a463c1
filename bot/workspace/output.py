"""What a command printed, kept in bounded memory and with secrets masked."""

from dataclasses import dataclass

from bot.core.masking import Mask

TAIL_BYTES = 64 * 2**10
LOG_HEAD_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Completed:
    exit_code: int
    timed_out: bool
    seconds: float
    output: str
    """The end of stdout and stderr together."""
    cap: str | None = None
    """Which cap on memory, processes or disk cut the command short, in plain words."""

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out and not self.cap


class OutputBuffer:
    """The first `head_bytes` and the last `TAIL_BYTES` of a stream."""

    def __init__(self, mask: Mask, head_bytes: int = 0) -> None:
        self._mask = mask
        self._head_bytes = head_bytes
        self._head = bytearray()
        self._tail = bytearray()
        self._total = 0
        # A cut can leave half of a secret, which no mask would match, so this much is dropped beside it.
        self._margin = max(map(len, mask.spellings), default=0)

    def add(self, chunk: bytes) -> None:
        self._total += len(chunk)
        self._head += chunk[: self._head_bytes - len(self._head)]
        self._tail += chunk
        del self._tail[:-TAIL_BYTES]

    def tail(self) -> str:
        text = self._text(self._tail)
        return text[self._margin :] if self._total > TAIL_BYTES else text

    def log(self) -> str:
        unseen = self._total - len(self._head)
        if unseen <= TAIL_BYTES:
            return self._text(self._head + self._tail[len(self._tail) - unseen :])
        head = self._text(self._head)
        return f"{head[: len(head) - self._margin]}\n[{unseen - TAIL_BYTES:,} bytes left out]\n{self.tail()}"

    def _text(self, data: bytearray) -> str:
        return self._mask(data.decode(errors="replace"))
