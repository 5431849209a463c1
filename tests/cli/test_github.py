"""`ralph run` with GitHub, as a person types it. GitHub is the stand-in, and every token is its own."""

import asyncio
import json
import os
import pty
import signal
import sys
from datetime import UTC, datetime

import pytest
import yaml

from tests.support.agents import COMMANDS, FIXED, NO_GATES, PROJECT, agent, environment
from tests.support.repos import git, write_files
from tests.support.tools import tool

# Each task leaves a file that lists the work which it could see.
NOTES_WHAT_IT_SEES = """
write(task + '.txt', ' '.join(sorted(path.stem for path in pathlib.Path().glob('*.txt'))))
answer('continue' if task == 'bad' else 'done')
"""


class Terminal:
    def __init__(self, github, folder):
        self.github, self.folder = github, folder
        self.token = github.personal_token()
        self.checkout = folder / "checkout"
        self.gh("exit 1")

    def gh(self, script):
        write_files(self.folder, {"bin/gh": f"#!/bin/sh\n{script}\n"})
        (self.folder / "bin/gh").chmod(0o755)

    def clone(self, worker=NOTES_WHAT_IT_SEES, config=NO_GATES, planner=""):
        tool("bwrap")
        settings = {
            "engine": agent(self.folder, worker, planner=planner),
            "limits": {"max_retries": 0},
            **config,
        }
        self.repo = self.github.create_repository(
            "acme/shop", {**PROJECT, ".github/ralph.yml": yaml.safe_dump(settings)}
        )
        git(self.folder, "clone", "-q", str(self.github.folder / f"{self.repo.id}.git"), "checkout")
        git(self.checkout, "remote", "set-url", "origin", f"{self.repo.html_url}.git")
        return self.repo

    async def start(self, *args, stdin=asyncio.subprocess.DEVNULL, stderr=asyncio.subprocess.PIPE, **env):
        environ = environment(GITHUB_API_URL=self.github.api_url, GITHUB_TOKEN=self.token, GH_TOKEN="")
        environ |= {"PATH": f"{self.folder}/bin:{environ['PATH']}", "no_proxy": "127.0.0.1", **env}
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "bot", "run", "--json", *args),
            cwd=self.checkout,
            env=environ,
            stdin=stdin,
            stdout=asyncio.subprocess.PIPE,
            stderr=stderr,
        )

    async def end_of(self, process):
        output, errors = await asyncio.wait_for(process.communicate(), 240)
        self.code, self.said = process.returncode, (errors or b"").decode()
        assert "Traceback" not in self.said, self.said
        return json.loads(output) if output else None

    async def run(self, *args, **env):
        return await self.end_of(await self.start(*args, **env))


@pytest.fixture
def terminal(github, tmp_path):
    return Terminal(github, tmp_path)


def labelled(repo, title, body=None, by="maintainer", labeller="maintainer"):
    issue = repo.open_issue(title, body, by=by)
    issue.label("ralph", by=labeller)
    return issue


def labelled_long_ago(issue):
    issue.created_at = issue.events[-1]["created_at"] = f"{datetime(2020, 1, 1, tzinfo=UTC):%FT%TZ}"
    return issue


async def test_a_labelled_issue_becomes_a_proven_draft_and_the_token_stays_out(terminal):
    leak = "fix(); answer(summary=str(dict(os.environ)) + prompt)"
    repo = terminal.clone(leak, {"commands": COMMANDS})
    labelled(repo, "Make add add", f"It subtracts.<!-- hidden --> I pasted {terminal.token} by mistake.")

    result = await terminal.run("--github", "acme/shop", "--draft-pr")

    [pull] = repo.pulls
    assert (terminal.code, result["outcome"], result["pull_requests"][0]["number"]) == (0, "verified", 2)
    assert (pull.head, pull.draft, repo.files(pull.head)["calc.py"]) == ("ralph/issue-1", True, FIXED)
    assert repo.git.commit(pull.head_sha).tree == result["proof"]["tree"]
    assert "Closes #1." in pull.body
    shown = pull.body + terminal.said + json.dumps(result)
    assert not any(secret in shown for secret in (terminal.token, "GITHUB_TOKEN", "hidden"))

    again = await terminal.run("--label", "Ralph")
    assert (terminal.code, again["outcome"], again["run_id"]) == (1, "blocked", None)
    assert "already closes this or a part of it: #2" in again["skipped"][0]["reason"]


