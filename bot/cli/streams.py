"""Standard output and error that never fail, so that `| head`, a hang-up or a full disk loses no work."""

import errno
import io
import os
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from bot.core.outcomes import Outcome

_READER_IS_GONE = (errno.EPIPE, errno.EIO, errno.ECONNRESET)


class _Output(io.FileIO):
    """A file descriptor that drops what it can't write."""

    failure: OSError | None = None
    """Why something was dropped that a reader may still look for."""

    def write(self, data: Any, /) -> int:
        try:
            while (written := super().write(data)) is None:  # another program has made it non-blocking
                select.select([], [self], [])
        except OSError as error:
            if error.errno not in _READER_IS_GONE:
                self.failure = error
            return len(data)
        return written


@contextmanager
def outlasting_readers() -> Iterator[None]:
    """Replaces both streams. Lost progress is no error, but a result that is cut short is one."""
    output, sys.stdout = _reopened(sys.stdout)
    _, sys.stderr = _reopened(sys.stderr)
    try:
        yield
    finally:
        sys.stdout.flush()
        if output.failure:
            print(f"The output can't be written: {output.failure.strerror}.", file=sys.stderr)
            sys.exit(Outcome.ERROR.exit_code)


def _reopened(stream: TextIO | None) -> tuple[_Output, TextIO]:
    """`stream` is None if it was closed when Python started."""
    output = _Output(stream.fileno(), "w", closefd=False) if stream else _Output(os.devnull, "w")
    # The escapes are for a terminal without UTF-8.
    return output, io.TextIOWrapper(
        io.BufferedWriter(output),
        stream.encoding if stream else None,
        "backslashreplace",
        line_buffering=True,
    )
