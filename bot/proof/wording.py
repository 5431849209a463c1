"""Pieces of the sentences in a proof."""

from collections.abc import Sequence
from typing import Literal

from bot.core.proof import Finding
from bot.core.text import named
from bot.ecosystems.cases import Case

MOST_FINDINGS = 50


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
