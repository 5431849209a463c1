"""Sorts a change's files into code, tests and gate settings, and makes trees that mix old and new."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from bot.core.changes import Entry
from bot.ecosystems import of_file
from bot.ecosystems.cases import Case
from bot.proof import file_roles, gate_config
from bot.proof.cases import CommandRun
from bot.proof.references import References
from bot.proof.sharing import Shared
from bot.proof.sources import CaseSource, both_versions, declares_tests, definition, inline_tests
from bot.workspace import Repository

LARGEST_SOURCE = 2 * 2**20

Texts = Mapping[str, str | None]
"""New content by path. None deletes."""


class Side:
    """The files of one commit, as text."""

    def __init__(self, repository: Repository, commit: str) -> None:
        self.commit = commit
        self._repository = repository
        self.references = References(repository, commit)
        self._shared = Shared()
        self._definitions: dict[str, CaseSource | None] = {}

    async def entries(self) -> dict[str, Entry]:
        async def listed() -> dict[str, Entry]:
            files = await self._repository.files(self.commit)
            return {file.path: Entry.model_construct(**file._asdict()) for file in files}

        return await self._shared.once("entries", listed)

    async def read(self, path: str | None) -> str | None:
        """A file's text. None if it is absent, or too large to be source."""
        entry = (await self.entries()).get(path or "")
        if entry is None or not entry.has_blob or entry.size > LARGEST_SOURCE:
            return None

        async def text() -> str:
            content = await self._repository.read(self.commit, entry.path)
            return (content or b"").decode(errors="surrogateescape")

        return await self._shared.once(entry.sha, text)

    async def lines(self, path: str | None) -> list[str]:
        async def split() -> list[str]:
            return text.split("\n") if (text := await self.read(path)) else []

        return await self._shared.once(("lines", path), split)

    async def definition(self, case: Case) -> CaseSource | None:
        if case.family not in self._definitions:
            self._definitions[case.family] = definition(await self.read(case.path) or "", case)
        return self._definitions[case.family]

    async def with_files(self, source: "Side", paths: Iterable[str], texts: Texts) -> str | None:
        """A commit with `paths` as they are in `source`, and then `texts`. None if that changes nothing."""
        key = (source.commit, frozenset(paths), frozenset(texts.items()))
        return await self._shared.once(key, lambda: self._with_files(source, key[1], texts))

    async def _with_files(self, source: "Side", paths: Iterable[str], texts: Texts) -> str | None:
        theirs, ours = await source.entries(), await self.entries()
        entries = {path: theirs.get(path) or Entry(path=path) for path in paths}
        for path, text in texts.items():
            if text is None:
                entries[path] = Entry(path=path)
            else:
                mode = (theirs.get(path) or ours[path]).mode
                entries[path] = await self._repository.store(
                    path, text.encode(errors="surrogateescape"), mode
                )
        return await self._repository.overlay(self.commit, entries.values()) if entries else None


@dataclass
class ChangedFiles:
    """The changed paths, by what they are. A file can be both code and tests."""

    code: set[str] = field(default_factory=set)
    tests: set[str] = field(default_factory=set)
    inline_tests: set[str] = field(default_factory=set)
    documents: set[str] = field(default_factory=set)
    doubtful: set[str] = field(default_factory=set)
    """Files of the base that may be code or tests. The old tests must pass with either version of them."""


