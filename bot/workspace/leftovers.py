"""What set-up and test runs leave in a worktree. It is no part of the work, even where nothing ignores it."""

import posixpath
import re
from collections.abc import Iterable

FOLDERS = (
    *(
        "__pycache__",
        ".venv",
        ".eggs",
        ".pytest_cache",
        ".mypy_cache",
        ".ruff_cache",
        ".hypothesis",
        ".tox",
        ".nox",
    ),
    *("htmlcov", "node_modules", ".pnpm-store", ".nyc_output", ".next", ".nuxt", ".svelte-kit", ".turbo"),
    *(".parcel-cache", ".gradle"),
)
_PATTERNS = (
    *(f"{name}/" for name in FOLDERS),
    *(
        "*.egg-info/",
        "*.py[co]",
        ".coverage",
        ".coverage.*",
        "/coverage.xml",
        "/build/lib*/",
        "/build/bdist.*/",
    ),
    *("/build/temp.*/", ".eslintcache", "*.tsbuildinfo", "npm-debug.log*", "yarn-error.log", ".DS_Store"),
    *("/coverage/lcov*", "/coverage/clover.xml", "/coverage/coverage-*.json", ".yarn/install-state.gz"),
)
_BUILDS_INTO_TARGET = ("Cargo.toml", "pom.xml")


def folders_of(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders


def literal(path: str) -> str:
    """A gitignore pattern for just this path."""
    return "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path).replace("\n", "?")


def exclusions(tracked: list[str], from_set_up: Iterable[str]) -> str:
    """The text of a gitignore file. Folders that the repository tracks are spared, whatever their names."""
    outputs = [
        posixpath.join(posixpath.dirname(path), "target/")
        for path in tracked
        if path.endswith(_BUILDS_INTO_TARGET)
    ]
    spared = [
        f"!{literal(folder)}/"
        for folder in sorted(folders_of(tracked))
        if folder.rpartition("/")[2] in (*FOLDERS, "target") or folder.startswith("build/")
        if not folder.endswith("__pycache__")
    ]
    return "".join(f"{line}\n" for line in (*_PATTERNS, *map(literal, [*outputs, *from_set_up]), *spared))
