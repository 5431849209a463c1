"""Keeps the secret values that Ralph holds out of everything that it stores or shows."""

import base64
import json
import re
from collections.abc import Iterable
from typing import Any, TypeVar
from urllib.parse import quote

from pydantic import BaseModel

MASK = "***"
SHORTEST_SECRET = 6
"""Masking a shorter value would garble ordinary text, and hide nothing that can't be guessed."""

M = TypeVar("M", bound=BaseModel)


class Mask:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.secrets = frozenset(
            secret.strip() for secret in secrets if len(secret.strip()) >= SHORTEST_SECRET
        )
        self.spellings = frozenset(form for secret in self.secrets for form in _spellings(secret))
        longest_first = sorted(self.spellings, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)))

    def __call__(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self.secrets else text

    def model(self, value: M) -> M:
        """A copy with every string in it masked."""
        if not self.secrets:
            return value
        return value.model_validate(self._masked(value.model_dump()))

    def _masked(self, value: Any) -> Any:
        if type(value) is str:
            return self(value)
        if isinstance(value, dict):
            return {key: self._masked(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._masked(item) for item in value]
        return value


def _spellings(secret: str) -> set[str]:
    encoded = base64.b64encode(secret.encode()).decode().rstrip("=")
    return {secret, encoded, quote(secret, safe=""), json.dumps(secret)[1:-1]}
