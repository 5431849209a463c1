"""JSON with comments and trailing commas, as in tsconfig.json and VS Code's themes."""

import json
import re
from typing import Any

_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.S)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[\]}}])", re.S)


def loads(text: str) -> Any:
    """Raises what `json.loads` does, with the line numbers of `text`."""
    for extra in (_COMMENT, _LAST_COMMA):
        text = extra.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    return json.loads(text, strict=False)
