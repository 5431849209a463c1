"""Undoes pieces, and tells a test's noticing from a broken build, a flake and a slow machine."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

from bot.core.concurrency import together
from bot.ecosystems import SIGNS, any_of, of_file
from bot.ecosystems.cases import Case
from bot.proof.cases import CommandRun
from bot.proof.evidence import names
from bot.proof.evidence.pieces import Group, Piece, spans_by_file, with_partners
from bot.proof.evidence.syntax import WORD
from bot.proof.evidence.trials import Trials
from bot.proof.sharing import Shared
from bot.proof.sources import misses_a_name
from bot.proof.stubs import stubbed

HANG_SECONDS = 10
HANG_FACTOR = 4
"""A run hangs if it takes `HANG_SECONDS` more than this many times its usual time."""
MOST_WIDENINGS = 3
ENOUGH_FAILURES = 5
"""More would tell no more, and a runner can take longer to word a failure than to run a test."""
ENTANGLED = "It can only be undone with other blocks, and the same tests fail without those alone."
_HANGS = "Without it, the test hangs."


@dataclass(frozen=True)
class SuiteReaction:
    """What the tests made of a change to the code."""

    kind: Literal["noticed", "unnoticed", "broken"]
    failures: Sequence[Case] = ()
    """How each test failed, under the id that the gate gave it."""
    note: str = ""


class _Tried(NamedTuple):
    """One undoing, before its failures are confirmed."""

    group: Group
    """All that had to be undone."""
    reaction: SuiteReaction
    edits: tuple[Mapping[str, str], list[str]] | None = None
    """What repeats it, as `undone` gives it. None if there is nothing to confirm."""


def reaction_to(run: CommandRun, tests: Sequence[Case], gate: CommandRun) -> SuiteReaction:
    """The plain reading of one run. Code that doesn't build or load is `broken`."""
    results = [(case, run.find(case, gate)) for case in tests]
    by_status: dict[str, list[Case]] = {"failed": [], "unfinished": [], "unloaded": []}
    for case, found in results:
        if found and found.is_red:
            by_status[found.status].append(found.but(id=case.id))
    if by_status["failed"]:
        return SuiteReaction("noticed", by_status["failed"])
    if run.timed_out:
        left = by_status["unfinished"] or [case for case in tests if not run.passes(case, gate)]
        return SuiteReaction("noticed", left[:1], _HANGS) if left else SuiteReaction("unnoticed")
    if by_status["unfinished"]:
        return SuiteReaction("noticed", by_status["unfinished"][:1], "Without it, the test run crashes.")
    if by_status["unloaded"] or not any(found for _, found in results):
        return SuiteReaction("broken", by_status["unloaded"])
    return SuiteReaction("unnoticed")


