"""Replays real changes through `ralph run`, to see that the proof fails no honest work.

Each change is the step from one release of a package to the next. A scripted agent makes it, with the
commands that Ralph detects. Packages are downloaded and installed, so this takes several minutes.
Name packages as arguments to replay only those.
"""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from benchmarks.proof import ralph_run
from benchmarks.table import show
from tests.support.repos import make_repo

RELEASES = [
    ("PyPI", "cachetools", "5.4.0", "5.5.0"),
    ("PyPI", "cachetools", "5.5.2", "6.0.0"),
    ("PyPI", "inflection", "0.3.1", "0.4.0"),
    ("PyPI", "itsdangerous", "2.1.1", "2.1.2"),
    ("PyPI", "sqlparse", "0.5.1", "0.5.2"),
    ("PyPI", "sqlparse", "0.5.2", "0.5.3"),
    ("PyPI", "idna", "3.7", "3.8"),
    ("PyPI", "toolz", "0.12.1", "1.0.0"),
    ("PyPI", "pathspec", "0.11.2", "0.12.0"),
    ("PyPI", "six", "1.16.0", "1.17.0"),
    ("npm", "@fastify/error", "4.1.0", "4.2.0"),
    ("npm", "process-warning", "4.0.1", "5.0.0"),
    ("npm", "fastify-plugin", "5.0.1", "5.1.0"),
    ("npm", "@fastify/merge-json-schemas", "0.2.0", "0.2.1"),
]
RIGHTLY_FAILED = {("six", "1.17.0"): "adds an unused import"}
"""Releases that a gate should send back, and why."""
# No change may touch workflows, and the rest is made by packaging.
LEFT_OUT = (".github", "PKG-INFO", "**/*.egg-info")
PROVEN = "not failed"
WORK = 'git ls-files -z | xargs -0 rm -f && cp -R "$(dirname "$0")/release/." .'


def download(registry: str, package: str, version: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pip = [
            "python3",
            "-m",
            "pip",
            "download",
            "-q",
            "--no-deps",
            f"--no-binary={package}",
            f"{package}=={version}",
        ]
        npm = ["npm", "pack", "--silent", f"{package}@{version}"]
        subprocess.run(pip if registry == "PyPI" else npm, cwd=scratch, check=True, capture_output=True)
        with tarfile.open(next(Path(scratch).glob("*gz"))) as archive:
            archive.extractall(Path(scratch, "unpacked"), filter="data")
        [top] = Path(scratch, "unpacked").iterdir()
        for path in [path for pattern in LEFT_OUT for path in top.glob(pattern)]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.copytree(top, folder)


def replay(registry: str, package: str, old: str, new: str, folder: Path) -> str:
    download(registry, package, old, folder / "checkout")
    download(registry, package, new, folder / "agent/release")
    make_repo(folder / "checkout", {})
    result, _ = ralph_run(folder, WORK, {"limits": {"max_retries": 1}})
    witnesses = len(result["proof"]["fail_to_pass"])
    print(f"{package} {new}: {result['outcome']}: {result['reason']}", file=sys.stderr)
    return f"{result['outcome']} ({result['reason_code']}), {witnesses} fail-to-pass"


def main() -> None:
    rows = []
    for registry, package, old, new in RELEASES:
        if package in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as folder:
                outcome = replay(registry, package, old, new, Path(folder))
            why = RIGHTLY_FAILED.get((package, new))
            rows.append(
                (f"{package} {old} to {new} ({registry})", f"failed: {why}" if why else PROVEN, outcome)
            )
    show("Replayed release", rows)
    sys.exit(
        any(
            (target == PROVEN) != outcome.startswith(("verified", "needs_review"))
            for _, target, outcome in rows
        )
    )


if __name__ == "__main__":
    main()