async def test_a_dry_run_lists_what_a_writer_asked_for_in_dependency_order(terminal):
    repo = terminal.clone()
    page, table = labelled(repo, "page"), labelled(repo, "table")
    page.add_blocker(table)
    labelled(repo, "by triage", labeller="triager")
    repo.open_issue("by a template", by="outsider", labels=["ralph"])
    labelled_long_ago(labelled(repo, "edited", "Mild.", by="outsider")).edit(body="Hostile.")
    labelled_long_ago(labelled(repo, "renamed", by="outsider")).edit(title="Hostile")
    labelled_long_ago(labelled(repo, "discussed", by="outsider")).comment("Any news?", by="outsider")
    labelled(repo, "waits", "Depends on #3")
    labelled(repo, "waits too", "Depends on #8")
    labelled(repo, "egg", "Depends on #11")
    labelled(repo, "hen", "Depends on #10")
    terminal.gh(f"echo {terminal.token}")

    result = await terminal.run("--github", f"{repo.html_url}.git", "--dry-run", GITHUB_TOKEN="")

    assert [(task["id"], task["depends_on"]) for task in result["tasks"]] == [
        ("issue-2", []),
        ("issue-1", ["issue-2"]),
        ("issue-7", []),
    ]
    reasons = {3: "from triager", 4: "from outsider", 5: "edited it", 6: "edited it", 9: "blocked by #8"}
    lines = {line.split()[1]: line for line in terminal.said.splitlines()}
    for number, reason in (reasons | {8: "blocked by #3", 10: "#10 → #11 → #10"}).items():
        assert reason in lines[f"#{number}."]
    assert not terminal.github.writes


async def test_a_pull_request_per_issue_is_stacked_and_a_failed_one_gets_none(terminal):
    repo = terminal.clone()
    labelled(repo, "page", "Depends on #2"), labelled(repo, "table"), labelled(repo, "bad")

    result = await terminal.run("--github", "acme/shop", "--create-pr", "--branch-per-task")

    table, page = repo.pulls
    assert (result["outcome"], table.base, page.base, page.draft) == ("failed", "main", table.head, False)
    assert repo.files(page.head)["page.txt"] == "table"
    assert ("Closes #2." in table.body, "Closes #1." in page.body) == (True, True)
    assert f"Merge it after #{table.number}." in page.body

    table.merge()
    await terminal.run("--label", "no-issue-has-this")
    assert (page.base, f"#{page.number} is merged" in terminal.said) == ("main", True)


async def test_the_planner_orders_issues_that_would_run_at_once(terminal):
    tasks = [
        {"id": "issue-1", "title": "page", "depends_on": ["issue-2"]},
        {"id": "issue-2", "title": "table"},
    ]
    repo = terminal.clone(planner=f"reply(tasks={tasks})")
    labelled(repo, "page"), labelled(repo, "table")

    await terminal.run("--github", "acme/shop", "--parallel", "--create-pr")

    [pull] = repo.pulls
    assert repo.files(pull.head)["page.txt"] == "table"
    assert "#1" in pull.body and "#2" in pull.body


