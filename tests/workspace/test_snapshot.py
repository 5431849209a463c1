import pytest

from bot.workspace import HostileTree
from tests.support.repos import change, commit, git, make_repo, open_workspace, write_files

pytestmark = pytest.mark.slow

FILES = {"app.py": "VALUE = 1\n", "old.txt": "old\n", ".gitignore": "*.log\n"}
FORMATTER = """#!/bin/sh
for file in $(git diff --cached --name-only); do
    if grep -q ' $' "$file"; then sed -i 's/ *$//' "$file"; changed=1; fi
    if grep -q FORBIDDEN "$file"; then echo "$file is rejected"; exit 1; fi
done
test -z "$changed"
"""


async def changed(workspace, tree):
    """Each changed path with its new content."""
    snapshot = await tree.snapshot()
    entries = await workspace.repository.changes(tree.commit, snapshot)
    return {entry.path: await workspace.repository.read(snapshot, entry.path) for entry in entries}


async def work(tmp_path, script, files=FILES, **config):
    async with (
        open_workspace(tmp_path, files, config) as workspace,
        workspace.worktree(workspace.base) as tree,
    ):
        done = await tree.run(f"set -e; {script}")
        assert done.ok, done.output
        return await changed(workspace, tree)


@pytest.mark.parametrize(
    "afterwards",
    [
        ":",
        "git add -A; git commit -qm Work",
        "git add -Af; git commit -qm Work; git switch -qc other",
        "git update-index --assume-unchanged app.py; echo new.txt >>.git/info/exclude; touch .git/index.lock",
        "rm -rf .git",
    ],
)
async def test_the_work_is_the_same_whatever_the_agent_did_with_git(tmp_path, afterwards):
    edit = "echo 'VALUE = 2' >app.py; rm old.txt; echo new >new.txt; echo fix >ignored.log"
    expected = {"app.py": b"VALUE = 2\n", "new.txt": b"new\n", "old.txt": None}
    assert await work(tmp_path, f"{edit}; {afterwards}") == expected


@pytest.mark.parametrize("sandbox", [True, False])
async def test_leftovers_stay_out_with_no_gitignore(tmp_path, sandbox):
    left = [
        *("__pycache__/app.pyc", "app.egg-info/PKG-INFO", "web/node_modules/a/index.js", ".pytest_cache/v"),
        *(
            ".venv/bin/x",
            "my env/pyvenv.cfg",
            "my env/lib/a.py",
            "cache/CACHEDIR.TAG",
            "cache/a",
            ".coverage",
        ),
        *("crate/target/debug/a", "generated/more.py"),
    ]
    kept = ["fixtures/node_modules/b.js", "src/target/mod.rs"]
    script = "; ".join(f'mkdir -p "$(dirname "{path}")"; touch "{path}"' for path in left + kept)
    files = {"app.py": "", "crate/Cargo.toml": "", "fixtures/node_modules/a.js": "", "lock": "as committed"}
    setup = "mkdir generated; touch generated/schema.py; echo rewritten >lock"
    assert list(await work(tmp_path, script, files, commands={"setup": setup}, sandbox=sandbox)) == kept


async def test_ignored_files_are_named_unless_set_up_or_a_tool_made_them(tmp_path):
    files = FILES | {".gitignore": "*.log\nlocal/\nmade/\n__pycache__\n"}
    config = {"commands": {"setup": "mkdir made; touch made/a setup.log"}}
    async with open_workspace(tmp_path, files, config) as workspace, workspace.worktree("HEAD") as tree:
        await tree.run("mkdir local new __pycache__; touch local/a made/b new/a 'new/a b.log' __pycache__/a")
        assert list(await changed(workspace, tree)) == ["new/a"]
    assert tree.ignored_left_out == ["local/", "new/a b.log"]


async def test_later_snapshots_see_every_edit(tmp_path):
    async with open_workspace(tmp_path, FILES) as workspace, workspace.worktree(workspace.base) as tree:
        assert await tree.snapshot() == await workspace.repository.tree_of(workspace.base)
        for value in (2, 3):
            await tree.run(f"echo 'VALUE = {value}' >app.py")
            assert await changed(workspace, tree) == {"app.py": b"VALUE = %d\n" % value}
        await tree.run("git checkout -q app.py; chmod +x old.txt; ln -s /etc/passwd link")
        assert await changed(workspace, tree) == {"link": b"/etc/passwd", "old.txt": b"old\n"}


