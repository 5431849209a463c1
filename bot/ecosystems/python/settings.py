"""The settings of Python's tools, which share files with a project's dependencies."""

import re
import tomllib
from collections.abc import Callable, Iterable

import tomli_w

from bot.ecosystems.base import GateSettings
from bot.ecosystems.project import parsed, table

_TOOLS = {"test": ["pytest"], "lint": ["ruff", "flake8", "pylint"], "typecheck": ["mypy", "pyright"]}
_TABLES_OF_TOOLS = (("tool",), ("project", "entry-points"))


def _names_a_tool(gate: str, words: set[str]) -> Callable[[str], object]:
    """Matches the names of the gate's tables and sections. `pytest11` is the group of pytest's plugins."""
    tools = _TOOLS.get(gate, []) + (["tox", "testenv"] if "tox" in words else [])
    return re.compile(rf"({'|'.join(tools) or '(?!)'})(11)?\b").match


def _merge_toml(gate: str, words: set[str], old: str, new: str) -> str:
    before, after = parsed(old, tomllib.loads), parsed(new, tomllib.loads)
    if before is None or after is None:
        return old
    is_ours = _names_a_tool(gate, words)
    has_changed = False
    for keys in _TABLES_OF_TOOLS:
        was, now = ({k: v for k, v in table(each, *keys).items() if is_ours(k)} for each in (before, after))
        if _without_markers(was) != _without_markers(now):
            has_changed = True
            parent = after
            for key in keys:
                parent[key] = table(parent, key)
                parent = parent[key]
            for name in now:
                del parent[name]
            parent.update(was)
    return tomli_w.dumps(after) if has_changed else new


def _without_markers(value: object) -> object:
    """A table less its pytest markers, since declaring one changes nothing."""
    if not isinstance(value, dict):
        return value
    kept = {key: _without_markers(item) for key, item in value.items() if key != "markers"}
    return {key: item for key, item in kept.items() if item != {}}


def _merge_ini(gate: str, words: set[str], old: str, new: str) -> str:
    names_a_tool = _names_a_tool(gate, words)

    def is_ours(section: str) -> bool:
        return section.startswith("[") and bool(names_a_tool(re.sub(r"^\[(tool[.:])?", "", section)))

    before, after = (re.split(r"(?m)^(?=\[)", text.removeprefix("\ufeff")) for text in (old, new))
    if _ini_meaning(filter(is_ours, before)) == _ini_meaning(filter(is_ours, after)):
        return new
    return "\n".join([*(section for section in after if not is_ours(section)), *filter(is_ours, before)])


def _ini_meaning(sections: Iterable[str]) -> list[str]:
    """The words of these sections, less comments and pytest markers."""
    return re.sub(r"(?m)^(markers\s*=.*(\n[ \t]+.*)*|\s*[#;].*)", "", "\n".join(sections)).split()


GATE_SETTINGS = GateSettings(
    files={
        "*": ("sitecustomize.py", "usercustomize.py", "*.pth"),
        "test": ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
        "lint": ("ruff.toml", ".ruff.toml", ".flake8", ".pylintrc", "pylintrc"),
        "typecheck": ("mypy.ini", ".mypy.ini", "pyrightconfig.json"),
    },
    shared_files={
        "pyproject.toml": _merge_toml,
        **dict.fromkeys(("setup.cfg", "tox.ini", "pytest.ini"), _merge_ini),
    },
    task_files={"tox.ini": "tox", "tox.toml": "tox", "noxfile.py": "nox"},
)
