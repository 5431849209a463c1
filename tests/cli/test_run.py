"""`ralph run` and `ralph config`, as a person types them."""

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.agents import BUGGY, FIXED, NO_GATES, agent, environment, project
from tests.support.repos import git, make_repo, write_files

pytestmark = pytest.mark.slow

RALPH = [sys.executable, "-m", "bot"]
WRITES_ITS_TITLE = "write(task + '.txt', task); answer('continue' if task == 'bad' else 'done')"


def ralph(checkout, *args, **env):
    return subprocess.run(
        [*RALPH, *args], cwd=checkout, env=environment(**env), capture_output=True, text=True
    )


def run_json(checkout, *args):
    done = ralph(checkout, "run", "--json", *args)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def test_a_verified_run_lands_on_a_branch_and_leaves_the_checkout_alone(tmp_path):
    checkout = project(tmp_path, agent(tmp_path, "fix()"))
    write_files(checkout, {"calc.py": "# my own edit\n" + BUGGY, "scratch.txt": "mine"})
    before = git(checkout, "status", "--porcelain", "--branch"), git(checkout, "rev-parse", "HEAD")

    code, result = run_json(checkout, "Make add add")

    assert (code, result["outcome"], result["attempts"], result["cost_usd"]) == (0, "verified", 1, None)
    assert result.keys() >= {"schema", "run_id", "reason_code", "reason", "screenshots"}
    assert git(checkout, "rev-parse", f"{result['branch']}^{{tree}}") == result["proof"]["tree"]
    assert git(checkout, "show", f"{result['branch']}:calc.py") == FIXED.strip()
    assert [(task["title"], task["branch"]) for task in result["tasks"]] == [
        ("Make add add", result["branch"])
    ]
    assert (git(checkout, "status", "--porcelain", "--branch"), git(checkout, "rev-parse", "HEAD")) == before
    artifacts = {path.name for path in Path(result["folder"]).iterdir()}
    assert {"events.jsonl", "prompts", "gates"} <= artifacts
    assert "repository" not in artifacts


def test_only_finished_items_are_ticked_and_a_failed_one_keeps_its_branch(tmp_path):
    prd = "# Shop\n\n- [ ] first\n- [ ] bad\n- [ ] last\n"
    checkout = project(tmp_path, agent(tmp_path, WRITES_ITS_TITLE), {"PRD.md": prd})

    code, result = run_json(checkout, "--fast", "--retries", "0")

    assert (code, [task["outcome"] for task in result["tasks"]]) == (
        1,
        ["needs_review", "failed", "needs_review"],
    )
    assert (
        git(checkout, "show", f"{result['branch']}:PRD.md") == "# Shop\n\n- [x] first\n- [ ] bad\n- [x] last"
    )
    assert git(checkout, "show", f"{result['tasks'][1]['branch']}:bad.txt") == "bad"


@pytest.mark.parametrize(
    ("flag", "status", "commits"), [("--merge", "", "2"), ("--no-commit", "M calc.py", "1")]
)
def test_proven_work_can_go_into_the_checkout(tmp_path, flag, status, commits):
    checkout = project(tmp_path, agent(tmp_path, "fix(with_test=False)"), branch_per_task=True)
    write_files(tmp_path, {"list.md": "- [ ] Fix\n- [ ] Later\n"})

    flags = ("--prd", "../list.md", "--fast", "--retries", "0", flag)
    assert ralph(checkout, "run", *flags).returncode == 1  # the second task has nothing left to change
    assert (checkout / "calc.py").read_text() == FIXED
    assert (git(checkout, "status", "--porcelain"), git(checkout, "rev-list", "--count", "HEAD")) == (
        status,
        commits,
    )


def test_ctrl_c_keeps_the_work_and_the_run_can_be_continued_with_its_flags(tmp_path, ralph_home):
    worker = "write('more.txt', read('calc.py')) if 'Carry on' in prompt else (fix(), hang())"
    checkout = project(tmp_path, "codex", **NO_GATES)
    write_files(tmp_path, {"mine.yml": json.dumps({"engine": agent(tmp_path, worker)})})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(
        [*RALPH, "run", "Fix", "--json", "--config", "../mine.yml"], cwd=checkout, env=environment(), **pipes
    ) as process:
        next(line for line in process.stderr if "hanging" in line)
        [folder] = (ralph_home / "runs").iterdir()
        assert "has not ended" in ralph(checkout, "run", "--continue", folder.name).stderr
        os.killpg(process.pid, signal.SIGINT)
        output, errors = process.communicate()
    stopped = json.loads(output)
    assert (process.returncode, stopped["outcome"]) == (1, "cancelled")
    assert f"ralph run --continue {stopped['run_id']}" in errors

    _, result = run_json(checkout, "--continue", stopped["run_id"], "Carry on")

    assert git(checkout, "show", f"{result['branch']}:more.txt") == FIXED.strip()


