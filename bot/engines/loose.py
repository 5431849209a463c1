"""Reading JSON whose shape another program decides."""

import json
from typing import Any


class Loose:
    """A JSON value in which whatever is missing, or of the wrong type, reads as empty."""

    def __init__(self, value: Any = None) -> None:
        self.value = value

    @classmethod
    def parse(cls, data: bytes | str) -> "Loose":
        try:
            return cls(json.loads(data.decode(errors="replace") if isinstance(data, bytes) else data))
        except (ValueError, RecursionError):
            return cls()

    def __getitem__(self, key: str) -> "Loose":
        return Loose(self.fields.get(key))

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def fields(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def items(self) -> list["Loose"]:
        return [Loose(item) for item in self.value] if isinstance(self.value, list) else []

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def amount(self) -> float | None:
        """A number that could be a count, a price or a time."""
        is_number = type(self.value) in (int, float) and 0 <= self.value < 1e15
        return float(self.value) if is_number else None

    @property
    def shown(self) -> str:
        """For people: text as it is, content blocks by their text, and the rest as JSON."""
        if self.value is None or isinstance(self.value, str):
            return self.text
        texts = ("(an image)" if item["type"].text == "image" else item["text"].text for item in self.items)
        return "\n".join(filter(None, texts)) or json.dumps(self.value, ensure_ascii=False)
