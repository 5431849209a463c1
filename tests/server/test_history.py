"""However the base's history changes, nothing that it dropped comes back, and no person's work is lost."""

import pytest

from tests.support.chain import DONE, Chain, shell_agent
from tests.support.server import FILES, FIX, hand_in_stack, said, start_plan, status
from tests.support.tools import tool

WORK = FIX | {"helper.py": "unwanted = True\n"}
MINE = {"mine.txt": "A person's work.\n"}
SECRET = {"secret.txt": "Committed by mistake.\n"}


@pytest.fixture
async def pull(runner, repo):
    await runner.succeed(WORK)
    return repo.pulls[0]


def carried(runner):
    """The files in which the run differs from `main`, once git has merged the order's base into its start."""
    git, order = runner.git, runner.order
    merged, tip = (
        git.entries(git.merged_tree(order.start, order.base)),
        git.entries_at(runner.job.repo.head()),
    )
    files = {
        path: git.blob(each.sha).decode()
        for path, each in merged.items()
        if each.type == "blob" and each != tip.get(path)
    }
    assert tip.keys() <= merged.keys()
    return files


async def retry(ralph, repo, issue):
    if issue.state != "open":
        issue.reopen()
    issue.comment("/ralph retry")
    return await ralph.runner(repo)


def by_hand(pull):
    pull.repo.push("main", WORK, "Take Ralph's work")
    pull.close()


@pytest.mark.parametrize(
    "merge",
    [lambda pull: pull.merge(squash=True), lambda pull: pull.merge(), by_hand],
    ids=["squash", "merge", "closed"],
)
async def test_a_retry_after_the_pull_request_has_gone_starts_from_the_base(ralph, repo, issue, pull, merge):
    merge(pull)
    tip = repo.push("main", {"helper.py": None})
    runner = await retry(ralph, repo, issue)
    assert runner.order.start == runner.order.base == tip
    await runner.succeed({"new.py": "new\n"})
    second = repo.pulls[1]
    assert (repo.files(second.head), len(second.commits)) == (FILES | FIX | {"new.py": "new\n"}, 1)
    assert await ralph.outcomes() == ["verified", "verified"]


@pytest.mark.parametrize("obstacle", ["a ruleset", "a pull request on top"])
async def test_a_merged_branch_that_must_stay_goes_on_from_the_base_s_files(
    ralph, repo, issue, pull, obstacle
):
    if obstacle == "a ruleset":
        repo.add_rule("deletion", "ralph/*")
    else:
        repo.push("theirs", MINE, onto=pull.head_sha)
        repo.open_pull("theirs", "Mine", base=pull.head)
    pull.merge(squash=True)
    repo.push("main", {"helper.py": None})
    runner = await retry(ralph, repo, issue)
    assert carried(runner) == {}
    await runner.succeed({"new.py": "new\n"})
    assert repo.files(pull.head) == FILES | FIX | {"new.py": "new\n"}
    assert (await ralph.outcomes(), {each.state for each in repo.pulls[1:]}) == (["verified"] * 2, {"open"})


async def test_a_closed_pull_request_with_a_person_s_commit_is_continued(ralph, repo, issue, pull):
    repo.push(pull.head, MINE)
    pull.comment("/ralph round it")
    await (await ralph.runner(repo)).succeed({"round.py": "round\n"})
    pull.close()
    assert carried(await retry(ralph, repo, issue)) == WORK | MINE | {"round.py": "round\n"}


async def test_a_force_pushed_base_is_taken_out_of_an_open_pull_request_once(ralph, repo, issue):
    clean = repo.head()
    repo.push("main", SECRET)
    await (await retry(ralph, repo, issue)).succeed()
    [pull] = repo.pulls
    theirs = repo.push(pull.head, MINE)
    await ralph.settled()

    repo.push("main", {"NEWS": "Rewritten.\n"}, onto=clean)
    runner = await ralph.runner(repo)
    assert (carried(runner), "its base no longer has" in status(issue)) == (FIX | MINE, True)
    await runner.succeed(FIX | MINE)
    assert ("secret.txt" in pull.diff, repo.git.commit(pull.head_sha).parents[0]) == (False, theirs)

    # What is added again on purpose stays, and later pushes to the base start nothing.
    pull.comment("/ralph put the file back")
    await (await ralph.runner(repo)).succeed(SECRET)
    repo.push("main", {"NEWS": "More.\n"})
    assert await ralph.outcomes() == ["verified"] * 3
    assert carried(await retry(ralph, repo, issue)) == FIX | MINE | SECRET


