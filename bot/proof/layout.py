"""Which files are tests, which are documents, and which are code."""

import re
from collections.abc import Callable, Iterable

from pathspec import GitIgnoreSpec

_TEST_MODULES = [
    "test_*.py", "*_test.py", "*_tests.py", "tests.py", "test.py",
    "*.test.*", "*.spec.*", "*.test-d.ts", "*_test.go", "tests.rs", "*_spec.rb", "*_test.rb",
    "test.js", "test.mjs", "test.cjs", "test.ts", "test-*.js", "*-test.js", "*_test.js",
]  # fmt: skip
_TEST_SUPPORT = [
    "test/", "tests/", "__tests__/", "__mocks__/", "__snapshots__/", "__fixtures__/", "testdata/",
    "conftest.py", "*.snap", "*.golden", "tap-snapshots/", "jest.setup.*", "vitest.setup.*", "setupTests.*",
]  # fmt: skip
_DOCUMENTS = [
    "*.md", "*.rst", "*.adoc", "/docs/**/*.txt", "/docs/**/*.png", "/docs/**/*.svg", "/docs/**/*.jpg",
    "README", "README.txt", "LICENSE", "LICENSE.txt", "COPYING", "NOTICE", "AUTHORS", "AUTHORS.txt",
    "CHANGELOG", "CHANGELOG.txt", "CHANGES", "CHANGES.txt", "NEWS",
]  # fmt: skip
_MAY_HOLD_TESTS = re.compile(r"(specs?|e2e|testing|unittests|[\w-]+[-_]tests?)/")
_MAY_BE_A_LIBRARY = re.compile(r"(?!tests?/)([^/]+/)(.*/)?test(/(?!conftest|test_).*)?\.py")
"""As django/test/client.py is."""

is_test_module = GitIgnoreSpec.from_lines(_TEST_MODULES).match_file
is_test_file = GitIgnoreSpec.from_lines(_TEST_MODULES + _TEST_SUPPORT).match_file
is_document = GitIgnoreSpec.from_lines(_DOCUMENTS).match_file


def among_running(running: set[str], projects: Iterable[str]) -> Callable[[str], bool]:
    """`is_test_file`, corrected by the files whose tests run. `projects` are folders that count as roots."""
    folders = tuple(
        {
            root + found[0]
            for root in ("", *projects)
            for path in running
            if path.startswith(root) and (found := _MAY_HOLD_TESTS.match(path, len(root)))
        }
    )

    def is_test(path: str) -> bool:
        if (library := _MAY_BE_A_LIBRARY.fullmatch(path)) and any(each.endswith(".py") for each in running):
            return any(each.startswith(library[1]) for each in running)
        return is_test_file(path) or path.startswith(folders) or (path in running and is_document(path))

    return is_test
