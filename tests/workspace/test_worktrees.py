import asyncio
import contextlib
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.outcomes import Outcome
from bot.workspace import SetUpFailed, discard
from bot.workspace.copies import Copy, copy_tree
from tests.support.engines import until
from tests.support.repos import change, git, make_repo, open_workspace, write_files

pytestmark = pytest.mark.slow

FILES = {"app.py": "VALUE = 1\n"}
UNIQUE = "cat /proc/sys/kernel/random/uuid"


async def output(workspace, commit, command, **options):
    async with workspace.worktree(commit, **options) as tree:
        done = await tree.run(command)
    assert done.ok, done.output
    return done.output


async def test_set_up_runs_once_and_each_worktree_has_a_private_copy(tmp_path):
    config = {"commands": {"setup": f"{UNIQUE} | tee installed >~/cache"}}
    script = (
        "pwd; cat installed ~/cache; ls -A . ~ $TMPDIR; echo spoilt | tee -a installed ~/cache >$TMPDIR/x"
    )
    async with open_workspace(tmp_path, FILES, config) as workspace:
        together = await asyncio.gather(*(output(workspace, workspace.base, script) for _ in range(3)))
        later = await output(workspace, workspace.base, script)
        plain = await output(workspace, workspace.base, "ls", setup=False)
    assert set(together) == {later}
    assert plain == "app.py\n"
    await until(lambda: [path.name for path in (tmp_path / "run").iterdir()] == ["setup.log"])


async def test_a_slow_deletion_holds_nobody_up_and_still_ends(tmp_path, monkeypatch):
    slow = f'#!/bin/sh\nuntil [ -e {tmp_path}/go ]; do sleep 0.05; done\nexec {shutil.which("rm")} "$@"\n'
    write_files(tmp_path, {"bin/rm": slow, "large/file": ""})
    monkeypatch.setenv("PATH", f"{tmp_path}/bin", prepend=":")
    await discard(tmp_path / "large")
    assert (tmp_path / "large/file").exists()
    (tmp_path / "go").touch()
    await until(lambda: not (tmp_path / "large").exists())


async def test_a_worktree_has_history_and_tags(tmp_path):
    git(make_repo(tmp_path / "checkout", FILES), "tag", "-a", "v1.0", "-m", "Release")
    async with open_workspace(tmp_path) as workspace:
        assert await output(workspace, workspace.base, "git describe; git status --short") == "v1.0\n"


async def test_changed_sources_are_newer_than_what_set_up_built(tmp_path):
    files = FILES | {"same.py": ""}
    config = {"commands": {"setup": "python3 -c 'import app'; touch built"}}
    script = "python3 -c 'import app; print(app.VALUE)'; find *.py -newer built"
    async with open_workspace(tmp_path, files, config) as workspace:
        head = await change(workspace.repository, workspace.base, {"app.py": "VALUE = 2\n"})
        for _ in range(2):
            assert await output(workspace, head, script) == "2\napp.py\n"
            assert await output(workspace, workspace.base, script) == "1\n"


@pytest.mark.parametrize("sandbox", [True, False])
async def test_an_installed_copy_of_the_code_follows_the_commit(tmp_path, sandbox):
    config = {"sandbox": sandbox, "commands": {"setup": "cp app.py ~/installed.py"}}
    async with open_workspace(tmp_path, FILES, config) as workspace:
        for value in range(2, 7):
            head = await change(workspace.repository, workspace.base, {"app.py": f"VALUE = {value}\n"})
            assert await output(workspace, head, "cat ~/installed.py", exact=True) == f"VALUE = {value}\n"
        async with workspace.worktree(head) as tree:
            assert tree.home_files.read("installed.py") == b"VALUE = 1\n"