@pytest.mark.parametrize("is_follow_up", [False, True], ids=["first run", "follow-up"])
async def test_work_on_a_base_that_is_dropped_during_the_run_is_proven_again(
    ralph, repo, issue, is_follow_up
):
    clean = repo.head()
    repo.push("main", SECRET)
    runner = await retry(ralph, repo, issue)
    if is_follow_up:
        await runner.succeed()
        runner = await retry(ralph, repo, issue)
    branches = repo.branches
    await runner.save()
    tip = repo.push("main", {"NEWS": "Rewritten.\n"}, onto=clean)
    await runner.succeed({"new.py": "new\n"})
    assert repo.branches == branches | {"main": tip}

    again = await ralph.runner(repo)
    assert (again.order.run_id, carried(again)) == (runner.order.run_id, FIX if is_follow_up else {})
    await again.succeed(FIX | {"new.py": "new\n"})
    assert ("secret.txt" in repo.pulls[0].diff, set(await ralph.outcomes())) == (False, {"verified"})


async def test_a_push_to_the_old_branch_during_the_new_run_brings_only_itself(ralph, repo, issue, pull):
    pull.merge(squash=True)
    repo.push("main", {"helper.py": None})
    runner = await retry(ralph, repo, issue)
    repo.push(pull.head, MINE, onto=pull.head_sha)
    await runner.succeed({"new.py": "new\n"})
    assert carried(await ralph.runner(repo)) == MINE


async def test_without_merge_commits_such_a_branch_is_left_to_a_person(ralph, repo, issue, pull):
    repo.add_rule("required_linear_history", "ralph/*")
    pull.merge(squash=True)
    repo.push(pull.head, MINE)
    issue.reopen()
    issue.comment("/ralph retry")
    assert (await ralph.outcomes(), "Rebase" in said(issue)[-1]) == (["verified", "blocked"], True)


async def test_a_pull_request_that_a_person_retargets_keeps_what_it_carries(ralph, repo, issue):
    repo.push("next", {"NEWS": "next\n"})
    issue.comment("/ralph retry --base next")
    await (await ralph.runner(repo)).succeed()
    repo.pulls[0].retarget("main")
    assert await ralph.outcomes() == ["verified"]

    repo.open_pull("next", "The next version").merge(squash=True)
    repo.push("main", {"NEWS": None})
    assert carried(await ralph.runner(repo)) == FIX


@pytest.mark.parametrize("max_open_prs", [2, 1], ids=["open meanwhile", "opened afterwards"])
async def test_a_task_does_not_offer_the_squashed_task_that_it_builds_on(ralph, repo, max_open_prs):
    _, runner = await start_plan(ralph, repo, max_open_prs)
    await hand_in_stack(runner)
    repo.pulls[0].merge(squash=True)
    repo.push("main", {"table.py": None})
    runner = await ralph.runner(repo)
    assert (runner.brief.title, carried(runner)) == ("Page", {"page.py": "page\n"})


async def test_the_real_loop_keeps_a_person_s_commit_and_not_the_deleted_file(github, tmp_path):
    tool("bwrap")
    script = (
        f"if [ -e mine.txt ]; then echo 2 > second.txt; else echo 1 | tee first.txt helper.txt; fi; {DONE}"
    )
    config = {
        "engine": shell_agent(script),
        "quality_gates": {"enabled": False},
        "commands": {"setup": "true"},
    }
    async with Chain(github, tmp_path) as chain:
        chain.create_repository(config)
        repo, github.on_dispatch = chain.repo, chain.run_ralph_work
        issue = chain.label()
        await chain.until_ended()
        [first] = repo.pulls
        first.merge(squash=True)
        repo.push("main", {"helper.txt": None})
        theirs = repo.push(first.head, MINE)
        issue.reopen()
        issue.comment("/ralph retry once more")
        await github.until(lambda: len(said(issue)) == 2, 240)

    assert repo.files(first.head) == repo.files() | MINE | {"second.txt": "2\n"}
    assert theirs in [commit.sha for commit in repo.pulls[1].commits]