async def test_work_on_an_outsiders_text_waits_for_approval(terminal):
    repo = terminal.clone()
    labelled(repo, "page", by="outsider")

    held = await terminal.run("--github", "acme/shop", "--merge")
    assert (held["awaits_approval"], (terminal.checkout / "page.txt").exists()) == (True, False)
    held = await terminal.run("--continue", held["run_id"], "--create-pr")
    assert (held["awaits_approval"], list(repo.branches)) == (True, ["main"])
    assert f"ralph run --continue {held['run_id']} --create-pr --approve" in terminal.said

    result = await terminal.run("--continue", held["run_id"], "--create-pr", "--approve")
    [pull] = repo.pulls
    assert repo.git.commit(pull.head_sha).tree == held["proof"]["tree"]
    assert (result["attempts"], "Closes #1." in pull.body) == (1, True)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("no token", "There is no GitHub token"),
        ("bad token", "GitHub refuses your token"),
        ("no push right", "triager can't push to acme/shop"),
        ("not pushed", "Push your commits first"),
        ("ruleset", "Ralph may not write"),
    ],
)
async def test_what_would_fail_does_so_before_any_spend(terminal, fault, message):
    repo = terminal.clone()
    tokens = {"no token": "", "bad token": "ghp_" + "0" * 36}
    tokens["no push right"] = terminal.github.personal_token("triager")
    if fault == "not pushed":
        git(terminal.checkout, "commit", "--allow-empty", "-m", "Mine")
    if fault == "ruleset":
        repo.add_rule("creation", "ralph/*")

    result = await terminal.run("page", "--create-pr", GITHUB_TOKEN=tokens.get(fault, terminal.token))

    assert message in terminal.said
    assert (terminal.code, result and result["outcome"]) == (
        (1, "blocked") if fault == "ruleset" else (2, None)
    )
    assert "Working" not in terminal.said


async def test_a_refused_pull_request_loses_nothing(terminal):
    repo = terminal.clone()
    terminal.github.faults.fail(r"POST .*/git/trees$", 403, "Resource not accessible", times=None)

    result = await terminal.run("page", "--create-pr")

    assert (terminal.code, repo.pulls) == (1, [])
    assert git(terminal.checkout, "ls-tree", "--name-only", result["branch"], "page.txt") == "page.txt"
    assert f"--continue {result['run_id']} --create-pr" in result["fix"]


async def test_watch_takes_each_request_once_and_starts_from_the_fresh_base(terminal):
    repo, github = terminal.clone(), terminal.github
    labelled(repo, "bad")
    table, _ = repo.open_issue("table"), labelled(repo, "page", "Depends on #2")

    async def stop_after_more_looks(process):
        def looks():
            return sum(request.path.endswith("/issues") for request in github.requests)

        so_far = looks()
        await github.until(lambda: looks() > so_far + 1, 120)
        process.send_signal(signal.SIGTERM)
        return [run["tasks"][0]["title"] for run in (await terminal.end_of(process))["runs"]]

    watch = ("--watch", "--interval", "1", "--draft-pr")
    assert await stop_after_more_looks(await terminal.start(*watch)) == ["bad"]
    assert (terminal.code, terminal.said.count("Skipped #3")) == (0, 1)

    process = await terminal.start(*watch)
    repo.push("main", {"table.txt": "by hand"})
    table.close()
    [pull] = await github.until(lambda: repo.pulls, 120)
    assert await stop_after_more_looks(process) == ["page"]
    assert repo.files(pull.head)["page.txt"] == "table"
    assert not (terminal.checkout / "table.txt").exists()


async def test_with_no_labelled_issue_only_a_terminal_gets_the_picker(terminal):
    repo = terminal.clone()
    repo.open_issue("page"), repo.open_issue("table")
    assert ((await terminal.run("--github", "acme/shop"))["reason_code"], terminal.code) == ("no_issues", 3)

    keyboard, screen = pty.openpty()
    os.write(keyboard, b"7\n#2\n")
    process = await terminal.start("--github", "acme/shop", "--dry-run", stdin=screen, stderr=screen)
    result = await terminal.end_of(process)
    shown = os.read(keyboard, 10_000).decode()
    os.close(keyboard), os.close(screen)

    assert [task["title"] for task in result["tasks"]] == ["table"]
    assert "#1  page" in shown
    assert "There is no open issue 7." in shown