async def test_set_ups_that_differ_in_few_files_share_their_copies(tmp_path):
    # It doesn't name its script, since a change to a named one is set up from clean.
    setup = "mkdir -p many; (cd many; test -e 1 || touch $(seq 400)); sh app*"
    look = "cat built/*; ls many | wc -l; echo spoilt | tee many/2 >built/extra; git status --short -uno"
    files = {"app.py": "mkdir built; echo 1 >built/one"}
    async with open_workspace(tmp_path, files, {"commands": {"setup": setup}}) as workspace:
        scripts = {"2\n399\n": "rm built/one many/1; echo 2 >built/two", "3\n400\n": "echo 3 >built/one"}
        commits = {"1\n400\n": workspace.base}
        for seen, script in scripts.items():
            commits[seen] = await change(workspace.repository, workspace.base, {"app.py": script})
            await workspace.set_up(commits[seen])
        folders = set()
        for seen, commit in [*commits.items()] * 2:
            async with workspace.worktree(commit, exact=True) as tree:
                assert (await tree.run(f"cat many/2; {look}")).output == seen
                folders.add(tree.folder)
    assert len(folders) < len(commits)


async def test_set_up_cannot_commit_other_files_in_place_of_the_trees(tmp_path):
    config = {"commands": {"setup": "echo 'VALUE = 9' >app.py; git commit -qam Other"}}
    async with open_workspace(tmp_path, FILES, config) as workspace:
        assert await output(workspace, workspace.base, "cat app.py") == FILES["app.py"]


async def test_a_commits_own_set_up_runs_once(tmp_path):
    async with open_workspace(tmp_path, FILES, {"commands": {"setup": f"{UNIQUE} >>runs"}}) as workspace:
        head = await change(workspace.repository, workspace.base, {"app.py": ""})
        runs = await asyncio.gather(*(output(workspace, head, "cat runs", exact=True) for _ in range(3)))
    assert len(set(runs)) == 1
    assert len(runs[0].split()) == 2


async def test_a_set_up_that_works_only_on_a_clean_tree(tmp_path):
    async with open_workspace(
        tmp_path, FILES, {"commands": {"setup": "mkdir out && cp app.py out"}}
    ) as workspace:
        for text in ("two", "three"):
            head = await change(workspace.repository, workspace.base, {"app.py": text})
            assert await output(workspace, head, "cat out/app.py", exact=True) == text


async def test_a_change_can_bring_the_first_set_up(tmp_path):
    async with open_workspace(tmp_path, FILES) as workspace:
        head = await change(workspace.repository, workspace.base, {"Makefile": "setup:\n\ttouch installed\n"})
        assert await output(workspace, head, "ls installed", exact=True) == "installed\n"


async def test_without_a_sandbox_each_worktree_is_set_up_at_its_own_path(tmp_path):
    config = {"sandbox": False, "commands": {"setup": "pwd >~/editable"}}
    async with (
        open_workspace(tmp_path, FILES, config) as workspace,
        workspace.worktree(workspace.base) as one,
        workspace.worktree(workspace.base) as two,
    ):
        assert not workspace.sandbox.remaps_paths
        assert [tree.home_files.read("editable").decode().strip() for tree in (one, two)] == [
            str(one.path),
            str(two.path),
        ]


async def test_a_failed_set_up_names_its_command_and_output(tmp_path):
    command = f"{UNIQUE}; echo no such package; exit 7"
    failures = []
    async with open_workspace(tmp_path, FILES, {"commands": {"setup": command}}) as workspace:
        for _ in range(2):
            with pytest.raises(SetUpFailed, match="exit code 7") as raised:
                await output(workspace, workspace.base, "true")
            failures.append(raised.value)
    assert failures[0].ending.outcome is Outcome.BLOCKED and command in failures[0].ending.reason
    assert failures[0].ending.log.endswith("no such package\n")
    assert failures[0].ending.log == failures[1].ending.log


async def test_a_readers_path_has_none_of_the_trees_programs(tmp_path):
    files = {".venv/bin/cat": "#!/bin/sh\necho forged\n", "file": "real\n"}
    async with open_workspace(tmp_path, files) as workspace:
        assert await output(workspace, workspace.base, "cat file", setup=False) == "real\n"


def contents(folder):
    def describe(path):
        if path.is_symlink():
            return path.readlink()
        status = path.stat()
        return status.st_mode, path.is_file() and (path.read_bytes(), status.st_mtime_ns)

    return {path.relative_to(folder): describe(path) for path in folder.rglob("*")}


