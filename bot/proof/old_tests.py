"""The base's own tests, put back over the new code: does all that passed still pass, and still run?"""

import re
from dataclasses import dataclass

from bot.core.proof import Finding, Status, Step
from bot.core.reasons import Reason
from bot.core.text import count, named
from bot.proof import file_roles
from bot.proof.cases import WHOLE_SUITE, Case, CommandRun
from bot.proof.comparison import ChangedFiles
from bot.proof.gate_runner import Overlay
from bot.proof.reruns import CanaryRun, Reruns
from bot.proof.sources import ASSERTS, both_versions, definition, examples, is_doc_test, split_rust
from bot.proof.wording import MOST_FINDINGS, about, gravest, tests_named

_DECLARES_A_TEST = re.compile(r"\b(test\w*|it)\s*\(|#\[(\w+::)?test\b|@Test\b", re.IGNORECASE)
# In order of weight: the first kind that occurs words the step.
_KINDS: dict[str, tuple[Status, str, str]] = {
    Reason.OLD_TEST_FAILS: (
        "failed",
        "With the base's tests and test config put back, this fails: {}.",
        "Fix the code. A new test file, fixture or setting must not cover up for it.",
    ),
    Reason.TEST_EDITED: (
        "needs_review",
        "Edited to match, and the old version fails on the new code: {}.",
        "Compare both versions, and check that the new behaviour is wanted.",
    ),
    Reason.OLD_TEST_UNTRIED: (
        "needs_review",
        "Edited, and the old version can't be run on the new code: {}.",
        "Compare both versions, and check that the new behaviour is wanted.",
    ),
    Reason.OLD_TEST_UNLOADED: (
        "needs_review",
        "With the base's tests put back, this did not load or run on the new code: {}.",
        "Check that what the old tests need is meant to be gone.",
    ),
    Reason.TEST_REMOVED: (
        "needs_review",
        "Removed, or no longer run: {}.",
        "Check that it is no longer needed.",
    ),
    Reason.TEST_SKIPPED: ("needs_review", "Newly skipped: {}.", "Check that skipping it is wanted."),
}


@dataclass(frozen=True)
class _Verdict:
    kind: str | None
    """None for a note."""
    old: Case
    new: Case | None
    message: str


