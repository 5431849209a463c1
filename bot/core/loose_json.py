"""Reading JSON that other programs wrote, whose shape Ralph can't rely on."""

import json
import re
from typing import Any

_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.S)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[\]}}])", re.S)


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
    def texts(self) -> list[str]:
        """The strings of a list, or a lone string as a list of one."""
        return [each.text for each in self.items or [self] if isinstance(each.value, str)]

    @property
    def amount(self) -> float | None:
        """The value as a count, a price or a time. None unless it is a number that could be one."""
        is_number = type(self.value) in (int, float) and 0 <= self.value < 1e15
        return float(self.value) if is_number else None

    @property
    def shown(self) -> str:
        """The value for people to read: text as it is, content blocks by their text, the rest as JSON."""
        if self.value is None or isinstance(self.value, str):
            return self.text
        texts = ("(an image)" if item["type"].text == "image" else item["text"].text for item in self.items)
        return "\n".join(filter(None, texts)) or json.dumps(self.value, ensure_ascii=False)


def load_jsonc(text: str) -> Any:
    """Like `json.loads`, but allows comments and trailing commas, as tsconfig.json and VS Code do."""
    for extra in (_COMMENT, _LAST_COMMA):
        text = extra.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    return json.loads(text, strict=False)
