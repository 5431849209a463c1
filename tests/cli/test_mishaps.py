"""A run's work survives what happens to its terminal, its process and its database."""

import asyncio
import json
import os
import pty
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

import bot
from tests.cli.test_run import RALPH, ralph, run_json
from tests.support.agents import FIXED, NO_GATES, agent, environment, project
from tests.support.repos import git, write_files

pytestmark = pytest.mark.slow

QUICK = {**NO_GATES, "critique": False}
PRINTS_ON = "fix()\nfor _ in range({}): print('printing', flush=True); time.sleep(0.02)"


def start(checkout, *before, **streams):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [*before, *RALPH, "run", "Fix", "--json"]
    return subprocess.Popen(command, cwd=checkout, env=environment(), text=True, **pipes | streams)


def sql(ralph_home, statement):
    with closing(sqlite3.connect(ralph_home / "ralph.db", timeout=30, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def stored(ralph_home):
    """The outcome and branch of each run."""
    rows = sql(ralph_home, "SELECT outcome, terms ->> 'ref' FROM runs ORDER BY created_at")
    return [(outcome, ref.removeprefix("refs/heads/")) for outcome, ref in rows]


def test_ctrl_c_keeps_the_work_though_it_has_ended_the_pipes_reader(tmp_path, ralph_home):
    checkout = project(tmp_path, agent(tmp_path, PRINTS_ON.format(30_000)), **QUICK)

    with start(checkout, stderr=subprocess.STDOUT) as process:
        next(line for line in process.stdout if "printing" in line)
        process.stdout.close()
        process.send_signal(signal.SIGINT)

    [(outcome, branch)] = stored(ralph_home)
    assert (process.returncode, outcome) == (1, "cancelled")
    assert git(checkout, "show", f"{branch}:calc.py") == FIXED.strip()


def test_under_nohup_a_run_outlasts_its_terminal_and_its_reader(tmp_path, ralph_home):
    checkout = project(tmp_path, agent(tmp_path, PRINTS_ON.format(50)), **QUICK)

    with start(checkout, "nohup") as process:
        next(line for line in process.stderr if "printing" in line)
        process.stderr.close()
        process.send_signal(signal.SIGHUP)
        result = json.load(process.stdout)

    assert (process.returncode, stored(ralph_home)) == (3, [("needs_review", result["branch"])])


def test_a_terminal_is_asked_and_closing_it_keeps_the_work(tmp_path, ralph_home):
    checkout = project(tmp_path, agent(tmp_path, "fix(); hang()"), **QUICK, secrets=["STRIPE"])
    screen, terminal = pty.openpty()
    os.write(screen, b"y\n")

    with start(checkout, "setsid", "--ctty", stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"hanging" not in shown:
            shown += os.read(screen, 4096)
        os.close(screen)

    [(outcome, branch)] = stored(ralph_home)
    assert b'secrets: ["STRIPE"]' in shown
    assert (process.returncode, outcome) == (1, "cancelled")
    assert git(checkout, "show", f"{branch}:calc.py") == FIXED.strip()

    write_files(checkout, {".github/ralph.yml": "secrets: [STRIPE, AWS]"})
    [(run_id,)] = sql(ralph_home, "SELECT id FROM runs")
    refused = ralph(checkout, "run", "--continue", run_id)
    assert (refused.returncode, "agree with: ralph trust" in refused.stderr) == (2, True)


def test_after_a_kill_the_next_run_clears_up_and_gets_the_finished_work(tmp_path, ralph_home):
    engine = agent(tmp_path, "fix()", critic="hang()")
    checkout = project(tmp_path, engine, **NO_GATES)
    with start(checkout) as process:
        next(line for line in process.stderr if "hanging" in line)
        while sql(ralph_home, "SELECT bundle FROM runs") == [(None,)]:
            time.sleep(0.1)
        process.kill()
    [killed] = (ralph_home / "runs").iterdir()
    assert list(killed.glob("work/worktrees-*"))
    agent(tmp_path, "sys.exit(1)")

    done = ralph(checkout, "run", "--continue", killed.name, "--merge")

    assert f"was killed. To get its work: ralph run --continue {killed.name}" in done.stderr
    assert [outcome for outcome, _ in stored(ralph_home)] == ["error", "needs_review"]
    assert (checkout / "calc.py").read_text() == FIXED
    assert not [*killed.glob("work/worktrees-*"), *killed.glob("repository")]


def test_the_exit_code_the_json_and_the_stored_run_agree_on_a_refused_merge(tmp_path, ralph_home):
    engine = agent(tmp_path, "write('NOTES.md', 'its own')")
    checkout = project(tmp_path, engine, **QUICK)
    write_files(checkout, {".git/info/exclude": "NOTES.md", "NOTES.md": "mine"})

    code, result = run_json(checkout, "Fix", "--merge")

    assert (code, result["reason_code"], result["delivered"]) == (1, "checkout_refused", "branch")
    assert stored(ralph_home) == [(result["outcome"], result["branch"])]
    assert (checkout / "NOTES.md").read_text() == "mine"


async def test_a_database_that_stops_taking_writes_loses_no_work_and_no_stop(tmp_path, ralph_home):
    checkout = project(tmp_path, agent(tmp_path, "fix(); hang()"), **QUICK)

    session = bot.start_task("Fix", cwd=checkout, environ=environment())
    async for event in session.events():
        if event.text == "hanging":
            full = "CREATE TRIGGER full BEFORE UPDATE ON runs BEGIN SELECT RAISE(FAIL, 'disk is full'); END"
            await asyncio.to_thread(sql, ralph_home, full)
            session.stop()
    result = await session

    assert (result.outcome, result.details.reason_code) == ("error", "store_failed")
    assert result.reason == "The database failed: disk is full."
    assert git(checkout, "show", f"{result.branch}:calc.py") == FIXED.strip()


@pytest.mark.parametrize("damage", ["read-only", "overwritten", "a damaged table"])
async def test_an_unusable_database_gets_one_message_before_any_spend(tmp_path, ralph_home, damage):
    checkout, file = project(tmp_path, "command"), ralph_home / "ralph.db"
    with pytest.raises(bot.InputError, match="needs a program"):
        await bot.run_task("Fix", cwd=checkout)
    [(page,)] = sql(ralph_home, "SELECT rootpage FROM sqlite_master WHERE name = 'runs'")
    # A file whose header names a newer format for writing is read-only, even for root.
    offset = {"read-only": 18, "overwritten": 0, "a damaged table": (page - 1) * 4096}[damage]
    with file.open("r+b") as opened:
        opened.seek(offset)
        opened.write(b"\x63")

    with pytest.raises(bot.InputError, match=r"^The database .*ralph\.db [^\n]*$"):
        await bot.run_task("Fix", cwd=checkout)