class Undoer:
    def __init__(self, trials: Trials, on_base: Mapping[str, Case], test_words: set[str]) -> None:
        """`on_base` says how each witness failed there. `test_words` are those of the changed test files."""
        self._trials = trials
        self._gate = trials.reruns.gate
        self._on_base = on_base
        self._test_words = test_words
        self._shared = Shared()

    async def undo(
        self, pieces: Sequence[Piece], tests: Sequence[Case], *, is_first_look: bool = False
    ) -> SuiteReaction:
        """Undoes the pieces, with whatever else the code needs undone in order to run.

        A failure is theirs only if the others don't cause it by themselves, or are built on them.
        What a first look leaves unnoticed has to be tried again; see `Trials.run`.
        """
        is_first_look &= self._trials.has_shortcut
        tried = await self._once(with_partners(pieces), tests, is_first_look)
        failures = tried.reaction.failures
        others = [piece for piece in tried.group.difference(pieces) if not piece.is_inert]
        if tried.reaction.kind == "noticed" and others and not names.provides_for(pieces, others):
            asked = tests if self._are_witnesses(tests) else self._tests_of(failures)
            control = await self._once(with_partners(others), asked, False)
            if control.reaction.kind == "noticed" and control.group.isdisjoint(pieces):
                theirs = {case.id for case in control.reaction.failures}
                if not (failures := [case for case in failures if case.id not in theirs]):
                    return SuiteReaction("broken", note=ENTANGLED)
        reaction = replace(tried.reaction, failures=failures)
        if reaction.kind != "noticed" or tried.edits is None:
            return reaction
        edits, key = tried.edits, (tried.group, frozenset(case.id for case in failures))
        return await self._shared.once(key, lambda: self._confirmed(reaction, *edits, _is_part(tried.group)))

    async def _once(self, group: Group, tests: Sequence[Case], is_first_look: bool) -> _Tried:
        key = (group, frozenset(case.id for case in tests), is_first_look)
        return await self._shared.once(key, lambda: self._undo(group, tests, is_first_look))

    async def _undo(self, group: Group, tests: Sequence[Case], is_first_look: bool) -> _Tried:
        """A part of a piece takes nothing with it but imports."""
        is_part = _is_part(group)
        pieces = [piece for piece in self._trials.change.pieces if piece.is_inert or not is_part]
        for widenings in range(MOST_WIDENINGS + 1):
            edits = undone(group)
            run = await self._run(*edits, tests, is_first_look=is_first_look)
            reaction = self._reaction_to(run, tests)
            if not (error := _want_of_code(reaction, run)):
                return _Tried(group, reaction, edits)
            others = names.named_in(error, group, pieces)
            if not others or widenings == MOST_WIDENINGS:
                break
            group = with_partners([*group, *others])
        if is_part:  # the rest of its piece can't do without it
            return _Tried(group, replace(reaction, kind="noticed"))
        return await self._without_names(group, tests, reaction, error)

    async def _without_names(
        self, group: Group, tests: Sequence[Case], reaction: SuiteReaction, error: str
    ) -> _Tried:
        """For code that is missed by the tests themselves. New functions stay, and do nothing."""
        texts, restored = undone(group)
        files = [file for file in spans_by_file(group) if file.has_syntax]
        stubs = {file.path: stubbed(file.path, texts[file.path], file.new) for file in files}
        is_wanted = any(piece.binds & self._test_words for piece in group)
        if is_wanted and any(stubs[file.path] != file.new for file in files):
            emptied = self._reaction_to(await self._run(stubs, [], tests), tests)
            if emptied.kind != "broken":
                return _Tried(group, emptied, (stubs, []))
        if reaction.kind == "noticed":
            return _Tried(group, reaction, (texts, restored))
        if self._is_as_on_base(reaction) and self._lacks_only(group, error):
            reaction = SuiteReaction("noticed", reaction.failures, "Without it, the test does not load.")
        return _Tried(group, reaction)

    def _reaction_to(self, run: CommandRun, tests: Sequence[Case]) -> SuiteReaction:
        """Of tests other than witnesses, only the first failures count, since the run ends after those."""
        reaction = reaction_to(run, tests, self._gate)
        if reaction.kind != "noticed" or self._are_witnesses(tests):
            return reaction
        return replace(reaction, failures=reaction.failures[:ENOUGH_FAILURES])

    def _are_witnesses(self, tests: Sequence[Case]) -> bool:
        return all(case.id in self._on_base for case in tests)

    def _tests_of(self, failures: Sequence[Case]) -> list[Case]:
        return [self._gate.cases[case.id] for case in failures]

    def _lacks_only(self, group: Group, error: str) -> bool:
        """Whether tests don't load for want of a name from this group, or just as on the base."""
        bound = {name for piece in group for name in piece.binds}
        return bool(bound & self._test_words & set(WORD.findall(error))) or any(
            " ".join(case.complaint) == error for case in self._on_base.values()
        )

    def _is_as_on_base(self, reaction: SuiteReaction) -> bool:
        return any(case.id in self._on_base for case in reaction.failures)

    async def _confirmed(
        self, reaction: SuiteReaction, texts: Mapping[str, str], restored: list[str], is_part: bool
    ) -> SuiteReaction:
        """Keeps the failures that are no chance. A witness that fails as on the base needs no repeat."""
        failures = reaction.failures
        if known := [
            case
            for case in failures
            if (old := self._on_base.get(case.id))
            and (old.status, old.complaint) == (case.status, case.complaint)
        ]:
            return replace(
                reaction,
                failures=[
                    *known,
                    *(case for case in failures if case.id in self._on_base and case not in known),
                ],
            )
        tests = self._tests_of(failures)
        is_steady = all(case.id in self._on_base and case.status == "failed" for case in failures)
        times = 1 if is_steady or reaction.note else 2
        if is_part and reaction.note == _HANGS:
            # Most loops hang without one of their parts, and waiting for each twice would use up the time.
            times, is_steady = 0, False
        # With the runner alone, a test can fail only because what the command builds has grown stale.
        run_whole_command = partial(self._run, tests=tests)
        repeats = [run_whole_command(texts, restored) for _ in range(times)]
        same_tests = frozenset(case.id for case in tests)
        controls = [] if is_steady else [self._shared.once(same_tests, lambda: run_whole_command({}, []))]
        runs = await together(*repeats, *controls)
        steady = [
            failure
            for failure, case in zip(failures, tests, strict=True)
            if not any(run.passes(case, self._gate) for run in runs[: len(repeats)])
            if all(run.passes(case, self._gate) for run in runs[len(repeats) :])
        ]
        return replace(reaction, failures=steady) if steady else SuiteReaction("unnoticed")

    async def _run(
        self,
        texts: Mapping[str, str],
        restored: list[str],
        tests: Sequence[Case],
        *,
        is_first_look: bool = False,
    ) -> CommandRun:
        trials = self._trials
        are_witnesses = self._are_witnesses(tests)
        is_quick = trials.seconds and are_witnesses
        usual = min(trials.seconds, self._gate.seconds) if is_quick else self._gate.seconds
        timeout = HANG_SECONDS + HANG_FACTOR * usual
        return await trials.run(
            "undo",
            texts,
            tests,
            restored=restored,
            timeout=timeout,
            is_first_look=is_first_look,
            enough=None if are_witnesses else ENOUGH_FAILURES,
        )


def _is_part(group: Group) -> bool:
    return all(piece.within for piece in group)


def undone(group: Group) -> tuple[dict[str, str], list[str]]:
    """The texts of the files with these pieces undone, and the files to put back whole."""
    texts, restored = {}, []
    for file, spans in spans_by_file(group).items():
        if file.is_whole:
            restored.append(file.path)
            continue
        texts[file.path] = file.without(spans)
        # The new lines stay as comments, so that a test which only looks for them notices nothing.
        if file.has_syntax and (opening := of_file(file.path).statements.comment):
            lines = (line.strip() for span in spans for line in span.new_text.splitlines())
            texts[file.path] = (
                texts[file.path].removesuffix("\n")
                + "".join(f"\n{opening} {line}" for line in lines if line)
                + "\n"
            )
    return texts, restored


def _want_of_code(reaction: SuiteReaction, run: CommandRun) -> str:
    """The error, if the code was left incomplete. That says nothing on what the undone code does."""
    if reaction.kind == "broken":
        return " ".join(reaction.failures[0].complaint if reaction.failures else []) or run.log or "no output"
    for case in reaction.failures:
        if misses_a_name(case.but(message=case.headline)) or re.search(
            any_of(*SIGNS.wrong_call), case.headline
        ):
            return case.headline
    return ""
