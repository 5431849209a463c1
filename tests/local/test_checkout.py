"""What a run may write in the user's checkout, whatever state and kind the checkout is of."""

import os
import subprocess
from pathlib import Path

import pytest

from bot.core.changes import Change
from bot.core.errors import Halt, InputError
from bot.core.outcomes import Outcome
from bot.core.result import RunResult
from bot.local.delivery import Deliverer
from bot.local.request import LocalRequest, brief_of, load_config, read_work
from bot.local.result import Result
from bot.workspace import Repository
from tests.support.repos import change, commit, git, make_repo, write_files

pytestmark = pytest.mark.slow

FILES = {
    "calc.py": "a - b\n",
    "other.py": "other\n",
    "old/gone.py": "gone\n",
    "lib/far.py": "far\n",
    "PRD.md": "- [ ] Fix\n",
    ".gitignore": "*.md\nout\n",
    ".github/ralph.yml": "boundaries: {never_touch: [vendor]}\n",
}
WORK = {
    "calc.py": "a + b\n",
    "lib/far.py": "near\n",
    "old/gone.py": None,
    "NOTES.md": "Ralph's\n",
    "out/new.py": "new\n",
}
BOTH_WAYS = pytest.mark.parametrize("way", ["merge", "files"])


@pytest.fixture
def checkout(tmp_path):
    return make_repo(tmp_path / "checkout", FILES)


async def begin(checkout, way, work=WORK, **request):
    """Starts a run whose work is verified, and gives the function that delivers it."""
    folder = checkout.parent / "run"
    request = LocalRequest(
        checkout=checkout, config=load_config(checkout), brief=brief_of("Fix"), delivery=way, **request
    )
    repository = await Repository.from_checkout(checkout, folder / "repository", request.revision)
    start = await repository.resolve("HEAD")
    deliverer = Deliverer(request, request.as_order("abcdef", start), repository)
    head = await change(repository, start, work)
    tree = await repository.tree_of(head)
    made = Change(commit=head, tree=tree, parents=[start], against=start, entries=[], title="Fix")
    details = RunResult(
        outcome=Outcome.VERIFIED, reason_code="verified", reason="", change=made, offered=True
    )
    return lambda: deliverer.deliver(Result(run_id="abcdef", details=details, folder=folder))


def users_things(checkout):
    files = {
        str(path): path.readlink() if path.is_symlink() else path.read_bytes()
        for path in checkout.rglob("*")
        if ".git" not in path.parts and (path.is_symlink() or path.is_file())
    }
    refs = [line for line in git(checkout, "show-ref", "--head").splitlines() if "/ralph" not in line]
    return files, refs, git(checkout, "ls-files", "--stage", "-v")


def git_stops(checkout, *args):
    """Runs a command that stops half way, for a conflict."""
    with pytest.raises(AssertionError):
        git(checkout, *args)


def with_clashing_branch(checkout):
    git(checkout, "switch", "-qc", "side")
    commit(checkout, {"other.py": "side\n"})
    git(checkout, "switch", "-q", "main")
    commit(checkout, {"other.py": "main\n"})


def stop_in(checkout, *command):
    git_stops(checkout, *command)
    git(checkout, "checkout", "-q", "HEAD", "--", ".")  # only the operation itself is left


def hidden_edit(flag):
    def edit(checkout):
        git(checkout, "update-index", flag, "calc.py")
        before = (checkout / "calc.py").stat()
        (checkout / "calc.py").write_text("a * b\n")
        os.utime(checkout / "calc.py", ns=(before.st_atime_ns, before.st_mtime_ns))

    return edit


def edit_with_autostash(checkout):
    git(checkout, "config", "merge.autoStash", "true")
    write_files(checkout, {"calc.py": "mine\n"})


def apply_clashing_patch(checkout):
    (checkout.parent / "patch").write_text(git(checkout, "format-patch", "--stdout", "-1", "side") + "\n")
    git_stops(checkout, "am", checkout.parent / "patch")


OPERATIONS = {
    "rebase": lambda checkout: git_stops(checkout, "rebase", "--exec", "false", "HEAD~"),
    "merge": lambda checkout: stop_in(checkout, "merge", "side"),
    "cherry-pick": lambda checkout: git_stops(checkout, "cherry-pick", "side"),
    "revert": lambda checkout: git(checkout, "revert", "--no-commit", "HEAD"),
    "git am": apply_clashing_patch,
    "bisect": lambda checkout: git(checkout, "bisect", "start"),
}
MEANWHILE = {
    "an ignored file": (lambda checkout: write_files(checkout, {"NOTES.md": "mine"}), "`NOTES.md`"),
    "a folder in a file's place": (lambda at: write_files(at, {"NOTES.md/a.md": "mine"}), "`NOTES.md/a.md`"),
    "a file in a folder's place": (lambda checkout: write_files(checkout, {"out": "mine"}), "`out`"),
    "a link in a folder's place": (lambda checkout: (checkout / "out").symlink_to("lib"), "`out`"),
    "a broken link": (lambda checkout: (checkout / "NOTES.md").symlink_to("nowhere"), "`NOTES.md`"),
    "an edit to a file that goes": (lambda at: write_files(at, {"old/gone.py": "mine"}), "`old/gone.py`"),
    "a deletion": (lambda checkout: write_files(checkout, {"calc.py": None}), "`calc.py`"),
    "merge.autoStash": (edit_with_autostash, "`calc.py`"),
    "assume-unchanged": (hidden_edit("--assume-unchanged"), "`calc.py`"),
    "skip-worktree": (hidden_edit("--skip-worktree"), "`calc.py`"),
    "another branch": (lambda checkout: git(checkout, "switch", "-qc", "next"), "now on `next`"),
    "a detached HEAD": (lambda checkout: git(checkout, "switch", "-q", "--detach"), "now on a detached"),
    "a commit": (lambda checkout: commit(checkout, {"other.py": "mine"}), "has moved"),
    "a reset": (lambda checkout: git(checkout, "reset", "-q", "--hard", "HEAD~"), "has moved"),
    **{name: (start, name) for name, start in OPERATIONS.items()},
}