def test_a_terminal_gets_a_live_view_in_which_agent_text_stays_text(tmp_path):
    checkout = project(tmp_path, agent(tmp_path, "print('[bold]x \\x1b]0;title\\x07'); fix()"), **NO_GATES)
    screen, terminal = pty.openpty()
    env = environment(TERM="xterm", COLUMNS="120")
    with subprocess.Popen([*RALPH, "run", "Fix"], cwd=checkout, env=env, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as output, pytest.raises(OSError):
            while True:
                shown += output.read(4096)

    assert b"Ctrl-C stops and keeps the work" in shown
    assert b"[bold]x" in shown
    assert b"\x1b]0;" not in shown


def test_a_read_only_run_prints_what_was_found_and_which_settings_it_lacked(tmp_path):
    engine = agent(tmp_path, "answer('no_change', f'Writable: {os.access(\".\", os.W_OK)}')")
    checkout = make_repo(tmp_path / "checkout", {"ralph.config.ts": "export default {}"})
    write_files(tmp_path, {"job.yml": json.dumps({"engine": engine, "critique": False, "secrets": "STRIPE"})})

    done = ralph(checkout, "run", "Audit", "--config", "../job.yml", "--fast", "--sandbox", "read-only")

    assert "\nWritable: False\n" in done.stdout
    assert "ralph.config.ts don't apply" in done.stderr
    assert "not set: STRIPE" in done.stderr


def test_the_hourly_cap_ends_an_unattended_run(tmp_path):
    files, limits = {"PRD.md": "- [ ] Fix\n- [ ] Later\n"}, {"calls_per_hour": 1}
    checkout = project(tmp_path, agent(tmp_path, "fix()"), files, limits=limits, **NO_GATES)

    code, result = run_json(checkout)

    assert (code, result["outcome"], result["reason_code"]) == (1, "out_of_budget", "calls_per_hour")
    assert git(checkout, "show", f"{result['branch']}:calc.py") == FIXED.strip()


def test_requirements_are_planned_and_saved_for_editing(tmp_path):
    planner = "reply(tasks=[dict(id='b', title='Page', depends_on=['a']), dict(id='a', title='Table')])"
    checkout = project(
        tmp_path, agent(tmp_path, "sys.exit(1)", planner=planner), {"todo.md": "We need a shop."}
    )

    assert ralph(checkout, "run", "--save-plan", "plan.yml").stdout == "  1. Table\n  2. Page  (after 1)\n"
    assert (
        ralph(checkout, "run", "--yaml", "plan.yml", "--dry-run", "--max-iterations", "1").stdout
        == "  1. Table\n"
    )


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["Fix", "--engine", "clod"], "no engine called `clod`"),
        (["Fix", "--base-branch", "gone"], "no branch or commit `gone`"),
        (["--continue", "abc"], "no run 'abc'"),
    ],
)
def test_a_usage_error_names_its_cause_and_exits_with_2(tmp_path, args, message):
    done = ralph(project(tmp_path, "command"), "run", *args)

    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("redirection", "code", "said"),
    [(">/dev/full", 4, "The output can't be written: No space left on device.\n"), (">&- 2>&-", 3, "")],
)
def test_output_that_cannot_be_written_gets_no_traceback(tmp_path, redirection, code, said):
    checkout = project(tmp_path, "command", commands={"setup": "true", "test": "true"})
    (checkout / "new.py").write_text("a = 1\n")
    line = ["sh", "-c", f'exec "$@" {redirection}', "sh", *RALPH, "prove"]

    done = subprocess.run(line, cwd=checkout, env=environment(), capture_output=True, text=True)

    assert (done.returncode, done.stderr.endswith(said), "Traceback" in done.stderr) == (code, True, False)


def test_odd_surroundings_get_no_traceback(tmp_path):
    checkout = project(tmp_path, "command")

    assert ralph(checkout, "run", "Café", "--dry-run", PYTHONIOENCODING="ascii").stdout == "  1. Caf\\xe9\n"
    done = ralph(checkout, "run", "Fix", RALPH_HOME=str(checkout / "calc.py"))
    assert (done.returncode, "Set RALPH_HOME to another folder" in done.stderr) == (2, True)
