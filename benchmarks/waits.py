"""How long people wait for a proof, in plain runs of the project's suite.

The project is generated. Its tests keep a core busy, so two runs of the suite at once are not free. The agent
is a shell script that takes no time. Arguments choose among the measurements in `PARTS`.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.interfaces import BARE_PYTEST, Work, change_of, command_line, installed
from benchmarks.table import Row, show
from benchmarks.workspace import DEPENDENCIES
from tests.proof.support import BROKEN, FIXED, HONEST, PROJECT, PYTEST, outcome, scene
from tests.support.chain import DONE, PATIENCE, shell_agent, writing
from tests.support.repos import PATH, git, make_repo, write_files
from tests.support.server import proofs, their_pull

BUSY_TEST = """
def test_{number}():
    until = time.process_time() + 0.1
    while time.process_time() < until:
        pass
"""
REVISED = FIXED.replace("a / 2", "a * 0.5")


def project(seconds: int) -> dict[str, str]:
    tests = "import time\n" + "".join(BUSY_TEST.format(number=number) for number in range(10))
    return PROJECT | {f"tests/test_busy_{number}.py": tests for number in range(seconds)}


def timed(command: str, cwd: Path) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run(command, shell=True, cwd=cwd, check=True, capture_output=True, text=True)
    return time.perf_counter() - started, done.stdout


def plain_run(folder: Path, files: dict[str, str]) -> float:
    write_files(folder / "plain", files)
    return timed(PYTEST, folder / "plain")[0]


def row(what: str, target: str, seconds: float, plain: float) -> Row:
    return what, target, f"{seconds:.1f} s = {seconds / plain:.2f}"


async def terminal(folder: Path) -> list[Row]:
    files = project(10) | {".github/ralph.yml": json.dumps(BARE_PYTEST)}
    plain, checkout = plain_run(folder, files), make_repo(folder / "checkout", files)
    git(checkout, "switch", "-qc", "fix")
    rows = [("Plain suite", "", f"{plain:.1f} s")]
    for what, target, edits in [
        ("  ralph prove", "1.5", HONEST),
        ("  again, with nothing changed", "at once", {}),
        ("  again, after a one-line edit", "1.2", {"calc.py": REVISED}),
    ]:
        write_files(checkout, edits)
        seconds, output = timed(f"{sys.executable} -m bot prove --json", checkout)
        assert json.loads(output)["outcome"] == "verified", output
        rows.append(row(what, target, seconds, plain))
    return rows


async def github(folder: Path) -> list[Row]:
    """Each figure ends with the proof's check, and each job is a new runner with nothing on its disk."""
    files = project(10)
    plain = plain_run(folder, files)
    # The first call writes the fix. Each later one rewrites its line, which also settles a conflict.
    rewrite = writing({"calc.py": FIXED}) + '\nsed -i "s|a / 2|& # $(date +%N)|" calc.py'
    script = f"if test -e tests/test_odd.py; then\n{rewrite}\nelse\n{writing(HONEST)}\nfi\n{DONE}"
    rows = [("Plain suite", "", f"{plain:.1f} s")]
    async with installed(folder, Work({"engine": shell_agent(script), **BARE_PYTEST}, files)) as chain:
        repo = chain.repo

        async def measure(what: str, target: str, request: Callable[[], object]) -> None:
            jobs, checks, started = len(repo.runs), len(repo.check_runs), time.perf_counter()
            request()

            def is_proven() -> bool:
                new = [each for each in repo.check_runs[checks:] if each.name == "Ralph / proof"]
                is_new = len(repo.runs) > jobs and new and repo.pulls
                return bool(is_new) and all(each.status == "completed" for each in (*repo.runs, *new))

            await chain.github.until(is_proven, PATIENCE)
            rows.append(row(what, target, time.perf_counter() - started, plain))
            assert proofs(repo, repo.pulls[-1].head_sha)[-1] == "success", repo.runs[-1].log

        await measure("  a label", "1.5", chain.label)
        [pull] = repo.pulls
        await measure("  a review", "1.1", lambda: pull.review("changes_requested", "Write it another way."))
        await measure("  red CI", "1.1", lambda: repo.report_ci(pull.head_sha, "failure"))
        conflicting = {"calc.py": PROJECT["calc.py"].replace("a // 2", "a >> 1")}
        await measure("  a conflict with a new base", "", lambda: repo.push("main", conflicting))
        await measure(
            "  someone's pull request", "", lambda: their_pull(repo, files=HONEST).comment("/ralph prove")
        )
    return rows


async def feedback(folder: Path) -> list[Row]:
    """The suite has ended on the base before the edit, as it does while an agent works."""
    async with scene(folder, project(60), repeats=True) as opened:
        plain = (await opened.prover.on_base("test")).seconds
        started = time.perf_counter()
        proof = await opened.prove({**HONEST, "calc.py": BROKEN})
        seconds = time.perf_counter() - started
    assert outcome(proof) == "failed: tests_failed"
    return [
        ("Suite on the base", "", f"{plain:.1f} s"),
        row("  a broken edit's feedback", "0.2", seconds, plain),
    ]


async def dependencies(folder: Path) -> list[Row]:
    small = change_of(len(HONEST))
    commands = {**small.config["commands"], "setup": DEPENDENCIES}
    large = Work(small.config | {"commands": commands}, PROJECT | {".gitignore": "node_modules/\n"})
    without, making = await command_line(folder / "small", small), timed(DEPENDENCIES, folder)[0]
    size = _used_bytes(folder / "node_modules")
    free = lowest = os.statvfs(folder).f_bavail
    run = asyncio.create_task(command_line(folder / "large", large))
    while not (await asyncio.wait([run], timeout=0.1))[0]:
        lowest = min(lowest, os.statvfs(folder).f_bavail)
    peak = (free - lowest) * os.statvfs(folder).f_frsize
    return [
        ("A small run, and making 36,000 files once", "", f"{without:.1f} s + {making:.1f} s"),
        row("  the run with those files", "1.5", run.result(), without + making),
        ("  its disk space, against the folder's", "1.3", f"{peak / size:.1f}"),
    ]


def _used_bytes(folder: Path) -> int:
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*"))


PARTS = {part.__name__: part for part in (terminal, github, feedback, dependencies)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            os.environ |= {"PATH": PATH, "RALPH_HOME": f"{scratch}/home"}
            show(name.capitalize(), asyncio.run(PARTS[name](Path(scratch))))
