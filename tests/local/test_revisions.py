"""Which change `ralph prove` takes."""

import pytest

from bot.core.errors import InputError
from bot.local.revisions import Revisions
from bot.workspace import Repository
from bot.workspace.repository import NO_OBJECT
from tests.support.repos import commit, git, make_repo, write_files


@pytest.fixture
def checkout(tmp_path):
    """`feature` is checked out. It left `main` at Fork, and `merged` joins the two."""
    folder = make_repo(tmp_path / "checkout", {"a": "", ".gitignore": "ignored*\n"})
    commit(folder, {"fork": ""}, "Fork")
    git(folder, "branch", "feature")
    commit(folder, {"later": ""}, "Later")
    git(folder, "switch", "feature")
    commit(folder, {"one": ""}, "One")
    commit(folder, {"two": ""}, "Two")
    git(folder, "switch", "-c", "merged", "main")
    git(folder, "merge", "-m", "Merge", "feature")
    git(folder, "switch", "feature")
    return folder


def spans(folder, revisions=None, each=False):
    """Each span as the subjects of its two ends, with `-` for an end that is no commit."""

    def subject(commit):
        return "-" if commit == NO_OBJECT else git(folder, "log", "-1", "--format=%s", commit)

    found = Revisions(folder).spans(revisions, each=each)
    return " ".join(f"{subject(span.base)}..{subject(span.head)}" for span in found)


def clone(checkout, *flags):
    git(checkout, "clone", *flags, f"file://{checkout}", "../clone")
    return checkout.parent / "clone"


@pytest.mark.parametrize(
    ("revisions", "each", "expected"),
    [
        (None, False, "Fork..Two"),
        (None, True, "Fork..One One..Two"),
        ("HEAD~1", False, "Fork..One"),
        ("main..feature", False, "Fork..Two"),
        ("main...", False, "Fork..Two"),
        ("..main", True, "Fork..Later"),
        ("merged", False, "Later..Merge"),
        ("main~2", False, "-..Start"),
    ],
)
def test_revisions_mean_what_they_do_to_git(checkout, revisions, each, expected):
    assert spans(checkout, revisions, each) == expected


def test_uncommitted_work_counts_only_without_revisions_and_wherever_head_is(checkout):
    write_files(checkout, {"new": ""})
    assert (spans(checkout), spans(checkout, "main..HEAD")) == ("Fork..-", "Fork..Two")
    assert spans(checkout, each=True) == "Fork..One One..Two Two..-"
    git(checkout, "switch", "--detach")
    assert spans(checkout) == "Fork..-"
    git(checkout, "switch", "main")
    assert spans(checkout) == "Later..-"
    git(checkout, "worktree", "add", "../linked", "feature")
    assert spans(checkout.parent / "linked") == "Fork..Two"


def test_the_default_branch_is_the_remotes_and_its_nearest_copy_counts(checkout):
    git(checkout, "switch", "-c", "trunk", "merged")
    folder = clone(checkout)
    commit(folder, {"mine": ""}, "Unpushed")
    assert spans(folder) == "Merge..Unpushed"
    git(folder, "switch", "-c", "topic")
    commit(folder, {"topic": ""}, "Topic")
    assert spans(folder) == "Unpushed..Topic"


@pytest.mark.parametrize(
    ("flags", "revisions", "message"),
    [
        ("", "nothing", "no branch or commit 'nothing'"),
        ("", "--all", "no branch or commit"),
        ("", "^HEAD", "no branch or commit"),
        ("", "HEAD..HEAD~1", "holds no commit"),
        ("", None, "nothing to prove"),
        ("--depth=1", "HEAD", "lacks the parent .* --unshallow"),
        ("--depth=1", "HEAD~2..HEAD", "--unshallow"),
        ("--depth=1 --no-single-branch", "origin/main..HEAD", "--unshallow"),
    ],
)
def test_what_cannot_be_proven_gets_its_cause_and_fix(checkout, flags, revisions, message):
    with pytest.raises(InputError, match=message):
        spans(clone(checkout, *flags.split()), revisions)


def test_sha256_object_names_are_refused(tmp_path):
    git(tmp_path, "init", "--object-format=sha256")
    commit(tmp_path, {"a": ""})

    with pytest.raises(InputError, match="needs SHA-1"):
        spans(tmp_path, "HEAD")


@pytest.mark.parametrize(
    ("revisions", "expected"),
    [("HEAD~1", ""), ("main~1..main", ""), ("HEAD", "Your"), ("main", "Only"), ("feature", "Only Your")],
)
def test_what_the_revisions_leave_out_is_said(checkout, revisions, expected):
    write_files(checkout, {"new": ""})
    history = Revisions(checkout)

    notices = history.left_out(revisions, history.spans(revisions, each=False)[-1])

    assert [notice.split()[0] for notice in notices] == expected.split()


@pytest.mark.parametrize("sparse", [False, True])
async def test_the_files_on_disk_are_read_as_git_would_stage_them(checkout, tmp_path, sparse):
    commit(checkout, {"ignored-old": "", "outside/cone": "", "folder/file": ""})
    if sparse:
        git(checkout, "sparse-checkout", "set", "--sparse-index", "new", "folder")
    git(checkout, "config", "core.autocrlf", "input")
    write_files(checkout, {"a": "staged", "gone": "x", "ignored-forced": "x", "folder/file": None})
    git(checkout, "add", "--force", "a", "gone", "ignored-forced")
    git(checkout, "rm", "--cached", "ignored-old")
    git(checkout, "mv", "one", "moved")
    (checkout / "folder").rmdir()
    files = {"a": "edited\r\n", "gone": None, "two": None, "new/é x": "#!", "ignored": "", "folder": "file"}
    write_files(checkout, files)
    repository = await Repository.from_checkout(checkout, tmp_path / "repository")

    tree = Revisions(checkout).tree_on_disk(repository.folder / "objects")

    git(checkout, "add", "--all")
    assert tree == git(checkout, "write-tree")
    assert await repository.read(tree, "a") == b"edited\n"
