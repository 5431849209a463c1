"""Reads what test runners wrote. A report comes from a sandbox, so it may be huge, broken or forged."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import IO
from xml.etree import ElementTree

from pydantic import BaseModel, ValidationError

from bot.core.text import strip_ansi
from bot.proof.cases import Case, CaseStatus

MAX_DOCUMENT_BYTES = 64 * 2**20
"""For a report that must be read whole: about 200,000 tests."""
MAX_LINE_BYTES = 2**16
MESSAGE_LENGTH = 2000

Reader = Callable[[IO[bytes], str], Iterable[Case]]


def lines(file: IO[bytes]) -> Iterator[str]:
    """A line that is too long comes in pieces."""
    while line := file.readline(MAX_LINE_BYTES):
        yield line.decode(errors="replace")


def read_records(file: IO[bytes], root: str) -> Iterator[Case]:
    """What Ralph's own probes write: one case on each line."""
    for line in lines(file):
        with suppress(ValidationError):
            yield Case.model_validate_json(line)


class _JestTest(BaseModel):
    ancestorTitles: list[str] = []
    title: str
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


def read_jest(file: IO[bytes], root: str) -> Iterator[Case]:
    """Jest's JSON, which Vitest writes too."""
    try:
        report = _JestReport.model_validate_json(file.read(MAX_DOCUMENT_BYTES))
    except ValidationError:
        return
    statuses: dict[str, CaseStatus] = {"passed": "passed", "failed": "failed"}
    for suite in report.testResults:
        path = suite.name.removeprefix(f"{root}/")
        if suite.status == "failed" and all(test.status != "failed" for test in suite.assertionResults):
            yield Case(id=path, status="unloaded", path=path, message=_message(suite.message or ""))
        for test in suite.assertionResults:
            yield Case(
                id="::".join([path, *filter(None, test.ancestorTitles), test.title]),
                status=statuses.get(test.status, "skipped"),
                path=path,
                line=(test.location or {}).get("line"),
                message=_message("\n".join(test.failureMessages or [])),
            )


class _GoEvent(BaseModel):
    Action: str
    Package: str = ""
    ImportPath: str = ""
    Test: str = ""
    Output: str = ""


def read_go(file: IO[bytes], root: str) -> Iterator[Case]:
    """The events of `go test -json`."""
    output: dict[str, str] = defaultdict(str)
    explained = set()
    for line in lines(file):
        try:
            event = _GoEvent.model_validate_json(line)
        except ValidationError:
            continue
        package = event.Package or event.ImportPath.partition(" ")[0]
        name = f"{package}::{event.Test}" if event.Test else package
        output[name] = (output[name] + event.Output)[:MESSAGE_LENGTH]
        if event.Test and (status := _GO_STATUSES.get(event.Action)):
            message = output.pop(name)
            yield Case(id=name, status=status, message=message if status == "failed" else "")
            if status == "failed":
                explained.add(package)
        elif event.Action == "fail" and package not in explained:
            yield Case(id=name, status="unloaded", message=output[name])


_GO_STATUSES: dict[str, CaseStatus] = {
    "run": "unfinished",
    "pass": "passed",
    "fail": "failed",
    "skip": "skipped",
}
_CARGO_TARGET = re.compile(r"\s+(?:Running (?:unittests )?(\S+) \(.*?([\w-]+)-\w+\)|Doc-tests (\S+))$")
_CARGO_TEST = re.compile(r"test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)?")
_CARGO_OUTPUT = re.compile(r"---- (.+) stdout ----$")


def read_cargo(file: IO[bytes], root: str) -> Iterator[Case]:
    """The text that `cargo test` prints. Stable Rust has no other format."""
    statuses: dict[str, CaseStatus] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
    target = ""
    results: dict[tuple[str, str], CaseStatus] = {}
    messages: dict[tuple[str, str], str] = defaultdict(str)
    explaining = running = None
    for line in lines(file):
        if found := _CARGO_TARGET.match(line):
            target, explaining = (f"{found[3]} docs" if found[3] else f"{found[2]} {found[1]}"), None
        elif found := _CARGO_OUTPUT.match(line):
            explaining = (target, found[1])
        elif explaining:
            messages[explaining] = (messages[explaining] + line)[:MESSAGE_LENGTH]
        elif found := _CARGO_TEST.match(line):
            running = (target, found[1])
            results[running] = statuses.get(found[2], "unfinished")
        elif running and results[running] == "unfinished" and line.strip() in statuses:
            results[running] = statuses[line.strip()]
    # A doc test is named by its line, which any edit above it changes.
    seen: Counter[str] = Counter()
    for key in sorted(results, key=lambda key: int(re.sub(r"\D", "", key[1].partition("(line ")[2]) or 0)):
        name = f"{key[0]}::" + re.sub(r" \(line \d+\)", "", key[1])
        seen[name] += 1
        suffix = f" #{seen[name]}" if seen[name] > 1 else ""
        yield Case(id=name + suffix, status=results[key], message=messages[key].partition("\nfailures:")[0])


_TAP_POINT = re.compile(r"(not )?ok \d+(?: -)? ?(.*?)(?: # (time=|SKIP|TODO).*)?(?: \{)?$")


def read_tap(file: IO[bytes], root: str) -> Iterator[Case]:
    """A file's path, and then the TAP that it printed. Only what is not indented counts as a test."""
    rows = lines(file)
    path = next(rows, "").rstrip("\n")
    failed: Case | None = None
    said, has_tests = "", False
    for line in rows:
        point = _TAP_POINT.match(line)
        # What explains a failure stands before a test with subtests, and after a single assertion.
        if failed and not line.startswith("  "):
            yield failed.but(message=said)
            failed, said = None, ""
        if point:
            has_tests = True
            status: CaseStatus = "skipped" if point[3] in ("SKIP", "TODO") else "passed"
            case = Case(id=f"{path}::{point[2]}", status=status, path=path)
            if point[1] and status == "passed":
                failed = case.but(status="failed")
            else:
                said = ""
                yield case
        elif said or failed or line.lstrip().startswith(("not ok", "Bail out!")):
            said = (said + line.removeprefix("Bail out! ").lstrip(" "))[:MESSAGE_LENGTH]
    if failed:
        yield failed.but(message=said)
    elif said and not has_tests:
        yield Case(id=path, status="unloaded", path=path, message=said)


def read_junit(file: IO[bytes], root: str) -> Iterator[Case]:
    try:
        document = ElementTree.fromstring(file.read(MAX_DOCUMENT_BYTES))
    except (ElementTree.ParseError, LookupError, ValueError):
        return
    suite_of = {case: suite for suite in document.iter("testsuite") for case in suite}
    for case in document.iter("testcase"):
        group = case.get("classname") or suite_of.get(case, case).get("name", "")
        problem = next((child for child in case if child.tag in ("failure", "error")), None)
        status: CaseStatus = "skipped" if case.find("skipped") is not None else "passed"
        line = case.get("line", "")
        yield Case(
            id=f"{group}::{case.get('name', '')}",
            status=status if problem is None else "failed",
            path=case.get("file", "").removeprefix(f"{root}/").removeprefix("./") or None,
            line=int(line) if line.isdecimal() and len(line) < 10 else None,
            message="" if problem is None else _message(problem.text or problem.get("message", "")),
        )


def _message(text: str) -> str:
    return strip_ansi(text)[:MESSAGE_LENGTH]


READERS: dict[str, Reader] = {
    ".cases": read_records,
    ".jest": read_jest,
    ".tap": read_tap,
    ".go": read_go,
    ".cargo": read_cargo,
}
"""By the suffix of a file in the probe's `out/`."""
