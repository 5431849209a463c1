"""The part of the map that a task most likely needs, short enough for a prompt."""

import math
import re
from collections import Counter
from functools import lru_cache

from bot.codemap.graph import CodeMap
from bot.codemap.outline import Definition
from bot.codemap.questions import printable

DEFINITIONS_PER_FILE = 8
NAMED_PATH_SCORE = 50

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_a-zA-Z]+")
_TEST_PATH = re.compile(r"(^|[/._-])(tests?|specs?|__tests__)[/._-]")


def excerpt(code: CodeMap, task: str, limit: int = 3000) -> str:
    """Files with their definitions: first those that share rare words with the task, then much-imported."""
    words, names = _words(task), set(re.findall(r"\w+", task))
    paths = {path.strip("./") for path in re.findall(r"[\w./-]+", task)}
    shared = {
        path: words & _words(path).union(*(_words(found.name) for found in outline.definitions))
        for path, outline in code.outlines.items()
    }
    files_with = Counter(word for found in shared.values() for word in found)
    rarity = {word: math.log(1 + len(shared) / count) for word, count in files_with.items()}

    def relevance(name: str) -> float:
        parts = _words(name)
        score = sum(rarity[word] for word in parts & words) * len(parts & words) / max(len(parts), 1)
        return score * (3 if name in names and len(parts) > 1 else 1)

    def rank(path: str) -> float:
        best = sorted((relevance(found.name) for found in code.outlines[path].definitions), reverse=True)
        score = sum(each / (1 + place) for place, each in enumerate(best[:3]))
        score += (
            sum(rarity[word] for word in _words(path) & words) + math.log1p(len(code.importers(path))) / 2
        )
        is_named = path in paths or path.rpartition("/")[2] in paths
        return score * (0.5 if _TEST_PATH.search(path) else 1) + NAMED_PATH_SCORE * is_named

    def order(found: Definition) -> tuple[float, bool, bool, bool, int]:
        is_variable = found.kind == "variable"
        return -relevance(found.name), is_variable, bool(found.scope), found.name.startswith("_"), found.line

    text = ""
    for path in sorted(
        (path for path, outline in code.outlines.items() if outline.definitions), key=rank, reverse=True
    ):
        chosen = sorted(code.outlines[path].definitions, key=order)[:DEFINITIONS_PER_FILE]
        lines = [
            f"  {found.line}: {found.signature}" for found in sorted(chosen, key=lambda found: found.line)
        ]
        block = "".join(f"{printable(line)}\n" for line in (path, *lines))
        if len(text) + len(block) > limit:
            break
        text += block
    return text


@lru_cache(2**15)
def _words(text: str) -> frozenset[str]:
    """The words in a name, so that `parseHTTPDates` and `parse_http_date` have the same."""
    return frozenset(word.lower().removesuffix("s") for word in _WORD.findall(text) if len(word) > 2)
