"""Keeps the secret values that Ralph holds out of everything that it stores or shows."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from typing import Any, Literal, TypeVar, cast, get_origin
from urllib.parse import unquote

from pydantic import BaseModel

from bot.core.secret_search import SecretSearch, spellings_of

MASK = "***"
SHORTEST_SECRET = 6
"""The shortest value that is masked. A shorter one would garble ordinary text, and is easily guessed."""

_PASSWORD_IN_URL = re.compile(r"://[^:/@\s]*:([^/\s]+)@")
_REFERENCES = {"id", "depends_on", "builds_on", "change", "code", "reason_code"}

M = TypeVar("M", bound=BaseModel)


class Mask:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.secrets = frozenset(
            secret.strip() for secret in secrets if len(secret.strip()) >= SHORTEST_SECRET
        )
        self.spellings = frozenset(text for secret in self.secrets for text in spellings_of(secret))
        """The texts that hold a whole secret. Masking also takes pieces, which are less certain."""

    @cached_property
    def _search(self) -> SecretSearch:
        return SecretSearch([*self.secrets, *_passwords_in(self.secrets)])

    def __call__(self, text: str) -> str:
        if not self.secrets or len(text) < SHORTEST_SECRET:
            return text
        parts: list[str] = []
        done = 0
        for start, end in self._search.spans(text):
            if start > done or not parts:
                parts += text[done:start], MASK
            done = max(done, end)
        return "".join([*parts, text[done:]])

    def model(self, value: M) -> M:
        """A copy with all its text masked."""
        return cast(M, self._masked(value)) if self.secrets else value

    def _masked(self, value: Any) -> Any:
        if type(value) is str:
            return self(value)
        if isinstance(value, BaseModel):
            masked = {name: self._masked(getattr(value, name)) for name in _text_fields(type(value))}
            return value.model_copy(
                update={name: new for name, new in masked.items() if new != getattr(value, name)}
            )
        if isinstance(value, dict):
            return {key: self._masked(item) for key, item in value.items()}
        if type(value) in (list, tuple, set, frozenset):
            return type(value)(map(self._masked, value))
        return value


def _passwords_in(secrets: Iterable[str]) -> list[str]:
    """The passwords of URLs, which database drivers print apart. A plain word such as `postgres` is none."""
    found = (unquote(password) for secret in secrets for password in _PASSWORD_IN_URL.findall(secret))
    return [
        each for each in found if len(each) >= SHORTEST_SECRET and not (each.isalpha() and each.islower())
    ]


@cache
def _text_fields(model: type[BaseModel]) -> list[str]:
    """The fields of free text. A secret may be an ordinary word, and masking must not break a keyword."""
    fields = model.model_fields.items()
    return [
        name
        for name, field in fields
        if name not in _REFERENCES and get_origin(field.annotation) is not Literal
        if not any(getattr(rule, "pattern", None) for rule in field.metadata)
    ]
