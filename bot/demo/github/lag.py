"""Reads that lag behind writes, as those from GitHub's replicas do."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from bot.demo.github.common import ErrorResponse


@dataclass
class _Read:
    handle: Callable[[], Any]
    earlier: list[tuple[float, Any]] = field(default_factory=list)
    """Its answers before recent writes, each with the time of that write."""


class Lag:
    """For `seconds` after an API write to a repository, addresses read before still answer as they did."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.stale_answers = 0
        self._reads: dict[int, dict[str, _Read]] = {}

    def answer(self, repository: int, method: str, address: str, handle: Callable[[], Any]) -> Any:
        if not self.seconds:
            return handle()
        reads, now = self._reads.setdefault(repository, {}), time.monotonic()
        if method != "GET":
            for read in reads.values():
                read.earlier.append((now, _outcome(read.handle)))
            return handle()
        read, fresh = reads.setdefault(address, _Read(handle)), _outcome(handle)
        read.earlier = [(at, answer) for at, answer in read.earlier if at > now - self.seconds]
        shown = read.earlier[0][1] if read.earlier else fresh
        self.stale_answers += repr(shown) != repr(fresh)
        if isinstance(shown, ErrorResponse):
            raise shown
        return shown


def _outcome(handle: Callable[[], Any]) -> Any:
    try:
        return handle()
    except ErrorResponse as refusal:
        return refusal