@BOTH_WAYS
@pytest.mark.parametrize("case", MEANWHILE)
async def test_nothing_of_the_users_is_touched_and_the_result_says_so(checkout, way, case):
    with_clashing_branch(checkout)
    deliver, (happen, cause) = await begin(checkout, way), MEANWHILE[case]
    happen(checkout)
    before = users_things(checkout)

    result = await deliver()

    assert users_things(checkout) == before
    assert (result.outcome, result.details.reason_code) == ("blocked", "checkout_refused")
    assert cause in result.reason
    assert (result.delivered, git(checkout, "show", f"{result.branch}:calc.py")) == ("branch", "a + b")


async def test_a_stopped_rebase_is_refused_before_any_spend_but_only_for_a_merge(checkout):
    with_clashing_branch(checkout)
    OPERATIONS["rebase"](checkout)

    with pytest.raises(Halt, match="middle of a rebase"):
        await begin(checkout, "merge")
    assert (await (await begin(checkout, "branch"))()).outcome == "verified"


async def test_a_merge_brings_no_commit_that_the_user_did_not_name(checkout):
    git(checkout, "switch", "-qc", "experiment")
    start = commit(checkout, {"other.py": "experiment"})
    git(checkout, "switch", "-q", "main")

    with pytest.raises(Halt, match="can't fast-forward"):
        await begin(checkout, "merge", revision=start, continues="earlier")
    assert (await (await begin(checkout, "merge", revision="experiment"))()).delivered == "merge"


@pytest.mark.parametrize(
    ("way", "lock"),
    [("merge", "index.lock"), ("merge", "refs/heads/main.lock"), ("files", "packed-refs.lock")],
)
async def test_a_write_that_git_fails_at_is_undone(checkout, way, lock):
    deliver = await begin(checkout, way)
    (checkout / ".git" / lock).touch()
    before = users_things(checkout)

    result = await deliver()

    assert (result.outcome, result.delivered, users_things(checkout)) == ("error", "branch", before)


async def test_work_that_the_checkout_cannot_take_is_kept_with_the_command_that_gets_it(checkout):
    deliver = await begin(checkout, "branch")
    git(checkout, "branch", "ralph/fix-abcdef/in-the-way")

    result = await deliver()

    assert (result.outcome, result.branch, result.delivered) == ("error", None, None)
    git(checkout, "branch", "-D", "ralph/fix-abcdef/in-the-way")
    subprocess.run(result.details.fix.partition("with: ")[2].split(), check=True)
    assert git(checkout, "show", "ralph/fix-abcdef:calc.py") == "a + b"


def clone(*flags):
    def make(origin):
        commit(origin, {"other.py": "newer\n"})
        git(origin, "config", "uploadpack.allowFilter", "true")
        git(origin.parent, "clone", "-q", *flags, origin.as_uri(), "clone")
        return origin.parent / "clone"

    return make


def after(*commands, at="."):
    def make(checkout):
        for command in commands:
            git(checkout, *command.split())
        return (checkout / at).resolve()

    return make


def with_failing_hooks(checkout):
    hooks = ("reference-transaction", "post-merge", "post-checkout", "post-index-change")
    write_files(checkout, {f".git/hooks/{name}": "#!/bin/sh\ntouch hooked; exit 1\n" for name in hooks})
    return checkout


KINDS = {
    "a linked worktree": after("worktree add -q ../linked", at="../linked"),
    "a submodule": after("submodule add -q ./ inner", at="inner"),
    "a detached HEAD": after("switch -q --detach"),
    "a branch named ralph": after("branch ralph"),
    "on a branch named ralph": after("switch -qc ralph"),
    "a tag named as the branch": after("tag main"),
    "sparse": after("sparse-checkout set old"),
    "a sparse index": after("sparse-checkout set --sparse-index lib"),
    "a split index": after("config core.splitIndex true", "update-index --split-index"),
    "merge options": after("config branch.main.mergeOptions --squash", "config merge.ff false"),
    "signatures": after("config merge.verifySignatures true"),
    "CRLF": after("config core.autocrlf true", "rm -rq .", "reset -q --hard"),
    "hooks": with_failing_hooks,
    "shallow": clone("--depth=1"),
    "without blobs": clone("--filter=blob:none"),
    "without trees": clone("--filter=tree:0"),
    "partial and sparse": clone("--filter=blob:none", "--sparse"),
    "shared objects": clone("--reference=checkout"),
    "a git folder elsewhere": clone("--separate-git-dir=elsewhere"),
}


