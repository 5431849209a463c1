"""Runs one command on one tree, in a fresh sandbox and folder, and gathers what it reported."""

import asyncio
import itertools
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pathspec import GitIgnoreSpec

from bot.core.masking import Mask
from bot.proof import probes, reports
from bot.proof.cases import Case, Run, Selection, by_id
from bot.proof.remarks import read_remarks
from bot.proof.sharing import end
from bot.proof.sources import function_name
from bot.workspace import Workspace, Worktree
from bot.workspace.errors import GitError
from bot.workspace.folder import Folder
from bot.workspace.output import LOG_HEAD_BYTES

GATES = ("test", "lint", "typecheck", "build")
LOG_LENGTH = 8000
MOST_CASES = 1_000_000
POLL_SECONDS = 0.05
SUREFIRE_REPORTS = "**/surefire-reports/TEST-*.xml"

_NO_REPORTS_INSIDE = frozenset({".git", "node_modules", ".venv"})
_HOLD_TESTS = ("*_test.go", "*.rs", "*test/*.java", "*test*.py")


@dataclass(frozen=True)
class Subject:
    """A tree to run on: the set-up of `commit`, and then the files of `overlay` if there is one."""

    commit: str
    overlay: str | None = None

    @property
    def files(self) -> str:
        return self.overlay or self.commit


