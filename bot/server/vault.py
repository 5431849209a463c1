"""The keys that encrypt what the server stores of its credentials."""

import base64
import hashlib
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Self

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from bot.core.errors import InputError
from bot.core.home import ralph_home
from bot.server.settings import HostSettings

SHORTEST_KEY = 16
STRETCHING_ROUNDS = 200_000
_MAKE_ONE = "Set RALPH_SECRET_KEY to a long random text, such as the output of `openssl rand -hex 32`."


class Vault:
    def __init__(self, keys: list[str]) -> None:
        """The first key encrypts, and any of them decrypts."""
        self._keys = [Fernet(_stretched(key)) for key in keys]

    @classmethod
    def existing(cls, settings: HostSettings) -> Self:
        """The vault of the keys that exist. The key file comes last, so RALPH_SECRET_KEY can replace it."""
        keys, path = _chosen_keys(settings), key_file(settings.ralph_home)
        try:
            with suppress(FileNotFoundError):
                keys.append(_long_enough(path.read_text("utf-8", "replace").strip(), f"The key in {path}"))
        except OSError as error:
            raise InputError(
                f"{path} can't be read: {error.strerror}. Run this as the server's user."
            ) from None
        return cls(keys)

    @classmethod
    def for_new_credentials(cls, settings: HostSettings) -> Self:
        """Makes the key file if there is no other key and a file is sure to be there at each start."""
        if not _chosen_keys(settings):
            if not settings.is_sqlite:
                cause = "A key in a file would not outlast this machine, or reach its replicas"
                raise InputError(f"The App's credentials are stored encrypted. {cause}. {_MAKE_ONE}")
            _make_key_file(key_file(settings.ralph_home))
        return cls.existing(settings)

    def seal(self, text: str) -> str:
        return self._keys[0].encrypt(text.encode()).decode()

    def open(self, sealed: str, seconds: int | None = None) -> str | None:
        """Decrypts. None if no key fits, or if it was sealed longer ago than `seconds`."""
        if self._keys and sealed.isascii():
            with suppress(InvalidToken):
                return MultiFernet(self._keys).decrypt(sealed, seconds).decode()
        return None

    def is_current(self, sealed: str) -> bool:
        try:
            self._keys[0].decrypt(sealed)
        except InvalidToken:
            return False
        return True


def key_file(home: Path | None) -> Path:
    return (home or ralph_home()) / "secret.key"


def _chosen_keys(settings: HostSettings) -> list[str]:
    listed = settings.ralph_secret_key.get_secret_value() if settings.ralph_secret_key else ""
    keys = [key for part in listed.split(",") if (key := part.strip())]
    return [_long_enough(key, "RALPH_SECRET_KEY") for key in keys]


def _long_enough(key: str, name: str) -> str:
    if len(key) < SHORTEST_KEY:
        raise InputError(
            f"{name} is shorter than {SHORTEST_KEY} characters. `openssl rand -hex 32` makes one."
        )
    return key


def _make_key_file(path: Path) -> None:
    """Writes a new key file, which appears whole or not at all, and only for its owner."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent) as draft:
            print(secrets.token_hex(32), file=draft, flush=True)
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                path.hardlink_to(draft.name)
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}. {_MAKE_ONE}") from None


def _stretched(key: str) -> bytes:
    """Derives an encryption key slowly, since a person may have chosen one that can be guessed."""
    return base64.urlsafe_b64encode(hashlib.pbkdf2_hmac("sha256", key.encode(), b"ralph", STRETCHING_ROUNDS))
