"""A bare git repository. Calls block, which makes each API request atomic."""

import hashlib
import os
import subprocess
import tempfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bot.demo.github.common import Json, timestamp

NO_OBJECT = "0" * 40
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


class BareGitError(Exception):
    pass


@dataclass(frozen=True)
class SpecialFile:
    """Content with a mode other than a plain file's. A submodule's content is its commit."""

    content: str | bytes
    mode: str = "100755"


Files = Mapping[str, str | bytes | SpecialFile | None]


@dataclass(frozen=True)
class StoredEntry:
    mode: str
    type: str
    sha: str
    size: int | None
    path: str


@dataclass(frozen=True)
class Commit:
    sha: str
    tree: str
    parents: list[str]
    author: Json
    committer: Json
    message: str


class BareGit:
    def __init__(self, path: Path, default_branch: str) -> None:
        self.path = path
        self.environment = {
            "PATH": os.environ["PATH"],
            "GIT_DIR": str(path),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_LITERAL_PATHSPECS": "1",
            # The formats that GitHub has, which are no longer the defaults from git 3.0.
            "GIT_DEFAULT_HASH": "sha1",
            "GIT_DEFAULT_REF_FORMAT": "files",
        }
        self.refs: dict[str, str] = {}
        self._commits: dict[str, Commit] = {}
        self._trees: dict[str, dict[str, StoredEntry]] = {}
        self._blobs: dict[str, bytes] = {}
        self._about_ids = cache(self.text)
        """For questions that name commits by their ids, whose answers never change."""
        path.mkdir(parents=True)
        self.run("init", "--bare", "--template=", f"--initial-branch={default_branch}")

    def run(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        done = subprocess.run(
            ["git", *arguments],
            input=stdin,
            capture_output=True,
            cwd=self.path,
            env={**self.environment, **(env or {})},
        )
        if done.returncode:
            raise BareGitError(done.stderr.decode(errors="replace").strip())
        return done.stdout

    def text(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.run(*arguments, stdin=stdin, env=env).decode(errors="replace").removesuffix("\n")

    def try_text(self, *arguments: str) -> str | None:
        """Run a command whose failure means "no"."""
        try:
            return self.text(*arguments)
        except BareGitError:
            return None

    def _try_about_ids(self, *arguments: str) -> str | None:
        """A failure is not kept, since a missing commit may yet arrive."""
        with suppress(BareGitError):
            return self._about_ids(*arguments)
        return None

    def resolve(self, name: str, kind: str = "commit") -> str | None:
        for ref in (name, f"refs/{name}", f"refs/heads/{name}", f"refs/tags/{name}"):
            name = self.refs.get(ref, name)
        if name in self._commits and kind == "commit":
            return name
        return self.try_text("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{{kind}}}")

    def kind(self, sha: str) -> str | None:
        is_full = len(sha) == len(NO_OBJECT) and sha.isalnum()
        return "commit" if sha in self._commits else self.try_text("cat-file", "-t", sha) if is_full else None

    def set_ref(self, ref: str, sha: str | None) -> None:
        if sha is None:
            self.run("update-ref", "-d", ref)
            del self.refs[ref]
        else:
            self.run("update-ref", ref, sha)
            self.refs[ref] = sha

    def copy_ref(self, source: "BareGit", theirs: str, ours: str) -> None:
        self.run("fetch", "--quiet", str(source.path), theirs)
        self.set_ref(ours, source.refs[theirs])

    def blob(self, sha: str) -> bytes:
        if sha not in self._blobs:
            self._blobs[sha] = self.run("cat-file", "blob", sha)
        return self._blobs[sha]

    def entries(self, tree: str) -> dict[str, StoredEntry]:
        """Every file and folder under a tree, by path."""
        if tree not in self._trees:
            found = {}
            for line in self.text("ls-tree", "-r", "-t", "-l", "-z", tree).split("\0")[:-1]:
                details, path = line.split("\t", 1)
                mode, kind, sha, size = details.split()
                found[path] = StoredEntry(mode, kind, sha, int(size) if size.isdigit() else None, path)
            self._trees[tree] = found
        return self._trees[tree]

    def entries_at(self, commit: str) -> dict[str, StoredEntry]:
        return self.entries(self.commit(commit).tree)

    def commit(self, sha: str) -> Commit:
        if sha not in self._commits:
            layout = "%x00".join(["%T", "%P", "%an", "%ae", "%at", "%cn", "%ce", "%ct", "%B"])
            tree, parents, *people, message = self.text("log", "-1", f"--format={layout}", sha).split("\0")
            author, committer = (
                {"name": name, "email": email, "date": timestamp(int(seconds))}
                for name, email, seconds in (people[:3], people[3:])
            )
            self._commits[sha] = Commit(sha, tree, parents.split(), author, committer, message.rstrip("\n"))
        return self._commits[sha]

    def write_blob(self, content: str | bytes) -> str:
        """Writes a loose object itself: a git process for each file of a large change takes minutes."""
        data = content.encode() if isinstance(content, str) else content
        whole = b"blob %d\0%b" % (len(data), data)
        sha = hashlib.sha1(whole).hexdigest()
        if not (loose := self.path / "objects" / sha[:2] / sha[2:]).exists():
            loose.parent.mkdir(exist_ok=True)
            loose.write_bytes(zlib.compress(whole, 1))
        return sha

    def write_tree(self, base: str | None, changes: Iterable[tuple[str, str, str | None]]) -> str:
        """Apply (path, mode, sha) to a tree; a sha of None deletes."""
        lines = "".join(f"{mode if sha else 0} {sha or NO_OBJECT}\t{path}\0" for path, mode, sha in changes)
        with tempfile.TemporaryDirectory() as folder:
            env = {"GIT_INDEX_FILE": f"{folder}/index"}
            if base:
                self.run("read-tree", base, env=env)
            self.run("update-index", "-z", "--index-info", stdin=lines.encode(), env=env)
            return self.text("write-tree", env=env)

    def write_files(self, base: str | None, files: Files) -> str:
        changes: list[tuple[str, str, str | None]] = []
        for path, value in files.items():
            if value is None:
                changes.append((path, "0", None))
                continue
            file = value if isinstance(value, SpecialFile) else SpecialFile(value, "100644")
            sha = str(file.content) if file.mode == "160000" else self.write_blob(file.content)
            changes.append((path, file.mode, sha))
        return self.write_tree(base, changes)

    def write_commit(
        self, tree: str, parents: Sequence[str], message: str, author: Json, committer: Json
    ) -> str:
        env = {
            f"GIT_{role}_{key.upper()}": value
            for role, person in (("AUTHOR", author), ("COMMITTER", committer))
            for key, value in person.items()
        }
        options = [word for parent in parents for word in ("-p", parent)]
        return self.commit(self.text("commit-tree", tree, *options, stdin=message.encode(), env=env)).sha

    def merge_base(self, one: str, other: str) -> str | None:
        return self._try_about_ids("merge-base", one, other)

    def commits_between(self, base: str | None, head: str) -> list[Commit]:
        """Commits of `head` that `base` lacks, oldest first."""
        shas = self._about_ids("rev-list", "--reverse", "--topo-order", head, *([f"^{base}"] if base else []))
        return [self.commit(sha) for sha in shas.split()]

    def merged_tree(self, one: str, other: str) -> str | None:
        """The tree of a merge, or None when it conflicts."""
        return self._try_about_ids("merge-tree", "--write-tree", "--no-messages", one, other)

    def changed_lines(self, old: str, new: str) -> list[tuple[int, int]]:
        """How many lines each changed file has gained and lost. A binary file counts none."""
        lines = self._about_ids("diff", "--numstat", "--no-renames", "-z", old, new).split("\0")[:-1]
        counts = (line.replace("-", "0").split("\t") for line in lines)
        return [(int(added), int(removed)) for added, removed, *_ in counts]

    def diff(self, old: str, new: str, *paths: str) -> str:
        return self.text("diff", "--no-renames", old, new, "--", *paths)

    def hunks(self, old: str, new: str, path: str) -> str:
        """One file's diff without its heading, as GitHub's `patch` fields hold it."""
        _, marker, rest = self.diff(old, new, path).partition("\n@@")
        return marker.lstrip() + rest
