"""Asking for an agent's answer, and checking it."""

import json
import re
from collections import deque
from functools import cache

from pydantic import BaseModel, ValidationError

from bot.engines.base import A, Failure
from bot.engines.lines import tail

LINE_THAT_OPENS_AN_OBJECT = re.compile(r"^[ \t]*(?:```(?:json)?[ \t]*)?(?=\{)", re.MULTILINE)
MOST_CANDIDATES = 500


@cache
def request_for(answer: type[BaseModel], tool: str | None = None) -> str:
    if tool:
        return f"When you have finished, give your answer by calling the {tool} tool."
    return (
        "End your last message with your answer: one JSON object, starting on a line of its own, "
        f"with nothing after it. It must fit this schema:\n{json.dumps(answer.model_json_schema())}"
    )


def closing_object(text: str) -> str:
    """The JSON object with which a message ends, fenced or not. Empty if it ends with anything else."""
    text = text.rstrip().removesuffix("```").rstrip()
    if not text.endswith("}"):
        return ""
    for start in deque(LINE_THAT_OPENS_AN_OBJECT.finditer(text), maxlen=MOST_CANDIDATES):
        try:
            if json.JSONDecoder().raw_decode(text, start.end())[1] == len(text):
                return text[start.end() :]
        except (ValueError, RecursionError):
            continue
    return ""


def without_answer(text: str, answer: type[BaseModel]) -> str:
    """The prose of a message that may end with the answer."""
    closing = closing_object(text)
    if not closing or isinstance(read_answer(closing, answer), Failure):
        return text
    return text[: text.rindex(closing)].rstrip().removesuffix("```json").removesuffix("```").rstrip()


def read_answer(text: str, answer: type[A]) -> A | Failure:
    try:
        return answer.model_validate_json(closing_object(text).encode(errors="replace"))
    except ValidationError as error:
        first = error.errors()[0]
        problem = (
            "did not end with a JSON object"
            if first["type"] == "json_invalid"
            else f"doesn't fit the schema ({'.'.join(map(str, first['loc']))}: {first['msg']})"
        )
        return Failure(
            kind="unreadable_answer",
            message=f"The agent's answer {problem}. It ended: {tail(text.strip(), 300) or '(nothing)'}",
            fix=f"End with one JSON object that has the keys {', '.join(answer.model_fields)}.",
        )
