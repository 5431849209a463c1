"""Tells a suite that lacks a dependency, which no agent is asked to mend, from one that awaits the change."""

import re

from bot.ecosystems import SIGNS, any_of
from bot.proof.cases import CommandRun
from bot.workspace import File

_NO_PACKAGE = re.compile(any_of(*SIGNS.missing_package))
_ASKS_FOR_REPAIR = re.compile(
    r"\bimport(s|ed|ing|error)?\b|dependenc|requirements\S*\.txt|no module|not ?found|cannot find"
    r"|\b(tests?|suite|pytest|ci)\b.{0,40}\b(fail|broken|load|collect|green|again|n.t (run|start|work))"
    r"|\b(fix|repair|failing|broken|make)\b( \w+){0,2} (tests|suite|ci)\b",
    re.IGNORECASE,
)


def missing_packages(run: CommandRun, files: list[File], request: str) -> list[str]:
    """The packages for want of which no test loads. Empty if the request may be about just that."""
    wanted = [(case, _NO_PACKAGE.search(case.message)) for case in run.cases.values()]
    names = {"".join(found.groups("")): case.path or "" for case, found in wanted if found}
    if not all(found for _, found in wanted) or _ASKS_FOR_REPAIR.search(request):
        return []

    def is_to_be_written(name: str) -> bool:
        """As `shapes` is, if there is a test_shapes.py and nothing else of that name."""
        word = re.escape(name)
        exists = any(re.search(rf"(^|/){word}(/|\.\w+$)", file.path) for file in files)
        texts = [request, *([] if exists else [names[name]])]
        return any(re.search(rf"(?<![a-z]){word}(?![a-z])", text, re.IGNORECASE) for text in texts)

    return [] if any(map(is_to_be_written, names)) else sorted(names)
