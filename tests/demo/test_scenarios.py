"""Each story, with the real server and runner, and every exchange with GitHub validated."""

import io
from dataclasses import replace

import pytest
from rich.console import Console

from bot.demo import sample, scenarios
from bot.demo.play import play, record
from bot.demo.scenarios import SCENARIOS, Scenario
from bot.demo.script import Move
from bot.demo.terminal import pages
from tests.support.tools import tool


@pytest.fixture
def console():
    return Console(file=io.StringIO(), width=200)


@pytest.fixture
def played(github, tmp_path, console):
    """Plays a scenario to the ending that all share, and gives the repository and all that was shown."""
    tool("bwrap")

    async def played(name, mutants=0, **changes):
        config = {**SCENARIOS[name].config, "evidence": {"mutants": mutants}}
        stage = await play(replace(SCENARIOS[name], config=config, **changes), github, tmp_path, console)
        outcome, repo = stage.result.outcome, stage.repo
        console.print(*pages(repo))
        shown = console.file.getvalue()
        assert outcome == "verified", shown
        [pull] = repo.pulls
        checks = {c.name: c.conclusion for c in repo.check_runs if c.head_sha == pull.head_sha}
        assert (pull.draft, pull.head) == (True, "ralph/issue-1")
        assert [checks[f"Ralph / {name}"] for name in ("progress", "proof", "critique")] == ["success"] * 3
        assert all(check.conclusion for check in repo.check_runs)
        assert sample.SHARE_OUT in repo.files(pull.head)[sample.CODE]
        assert all(delivery.succeeded for delivery in github.webhooks.deliveries)
        return repo, shown

    return played


async def test_prove_points_at_the_one_untested_line_of_a_person_s_pull_request(github, tmp_path, console):
    tool("bwrap")
    stage = await play(SCENARIOS["prove"], github, tmp_path, console)
    console.print(*pages(stage.repo))
    [pull], [check] = stage.repo.pulls, stage.repo.check_runs
    assert (stage.result.outcome, check.conclusion, pull.app_comments) == ("needs_review", "neutral", [])
    [warning] = [note for note in check.annotations if note["annotation_level"] == "warning"]
    lines = stage.repo.files(pull.head)[warning["path"]].splitlines()
    assert lines[warning["start_line"] - 1 : warning["end_line"]] == [f"    {scenarios.UNTESTED}"]
    assert in_order(
        console.file.getvalue(), "/ralph prove", "Ralph / proof", f"{sample.CODE}:{warning['start_line']}"
    )


async def test_plan_first_runs_the_revised_plan(played):
    repo, shown = await played("plan-first")
    first, revised = (each.body for each in repo.issues[1].app_comments if "**Plan.**" in each.body)
    assert ("Open questions" in first, "Open questions" in revised) == (True, False)
    assert in_order(shown, "/ralph plan", "Plan posted", "/ralph approve", "Verified")


def in_order(shown, *phrases):
    for phrase in phrases:
        _, found, shown = shown.partition(phrase)
        assert found, f"{phrase!r} is missing or out of order"
    return True


async def test_label_shows_a_broken_test_and_then_a_stray_line_being_caught(played, github):
    repo, shown = await played("label", mutants=7)

    assert in_order(
        shown,
        "GitHub and the agent are simulated",
        "All tests pass.",
        "✗ Tests",
        sample.BROKEN_TEST,
        "attempt 2",
        "✓ Tests",
        f"{sample.CODE}:3",
        "attempt 3",
        "Issue #1",
        "ralph[bot] commented",
        "Draft pull request #2",
        "Ralph / proof",
        f"+    {sample.SHARE_OUT}",
    )
    assert not any(markup in shown for markup in ("<!--", "<details>", "<sub>", "[!NOTE]", "unsandboxed"))
    assert "fails on the base with `AssertionError: 9999 != 10000`" in repo.pulls[0].body
    assert repo.files(repo.pulls[0].head)[sample.CODE] == sample.FIXED[sample.CODE]
    assert "2 of 2 changed lines are needed by a test." in repo.pulls[0].body
    assert (
        repo.pulls[0].title
        == repo.git.commit(repo.pulls[0].head_sha).message.splitlines()[0]
        == sample.FIX_TITLE
    )
    assert len(repo.pulls[0].commits) == len(repo.runs) == 1
    assert len(github.writes) <= 20 + 2  # the usual run has two attempts, and this third edits the status