async def test_a_nested_repository_is_taken_as_files(tmp_path):
    script = """
        git init -q made; echo a >made/a; git init -q made/inner; echo b >made/inner/b
        git -C made/inner add b; git -C made/inner commit -qm Inner
    """
    assert await work(tmp_path, script) == {"made/a": b"a\n", "made/inner/b": b"b\n"}


async def test_nothing_that_the_agent_configures_runs_outside(tmp_path):
    marker = tmp_path / "ran"
    script = f"""
        echo '* filter=x' >.gitattributes
        git config filter.x.clean 'touch {marker}; cat'; git config core.fsmonitor 'touch {marker}'
    """
    assert list(await work(tmp_path, script)) == [".gitattributes"]
    assert not marker.exists()


@pytest.mark.parametrize("installed", ["by set-up", "by convention", "by hand", "by config"])
async def test_what_the_pre_commit_hook_reformats_is_taken(tmp_path, installed):
    path = {"by convention": ".githooks", "by hand": ".git/hooks"}.get(installed, "hooks")
    checkout = make_repo(tmp_path / "checkout", FILES)
    commit(checkout, {f"{path}/pre-commit": FORMATTER})
    if installed == "by config":
        git(checkout, "config", "core.hooksPath", path)
    config = {"commands": {"setup": "git config core.hooksPath hooks"}} if installed == "by set-up" else {}
    async with (
        open_workspace(tmp_path, config=config) as workspace,
        workspace.worktree(workspace.base) as tree,
    ):
        await tree.run("echo 'VALUE = 2   ' >app.py")
        assert await changed(workspace, tree) == {"app.py": b"VALUE = 2\n"}
        assert tree.hook_failure is None

        await tree.run("echo FORBIDDEN >app.py")
        assert await changed(workspace, tree) == {"app.py": b"FORBIDDEN\n"}
        assert tree.hook_failure == "app.py is rejected\n"


@pytest.mark.parametrize(
    ("meddling", "named"),
    [
        (":", []),
        ("rm -rf library", []),
        (
            "echo edited >library/lib.txt; mkdir library/__pycache__; touch library/__pycache__/a",
            ["library/lib.txt"],
        ),
        ("git -C library commit -q --allow-empty -m Moved", ["library"]),
        ("git -c protocol.file.allow=always submodule add -q $PWD/library second", ["second"]),
    ],
)
async def test_submodules_have_their_files_and_never_change(tmp_path, meddling, named):
    library, checkout = (
        make_repo(tmp_path / "library", {"lib.txt": "lib"}),
        make_repo(tmp_path / "checkout", FILES),
    )
    git(checkout, "submodule", "add", "-q", library, "library")
    commit(checkout, {})
    async with open_workspace(tmp_path, None) as workspace, workspace.worktree(workspace.base) as tree:
        assert (await tree.run(f"cp library/lib.txt copy && {meddling}")).ok
        assert await changed(workspace, tree) == {"copy": b"lib"}
        assert tree.submodules_left_out == named


async def test_untouched_files_keep_their_bytes(tmp_path):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 5\n"
    checkout = make_repo(tmp_path / "checkout", {"dos.txt": "a\r\n", "run.bat": "b\n", "model.bin": pointer})
    write_files(checkout, {".gitattributes": "*.txt text\n*.bat eol=crlf\n*.bin filter=lfs -text\n"})
    git(checkout, "add", ".gitattributes")
    git(checkout, "commit", "-qm", "Add attributes")
    assert await work(tmp_path, "touch *; printf 'c\\r\\n' >new.txt", files=None) == {"new.txt": b"c\n"}


async def test_a_name_that_github_cannot_hold_is_refused(tmp_path):
    with pytest.raises(HostileTree, match="not valid UTF-8"):
        await work(tmp_path, "touch $'caf\\xe9'")


@pytest.mark.parametrize("damage", [":", "rm -rf .git", "touch .git/index.lock"])
async def test_reset_to(tmp_path, damage):
    config = {"commands": {"setup": "touch installed"}}
    async with (
        open_workspace(tmp_path, FILES, config) as workspace,
        workspace.worktree(workspace.base) as tree,
    ):
        target = await change(
            workspace.repository, workspace.base, {"app.py": "VALUE = 5\n", "old.txt": None}
        )
        await tree.run(f"echo junk >app.py; touch stray; mkdir __pycache__; {damage}")

        await tree.reset_to(target)

        assert (await tree.run("ls; git rev-parse HEAD")).output.split() == ["app.py", "installed", target]
        assert await tree.snapshot() == await workspace.repository.tree_of(target)
