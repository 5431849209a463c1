import asyncio
import base64
import os
import subprocess

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.core.changes import Entry
from bot.core.errors import InputError
from bot.workspace import GitError, HostileTree, Repository, TooLarge, sources
from bot.workspace.repository import EMPTY_TREE
from bot.workspace.sources import without_login
from tests.support.repos import change, commit, git, make_repo


@pytest.fixture
def checkout(tmp_path):
    return make_repo(tmp_path / "checkout", {"a.txt": "one\n", "src/b.txt": "two\n"})


@pytest.fixture
async def repository(checkout, tmp_path):
    return await Repository.from_checkout(checkout, tmp_path / "trusted")


def stamps(folder):
    return {path: path.lstat().st_ctime_ns for path in folder.rglob("*")}


async def test_a_checkout_is_only_read_and_only_its_head_is_taken(checkout, tmp_path):
    git(checkout, "switch", "-qc", "private")
    private = commit(checkout, {"notes": "not for agents"})
    git(checkout, "switch", "-q", "main")
    (checkout / "a.txt").write_text("uncommitted")
    before = stamps(checkout)

    repository = await Repository.from_checkout(checkout / "src", tmp_path / "trusted")

    assert await repository.read("HEAD", "a.txt") == b"one\n"
    assert not await repository.has(private)
    assert await repository.take("private") == private
    assert stamps(checkout) == before


@pytest.mark.parametrize("kind", ["shallow", "partial", "linked", "detached"])
async def test_unusual_checkouts(checkout, tmp_path, kind):
    head, other = commit(checkout, {"a.txt": "new\n"}), tmp_path / "other"
    git(checkout, "config", "uploadpack.allowFilter", "true")
    if kind in ("shallow", "partial"):
        flag = "--depth=1" if kind == "shallow" else "--filter=blob:none"
        git(tmp_path, "clone", "-q", flag, f"file://{checkout}", other)
    else:
        git(
            checkout,
            "worktree",
            "add",
            "-q",
            *(["--detach"] if kind == "detached" else ["-b", "修正#1"]),
            other,
        )
    before = stamps(other)

    repository = await Repository.from_checkout(other, tmp_path / "trusted")

    assert await repository.resolve("HEAD") == head
    assert await repository.read(head, "a.txt") == b"new\n"
    assert stamps(other) == before


async def test_what_is_no_checkout_gets_an_explanation(checkout, tmp_path):
    (tmp_path / "plain").mkdir()
    with pytest.raises(InputError, match="git init"):
        await Repository.from_checkout(tmp_path / "plain", tmp_path / "one")
    git(tmp_path / "plain", "init", "-q")
    with pytest.raises(InputError, match="no commit yet"):
        await Repository.from_checkout(tmp_path / "plain", tmp_path / "two")
    with pytest.raises(InputError, match="no branch or commit `develop`"):
        await Repository.from_checkout(checkout, tmp_path / "three", "develop")


async def test_the_users_git_config_is_not_read(repository, tmp_path, monkeypatch):
    (tmp_path / "config").write_text("[commit]\ngpgSign = true\n[user]\nname = Someone\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_DIR", str(tmp_path))
    assert "Someone" not in await repository.git("config", "--list")


async def test_reading(repository):
    assert await repository.read("HEAD", "missing") is None
    assert await repository.read("HEAD", "src") is None
    with pytest.raises(TooLarge, match=r"a\.txt"):
        await repository.read("HEAD", "a.txt", limit=3)
    files = await repository.files("HEAD")
    assert [(file.path, file.mode, file.size) for file in files] == [
        ("a.txt", "100644", 4),
        ("src/b.txt", "100644", 4),
    ]
    assert [blob async for _, blob in repository.blobs(file.sha for file in files)] == [b"one\n", b"two\n"]
    assert [chunk async for chunk in repository.stream(files[0].sha)] == [b"one\n"]


PATHS = st.sampled_from(["a", "a/b", "a/b/c", "d e", 'q"é', "-x", "n\nl", "src/b.txt", "src", "*"])
TREES = st.dictionaries(PATHS, st.tuples(st.sampled_from(["100644", "100755", "120000"]), st.booleans()))


