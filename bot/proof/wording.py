"""Pieces of the sentences in a proof."""

from collections.abc import Sequence
from typing import Literal

from bot.core.proof import Finding
from bot.proof.cases import Case

MOST_FINDINGS = 50
LONGEST_NAME = 200


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def named(names: Sequence[str]) -> str:
    shown = [f"`{name[:LONGEST_NAME]}`" for name in names[:3]]
    if len(names) > 3:
        shown.append(f"{len(names) - 3:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def tests_named(cases: Sequence[Case]) -> str:
    return named([case.id for case in cases])


def about(
    case: Case, message: str, level: Literal["notice", "warning", "failure"], diff: str = ""
) -> Finding:
    return Finding(
        message=message.strip(), level=level, test=case.id, path=case.path, line=case.line, diff=diff
    )


def gravest(findings: Sequence[Finding]) -> list[Finding]:
    order = ["failure", "warning", "notice"]
    return sorted(findings, key=lambda finding: order.index(finding.level))[:MOST_FINDINGS]