async def test_retry_fails_first_and_then_follows_the_hint(played):
    repo, shown = await played("retry")

    [command] = [comment for comment in repo.issues[1].comments if comment.author.login == "maintainer"]
    assert in_order(shown, "Failed:", scenarios.GUIDANCE, "opens a draft pull request", "Verified:")
    assert command.reactions == ["eyes"]
    assert len(repo.runs) == 2


async def test_review_adds_a_commit_and_answers_the_thread(played):
    repo, _ = await played("review")

    [pull] = repo.pulls
    [reply] = pull.review_comments[0].replies
    assert len(pull.commits) == 2
    assert "raise ValueError" in repo.files(pull.head)[sample.CODE]
    assert "a test covers it" in reply.body
    assert "test_a_bill_needs_someone_to_pay_it" in pull.body


async def test_red_ci_turns_green_on_a_second_commit(played):
    repo, _ = await played("red-ci")

    first, second = (commit.sha for commit in repo.pulls[0].commits)
    assert [(run.sha, run.conclusion) for run in repo.ci_runs] == [(first, "failure"), (second, "success")]


async def test_an_outsider_starts_nothing_and_their_text_waits_for_approval(played, github):
    repo, _ = await played("outsider")

    webhooks = " ".join(webhook.name for webhook in github.webhooks.sent)
    before_label, before_approval = (webhooks.partition(cue)[0] for cue in ("labeled", "requested_action"))
    assert "workflow_run" not in before_label
    assert "push" not in before_approval
    assert "write access" in repo.issues[1].app_comments[0].body
    assert len(repo.runs) == 1


async def test_a_run_finishes_on_its_second_runner_without_repeating_its_first_attempt(played):
    first, *rest = SCENARIOS["runner-dies"].script
    kept = {"kept.txt": "from the first attempt\n"}

    repo, shown = await played("runner-dies", script=[replace(first, files=first.files | kept), *rest])

    assert [job.conclusion for job in repo.runs] == ["failure", "success"]
    before, after = shown.split("loses the runner's machine")
    assert ("Working, attempt 1" in before, "Working, attempt 1" in after) == (True, False)
    assert "attempt 2 of 4" in repo.runs[1].log and first.answer["summary"] not in repo.runs[1].log
    assert repo.files(repo.pulls[0].head).items() >= {**sample.FIXED, **kept}.items()


async def test_work_is_proven_again_when_a_workflow_changes_on_the_base(played, github):
    def change_workflow():
        [repo] = github.repositories
        path = ".github/workflows/ralph.yml"
        repo.push("main", {path: repo.files()[path] + "# Reviewed.\n"})

    github.faults.before("POST .*/git/refs", change_workflow, skip=1)

    repo, shown = await played("label", script=[replace(sample.FIX, cue=""), sample.APPROVAL])

    [commit] = repo.pulls[0].commits
    assert (commit.parents, len(repo.runs)) == ([repo.head()], 2)
    assert "✓ Tests" in shown.split("dispatches the workflow")[2]


async def test_a_story_ends_early_when_a_run_gives_no_pull_request(github, tmp_path, console):
    asks = Move("coder", {"status": "blocked", "summary": "Who pays the spare cent?"})

    stage = await play(Scenario(scenarios.review, [asks]), github, tmp_path, console)

    console.print(*pages(stage.repo))
    assert (record(stage)["outcome"], record(stage)["pull_requests"]) == ("blocked", [])
    assert in_order(console.file.getvalue(), "Issue #1", "Who pays the spare cent?", "Ralph / progress")


async def test_the_log_of_a_failed_job_is_shown(github, tmp_path, console):
    async def story(stage):
        scenarios.open_issue(stage)
        scenarios.apply_label(stage)
        await stage.until(lambda: stage.run and stage.run.progress)
        github.on_dispatch = None
        stage.repo.runs[0].process.kill()
        await stage.until(lambda: stage.repo.runs[0].conclusion)
        scenarios.comment(stage, "/ralph stop")
        await stage.run_ends()

    await play(Scenario(story, SCENARIOS["label"].script), github, tmp_path, console)

    assert in_order(console.file.getvalue(), "The job failed", sample.TITLE)
