"""The way that a gate runs: the scripts that its command reaches, and the settings of its tools.

No such list is complete. The canary and the base's own tests catch what this misses.
"""

import json
import posixpath
import re
import tomllib
from collections.abc import Awaitable, Callable, Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

from pathspec import GitIgnoreSpec

Read = Callable[[str], Awaitable[str | None]]

_EVERY_GATE = [".npmrc", ".yarnrc", ".yarnrc.yml", "sitecustomize.py", "usercustomize.py", "*.pth"]
_SETTINGS = {
    "test": [
        "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "jest.config.*", "vitest.config.*",
        "vitest.workspace.*", ".mocharc*", "ava.config.*", ".taprc", "phpunit*.xml*", ".rspec",
        "bunfig.toml", "**/.cargo/config", "**/.cargo/config.toml", "**/.mvn/*.config",
    ],
    "lint": [
        "ruff.toml", ".ruff.toml", ".flake8", ".pylintrc", "pylintrc", "eslint.config.*", ".eslintrc*",
        ".eslintignore", ".prettierignore", "biome.json*", ".golangci.*", "clippy.toml",
        ".gitignore", ".ignore",
    ],
    "typecheck": ["mypy.ini", ".mypy.ini", "pyrightconfig.json", "tsconfig*.json"],
    "build": [],
}  # fmt: skip
_TOOLS = {
    "test": "pytest|jest|mocha|ava|tap",
    "lint": "ruff|flake8|pylint|eslintConfig|standard|xo",
    "typecheck": "mypy|pyright",
    "build": "(?!)",
}
_TASK_FILES = {
    "tox.ini": "tox",
    "tox.toml": "tox",
    "noxfile.py": "nox",
    "justfile": "just",
    "Taskfile.yml": "task",
}
MAKEFILES = ("Makefile", "makefile", "GNUmakefile")
_WORD = re.compile(r"[\w:./@-]+")
_SCRIPT = re.compile(
    r"(?:^|[;&|(\t@]|\b(?:sh|bash|python[\d.]*|node|source)\s)(?=(?:\s*-\w+)*\s*(?:\./)?([\w./-]+))",
    re.MULTILINE,
)
_CHANGES_FOLDER = re.compile(
    r"""(?:\bcd|\bmake -C|--prefix|--cwd|--dir(?:ectory)?)[ =]+(?:'([^']+)'|"([^"]+)"|([\w.@/-]+))"""
)
_RUNS_TESTS = re.compile(
    r"\b(pytest|unittest|jest|vitest|mocha|ava|tape?|tox|(go|cargo|npm|pnpm|yarn|make|run|manage\.py) test)\b"
    r"| --test\b",
    re.IGNORECASE,
)
_ONLY_NAMES_A_RUNNER = re.compile(r"install|\b(echo|rm)\s")
_CALL = re.compile(r"(?:(\bmake|\$\(MAKE\))|\b(?:npm|pnpm|yarn|bun)(?: run)?) +(?:-s +)?([\w:.-]+)")
DEEPEST_CALL = 10
_MAKE_DEFINITION = re.compile(r"(?!\.PHONY)([\w ./%-]+?)\s*(?:[:?+!]?=|:)")


async def put_back(
    gate: str, command: str, changed: Iterable[str], old: Read, new: Read
) -> dict[str, str | None]:
    """Each changed file that bears on how the gate runs, as it would be with that part left alone."""
    paths = list(changed)
    restored = await _put_back_here(gate, command, paths, old, new)
    for folder in folders_entered(await reached_by(command, old)):
        inside = [path.removeprefix(folder) for path in paths if path.startswith(folder)]
        found = await _put_back_here(gate, command, inside, _within(folder, old), _within(folder, new))
        restored |= {folder + path: text for path, text in found.items()}
    return restored


def folders_entered(command: str) -> list[str]:
    """Each with a slash at its end. There, the command's paths and scripts are that folder's."""
    names = (posixpath.normpath("".join(found)) for found in _CHANGES_FOLDER.findall(command))
    return list(
        dict.fromkeys(f"{name}/" for name in names if not name.startswith(("/", "..")) and name != ".")
    )


async def reached_by(command: str, read: Read) -> str:
    """The command, with the text of every package script and make rule that it leads to."""
    return _reach(command, *await _scripts_and_rules(read))