class Bench:
    def __init__(self, workspace: Workspace, mask: Mask, logs: Path) -> None:
        self.workspace = workspace
        self.repository = workspace.repository
        self._mask = mask
        self._logs = logs
        self._numbers = itertools.count(1)
        # Without a sandbox, two runs of a suite would meet on ports and in fixed folders.
        self._slots = asyncio.Semaphore(max(2, os.cpu_count() or 1) if workspace.sandboxed else 1)

    async def gate(
        self, name: str, command: str, subject: Subject, started: Callable[[], None] | None = None
    ) -> Run:
        """Only the baseline passes `started`, to hear that the command has begun."""
        is_base = started is not None
        async with self._slot(not is_base), self.workspace.worktree(subject.commit, exact=True) as tree:
            await tree.check_out(subject.files)
            if started:
                started()
            return await self._complete(tree, name, command, subject.files, command, is_base, None)

    async def suite(self, command: str, commit: str, started: Callable[[bool], None] | None = None) -> Run:
        """The test gate on the exact tree. `started` also hears when a known runner is seen to work."""
        run = await self.tests("test", command, Subject(commit), started=started)
        if all(case.path for case in run.tests):
            return run
        return run.with_cases(await self._locate(run.cases.values(), commit))

    async def tests(
        self,
        label: str,
        command: str,
        subject: Subject,
        only: Selection | None = None,
        *,
        edits: Mapping[str, str] | None = None,
        timeout: float | None = None,
        started: Callable[[bool], None] | None = None,
    ) -> Run:
        is_base = started is not None
        queues = not (is_base and self.workspace.sandboxed)
        async with self._slot(queues), self.workspace.worktree(subject.commit, exact=True) as tree:
            await tree.check_out(subject.files)
            for path, text in (edits or {}).items():
                with suppress(OSError):  # set-up has put a link in the way, and the edit will be missed
                    tree.files.write(
                        path, text.encode(errors="surrogateescape"), executable=text.startswith("#!")
                    )
            report_files = await self._report_files(subject.files)
            for stale in report_files(tree):
                tree.files.remove(stale)
            # Set-up could have left a link at any name that it can guess.
            probe = Path(tempfile.mkdtemp(prefix="probe-", dir=tree.scratch))
            probes.install(probe, str(tree.inside), only)
            wrapped = probes.wrap(command, f"{tree.scratch_inside}/{probe.name}")
            outputs = partial(tree.scratch_files.walk, f"{probe.name}/out")
            watching = [asyncio.create_task(_watch(outputs, started))] if started else []
            try:
                run = await self._complete(tree, label, command, subject.files, wrapped, is_base, timeout)
            finally:
                await end(*watching)
            return await asyncio.to_thread(self._with_results, run, tree, outputs(), report_files(tree))

    def _slot(self, queues: bool) -> AbstractAsyncContextManager[None]:
        return self._slots if queues else nullcontext()

    async def _complete(
        self,
        tree: Worktree,
        label: str,
        command: str,
        commit: str,
        script: str,
        is_base: bool,
        timeout: float | None,
    ) -> Run:
        log = self._logs / f"{next(self._numbers):03}-{label}-{'base' if is_base else commit[:7]}.log"
        done = await tree.run(script, log=log, learn_hosts=is_base, timeout=timeout, shared=label != "lint")
        remarks = None
        if not done.ok and label in GATES and log.stat().st_size < LOG_HEAD_BYTES:
            paths = {file.path for file in await self.repository.files(commit)}
            with log.open("rb") as file:
                remarks = await asyncio.to_thread(read_remarks, reports.lines(file), str(tree.inside), paths)
        return Run(
            command=command,
            exit_code=done.exit_code,
            timed_out=done.timed_out,
            seconds=done.seconds,
            log=reports.ANSI.sub("", done.output)[-LOG_LENGTH:],
            remarks=remarks,
        )

    async def _report_files(self, commit: str) -> Callable[[Worktree], list[str]]:
        junit = self.workspace.config.quality_gates.junit
        patterns = [junit.removeprefix("./")] if junit else []
        if any(file.path.endswith("pom.xml") for file in await self.repository.files(commit)):
            patterns.append(SUREFIRE_REPORTS)
        spec = GitIgnoreSpec.from_lines(patterns)
        return lambda tree: (
            list(spec.match_files(tree.files.walk(skip=_NO_REPORTS_INSIDE))) if patterns else []
        )

    def _with_results(self, run: Run, tree: Worktree, outputs: list[str], junit_files: list[str]) -> Run:
        cases = by_id(self._read(tree.scratch_files, outputs, reports.READERS, tree))
        # A runner that Ralph knows may write JUnit too, and spells the same tests otherwise there.
        if junit_files:
            titles = {case.title for case in cases.values()}
            listed = self._read(tree.files, junit_files, defaultdict(lambda: reports.read_junit), tree)
            failed_to_load = any(case.status == "unloaded" for case in cases.values())
            cases |= by_id(
                case for case in listed
                if not (case.title in titles or case.title.endswith(tuple(titles)) or (failed_to_load and case.is_red))
            )  # fmt: skip
        run = run.model_copy(update={"known_runner": bool(outputs or junit_files)})
        return run.with_cases(map(self._mask.model, cases.values()))

    @staticmethod
    def _read(
        folder: Folder, names: list[str], readers: Mapping[str, reports.Reader], tree: Worktree
    ) -> Iterator[Case]:
        for name in names:
            with suppress(KeyError):
                reader = readers[Path(name).suffix]
                if file := folder.open(name):
                    with file:
                        yield from itertools.islice(reader(file, str(tree.inside)), MOST_CASES)

    async def _locate(self, cases: Iterable[Case], commit: str) -> Iterable[Case]:
        """Go, Cargo and JUnit don't say where a test is, so its name is looked up."""
        search = ("grep", "-I", "-n", "-z", "-o", "-E", r"(def|func|fn|void) +[A-Za-z0-9_]+", commit, "--")
        try:
            found = await self.repository.git(*search, *_HOLD_TESTS, env={"GIT_LITERAL_PATHSPECS": "0"})
        except GitError:  # nothing matches
            return cases
        places = defaultdict(list)
        for path, line, name in re.findall(rf"^{commit}:([^\0]*)\0(\d+)\0\w+ +(\w+)$", found, re.MULTILINE):
            places[name].append((path, int(line)))

        def located(case: Case) -> Case:
            if case.path or not (candidates := places.get(function_name(case.title))):
                return case
            words = set(re.findall(r"\w+", case.id))
            path, line = max(
                candidates, key=lambda place: (len(words & set(re.findall(r"\w+", place[0]))), -len(place[0]))
            )
            return case.model_copy(update={"path": path, "line": line})

        return map(located, cases)


async def _watch(outputs: Callable[[], list[str]], started: Callable[[bool], None]) -> None:
    started(False)
    while not outputs():
        await asyncio.sleep(POLL_SECONDS)
    started(True)
