"""Which files are tests, which are documents, and which are code."""

import re
from collections.abc import Callable, Iterable

from pathspec import GitIgnoreSpec

from bot.ecosystems import FILE_NAMES, of_file

_DOCUMENTS = [
    "*.md", "*.rst", "*.adoc", "/docs/**/*.txt", "/docs/**/*.png", "/docs/**/*.svg", "/docs/**/*.jpg",
    "README", "README.txt", "LICENSE", "LICENSE.txt", "COPYING", "NOTICE", "AUTHORS", "AUTHORS.txt",
    "CHANGELOG", "CHANGELOG.txt", "CHANGES", "CHANGES.txt", "NEWS",
]  # fmt: skip
_MAY_HOLD_TESTS = re.compile(r"(specs?|e2e|testing|unittests|[\w-]+[-_]tests?)/")
_MAY_HOLD_CODE = re.compile(r"(specs?|testing|[\w-]+[-_]test)/")
_TESTS_OF_A_PACKAGE = re.compile(r"(.*/)?(tests?/|__tests__/|tests\.py$)")
_TEST_AFFIX = re.compile(r"(?<=/)test_(?=[^/]*$)|[._](test|spec)(?=\.\w+$)")

is_test_module = GitIgnoreSpec.from_lines(FILE_NAMES.tests).match_file
is_test_file = GitIgnoreSpec.from_lines(
    ["test/", "tests/", *FILE_NAMES.tests, *FILE_NAMES.test_support]
).match_file
is_document = GitIgnoreSpec.from_lines(_DOCUMENTS).match_file


def among_running(running: set[str], projects: Iterable[str]) -> Callable[[str], bool]:
    """`is_test_file`, corrected by the files whose tests run. `projects` are folders that count as roots."""
    roots = ("", *projects)

    def is_code(root: str, name: str, test: str) -> bool:
        """Whether a folder such as specs or ab_test is a package: a project, or one with a tests folder."""
        keeps_apart = _TESTS_OF_A_PACKAGE.match(test.removeprefix(root + name))
        return bool(_MAY_HOLD_CODE.fullmatch(name) and (keeps_apart or root + name in roots))

    folders = tuple(
        {
            root + found[0]
            for root in roots
            for path in running
            if path.startswith(root) and (found := _MAY_HOLD_TESTS.match(path, len(root)))
            if not is_code(root, found[0], path)
        }
    )
    tested = {_TEST_AFFIX.sub("", path) for path in running} - running

    def is_test(path: str) -> bool:
        if (answer := of_file(path).is_test(path, running)) is not None:
            return answer
        is_support = path.startswith(folders) and path not in tested
        return is_test_file(path) or is_support or (path in running and is_document(path))

    return is_test