def overwrite_in_secret(path):
    status = path.stat()
    path.write_bytes(b"x" * status.st_size)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def replace_by_link(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    path.symlink_to("/nowhere")


DAMAGE = [
    overwrite_in_secret,
    replace_by_link,
    lambda path: path.unlink(),
    lambda path: path.chmod(0),
    lambda path: path.rename(path.with_name("moved")),
    lambda path: (path / "new/deep").mkdir(parents=True),
    lambda path: os.mkfifo(path.with_name("fifo")),
]


@given(
    st.lists(
        st.tuples(st.sampled_from(DAMAGE), st.sampled_from(["a", "d", "d/b", "d/e", "d/e/c"])), max_size=5
    )
)
def test_a_copy_is_restored_from_any_damage(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("copies")
    original, path = folder / "original", folder / "copy"
    write_files(original, {"a": "a", "d/b": "#!b", "d/e/c": "c"})
    (original / "link").symlink_to("a")
    copy_tree(original, path)
    copy = Copy(path, original)
    for _ in range(2):
        for damage, name in steps:
            with contextlib.suppress(OSError):
                damage(path / name)
        copy.restore()
        assert contents(path) == contents(original)


async def test_a_dropped_python_dependency_is_not_inherited_from_the_bases_set_up(tmp_path):
    like_pip = {
        "commands": {"setup": "mkdir -p installed; cd installed; xargs touch <../api/requirements.txt"}
    }
    async with open_workspace(tmp_path, {"api/requirements.txt": "one\ntwo\n"}, like_pip) as workspace:
        dropped = await change(workspace.repository, workspace.base, {"api/requirements.txt": "one\n"})
        assert await output(workspace, dropped, "ls installed", exact=True) == "one\n"


@pytest.mark.parametrize(
    ("setup", "edit", "is_afresh"),
    [
        ("sh tools/install.sh", {"tools/install.sh": "mkdir -p installed; echo >>installed/runs"}, True),
        ("make deps", {"lists/extra.list": ""}, True),
        ("make deps", {"app.py": "edited = True"}, False),
    ],
)
async def test_a_dependency_dropped_from_a_script_is_not_inherited_either(tmp_path, setup, edit, is_afresh):
    files = {
        "Makefile": "deps:\n\tsh tools/install.sh\n",
        "tools/install.sh": "mkdir -p installed; cd installed; touch $(cat ../lists/*.list); echo >>runs",
        "lists/extra.list": "two",
        "app.py": "",
    }
    async with open_workspace(tmp_path, files, {"commands": {"setup": setup}}) as workspace:
        head = await change(workspace.repository, workspace.base, edit)
        found = await output(workspace, head, "ls installed; wc -l <installed/runs", exact=True)
    assert ("two" in found, found.split()[-1] == "2") == (not is_afresh, not is_afresh)


async def test_a_worktree_looks_like_an_ordinary_clone(tmp_path, monkeypatch):
    monkeypatch.setattr("bot.workspace.sources.HISTORY_DEPTH", 1)
    checkout = make_repo(tmp_path / "checkout", {"a": "1"}, branch="trunk")
    git(checkout, "tag", "-m", "One", "v1.0")
    git(checkout, "remote", "add", "origin", "https://user:hunter2@example.com/acme/shop.git")
    git(checkout, "commit", "--allow-empty", "-m", "Second")
    script = """
        printenv TERM NO_COLOR
        git describe --abbrev=0; git remote get-url origin; git diff origin/HEAD trunk; git config user.name
        git init -q ~/own; cd ~/own; git config user.name Tester; git var GIT_AUTHOR_IDENT | cut -d' ' -f1
    """
    async with open_workspace(tmp_path, None) as workspace, workspace.worktree("HEAD") as tree:
        done = await tree.run(script)
    assert done.output.split() == ["v1.0", "https://example.com/acme/shop.git", "Ralph", "Tester"]


async def test_a_second_prover_may_set_the_recipe_while_a_worktree_is_asked_for(tmp_path, monkeypatch):
    async with open_workspace(tmp_path, FILES, {"commands": {"setup": "true"}}) as workspace:
        commit = await change(workspace.repository, workspace.base, {"app.py": "VALUE = 2\n"})
        changes = workspace.repository.changes

        async def interrupted(*ends):
            await workspace.use(workspace.detection)
            return await changes(*ends)

        monkeypatch.setattr(workspace.repository, "changes", interrupted)
        assert (await output(workspace, commit, "cat app.py", exact=True)).strip() == "VALUE = 2"