@settings(max_examples=15)
@given(TREES, TREES)
def test_changes_applied_to_the_base_give_the_head(tmp_path_factory, before, after):
    async def check():
        repository = Repository(tmp_path_factory.mktemp("trees"))
        blobs = [(await repository.store("blob", content)).sha for content in (b"", b"\xff\r\n")]
        base, head = [
            await repository.tree_with(
                EMPTY_TREE,
                [Entry(path=path, mode=mode, sha=blobs[which]) for path, (mode, which) in tree.items()],
            )
            for tree in (before, after)
        ]
        assert await repository.tree_with(base, await repository.changes(base, head)) == head

    asyncio.run(check())


async def test_a_diff_ignores_attributes_and_is_bounded(repository):
    head = await change(repository, "HEAD", {".gitattributes": "* -diff\n", "a.txt": "hidden\0\n" * 1000})
    patch = await repository.diff("HEAD", head, 500)
    assert "+hidden" in patch
    assert patch.endswith("[the diff is cut at 500 bytes]\n")
    assert len(patch) < 550


async def test_restore_puts_files_back_and_removes_added_ones(repository):
    head = await change(repository, "HEAD", {"a.txt": "changed", "new.txt": "new", "src/b.txt": None})
    restored = await repository.restore(head, "HEAD", ["new.txt", "src/b.txt"])
    assert [entry.path for entry in await repository.changes("HEAD", restored)] == ["a.txt"]
    assert await repository.is_ancestor(head, restored)
    assert not await repository.is_ancestor(restored, head)


async def test_merge(repository):
    ours = await change(repository, "HEAD", {"a.txt": "ours\n"})
    clean = await repository.merge(ours, await change(repository, "HEAD", {"c.txt": "three\n"}))
    assert clean.conflicts == []
    assert await repository.read(clean.tree, "c.txt") == b"three\n"

    clash = await repository.merge(ours, await change(repository, "HEAD", {"a.txt": "theirs\n"}))
    assert clash.conflicts == ["a.txt"]
    assert b"ours\n=======\ntheirs\n" in await repository.read(clash.tree, "a.txt")


async def test_bundles_travel_and_git_reads_them(repository, checkout, tmp_path):
    base = await repository.resolve("HEAD")
    head = await change(repository, base, {"a.txt": "work\n"})
    heads = {"refs/work/done": head, "refs/work/untouched": base}
    await repository.bundle(heads, [base], tmp_path / "bundle")

    other = await Repository.from_checkout(checkout, tmp_path / "other")
    assert await other.unbundle(tmp_path / "bundle") == heads
    assert await other.read(head, "a.txt") == b"work\n"
    git(checkout, "fetch", "-q", tmp_path / "bundle", "refs/work/done:refs/heads/done")
    assert git(checkout, "show", "done:a.txt") == "work"

    await repository.bundle([base], [base], tmp_path / "empty")
    assert list((await other.unbundle(tmp_path / "empty")).values()) == [base]


async def crafted(repository, name, mode=b"100644", sha=None):
    sha = sha or (await repository.store("blob", b"content")).sha
    raw = mode + b" " + name + b"\0" + bytes.fromhex(sha)
    tree = await repository.git("hash-object", "-t", "tree", "-w", "--literally", "--stdin", stdin=raw)
    return await repository.commit(tree, [await repository.resolve("HEAD")], "Crafted")


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ({"name": b".Git"}, r"can't check out a path such as \.Git"),
        ({"name": b"caf\xe9"}, r"caf\\xe9 is not valid UTF-8"),
        ({"name": b"void", "mode": b"40000", "sha": EMPTY_TREE}, "void is an empty folder"),
    ],
)
async def test_hostile_trees_are_refused(repository, entry, reason):
    with pytest.raises(HostileTree, match=reason):
        await repository.changes("HEAD", await crafted(repository, **entry))