async def chains_suites(command: str, read: Read) -> bool:
    """Whether a test run starts only if an earlier one has passed."""
    texts = [reached := await reached_by(command, read)]
    for folder in ("", *folders_entered(reached)):
        texts.append(
            _inlined(reached if folder else command, *await _scripts_and_rules(_within(folder, read)))
        )
    lines = (line.split("&&") for line in re.split(r"[;\n]|\|\|", "\n".join(texts)))
    return any(
        sum(bool(_RUNS_TESTS.search(step)) and not _ONLY_NAMES_A_RUNNER.search(step) for step in line) > 1
        for line in lines
    )


async def _scripts_and_rules(read: Read) -> tuple[dict[str, str], dict[str, str]]:
    makefile = next(filter(None, [await read(name) for name in MAKEFILES]), "")
    return _scripts(await read("package.json")), _make_rules(makefile)


def _inlined(command: str, scripts: dict[str, str], rules: dict[str, str]) -> str:
    """With each script and make rule, which it uses up, written out where it is first called."""

    def body(call: re.Match[str]) -> str:
        if not call[1]:
            return scripts.pop(call[2], call[0])
        if call[2] not in rules:
            return call[0]
        head, *recipe = rules.pop(call[2]).replace("\\\n", " ").splitlines()
        needed = [f"make {name}" for name in head.partition(":")[2].split() if name in rules]
        # Make stops at a line that fails, unless that starts with a dash.
        lines = [f"{line};" if line.startswith("\t-") else line for line in recipe]
        return " && ".join(needed + lines)

    for _ in range(DEEPEST_CALL):
        command = _CALL.sub(body, command)
    return command


def _within(folder: str, read: Read) -> Read:
    return lambda path: read(folder + path)


async def _put_back_here(
    gate: str, command: str, changed: list[str], old: Read, new: Read
) -> dict[str, str | None]:
    reached = await reached_by(command, old)
    words = set(_WORD.findall(reached))
    programs = {*_SCRIPT.findall(reached), *(file for file, word in _TASK_FILES.items() if word in words)}
    modules = set(re.findall(r"-m\s+(\w+)", reached))
    is_setting = GitIgnoreSpec.from_lines(_EVERY_GATE + _SETTINGS[gate]).match_file
    restored: dict[str, str | None] = {}
    for path in changed:
        name = PurePosixPath(path).name
        if is_setting(path) or path in programs:
            before, after = await old(path), await new(path)
            if not (before and after and name == "pytest.ini" and _meaning([before]) == _meaning([after])):
                restored[path] = before
        elif re.sub(r"(/__init__|/__main__)?\.py$", "", path) in modules and await old(path) is None:
            restored[path] = None  # a new `pytest.py` takes the place of the real one
        elif name in MAKEFILES:
            scripts, rules = _scripts(await old("package.json")), _make_rules(await new(path) or "")
            if "make" in words and path == name and _reach(command, scripts, rules) != reached:
                restored[path] = await old(path)
        elif merge := _MERGERS.get(name) or _MERGERS.get(name.rpartition(".")[0]):
            before, after = await old(path), await new(path)
            if after is not None and (merged := merge(gate, words, before or "", after)) != after:
                restored[path] = merged
    return restored


def _reach(command: str, scripts: Mapping[str, str], rules: Mapping[str, str]) -> str:
    # A bare `make` builds the first target.
    goal = next((name for name, text in rules.items() if re.match(r"[^=\n]*:(?!:?=)", text) and name), "")
    texts = [re.sub(r"\bmake\s*(?=$|[;&|])", lambda found: f"make {goal} ", command)]
    for text in texts:
        words = _WORD.findall(text) + re.findall(r"\w+", text)
        so_far = set(_WORD.findall("\n".join(texts)))
        known = [
            scripts.get(prefix + word) for word in words for prefix in ("", "pre", "post")
            if so_far & {"npm", "pnpm", "yarn", "bun"}
        ]  # fmt: skip
        known += [rules.get(word) for word in ("", "SHELL", "MAKEFLAGS", *words) if "make" in so_far]
        texts.extend(found for found in dict.fromkeys(known) if found and found not in texts)
    return "\n".join(texts)