class Comparison:
    def __init__(self, old: Side, new: Side, changed: Iterable[str]) -> None:
        self.old = old
        self.new = new
        self.changed = set(changed)

    async def parts(self, baseline: CommandRun, gate: CommandRun) -> ChangedFiles:
        """Sorts the changed files, by the tests that each side reported and by what uses each file."""
        held: dict[str, list[str]] = {}
        for side, run in ((self.old, baseline), (self.new, gate)):
            for case in run.tests:
                if case.path in self.changed and (found := await side.definition(case)):
                    held.setdefault(case.path, []).append(found.text)
        running = {case.path for each in (baseline, gate) for case in each.cases.values() if case.path}
        layout = file_roles.SuiteLayout(running, gate_config.folders_entered(gate.command))
        is_own = await gate_config.own_files(gate.command, self.old.read)

        def is_candidate(path: str) -> bool:
            certain = of_file(path).is_test(path)
            return (
                file_roles.is_test_file(path) or layout.is_with_the_tests(path)
                if certain is None
                else certain
            )

        def is_product(path: str) -> bool:
            is_aside = is_own(path) or file_roles.is_beside_the_product(path)
            return not (is_aside or is_candidate(path))

        asked = [
            path
            for path in self.changed
            if of_file(path).is_test(path) is None
            if path in held or is_candidate(path) or file_roles.is_document(path)
        ]
        users = await self._users(asked, is_candidate, is_product)
        parts, old_files = ChangedFiles(), await self.old.entries()
        for path in self.changed:
            is_used = any(map(is_product, _reachable(path, users)))
            if is_candidate(path) and not is_used and await self._is_only_tests(path, layout, running, users):
                parts.tests.add(path)
                continue
            if (ecosystem := of_file(path)).syntax.has_inline_tests:
                old, new = [
                    ecosystem.split_inline_tests(await side.read(path) or "") for side in (self.old, self.new)
                ]
                parts.code |= {path} if old[0] != new[0] else set()
                parts.inline_tests |= {path} if old[1] != new[1] else set()
            elif file_roles.is_document(path) and not is_used and not await self._is_script(path):
                parts.documents.add(path)
            elif path in held:
                # Whatever its name, a file that defines a test is a test file. It may be code as well.
                parts.tests.add(path)
                if not is_candidate(path) or await self._changes_more_than(path, held[path]):
                    parts.code.add(path)
            else:
                parts.code.add(path)
            if (
                path in parts.code
                and path in old_files
                and (is_candidate(path) or (path in held and users.get(path)))
            ):
                parts.doubtful.add(path)
        return parts

    async def _users(
        self, paths: list[str], is_candidate: Callable[[str], bool], is_product: Callable[[str], bool]
    ) -> dict[str, set[str]]:
        """What uses these files on either side, and what uses those users that are named like tests."""
        users: dict[str, set[str]] = {}
        while paths:
            users |= {path: set() for path in paths}
            for side in (self.old, self.new):
                for path, found in (await side.references.users(paths)).items():
                    users[path] |= found.importing | set(filter(is_product, found.naming))
            paths = list(filter(is_candidate, set().union(*users.values()) - users.keys()))
        return users

    async def _is_only_tests(
        self, path: str, layout: file_roles.SuiteLayout, running: set[str], users: dict[str, set[str]]
    ) -> bool:
        """For a file that is named like a test, and that the product doesn't use."""
        if of_file(path).is_test(path) or layout.is_with_the_tests(path):
            return True
        if of_file(path).syntax.has_inline_tests:  # no module that the product builds declares it
            return True
        # Among the code, a test file is one that holds tests and that nothing imports.
        sources = [await side.read(path) or "" for side in (self.old, self.new)]
        return not users.get(path) and (
            path in running or any(declares_tests(path, each) for each in sources)
        )

    async def _is_script(self, path: str) -> bool:
        return any([(await side.read(path) or "").startswith("#!") for side in (self.old, self.new)])

    async def _changes_more_than(self, path: str, tests: list[str]) -> bool:
        """Whether a file's change goes beyond the lines of these tests."""
        of_tests = {"", *(line.strip() for text in tests for line in text.splitlines())}
        old, new = [
            [line for line in (await side.read(path) or "").splitlines() if line.strip() not in of_tests]
            for side in (self.old, self.new)
        ]
        return old != new

    async def wiring(self, gate: str, command: str, *, forward: bool = False) -> dict[str, str | None]:
        """The files that undo the change to how a gate runs or, with `forward`, make only that change."""
        source, target = (self.new, self.old) if forward else (self.old, self.new)
        return await gate_config.put_back(gate, command, sorted(self.changed), source.read, target.read)

    async def mixed(self, code: Side, tests: Side, parts: ChangedFiles, settings: Texts) -> str | None:
        """One side's code under the other's tests. None if that is the first side as it is."""
        texts = dict(settings)
        for path in parts.inline_tests:
            if (source := await code.read(path)) is not None:
                code_alone = of_file(path).split_inline_tests(source)[0]
                texts[path] = code_alone + inline_tests(path, await tests.read(path) or "")
        return await code.with_files(tests, parts.tests, texts)

    async def is_edited(self, case: Case) -> bool:
        """Whether the test's own text changed. One that can't be found in a changed file may have."""
        if case.path not in self.changed:
            return False
        old, new = await self.old.definition(case), await self.new.definition(case)
        return old is None or new is None or old.text != new.text

    async def diff(self, path: str) -> str:
        return both_versions(path, await self.old.read(path) or "", await self.new.read(path) or "")


def _reachable(path: str, users: Mapping[str, set[str]]) -> set[str]:
    """The files that use this one, directly or through others."""
    found: set[str] = set()
    waiting = [path]
    while waiting:
        new = users.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found
