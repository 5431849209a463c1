"""The program that `engine.command` names, for the `command` and `acp` engines."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from bot.core.config import EngineConfig
from bot.core.errors import Halt, InputError
from bot.core.outcomes import Outcome
from bot.core.reasons import Reason
from bot.engines.child import Starter
from bot.sandbox import Mount
from bot.workspace import Worktree


class OwnCommand:
    def __init__(self, config: EngineConfig, environ: Mapping[str, str], root: Path | None) -> None:
        self._root = root.absolute() if root else None
        words = list(config.command)
        if len(words) == 1 and not self._is_file(words[0]):  # written as one line
            words = _split(words[0])
        if not words or any("\0" in word for word in words):
            raise InputError(
                f"The `{config.name}` engine needs a program to run. "
                f"Write it like `engine: {{name: {config.name}, command: [python3, agent.py]}}`."
            )
        self._words = [self._find(words[0], environ), *words[1:]]

    @property
    def steering(self) -> list[str]:
        """Patterns for the command's own files. A folder among its arguments is more likely the work."""
        patterns = []
        for path in (os.path.normpath(name) for name in self._names() if not name.startswith(("/", "-"))):
            if path.isprintable() and path.partition("/")[0] not in (".", ".."):
                literal = re.sub(r"([\\*?\[ ])", r"\\\1", path)
                patterns += [f"/{literal}", f"!/{literal}/"]
        for flag, module in pairwise(self._words):
            if flag == "-m" and "python" in self._words[0] and re.fullmatch(r"[\w.]+", module):
                patterns += [f"/{module.partition('.')[0]}{end}" for end in (".py", "/")]
        return patterns

    @property
    def files(self) -> list[Path]:
        """All that `launch` may mount from this machine."""
        words = [(self._root or Path()) / word for word in self._words if self._is_file(word)]
        return [*words, *(Path(name) for name in self._names() if name[:1] == "/" and os.path.exists(name))]  # noqa: PTH110

    def launch(self, worktree: Worktree, starter: Starter) -> tuple[list[str], list[Mount]]:
        """The arguments and mounts that start it. An uncommitted file comes from the user's checkout."""
        argv = [
            str(self._root / word)
            if self._root and self._is_file(word) and not os.path.lexists(worktree.path / word)
            else word
            for word in self._words
        ]
        files = tuple(Path(name) for name in (*argv, *self._names()) if os.path.exists(name))  # noqa: PTH110
        return argv, starter.mounts((Path(argv[0]),) if argv[0].startswith("/") else (), files)

    def _names(self) -> Iterator[str]:
        """The words that could be paths: arguments, options' values, and the words of a shell line."""
        for previous, word in pairwise(["", *self._words]):
            is_shell_line = re.fullmatch(r"-[a-z]*c", previous) and self._words[0].endswith("sh")
            for name in _split(word) if is_shell_line else [word]:
                yield name.partition("=")[2] if name.startswith("-") else name

    def _is_file(self, name: str) -> bool:
        # Unlike Path.is_file, this takes any text, such as a whole script.
        return bool(self._root or name.startswith("/")) and os.path.isfile((self._root or Path()) / name)  # noqa: PTH113

    def _find(self, program: str, environ: Mapping[str, str]) -> str:
        """The program's full path, so that nothing in the agent's tree can stand in for it."""
        if "/" in program and not program.startswith("/"):
            if self._root is None or self._is_file(program):
                return program
        elif found := shutil.which(program, path=environ.get("PATH", os.defpath)):
            return str(Path(found).absolute())
        raise Halt(
            Outcome.BLOCKED,
            Reason.ENGINE_MISSING,
            f"The engine's program `{program}` was not found, or is not executable.",
            "Install it, or correct `engine.command`. A file of the repository is written like `./agent.sh`.",
        )


def _split(line: str) -> list[str]:
    with suppress(ValueError):
        return shlex.split(line)
    return [line]