class OldTests:
    def __init__(self, reruns: Reruns, parts: ChangedFiles) -> None:
        self._reruns = reruns
        self._sides = reruns.sides
        self._parts = parts
        self._baseline = reruns.baseline
        self._gate = reruns.gate

    async def head_start(self) -> CanaryRun | None:
        if not await self._may_differ():
            return None
        return await self._reruns.with_many_canaries(
            "base-tests", await self._subject(await self._settings())
        )

    async def _may_differ(self) -> bool:
        """Whether putting the tests back gives anything but the base. A test can read a document."""
        return bool(self._parts.code or (self._parts.documents and await self._edited()))

    async def judge(self, early: CanaryRun | None) -> Step:
        baseline, gate = self._baseline, self._gate
        if not await self._base_has_tests():
            return Step(name="base_tests", status="not_applicable", summary="The base has no tests.")
        settings = await self._settings()
        back = await self._put_back(settings, early)
        # Tests that were written ahead of their code show themselves only now that they load.
        waiting = [
            case.but(status="failed")
            for case in back.tests
            if case.status != "skipped" and case.id not in baseline.cases and baseline.fails(case, back)
        ]
        successors = await self._successors(baseline.tests + waiting)
        verdicts = [
            await self._verdict(
                case, successors.get(case.id) or gate.find(case, baseline), back, bool(settings)
            )
            for case in baseline.tests + waiting
            if case.id not in self._reruns.flaky
        ]
        verdicts += [
            self._file_verdict(case, back) for case in baseline.cases.values() if case.status == "unloaded"
        ]
        verdicts += [*await self._edited_examples(), *await self._edited_unreported()]
        return await self._step(list(filter(None, verdicts)), sorted(settings), back)

    async def _base_has_tests(self) -> bool:
        """A suite that fails as a whole may be empty, or may not compile. That matters if it was edited."""
        if self._baseline.tests or self._baseline.red:
            return True
        edited = await self._edited() if WHOLE_SUITE in self._baseline.cases else []
        return any([_DECLARES_A_TEST.search(await self._sides.old.read(path) or "") for path in edited])

    def _file_verdict(self, case: Case, back: CommandRun) -> _Verdict | None:
        """For a file, package or suite that did not load on the base."""
        gate = self._gate
        if case.id == WHOLE_SUITE:
            loads, still_fails = bool(gate.tests), not back.tests and not back.red
        else:
            loads = any(new.id.startswith(f"{case.id}::") for new in gate.tests)
            still_fails = case.id in back.cases
        if loads and still_fails:
            return _Verdict(
                Reason.TEST_EDITED,
                case,
                None,
                f"Its old version doesn't load on the new code.\n{case.account}",
            )
        if loads or case.id == WHOLE_SUITE or gate.find(case, self._baseline):
            return None
        return _Verdict(Reason.TEST_REMOVED, case, None, "This test file no longer runs.")

    async def _edited_examples(self) -> list[_Verdict]:
        """A doc test is a part of the code's file, so its old version can't be put back."""
        verdicts = []
        doc_tests = [case for case in self._baseline.passed if is_doc_test(case)]
        files = {case.path or case.title.partition(" - ")[0]: case for case in doc_tests}
        for path in sorted(files.keys() & self._parts.code):
            old, new = [examples(await side.read(path) or "") for side in (self._sides.old, self._sides.new)]
            if old - new:
                message = f"This example is no longer in `{path}`: {min(old - new)[:300]}"
                verdicts.append(
                    _Verdict(Reason.OLD_TEST_UNTRIED, files[path].but(id=path, path=path), None, message)
                )
        return verdicts

    async def _edited_unreported(self) -> list[_Verdict]:
        """A runner that Ralph doesn't know gives only an exit code, which a canary's failure hides."""
        baseline, sides = self._baseline, self._sides
        reported = {case.path for run in (baseline, self._gate) for case in run.cases.values()}
        paths = [
            path for path in await self._edited() if file_roles.is_test_module(path) and path not in reported
        ]
        # Where set-up generates the files that run, no source is reported.
        is_placed = {case.path for case in baseline.tests} <= (await sides.old.entries()).keys()
        if not (paths and is_placed and self._parts.code and baseline.succeeded and self._gate.succeeded):
            return []
        subject = Overlay(sides.new.commit, await sides.new.with_files(sides.old, paths, {}))
        run = await self._reruns.plain("base-tests", subject, None)
        if not (failure := run.cases.get(WHOLE_SUITE)):
            return []
        message = f"With the base's version of {named(paths)}, the command fails.\n{failure.account}"
        return [
            _Verdict(Reason.TEST_EDITED, failure.but(id=path, path=path), None, message) for path in paths
        ]

    async def _settings(self) -> dict[str, str | None]:
        tests = self._baseline.tests
        settings = await self._sides.wiring("test", self._gate.command) if tests or self._baseline.red else {}
        # `node test.js` names a test, not a way to run tests.
        holders = {case.path for case in tests}
        return {path: text for path, text in settings.items() if path not in holders}

    async def _subject(self, settings: dict[str, str | None]) -> Overlay:
        sides = self._sides
        overlay = await sides.mixed(sides.new, sides.old, self._parts, settings)
        return await self._reruns.subject(sides.new.commit, overlay)

    async def _put_back(self, settings: dict[str, str | None], early: CanaryRun | None) -> CommandRun:
        reruns, baseline = self._reruns, self._baseline
        if not await self._may_differ():
            return baseline  # the base's code under the base's tests
        subject = await self._subject(settings)
        hosts = baseline.passed or [case for case in self._gate.passed if baseline.fails(case, self._gate)]
        if not early or early.subject != subject:
            early = await reruns.with_many_canaries("base-tests", subject)
        run = await reruns.watched("base-tests", subject, hosts or baseline.tests, whole=True, first=early)
        failed = [
            case
            for case in baseline.passed
            if (found := run.find(case, baseline)) and found.status == "failed"
        ]
        if failed and not reruns.is_forged:
            await reruns.settle("base-tests", subject, failed, baseline)
        return run

    async def _successors(self, old_tests: list[Case]) -> dict[str, Case]:
        """What each test that is gone was moved or renamed to: the same name, or all of the same lines."""
        baseline, gate = self._baseline, self._gate
        gone = [case for case in old_tests if gate.find(case, baseline) is None]
        ids = {case.id for case in old_tests}
        added = [case for case in gate.tests if case.id not in ids]
        by_name: dict[str, list[Case]] = {}
        for case in added:
            by_name.setdefault(case.id.rpartition("::")[2], []).append(case)
        found = {case.id: same.pop() for case in gone if (same := by_name.get(case.id.rpartition("::")[2]))}
        free = [case for cases in by_name.values() for case in cases if case.family not in baseline.families]
        for case in gone:
            if (
                case.id in found
                or case.family in gate.families
                or not (old := await self._sides.old.definition(case))
            ):
                continue
            for candidate in free:
                new = await self._sides.new.definition(candidate)
                if new and set(old.body) <= set(new.body):
                    found[case.id] = candidate
                    free.remove(candidate)
                    break
        return found

    async def _verdict(
        self, case: Case, now: Case | None, back: CommandRun, rewired: bool
    ) -> _Verdict | None:
        then = back.find(case, self._baseline)
        if case.status == "skipped" and now:
            return (
                await self._compared(case, now, "it was skipped on the base")
                if now.status == "passed"
                else None
            )
        fails = then is not None and then.is_red
        also = " Its old version fails on the new code." if fails else ""
        if now is None:
            return _Verdict(
                Reason.TEST_REMOVED, case, None, f"This test was removed, or no longer runs.{also}"
            )
        if now.status == "skipped":
            return _Verdict(Reason.TEST_SKIPPED, case, now, f"This test is now skipped.{also}")
        if now.is_red:
            return None  # the test gate has shown that it failed before
        if then is None or then.status == "skipped":
            return _Verdict(Reason.TEST_SKIPPED, case, now, "Its old version no longer runs on the new code.")
        if fails:
            # One edited file that no longer compiles or imports takes other tests with it.
            is_knocked_out = rewired or then.id == WHOLE_SUITE or bool(await self._edited())
            never_began = rewired and then.id == WHOLE_SUITE
            if never_began or (
                then.status == "unloaded" and is_knocked_out and not await self._sides.is_edited(case)
            ):
                kind = Reason.OLD_TEST_UNLOADED
            else:
                kind = (
                    Reason.TEST_EDITED
                    if case.is_red or await self._was_adapted(case, now)
                    else Reason.OLD_TEST_FAILS
                )
            return _Verdict(
                kind, case, now, f"The base's version of this test fails on the new code.\n{then.account}"
            )
        if await self._is_mixed_with_code(case):
            return await self._compared(case, now, "its file also holds code")
        if now.family != case.family:
            return _Verdict(
                None, case, now, f"Moved or renamed from `{case.id}`. Its old version still passes."
            )
        if await self._sides.old.definition(case) and await self._sides.is_edited(case):
            return _Verdict(None, case, now, "This test was edited. Its old version still passes.")
        return None

    async def _compared(self, case: Case, now: Case, why: str) -> _Verdict | None:
        """For a test whose old version can't be run on the new code."""
        old, new = await self._sides.old.definition(case), await self._sides.new.definition(now)
        if old and new and set(filter(ASSERTS.search, old.body)) - set(new.body):
            return _Verdict(
                Reason.OLD_TEST_UNTRIED, case, now, f"What this test checks was edited, and {why}."
            )
        return None

    async def _is_mixed_with_code(self, case: Case) -> bool:
        if not case.path or case.path not in self._parts.code:
            return False
        source = await self._sides.old.read(case.path) or ""
        return not (case.path.endswith(".rs") and definition(split_rust(source)[1], case))

    async def _was_adapted(self, case: Case, now: Case) -> bool:
        """Whether the test, its file, a fixture or a snapshot was edited. New files explain nothing."""
        if now.id != case.id or await self._sides.is_edited(case):
            return True
        old, new = await self._sides.old.read(case.path), await self._sides.new.read(case.path)
        if case.path in self._sides.changed and not (old and new and new.startswith(old)):
            return True
        return bool(await self._edited_support())

    async def _edited(self) -> list[str]:
        old = await self._sides.old.entries()
        return sorted(path for path in self._parts.tests | self._parts.inline_tests if path in old)

    async def _edited_support(self) -> list[str]:
        holders = {case.path for case in self._baseline.tests}
        return [
            path for path in await self._edited() if path not in holders and not file_roles.is_document(path)
        ]

    async def _step(self, verdicts: list[_Verdict], settings: list[str], back: CommandRun) -> Step:
        order = [*_KINDS, None]
        verdicts.sort(key=lambda verdict: order.index(verdict.kind))
        findings = [await self._finding(verdict) for verdict in verdicts[:MOST_FINDINGS]]
        findings += [
            Finding(
                message="This changes the way that tests run.",
                level="warning",
                path=path,
                diff=await self._sides.diff(path),
            )
            for path in settings[:MOST_FINDINGS]
        ]
        status: Status = "passed"
        code = fix = ""
        summary = f"All that passed on the base still passes ({count(len(self._baseline.passed), 'test')})."
        if verdicts and (code := verdicts[0].kind or ""):
            status, wording, fix = _KINDS[code]
            summary = wording.format(
                tests_named([verdict.old for verdict in verdicts if verdict.kind == code])
            )
        elif settings:
            status, code, fix = (
                "needs_review",
                Reason.TEST_CONFIG_CHANGED,
                "Check that every test still runs as it should.",
            )
            summary = f"The way that tests run was changed, in {named(settings)}."
        return Step(
            name="base_tests",
            status=status,
            summary=summary,
            code=code,
            fix=fix,
            command=self._gate.command,
            seconds=0 if back is self._baseline else back.seconds,
            findings=gravest(findings),
            log=back.log if status == "failed" else "",
        )

    async def _finding(self, verdict: _Verdict) -> Finding:
        old = await self._sides.old.definition(verdict.old)
        new = verdict.new and await self._sides.new.definition(verdict.new)
        path = verdict.old.path or ""
        diff = (
            both_versions(path, old.text, new.text if new else "")
            if old and path in self._sides.changed
            else ""
        )
        if not diff and verdict.kind in (
            Reason.TEST_EDITED,
            Reason.OLD_TEST_UNTRIED,
            Reason.OLD_TEST_UNLOADED,
        ):
            causes = [path] if path in self._sides.changed else await self._edited_support()
            diff = "\n".join([await self._sides.diff(cause) for cause in causes[:3]])
        place = (verdict.new or verdict.old).but(line=new.line if new else None)
        if verdict.kind is None:
            return about(place, verdict.message, "notice", diff)
        return about(
            place, verdict.message, "failure" if verdict.kind == Reason.OLD_TEST_FAILS else "warning", diff
        )
