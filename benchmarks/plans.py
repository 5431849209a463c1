"""Plans beside two earlier tools, all with the same fake agent, and the time to read a long list."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.table import Row, show
from tests.proof.support import PROJECT, PYTEST
from tests.support.repos import PATH, git, make_repo, write_files
from tests.support.tools import path_with

WORKERS = 3
PEERS = ["@juicerq/ralph@0.12.1", "ralphy-cli@4.7.2", "@oven/bun-linux-x64@1.5.0"]

# It is called `claude` for the earlier tools. It sleeps, notes whose work it can see, and commits.
AGENT = r"""#!/bin/sh
prompt="$RALPH_TASK $* $(cat)"
[ "$RALPH_ROLE" = critic ] && echo '{"done": true}' && exit
case "$prompt" in *"You are a planning agent"*) exec cat "$(dirname "$0")/plan.json";; esac
job=$(printf %s "$prompt" | grep -o 'job_[a-z0-9]*_[0-9]*' | head -1)
sleep "${job##*_}"
seen=$(echo job_*.txt) && echo "$seen" >"$job.txt"
git add "$job.txt" && git commit -qm "$job"
echo '{"type": "result", "subtype": "success", "result": "Done", "status": "done", "summary": "Done"}'
"""
GH = """#!/bin/sh
[ "$1 $2" = "issue list" ] && exec cat "$(dirname "$0")/issues.json"
[ "$1 $2" = "repo view" ] && echo main
"""


@dataclass(frozen=True)
class Job:
    number: int
    seconds: int
    group: int

    @property
    def title(self) -> str:
        return f"job_n{self.number}_{self.seconds}"


def jobs(*groups: list[int]) -> list[Job]:
    flat = [(seconds, group) for group, lengths in enumerate(groups, 1) for seconds in lengths]
    return [Job(number, seconds, group) for number, (seconds, group) in enumerate(flat, 1)]


def prepare(folder: Path, plan: list[Job]) -> dict[str, str]:
    issues = [
        {
            "number": job.number,
            "title": job.title,
            "body": "",
            "dependsOn": [other.number for other in plan if other.group == job.group - 1],
        }
        for job in plan
    ]
    said = {"type": "text", "text": json.dumps(issues)}
    config = {
        "engine": {"name": "command", "command": [str(folder / "bin/claude")]},
        "commands": {"test": PYTEST, "setup": "true"},
    }
    listed = "".join(f"  - title: {job.title}\n    parallel_group: {job.group}\n" for job in plan)
    write_files(
        folder,
        {
            "bin/claude": AGENT,
            "bin/gh": GH,
            "bin/issues.json": json.dumps(issues),
            "bin/plan.json": json.dumps({"type": "assistant", "message": {"content": [said]}}) + "\n",
            "home/.gitconfig": "[user]\nname = Agent\nemail = agent@example.com\n",
            "config.yml": json.dumps(config),
        },
    )
    make_repo(folder / "checkout", {**PROJECT, "tasks.yaml": f"tasks:\n{listed}"})
    # The secret scanner compiles its rules once per user, which is not the cost of a plan.
    cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    return {"PATH": f"{folder / 'bin'}:{PATH}", "HOME": str(folder / "home"), "XDG_CACHE_HOME": cache}


def play(folder: Path, plan: list[Job], command: list[str]) -> tuple[float, int]:
    """The seconds taken, and how many tasks ran and saw all their upstream work."""
    environment, checkout = prepare(folder, plan), folder / "checkout"
    offline = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", *command]
    started = time.perf_counter()
    done = subprocess.run(offline, cwd=checkout, env=environment, input="", capture_output=True, text=True)
    seconds = time.perf_counter() - started
    branch = json.loads(done.stdout)["branch"] if "--json" in command else "HEAD"
    present = git(checkout, "ls-tree", "--name-only", branch).split()
    sound = [
        job
        for job in plan
        if f"{job.title}.txt" in present
        and {f"{other.title}.txt" for other in plan if other.group < job.group}
        <= set(git(checkout, "show", f"{branch}:{job.title}.txt").split())
    ]
    return seconds, len(sound)


def ralph(workers: int, *flags: str) -> list[str]:
    files = ["--config", "../config.yml", "--yaml", "tasks.yaml"]
    return [sys.executable, "-m", "bot", "run", "--json", *files, "--max-parallel", str(workers), *flags]


def beside_peers(
    folder: Path, modules: Path, name: str, plan: list[Job], ideal: int, target: str
) -> list[Row]:
    bun, count = str(modules / "@oven/bun-linux-x64/bin/bun"), str(WORKERS)
    ralphy = str(modules / "ralphy-cli/dist/ralphy-linux-x64")
    tools = {
        "Ralph": ralph(WORKERS, "--fast"),
        "@juicerq/ralph": [bun, str(modules / "@juicerq/ralph/src/cli.ts"), "--concurrency", count],
        "ralphy-cli": [ralphy, "--yaml", "tasks.yaml", "--fast", "--parallel", "--max-parallel", count],
    }
    rows = []
    for number, (tool, command) in enumerate(tools.items()):
        seconds, sound = play(folder / str(number), plan, command)
        figure = f"{seconds:.1f} s = {seconds / ideal:.2f}; {sound} of {len(plan)} saw upstream work"
        rows.append((f"{name}, ideal {ideal} s: {tool}", target if tool == "Ralph" else "", figure))
    return rows


def with_gates(folder: Path) -> list[Row]:
    plan = jobs([3, 9, 5, 12, 4, 7, 10, 3, 8, 6, 11, 4])
    (apart, sound_apart), (together, sound) = (play(folder / str(n), plan, ralph(n)) for n in (1, WORKERS))
    assert sound == sound_apart == len(plan)
    return [
        ("12 uneven tasks with gates, on one worker", "", f"{apart:.1f} s"),
        (f"  on {WORKERS} workers", "0.50", f"{together:.1f} s = {together / apart:.2f}"),
    ]


def long_lists(folder: Path) -> list[Row]:
    chain = "".join(f"- {{title: Task {n}, id: t{n}, depends_on: [t{n - 1}]}}\n" for n in range(1, 500))
    lists = {
        "one.md": "- [ ] Task\n",
        "500.md": "".join(f"- [ ] Task {n}\n" for n in range(500)),
        "500.yml": f"tasks:\n- {{title: Start, id: t0}}\n{chain}",
    }
    checkout = make_repo(folder, lists)

    def median(*args: str) -> str:
        def once() -> float:
            started = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "bot", *args], cwd=checkout, check=True, capture_output=True
            )
            return time.perf_counter() - started

        return f"{sorted(once() for _ in range(7))[3] * 1000:.0f} ms"

    return [
        ("ralph --help", "150 ms", median("--help")),
        *(
            (
                f"ralph run --dry-run --prd {name}",
                "500 ms" if name == "one.md" else "1 s",
                median("run", "--dry-run", "--prd", name),
            )
            for name in lists
        ),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", name, *PEERS]
        subprocess.run(install, check=True, env={**os.environ, "PATH": path_with("npm")})
        modules = folder / "node_modules"
        rows = [
            *long_lists(folder / "lists"),
            *beside_peers(folder / "even", modules, "Diamond", jobs([5], [5] * 6, [5]), 20, "1.10"),
            *beside_peers(folder / "uneven", modules, "Uneven", jobs([3], [7, 2, 5, 4, 6, 3], [2]), 14, ""),
            *with_gates(folder / "gates"),
        ]
    show("Plans", rows)


if __name__ == "__main__":
    main()
