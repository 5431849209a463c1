"""Standard output and error that outlast their reader, so that `| head` or a hang-up loses no work."""

import errno
import io
import sys
from collections.abc import Container
from typing import Any, TextIO

_READER_IS_GONE = (errno.EPIPE, errno.EIO)


class _Output(io.FileIO):
    """A file descriptor that drops what it can't write, for the errors in `dropped`."""

    dropped: Container[int | None] = ()

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in self.dropped:
                raise
            return len(data)


def outlast_readers() -> None:
    """Replaces both streams. A full disk drops progress too, but a result that it cuts short is an error."""
    sys.stdout = _reopened(sys.stdout, _READER_IS_GONE)
    sys.stderr = _reopened(sys.stderr, (*_READER_IS_GONE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG))


def _reopened(stream: TextIO, dropped: Container[int | None]) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):  # it was closed when Python started
        return stream
    output = _Output(stream.fileno(), "w", closefd=False)
    output.dropped = dropped
    # The escapes are for a terminal without UTF-8.
    return io.TextIOWrapper(
        io.BufferedWriter(output), stream.encoding, "backslashreplace", line_buffering=True
    )
