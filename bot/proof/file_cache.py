"""A folder of values that later runs can use again. One that can't be read or written only costs time."""

import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError

from bot.core.model import Model

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class FileCache(Generic[M]):
    folder: Path | None
    kind: type[M]
    seconds: float
    """How long a value lasts after it was written."""

    def read(self, name: str) -> M | None:
        with suppress(OSError, ValidationError):
            if self.folder and not self._has_expired(file := self.folder / f"{name}.json"):
                return self.kind.model_validate_json(file.read_bytes())
        return None

    def write(self, name: str, value: M) -> None:
        if not self.folder:
            return
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            for old in filter(self._has_expired, self.folder.iterdir()):
                old.unlink()
            with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=self.folder, delete=False) as draft:
                draft.write(value.model_dump_json())
            Path(draft.name).replace(self.folder / f"{name}.json")

    def remove(self, name: str) -> None:
        if self.folder:
            with suppress(OSError):
                (self.folder / f"{name}.json").unlink()

    def _has_expired(self, file: Path) -> bool:
        return time.time() - file.stat().st_mtime > self.seconds
