"""Which files are tests, which are documents, and which are code.

A name only makes a file a candidate. The tests that the runner reported, and what uses the file, decide.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable

from pathspec import GitIgnoreSpec

from bot.ecosystems import FILE_NAMES, of_file


def _by_file_name(patterns: Iterable[str]) -> Callable[[str], bool]:
    matches = GitIgnoreSpec.from_lines(patterns).match_file
    return lambda path: matches(posixpath.basename(path))


_DOCUMENTS = [
    "*.md", "*.rst", "*.adoc", "README", "README.txt", "LICENSE", "LICENSE.txt", "COPYING", "NOTICE",
    "AUTHORS", "AUTHORS.txt", "CHANGELOG", "CHANGELOG.txt", "CHANGES", "CHANGES.txt", "NEWS",
]  # fmt: skip
_IN_DOCS = re.compile(r"docs/.*\.(txt|png|svg|jpg)")
_NOT_THE_PRODUCT = [
    ".*", "doc/", "docs/", "example*/", "bench*/", "/scripts/", "/tools/", "*.config.*", "*.conf.*",
    "*.stories.*",
]  # fmt: skip
_TEST_FOLDER = re.compile(r"(?:.*/)??tests?/")
_MAY_HOLD_TESTS = re.compile(r"(specs?|e2e|testing|unittests|[\w-]+[-_]tests?)/")
_MAY_HOLD_CODE = re.compile(r"(specs?|testing|[\w-]+[-_]test)/")
_TESTS_OF_A_PACKAGE = re.compile(r"(.*/)?(tests?/|__tests__/|tests\.py$)")
_TEST_AFFIX = re.compile(r"(?<![^/])test_(?=[^/]*$)|[._](test|spec)(?=\.\w+$)")

is_test_module = _by_file_name(FILE_NAMES.tests)
is_beside_the_product = GitIgnoreSpec.from_lines(_NOT_THE_PRODUCT).match_file
"""Whether a file is one of the tools, examples and settings that may use tests without making them code."""
_is_support = GitIgnoreSpec.from_lines(FILE_NAMES.test_support).match_file
_has_name_of_document = _by_file_name(_DOCUMENTS)


def is_test_file(path: str) -> bool:
    """Whether a file is named like a test, or like something that tests use."""
    return is_test_module(path) or _is_support(path) or bool(_TEST_FOLDER.match(path))


def is_document(path: str) -> bool:
    """Whether a file is named like a document."""
    return _has_name_of_document(path) or bool(_IN_DOCS.fullmatch(path))


class SuiteLayout:
    """Where a project keeps its tests, as the files whose tests ran show it."""

    def __init__(self, running: Collection[str], projects: Iterable[str]) -> None:
        """`projects` are the folders that count as roots, each with a slash at its end."""
        self._running = running
        self._roots = ("", *projects)
        self._folders = tuple(
            {
                root + found[0]
                for root in self._roots
                for path in running
                if path.startswith(root) and (found := _MAY_HOLD_TESTS.match(path, len(root)))
                if not self._is_package(root, found[0], path)
            }
        )
        self._with_tests = {found[0] for path in running if (found := _TEST_FOLDER.match(path))}
        self._tested = {_TEST_AFFIX.sub("", path) for path in running}.difference(running)
        self._tested_names = set(map(posixpath.basename, self._tested))
        self._stems = {posixpath.splitext(path)[0] for path in running}

    def _is_package(self, root: str, name: str, test: str) -> bool:
        """Whether a folder such as specs or ab_test is a project, or has a tests folder of its own."""
        keeps_apart = _TESTS_OF_A_PACKAGE.match(test.removeprefix(root + name))
        return bool(_MAY_HOLD_CODE.fullmatch(name) and (keeps_apart or root + name in self._roots))

    def is_with_the_tests(self, path: str) -> bool:
        """Whether a file lies where the suite keeps its own files. Code may still use it."""
        if _is_support(path) or (path.startswith(self._folders) and path not in self._tested):
            return True
        if not of_file(path).syntax.grammars and is_test_module(path):  # a.test.json beside a.test.js
            return posixpath.splitext(path)[0] in self._stems or bool(_TEST_FOLDER.match(path))
        if not (folder := _TEST_FOLDER.match(path)):
            return path in self._running and is_document(path)
        if folder[0] in self._with_tests or folder[0].rpartition("test")[0] in self._roots:
            return True
        # A folder inside a package, in which no test runs, may be a library as django/test/ is.
        return not (
            of_file(path).syntax.all_modules_are_public or posixpath.basename(path) in self._tested_names
        )