@BOTH_WAYS
@pytest.mark.parametrize("kind", KINDS)
async def test_any_checkout_takes_the_work_and_keeps_other_edits(checkout, way, kind):
    checkout = KINDS[kind](checkout)
    write_files(checkout, {"other.py": "mine", "scratch.md": "mine"})
    assert load_config(checkout).boundaries.never_touch == ["vendor"]

    result = await (await begin(checkout, way))()

    assert (result.outcome, result.delivered) == ("verified", way), result.reason
    assert not (checkout / "hooked").exists()
    assert {(checkout / name).read_text() for name in ("other.py", "scratch.md")} == {"mine"}
    assert ((checkout / "calc.py").read_bytes() == b"a + b\r\n") == (kind == "CRLF")
    shown = set(git(checkout, "diff", "HEAD", "--name-only").split())
    if way == "merge":
        assert (git(checkout, "rev-parse", "HEAD"), shown) == (result.details.change.commit, {"other.py"})
    else:
        assert shown == {"other.py", "calc.py", "lib/far.py", "old/gone.py"}
        assert (checkout / "out/new.py").read_text() == "new\n"


@BOTH_WAYS
async def test_a_file_and_a_folder_may_swap(checkout, way):
    work = {"calc.py": None, "calc.py/inner": "inner", "old/gone.py": None, "old": "file"}

    result = await (await begin(checkout, way, work))()

    assert result.delivered == way, result.reason
    assert [(checkout / name).read_text() for name in ("calc.py/inner", "old")] == ["inner", "file"]


async def test_a_hooks_variables_do_not_turn_git_to_another_repository(checkout, tmp_path, monkeypatch):
    other = make_repo(tmp_path / "other", {"a": "a"})
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other / ".git/index"))

    assert (await (await begin(checkout, "merge"))()).delivered == "merge"
    assert (git(checkout, "status", "--porcelain"), git(other, "branch")) == ("", "* main")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (after("switch -q --orphan new"), "no commit yet"),
        (
            after("init -q --object-format=sha256 ../x", "-C ../x commit --allow-empty -m x", at="../x"),
            "SHA-256",
        ),
    ],
)
async def test_a_checkout_that_cannot_work_is_refused_before_any_spend(checkout, make, cause):
    with pytest.raises(InputError, match=cause):
        await begin(make(checkout), "branch")


def test_the_task_file_of_a_sparse_checkout_is_found(checkout):
    git(checkout, "sparse-checkout", "set", "--no-cone", "/lib")

    for named in (None, Path("PRD.md")):
        _, plan = read_work(checkout, load_config(checkout), file=named)
        assert (plan.file, plan.tasks[0].title) == ("PRD.md", "Fix")


def test_a_task_file_that_nobody_named_is_not_read_through_a_link(checkout, tmp_path):
    write_files(tmp_path, {"diary": "Private", "checkout/PRD.md": None})
    (checkout / "PRD.md").symlink_to("../diary")

    with pytest.raises(InputError, match="link out of the checkout"):
        read_work(checkout, load_config(checkout))


def as_user(checkout, **settings):
    for key, value in {"user.name": "A User", "user.email": "user@example.com", **settings}.items():
        git(checkout, "config", key, str(value))


async def test_a_merged_commit_has_the_users_identity_and_signature(checkout, tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    as_user(checkout, **{"gpg.format": "ssh", "user.signingKey": tmp_path / "key", "commit.gpgSign": "yes"})

    result = await (await begin(checkout, "merge"))()

    made = git(checkout, "cat-file", "commit", "HEAD")
    assert (made.count("A User <user@example.com>"), "SSH SIGNATURE" in made) == (2, True)
    assert git(checkout, "rev-parse", "HEAD", result.branch).split() == [result.details.change.commit] * 2


async def test_work_that_cannot_be_signed_is_not_merged_and_stays_on_its_branch(checkout):
    as_user(checkout, **{"gpg.program": "false", "commit.gpgSign": "true"})
    before = users_things(checkout)

    result = await (await begin(checkout, "merge"))()

    assert (result.outcome, result.delivered, users_things(checkout)) == ("error", "branch", before)
    assert git(checkout, "show", f"{result.branch}:calc.py") == "a + b"


@pytest.mark.parametrize("way", ["branch", "merge"])
async def test_sign_off_names_the_commits_author(checkout, way):
    commit(checkout, {".github/ralph.yml": "commits: {sign_off: true}"})
    as_user(checkout)

    result = await (await begin(checkout, way))()

    shown = git(checkout, "log", "-1", "--format=%an <%ae>%n%B", result.branch).splitlines()
    assert shown == ["A User <user@example.com>", "Fix", "", "Signed-off-by: A User <user@example.com>"]
