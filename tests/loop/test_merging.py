"""Work that moves onto a base whose history has changed."""

import pytest

from bot.loop.merging import carried
from bot.workspace import Repository
from tests.support.repos import commit, git, make_repo

LINES = "".join(f"line {number}\n" for number in range(12))
OURS, THEIRS = LINES.replace("line 1\n", "ours\n"), LINES.replace("line 10\n", "theirs\n")
BOTH = OURS.replace("line 10\n", "theirs\n")
WORK = {"old.txt": OURS, "new.txt": "new"}
REWIND = "rewind"


@pytest.mark.parametrize(
    ("history", "left", "conflicts"),
    [
        ([{"other.txt": ""}], "new.txt old.txt", []),
        ([REWIND], "new.txt old.txt", []),
        ([REWIND, {"other.txt": ""}], "new.txt old.txt", []),
        ([{"dropped.txt": None}], "new.txt old.txt", []),
        ([{"old.txt": None, "renamed.txt": LINES}], "new.txt renamed.txt", []),
        ([WORK], "", []),
        ([WORK, {"new.txt": None}], "", []),
        ([WORK, {"new.txt": None, "old.txt": LINES}], "", []),
        ([{"old.txt": THEIRS}, WORK | {"old.txt": BOTH}, {"old.txt": THEIRS}], "", []),
        ([{"new.txt": "new"}, {"new.txt": None}], "old.txt", []),
        ([{"old.txt": None}], "new.txt", ["old.txt"]),
    ],
)
async def test_only_work_that_the_base_has_never_had_is_carried(tmp_path, history, left, conflicts):
    checkout = make_repo(tmp_path / "checkout", {"old.txt": LINES})
    old = commit(checkout, {"dropped.txt": "dropped"})
    work = commit(checkout, WORK, "Work")
    git(checkout, "reset", "--hard", old)
    for step in history:
        git(checkout, "reset", "--hard", "HEAD~") if step == REWIND else commit(checkout, step)
    repository = await Repository.from_checkout(checkout, tmp_path / "repository")
    new = await repository.resolve("HEAD")

    moved, found = await carried(repository, await repository.take(work), old, new)

    assert ([entry.path for entry in await repository.changes(new, moved)], found) == (
        left.split(),
        conflicts,
    )
