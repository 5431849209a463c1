"""Readers for Jest's JSON and for TAP."""

import re
from collections.abc import Iterator
from typing import IO, Annotated

from pydantic import BaseModel, BeforeValidator, ValidationError

from bot.ecosystems.cases import Case, CaseStatus, unlisted
from bot.ecosystems.reports import MAX_DOCUMENT_BYTES, MESSAGE_LENGTH, lines, plain_message, whole_characters

_Title = Annotated[str, BeforeValidator(str)]
"""Old versions of Jest report whatever value a test was given as its title."""


class _JestTest(BaseModel):
    ancestorTitles: list[_Title] = []
    title: _Title
    status: str
    failureMessages: list[str] | None = None
    location: dict[str, int | None] | None = None


class _JestFile(BaseModel):
    name: str
    status: str = ""
    message: str | None = None
    assertionResults: list[_JestTest] = []


class _JestReport(BaseModel):
    testResults: list[_JestFile]


def read_vitest(file: IO[bytes], root: str) -> Iterator[Case]:
    """Vitest writes Jest's JSON, but calls a test `pending` when its worker died before it."""
    return read_jest(file, root, pending="unfinished")


def read_jest(file: IO[bytes], root: str, pending: CaseStatus = "skipped") -> Iterator[Case]:
    document = file.read(MAX_DOCUMENT_BYTES).decode(errors="replace")
    try:
        report = _JestReport.model_validate_json(whole_characters(document))
    except ValidationError:
        yield unlisted("a run whose report can't be read")  # other runs of the command must not pass for all
        return
    statuses: dict[str, CaseStatus] = {"passed": "passed", "failed": "failed", "pending": pending}
    for suite in report.testResults:
        path = suite.name.removeprefix(f"{root}/")
        if suite.status == "failed" and all(test.status != "failed" for test in suite.assertionResults):
            yield Case(id=path, status="unloaded", path=path, message=plain_message(suite.message or ""))
        for test in suite.assertionResults:
            yield Case(
                id="::".join([path, *filter(None, test.ancestorTitles), test.title]),
                status=statuses.get(test.status, "skipped"),
                path=path,
                line=(test.location or {}).get("line"),
                message=plain_message("\n".join(test.failureMessages or [])),
            )


_TAP_POINT = re.compile(r"(not )?ok \d+(?: -)? ?(.*?)(?: # (time=|SKIP|TODO).*)?(?: \{)?$")


def read_tap(file: IO[bytes], root: str) -> Iterator[Case]:
    """A file's path, and then the TAP that it printed. Only what is not indented counts as a test."""
    rows = lines(file)
    path = next(rows, "").rstrip("\n")
    failed: Case | None = None
    said, points, skips, planned = "", 0, 0, None
    for line in rows:
        point = _TAP_POINT.match(line)
        points += bool(point)
        if plan := re.match(r"1\.\.(\d{1,9})\b", line):
            planned = int(plan[1])
        # What explains a failure stands before a test with subtests, and after a single assertion.
        if failed and not line.startswith("  "):
            yield failed.but(message=said)
            failed, said = None, ""
        if point:
            status: CaseStatus = "skipped" if point[3] in ("SKIP", "TODO") else "passed"
            case = Case(id=f"{path}::{point[2]}", status=status, path=path, skips=skips)
            skips = 0
            if point[1] and status == "passed":
                failed = case.but(status="failed")
            else:
                said = ""
                yield case
        elif (inner := _TAP_POINT.match(line.lstrip())) and inner[3] in ("SKIP", "TODO"):
            skips += 1
        elif said or failed or line.lstrip().startswith(("not ok", "Bail out!")):
            said = (said + line.removeprefix("Bail out! ").lstrip(" "))[:MESSAGE_LENGTH]
    if failed:
        yield failed.but(message=said)
    if said and not points:
        yield Case(id=path, status="unloaded", path=path, message=said)
    elif points and (planned is None or points < planned):
        yield unlisted(path, path)