async def test_hostile_bundles_leave_nothing_behind(repository, checkout, tmp_path):
    head = await crafted(repository, b".git")
    await repository.bundle([head], ["HEAD"], tmp_path / "bundle")
    (tmp_path / "link").symlink_to(tmp_path / "bundle")
    (tmp_path / "text").write_text("not a bundle\n\n")
    other = await Repository.from_checkout(checkout, tmp_path / "other")

    for name, reason in (
        ("bundle", "hasDotgit"),
        ("link", "not a regular file"),
        ("text", "not a git bundle"),
    ):
        with pytest.raises(HostileTree, match=reason):
            await other.unbundle(tmp_path / name)
    assert not await other.has(head)


@pytest.fixture
async def remote(checkout, aiohttp_server):
    """Git's own HTTP server program, behind a check of the token."""

    async def serve(request):
        if (
            request.headers.get("Authorization")
            != "Basic " + base64.b64encode(b"x-access-token:right").decode()
        ):
            return web.Response(status=401, headers={"WWW-Authenticate": "Basic"})
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(checkout.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "PATH_INFO": request.path,
            "QUERY_STRING": request.query_string,
            "REQUEST_METHOD": request.method,
            "CONTENT_TYPE": request.content_type,
        }
        done = subprocess.run(
            ["git", "http-backend"], env=variables, input=await request.read(), capture_output=True
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        return web.Response(body=body, headers=dict(line.split(": ") for line in head.decode().splitlines()))

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", serve)
    return str((await aiohttp_server(app)).make_url("/checkout"))


async def test_fetch_gets_enough_history_to_merge(checkout, remote, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "HISTORY_DEPTH", 2)
    git(checkout, "branch", "side")
    ours = [commit(checkout, {"a.txt": str(number)}) for number in range(4)][-1]
    git(checkout, "switch", "-q", "side")
    theirs = commit(checkout, {"c.txt": "three"})

    repository = await Repository.fetch(remote, [ours, theirs], "right", tmp_path / "trusted")

    assert (await repository.merge(ours, theirs)).conflicts == []
    stored = b"".join(path.read_bytes() for path in repository.folder.rglob("*") if path.is_file())
    assert base64.b64encode(b"x-access-token:right") not in stored
    assert b"right" not in stored


async def test_fetch_with_a_wrong_token_fails_without_a_prompt(remote, tmp_path):
    with pytest.raises(GitError, match="contents: read"):
        await Repository.fetch(remote, ["main"], "wrong", tmp_path / "trusted")


async def test_fetch_takes_the_submodules_that_it_can_read(checkout, remote, tmp_path):
    library = make_repo(tmp_path / "library", {"lib.txt": "lib"})
    git(checkout, "submodule", "add", "-q", "../library", "library")
    head = commit(checkout, {})
    repository = await Repository.fetch(remote, [head], "right", tmp_path / "trusted")
    assert await repository.read(git(library, "rev-parse", "HEAD"), "lib.txt") == b"lib"


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("../library.git", "https://git.example/org/library.git"),
        ("git@git.example:other/library.git", "https://git.example/other/library.git"),
        ("https://elsewhere.example/org/library", None),
        ("/home/someone/private", None),
        ("ext::sh -c id", None),
        ("https://[broken", None),
    ],
)
def test_submodules_come_only_from_the_same_server(url, expected):
    assert sources.submodule_url("https://git.example/org/app.git", url) == expected


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://token@example.com/a/b.git", "https://example.com/a/b.git"),
        ("https://me:p@ss/word@example.com/a/b?key=1", "https://example.com/a/b"),
        ("git@example.com:a/b.git", "git@example.com:a/b.git"),
        ("ssh://git:word@example.com/a/b", "ssh://example.com/a/b"),
        ("ext::helper --token 1", ""),
    ],
)
def test_the_origin_of_a_worktree_holds_no_credential(url, shown):
    assert without_login(url) == shown


async def test_a_fetch_reaches_the_last_tag_and_notes_the_default_branch(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "HISTORY_DEPTH", 1)
    origin = make_repo(tmp_path / "origin", {"a": "1"}, branch="trunk")
    git(origin, "tag", "-m", "One", "v1.0")
    head = commit(origin, {"a": "2"}, "Second")
    repository = await Repository.fetch(origin.as_uri(), [head], None, tmp_path / "trusted")
    assert (await repository.git("describe")).startswith("v1.0-1-")
    assert (repository.folder / sources.ORIGIN).read_text() == f"{origin.as_uri()}\ntrunk"
