"""Whether a linter or type checker that fails for old findings has finished its work.

One that gave up, crashed or hit a limit prints the same on both sides, whatever the change did. So mistakes
are planted in the changed files, and it has to report them.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping

from bot.core.text import named
from bot.ecosystems import SIGNS, any_of, of_file
from bot.proof import file_roles, gate_config, keep_going
from bot.proof.cases import CommandRun
from bot.proof.comparison import Side
from bot.proof.diagnostics import ProgramResult, by_program
from bot.proof.gate_runner import GateRunner, Overlay
from bot.proof.sources import syntax_tree

_CRASH = re.compile(any_of(*SIGNS.crash), re.MULTILINE)
_OPENING_COMMENTS = re.compile(r"(?:[ \t]*(?:(?:#|//|/?\*).*)?\n)*")
_NOT_STARTED_OR_KILLED = 126


def has_crashed(run: CommandRun) -> bool:
    return bool(_CRASH.search(run.log))


class FullRun:
    """A gate on one tree, with every program of its command run, whichever of them fail."""

    def __init__(self, runner: GateRunner, name: str, command: str, overlay: Overlay) -> None:
        self._runner = runner
        self._name = name
        self._command = command
        self._overlay = overlay
        self._side = Side(runner.repository, overlay.files)
        self._runs: dict[frozenset[tuple[str, str | None]], CommandRun] = {}

    async def run(self, edits: Mapping[str, str | None] | None = None) -> CommandRun:
        key = frozenset((edits or {}).items())
        if key not in self._runs:
            files = await keep_going.scripts(self._command, self._side) | dict(key)
            command = keep_going.command(self._command)
            self._runs[key] = await self._runner.gate(self._name, command, self._overlay, edits=files)
        return self._runs[key]

    async def failures(self) -> dict[int, ProgramResult]:
        """The programs that fail, by their place in the run."""
        programs = by_program((await self.run()).remarks or [])
        return {place: program for place, program in enumerate(programs) if program.exit_code}

    async def why_unfinished(self, changed: Collection[str]) -> str | None:
        """The end of a sentence about the command. None if each failing program was shown to finish."""
        run, failures = await self.run(), await self.failures()
        if has_crashed(run) or any(each.exit_code >= _NOT_STARTED_OR_KILLED for each in failures.values()):
            return "it crashed"
        if run.timed_out or not failures or not all(each.diagnostics for each in failures.values()):
            return "a part of it fails without naming a file"
        for place, program in failures.items():
            if reason := await self._why_unfinished(place, program, changed):
                return reason
        return None

    async def _why_unfinished(
        self, place: int, program: ProgramResult, changed: Collection[str]
    ) -> str | None:
        is_own = await gate_config.own_files(self._command, self._side.read)
        before = Counter(path for path, _, _ in program.diagnostics)
        # For each kind of file that it checks, the last that it reached.
        last = {_kind(path): path for path in before}
        wanted = {path for path in changed if _kind(path) in last and not is_own(path)}
        texts = {
            path: text for path in {*wanted, *last.values()} if (text := await self._source(path)) is not None
        }
        for mistakes, must_report in _mistakes(last, texts):
            planted = {path: f"{text}\n\n{mistakes[_kind(path)]}" for path, text in texts.items()}
            after = Counter(path for path, _, _ in (await self._program(place, planted)).diagnostics)
            if after.total() > before.total() and must_report <= (after - before).keys():
                break
        else:
            if not wanted and await self._reports_in(place, [path for path in changed if not is_own(path)]):
                return None  # its old findings are in other kinds of file, as in a README's examples
            return "it reported no mistake that Ralph planted, so it may have given up or hit a limit"
        # A finding with no line, such as a formatter's, is made once for a whole file.
        whole = {path for path, line, _ in program.diagnostics if line is None}
        missed = wanted.intersection(texts) - (after - before).keys() - whole
        # A compiler reads all of a project's code, and would fail on emptied files.
        compiled = {path for path in missed if of_file(path).syntax.early_end}
        unreached = {path for path in compiled if not file_roles.is_test_file(path)}
        alone = {path: _opening_comments(texts[path]) + mistakes[_kind(path)] for path in missed - compiled}
        if alone and not unreached and await self._reports_alone(place, alone, is_own):
            unreached = set(alone)
        return f"it never got to {named(sorted(unreached))}" if unreached else None

    async def _reports_in(self, place: int, paths: list[str]) -> bool:
        """Whether a program reports mistakes that are planted in each source file among these."""
        planted = {
            path: f"{text}\n\n{''.join(mistakes)}"
            for path in paths
            if (mistakes := of_file(path).syntax.mistakes) and (text := await self._source(path)) is not None
        }
        reported = (await self._program(place, planted)).diagnostics
        return bool(planted) and planted.keys() <= {path for path, _, _ in reported}

    async def _reports_alone(self, place: int, files: dict[str, str], is_own: Callable[[str], bool]) -> bool:
        """Whether a program fails on these files with all others emptied, and so is meant to check them."""
        kinds = {_kind(path) for path, _, _ in (await self.failures())[place].diagnostics}
        others = [path for path in await self._side.entries() if _kind(path) in kinds and not is_own(path)]
        edits: dict[str, str | None] = {**dict.fromkeys(others, ""), **files}
        result = await self._program(place, edits)
        # Some rules find fault with an empty file, as for want of a docstring. Such files go altogether.
        blamed = {path for path, _, _ in result.diagnostics if not is_own(path)}
        if blamed and blamed.isdisjoint(files):
            result = await self._program(place, edits | dict.fromkeys(blamed))
        is_old = bool(result.diagnostics) and all(is_own(path) for path, _, _ in result.diagnostics)
        return bool(result.exit_code) and not is_old

    async def _program(self, place: int, edits: Mapping[str, str | None]) -> ProgramResult:
        """How one of the programs does with these edits. If the run took another course, it failed."""
        plain, edited = [by_program((await self.run(each)).remarks or []) for each in (None, edits)]
        return edited[place] if len(edited) == len(plain) else ProgramResult(1, [])

    async def _source(self, path: str) -> str | None:
        entry = (await self._side.entries()).get(path)
        return None if entry is None or entry.mode == "120000" else await self._side.read(path)


def _kind(path: str) -> str:
    """A name that is equal for the files which one tool is likely to check."""
    return next(iter(of_file(path).syntax.grammars), posixpath.splitext(path)[1])


def _mistakes(last: Mapping[str, str], texts: Mapping[str, str]) -> Iterator[tuple[dict[str, str], set[str]]]:
    """What to plant, by kind of file, in the order to try; each with the files where it must be reported.

    No plant is a syntax error, since a tool that gives up still reports those. The last is a copy of a file
    with old findings, which suits any tool. That file must then have more, which a fatal error never does.
    """
    known = {kind: of_file(path).syntax.mistakes for kind, path in last.items()}
    for turn in range(max(map(len, known.values()))):
        yield {kind: "".join(mistakes[turn : turn + 1]) for kind, mistakes in known.items()}, set()
    copies = {kind: texts.get(path, "") for kind, path in last.items()}
    if not any(
        known[kind] and syntax_tree(path, copies[kind]).find(kind="ERROR") for kind, path in last.items()
    ):
        yield copies, set(last.values())


def _opening_comments(source: str) -> str:
    """The comments at the top of a file, which may tell a tool to skip it."""
    found = _OPENING_COMMENTS.match(source)
    return found[0] if found else ""
