"""Across issues: blockers, pull requests that are already there, and the queue."""

import pytest

from bot.core.config import CONFIG_PATH
from bot.core.holds import QueueHold
from bot.store.queue import Queue, Waiter
from tests.support.server import FILES, Runner, running_ralph, status


def limited(github, **limits):
    return github.create_repository("acme/queue", {**FILES, CONFIG_PATH: f"limits: {limits}\n"})


def labelled(repo, count):
    return [repo.open_issue(f"Issue {number}", labels=["ralph"]) for number in range(1, count + 1)]


async def runners(ralph, repo):
    """By issue, for each job that waits for a runner."""
    await ralph.settled()
    claimed = [Runner(ralph, job) for job in repo.runs if job.status == "queued"]
    for runner in claimed:
        await runner.claim()
    return {runner.brief.issue: runner for runner in claimed}


@pytest.mark.parametrize("way", ["link", "line"])
async def test_a_blocked_issue_waits_and_starts_from_the_fresh_base(ralph, repo, issue, way):
    later = repo.open_issue("Show the total", "Depends on #1" if way == "line" else "Soon.")
    if way == "link":
        later.add_blocker(issue)
    later.label("ralph")
    assert (await ralph.outcomes(), repo.runs, repo.check_runs) == (["waiting"], [], [])
    assert "blocked by #1." in status(later)

    later.edit(body="Something else.")
    fresh = repo.push("main", {"cart.py": "# fixed\n", CONFIG_PATH: "commands: {test: make test}\n"})
    issue.close()
    runner = await ralph.runner(repo)
    assert (runner.order.start, runner.order.config.commands.test) == (fresh, "make test")
    assert "Something else" not in runner.brief.body


async def test_a_link_added_just_after_the_label_calls_the_job_off(ralph, repo, issue):
    blocker = repo.open_issue("First this")
    issue.label("ralph")
    await ralph.settled()
    issue.add_blocker(blocker)
    assert (await ralph.outcomes(), [job.conclusion for job in repo.runs]) == (["waiting"], ["cancelled"])

    issue.remove_blocker(blocker)
    await (await ralph.runner(repo)).succeed()
    assert await ralph.outcomes() == ["verified"]


async def test_a_link_added_to_a_run_at_work_frees_its_runner_and_keeps_the_work(ralph, repo, issue, runner):
    blocker = repo.open_issue("First this")
    issue.add_blocker(blocker)
    assert (await runner.signal()).kind == "pause"
    await runner.save("Half done.")
    await runner.wait("paused")
    assert ("blocked by #2." in status(issue), len(repo.runs)) == (True, 1)

    fresh = repo.push("main", {"other.py": ""})
    blocker.close()
    order = (await ralph.runner(repo)).order
    assert (order.start, order.base, order.checkpoint.notes) == (fresh, fresh, "Half done.")


async def test_a_cycle_is_reported_at_both_ends_until_it_is_broken(ralph, repo):
    egg, hen = repo.open_issue("Egg", "Depends on #2"), repo.open_issue("Hen")
    egg.label("ralph")
    await ralph.settled()
    hen.add_blocker(egg)
    hen.label("ralph")
    await ralph.settled()
    assert ("#1 → #2 → #1" in status(egg), "#2 → #1 → #2" in status(hen), repo.runs) == (True, True, [])

    hen.remove_blocker(egg)
    assert (await ralph.runner(repo)).brief.issue == 2
    assert "blocked by #2." in status(egg)


async def test_a_blocker_whose_webhook_is_lost_is_found_by_the_timer(github, ralph, repo, issue):
    await ralph.start(hold_look=0.05)
    later = repo.open_issue("Show the total", "Blocked by: #1", labels=["ralph"])
    await github.until(lambda: later.app_comments)
    github.webhooks.hold()
    issue.close()
    assert await github.until(lambda: repo.runs)


async def test_an_issue_that_a_pull_request_closes_waits_for_a_retry(ralph, repo, issue):
    for branch, body in (("mention", "See #1. `Fixes #1`"), ("fix", "This fixes #1.")):
        repo.push(branch, {"cart.py": branch})
        theirs = repo.open_pull(branch, "Mine", body)
    issue.label("ralph")
    await ralph.settled()
    assert "a part of it: #3. Comment `/ralph retry`" in status(issue)
    theirs.close()
    issue.comment("/ralph resume")
    assert (await ralph.outcomes(), repo.runs) == (["waiting"], [])

    theirs.reopen()
    issue.comment("/ralph retry")
    assert (await ralph.runner(repo)).brief.issue == 1


async def test_the_queue_is_first_come_first_served_and_shows_the_position(github, ralph):
    repo = limited(github, max_runs=2)
    *_, third, _, fifth = labelled(repo, 5)
    working = await runners(ralph, repo)
    assert sorted(working) == [1, 2]
    assert "Number 3 in the queue. This repository has reached `limits.max_runs` (2)" in status(fifth)

    third.unlabel("ralph")
    await working[1].wait("usage_limit", until=4e9)
    assert (list(await runners(ralph, repo)), "Number 1 in" in status(fifth)) == ([4], True)

    repo.issues[1].comment("/ralph resume")
    await ralph.settled()
    await working[2].end("failed")
    assert list(await runners(ralph, repo)) == [1]


async def test_open_pull_requests_hold_new_issues_but_not_their_own_reviews(github, ralph):
    repo = limited(github, max_open_prs=1)
    _, second = labelled(repo, 2)
    [runner] = (await runners(ralph, repo)).values()
    await runner.succeed()
    assert (len(repo.runs), "`limits.max_open_prs` (1)" in status(second)) == (1, True)

    repo.pulls[0].review("changes_requested", "Round it.")
    await (await runners(ralph, repo))[1].succeed({"cart.py": "# rounded\n"})
    merged = repo.pulls[0].merge()
    assert (await runners(ralph, repo))[2].order.start == merged


async def test_two_servers_never_take_more_places_than_there_are(github, ralph):
    repo = limited(github, max_runs=2)
    async with running_ralph(github):
        labelled(repo, 8)
        await ralph.settled()
    assert (await ralph.outcomes()).count("waiting") == 6
    assert len(repo.runs) == 2


def test_a_long_queue_is_told_of_few_of_its_steps():
    def told(gone):
        queue = [Waiter(job) for job in range(gone, 500)]
        holds = Queue(running=1, pulls=0, waiters=queue).holds(max_runs=1, max_open_prs=10)
        return {job: hold.gist for job, hold in holds.items()}

    for gone in (0, 1, 244, 495):
        before, after = told(gone), told(gone + 1)
        assert 3 <= sum(after[job] != before[job] for job in after) <= 10
    assert QueueHold(reason="queue", position=3).gist != QueueHold(reason="queue", position=4).gist
