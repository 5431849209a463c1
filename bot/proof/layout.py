"""Which files are tests, which are documents, and which are code."""

from pathspec import GitIgnoreSpec

_TEST_MODULES = [
    "test_*.py", "*_test.py", "*_tests.py", "tests.py", "test.py",
    "*.test.*", "*.spec.*", "*.test-d.ts", "*_test.go", "tests.rs", "*_spec.rb", "*_test.rb",
    "test.js", "test.mjs", "test.cjs", "test.ts", "test-*.js", "*-test.js", "*_test.js",
]  # fmt: skip
_TEST_SUPPORT = [
    "test/", "tests/", "__tests__/", "__mocks__/", "__snapshots__/", "__fixtures__/", "testdata/",
    "conftest.py", "*.snap", "jest.setup.*", "vitest.setup.*", "setupTests.*",
]  # fmt: skip
_DOCUMENTS = [
    "*.md", "*.rst", "*.adoc", "/docs/**/*.txt", "/docs/**/*.png", "/docs/**/*.svg", "/docs/**/*.jpg",
    "README", "README.txt", "LICENSE", "LICENSE.txt", "COPYING", "NOTICE", "AUTHORS", "AUTHORS.txt",
    "CHANGELOG", "CHANGELOG.txt", "CHANGES", "CHANGES.txt", "NEWS",
]  # fmt: skip

is_test_module = GitIgnoreSpec.from_lines(_TEST_MODULES).match_file
is_test_file = GitIgnoreSpec.from_lines(_TEST_MODULES + _TEST_SUPPORT).match_file
is_document = GitIgnoreSpec.from_lines(_DOCUMENTS).match_file
