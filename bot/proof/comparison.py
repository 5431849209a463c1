"""Sorts a change's files into code, tests and gate settings, and makes trees that mix old and new."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from bot.core.changes import Entry
from bot.ecosystems import of_file
from bot.ecosystems.cases import Case
from bot.proof import file_roles, gate_config
from bot.proof.cases import CommandRun
from bot.proof.sharing import Shared
from bot.proof.sources import CaseSource, both_versions, definition, inline_tests
from bot.workspace import Repository

LARGEST_SOURCE = 2 * 2**20

Texts = Mapping[str, str | None]
"""New content by path. None deletes."""


class Side:
    """The files of one commit, as text."""

    def __init__(self, repository: Repository, commit: str) -> None:
        self.commit = commit
        self._repository = repository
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
        content = await self._shared.once(entry.sha, lambda: self._repository.read(self.commit, entry.path))
        return (content or b"").decode(errors="surrogateescape")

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


class Comparison:
    def __init__(self, old: Side, new: Side, changed: Iterable[str]) -> None:
        self.old = old
        self.new = new
        self.changed = set(changed)

    async def parts(self, baseline: CommandRun, gate: CommandRun) -> ChangedFiles:
        # Whatever its name, a file that defines a test is a test file. It may be code as well.
        holders = set()
        for side, run in ((self.old, baseline), (self.new, gate)):
            holders |= {
                case.path for case in run.tests if case.path in self.changed and await side.definition(case)
            }
        running = {case.path for case in (*baseline.tests, *gate.tests) if case.path}
        is_test_file = file_roles.among_running(running, gate_config.folders_entered(gate.command))
        parts = ChangedFiles()
        for path in self.changed:
            if is_test_file(path):
                parts.tests.add(path)
            elif (ecosystem := of_file(path)).syntax.has_inline_tests:
                old, new = [
                    ecosystem.split_inline_tests(await side.read(path) or "") for side in (self.old, self.new)
                ]
                parts.code |= {path} if old[0] != new[0] else set()
                parts.inline_tests |= {path} if old[1] != new[1] else set()
            elif file_roles.is_document(path):
                parts.documents.add(path)
            else:
                parts.code.add(path)
                parts.tests |= {path} & holders
        return parts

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
