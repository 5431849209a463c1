import asyncio
import base64
import subprocess

import pytest

from bot.demo.github import SpecialFile


async def git(folder, *arguments):
    done = await asyncio.to_thread(
        subprocess.run, ["git", *arguments], cwd=folder, capture_output=True, text=True
    )
    return done.stdout.strip() if done.returncode == 0 else None


def remote(repo, token):
    return repo.html_url.replace("://", f"://x-access-token:{token}@") + ".git"


async def commit(api, parent, files, **fields):
    entries = [
        {"path": path, "mode": "100644", "type": "blob", "content": text} for path, text in files.items()
    ]
    tree = await api("POST ~/git/trees", {"base_tree": parent, "tree": entries})
    return await api(
        "POST ~/git/commits", {"message": "Fix", "tree": tree["sha"], "parents": [parent], **fields}
    )


async def test_cloning_needs_a_token_and_pushing_is_refused(shop, api, tmp_path):
    assert await git(tmp_path, "clone", shop.html_url, "anonymous") is None
    assert await git(tmp_path, "clone", remote(shop, "ghs_wrong"), "wrong") is None
    await git(tmp_path, "clone", "--depth=1", remote(shop, api.token), "clone")
    assert await git(tmp_path / "clone", "rev-parse", "HEAD") == shop.head()
    assert await git(tmp_path / "clone", "push", "origin", "HEAD:refs/heads/new") is None


async def test_a_tree_has_the_hash_that_git_gives_the_same_files(shop, api, tmp_path):
    await git(tmp_path, "clone", remote(shop, api.token), "clone")
    clone = tmp_path / "clone"
    (clone / "docs/guide.md").unlink()
    (clone / "説明 #1.bin").write_bytes(b"\0\xff")
    (clone / "説明 #1.bin").chmod(0o755)
    (clone / "link").symlink_to("cart.py")
    await git(clone, "add", "--all")

    blob = await api(
        "POST ~/git/blobs", {"content": base64.b64encode(b"\0\xff").decode(), "encoding": "base64"}
    )
    entries = [
        {"path": "docs/guide.md", "mode": "100644", "sha": None},
        {"path": "説明 #1.bin", "mode": "100755", "sha": blob["sha"]},
        {"path": "link", "mode": "120000", "content": "cart.py"},
    ]
    tree = await api("POST ~/git/trees", {"base_tree": shop.head(), "tree": entries})

    assert tree["sha"] == await git(clone, "write-tree")
    assert base64.b64decode((await api(f"GET ~/git/blobs/{blob['sha']}"))["content"]) == b"\0\xff"


@pytest.mark.parametrize(
    "entry",
    [
        {"path": "missing", "sha": None},
        {"path": "new", "sha": "1" * 40},
        {"path": ".git/config", "content": ""},
        {"path": "new"},
    ],
)
async def test_a_bad_tree_entry_is_refused(shop, api, entry):
    await api(
        "POST ~/git/trees", {"base_tree": shop.head(), "tree": [{"mode": "100644", **entry}]}, status=422
    )


async def test_refs_move_only_forward_unless_forced(shop, api):
    one, other = [await commit(api, shop.head(), {"cart.py": text}) for text in ("one", "other")]
    await api("POST ~/git/refs", {"ref": "refs/heads/fix/a#1", "sha": one["sha"]})

    again = await api("POST ~/git/refs", {"ref": "refs/heads/fix/a#1", "sha": one["sha"]}, status=422)
    sideways = await api("PATCH ~/git/refs/heads/fix/a%231", {"sha": other["sha"]}, status=422)
    await api("POST ~/git/refs", {"ref": "refs/heads/fix", "sha": one["sha"]}, status=422)
    await api("PATCH ~/git/refs/heads/fix/a%231", {"sha": other["sha"], "force": True})

    assert (again["message"], sideways["message"]) == (
        "Reference already exists",
        "Update is not a fast forward",
    )
    assert (await api("GET ~/git/ref/heads/fix/a%231"))["object"]["sha"] == other["sha"]
    await api("DELETE ~/git/refs/heads/fix/a%231")
    assert list(shop.branches) == ["main"]


async def test_only_commits_without_an_author_are_signed_and_pass_a_ruleset(shop, api):
    shop.add_rule("required_signatures", "fix*")
    signed = await commit(api, shop.head(), {"a": "a"})
    unsigned = await commit(api, shop.head(), {"a": "a"}, author={"name": "A", "email": "a@example.com"})

    refused = await api("POST ~/git/refs", {"ref": "refs/heads/fix", "sha": unsigned["sha"]}, status=422)
    await api("POST ~/git/refs", {"ref": "refs/heads/fix", "sha": signed["sha"]})

    assert "verified signatures" in refused["message"]
    assert signed["verification"]["verified"]
    assert [rule["type"] for rule in await api("GET ~/rules/branches/fixes/later")] == ["required_signatures"]


async def test_the_app_can_neither_change_a_workflow_nor_branch_from_an_outdated_one(shop, api):
    entry = {"path": ".github/workflows/new.yml", "mode": "100644", "content": "on: push"}
    await api("POST ~/git/trees", {"base_tree": shop.head(), "tree": [entry]}, status=403)
    lagging = await commit(api, shop.head(), {"cart.py": "fixed"})
    shop.push("main", {".github/workflows/work.yml": "on: push"})
    refused = await api("POST ~/git/refs", {"ref": "refs/heads/fix", "sha": lagging["sha"]}, status=403)
    assert refused["message"] == "Resource not accessible by integration"


async def test_contents_and_comparisons_come_from_git(shop, api):
    base = shop.head()
    shop.push("fix", {"cart.py": "one\n2\nthree\n", "run": SpecialFile("#!/bin/sh\n"), "docs/guide.md": None})
    shop.push("main", {"big": "x" * (2**20 + 1)})

    compared = await api("GET ~/compare/main...fix")

    assert (compared["status"], compared["merge_base_commit"]["sha"]) == ("diverged", base)
    assert base64.b64decode((await api("GET ~/contents/cart.py?ref=fix"))["content"]) == b"one\n2\nthree\n"
    assert (await api("GET ~/contents/big"))["encoding"] == "none"
    assert [entry["path"] for entry in await api("GET ~/contents/docs")] == ["docs/guide.md"]
    await api("GET ~/contents/docs/guide.md?ref=fix", status=404)


@pytest.mark.parametrize(
    ("kind", "parameters", "complaint"),
    [
        ("creation", {}, "creations being restricted"),
        ("branch_name_pattern", {"operator": "starts_with", "pattern": "feature/"}, "Branch name must match"),
        ("commit_message_pattern", {"operator": "regex", "pattern": "^fix:"}, "Commit message must match"),
    ],
)
async def test_a_ruleset_forbids_a_branch(shop, api, kind, parameters, complaint):
    sha = shop.push("draft", {"cart.py": "fixed"})
    shop.add_rule(kind, "ralph/*", **parameters)

    refused = await api("POST ~/git/refs", {"ref": "refs/heads/ralph/issue-1", "sha": sha}, status=422)
    await api("POST ~/git/refs", {"ref": "refs/ralph/work", "sha": sha})

    assert complaint in refused["message"]
    assert [rule["type"] for rule in await api("GET ~/rules/branches/ralph/issue-1")] == [kind]