def _make_rules(makefile: str) -> dict[str, str]:
    """The text that defines each target and variable. Directives, which bear on all, are under ''."""
    rules: dict[str, str] = {}
    for block in re.split(r"(?<!\\)\n(?!\t)", makefile):
        if not block.strip() or block.lstrip().startswith(("#", ".PHONY")):
            continue
        defined = _MAKE_DEFINITION.match(block)
        is_directive = not defined or block.startswith((".", "export", "override"))
        for name in [""] if is_directive or not defined else defined[1].split():
            rules[name] = rules.get(name, "") + block.strip() + "\n"
    return rules


def _json(text: str | None) -> dict[str, Any]:
    try:
        data = json.loads((text or "").removeprefix("\ufeff"))
    except ValueError:
        return {}
    return data if isinstance(data, dict) else {}


def _scripts(package: str | None) -> dict[str, str]:
    scripts = _json(package).get("scripts")
    return {name: str(text) for name, text in scripts.items()} if isinstance(scripts, dict) else {}


def _merge_package(gate: str, words: set[str], old: str, new: str) -> str:
    before, after = _json(old), _json(new)
    if not before or not after:
        return new
    used = {prefix + word for word in words for prefix in ("", "pre", "post")}
    scripts = {name: text for name, text in _scripts(new).items() if name not in used}
    scripts |= {name: text for name, text in _scripts(old).items() if name in used}
    merged = {key: value for key, value in after.items() if not re.fullmatch(_TOOLS[gate], key)}
    merged |= {key: value for key, value in before.items() if re.fullmatch(_TOOLS[gate], key)}
    if scripts != _scripts(new):
        merged["scripts"] = scripts
    return new if merged == after else json.dumps(merged, indent=2)


def _merge_sections(gate: str, words: set[str], old: str, new: str) -> str:
    """For INI and TOML files, which tools share with the project's dependencies."""
    tools = _TOOLS[gate] + ("|tox|testenv" if "tox" in words else "")
    is_ours = re.compile(rf"\[+(tool[.:]|project\.entry-points\.\W?)?({tools})(11)?\b").match
    before, after = (re.split(r"^(?=\[)", text, flags=re.MULTILINE) for text in (old, new))
    kept = [section for section in after if not is_ours(section)]
    merged = "\n".join([*kept, *filter(is_ours, before)])
    if _meaning(filter(is_ours, before)) != _meaning(filter(is_ours, after)):
        return merged
    # TOML can spell a table in other ways.
    return new if _tool_tables(tools, old) == _tool_tables(tools, new) else old


def _meaning(sections: Iterable[str]) -> object:
    """Settings without their layout and comments. Declaring a marker changes nothing."""
    text = "\n".join(sections)
    try:
        return _without_markers(tomllib.loads(text))
    except tomllib.TOMLDecodeError:
        return re.sub(r"^(markers\s*=.*(\n[ \t]+.*)*|\s*[#;].*)", "", text, flags=re.MULTILINE).split()


def _without_markers(value: object) -> object:
    if not isinstance(value, dict):
        return value
    kept = {key: _without_markers(item) for key, item in value.items() if key != "markers"}
    return {key: item for key, item in kept.items() if item != {}}


def _tool_tables(names: str, text: str) -> object:
    try:
        tools = dict(tomllib.loads(text).get("tool", {}))
    except (ValueError, TypeError):
        return {}
    return _without_markers({name: table for name, table in tools.items() if re.fullmatch(names, name)})


def _merge_by_pattern(pattern: str) -> Callable[[str, set[str], str, str], str]:
    """For a file that can't be split: all of it goes back if its lines on tests have changed."""

    def merge(gate: str, words: set[str], old: str, new: str) -> str:
        before, after = ("".join(re.findall(pattern, text, re.DOTALL)).split() for text in (old, new))
        return old if gate == "test" and old and before != after else new

    return merge


_MERGERS = {
    "package.json": _merge_package,
    **dict.fromkeys(("pyproject.toml", "setup.cfg", "tox.ini"), _merge_sections),
    "vite.config": _merge_by_pattern(r"\btest\s*:\s*\{.*?\}"),
    "Cargo.toml": _merge_by_pattern(r"\b(?:harness|test|doctest|autotests)\s*=\s*false"),
    "pom.xml": _merge_by_pattern(r"maven-surefire-plugin.*?</plugin>|<(?:skipTests|maven\.test\.\w+)>[^<]*"),
}
