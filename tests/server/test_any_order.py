"""People act at random; their webhooks come late, shuffled and doubled."""

import random
from contextlib import suppress

import pytest

from bot.core.config import CONFIG_PATH
from bot.core.goals import ProveOnly
from bot.core.result import RunResult, Suspension
from bot.report.checks import PROOF
from tests.support.server import Refused, Runner, open_checks, their_pull

COMMANDS = ["retry", "retry", "stop", "pause", "resume", "approve", "status", "use decimals", "retyr"]
STARTING = ("retry", "use decimals")


class Story:
    def __init__(self, ralph, repo, seed, people):
        self.ralph, self.repo, self.people = ralph, repo, people
        self.random = random.Random(seed)
        self.issue = repo.open_issue("Fix the total", by=self.random.choice(["maintainer", "outsider"]))
        self.writers_requests = 0
        self.runners = {}

    @property
    def open_pulls(self):
        return [pull for pull in self.repo.pulls if pull.state == "open"]

    def someone_acts(self):
        choose, issue = self.random.choice, self.issue
        by, pull = choose(self.people), next(iter(self.open_pulls), None)
        buttons = [(check, button) for check in self.repo.check_runs for button in check.buttons]
        act = choose(["label", "label", "comment", "comment", "comment", "close", "click", "review", "push"])
        asks = False
        if act == "label" and any(label["name"] == "ralph" for label in issue.issue_json()["labels"]):
            issue.unlabel("ralph", by=by)
        elif act == "label":
            issue.label("ralph", by=by)
            asks = True
        elif act == "close" and self.random.random() < 0.5:
            place = choose([issue, pull or issue])
            place.close()
            issue.reopen() if place is issue else None
        elif act == "click" and buttons:
            check, button = choose(buttons)
            check.press(button, by=by)
            asks = True
        elif act == "review" and pull:
            pull.review("changes_requested", "Again.", by=by)
            asks = True
        elif act == "push" and pull:
            self.repo.push(pull.head, {f"theirs-{len(self.repo.check_runs)}": "Mine.\n"})
        else:
            command = choose(COMMANDS)
            choose([issue, *self.repo.pulls]).comment(f"/ralph {command}", by=by)
            asks = command in STARTING
        self.writers_requests += asks and by == "maintainer"

    def some_webhooks_arrive(self):
        webhooks = self.ralph.github.webhooks
        self.random.shuffle(webhooks.held)
        arriving = [webhooks.held.pop() for _ in range(len(webhooks.held)) if self.random.random() < 0.8]
        for webhook in [*arriving, *self.random.sample(webhooks.sent, min(2, len(webhooks.sent)))]:
            webhooks.deliver(webhook)

    async def runners_act(self):
        for job in [job for job in self.repo.runs if job.status != "completed"]:
            runner = self.runners.setdefault(job.id, Runner(self.ralph, job))
            with suppress(Refused):
                await runner.claim()
                match self.random.choice(
                    ["works", "succeeds", "succeeds", "succeeds", "fails", "waits", "dies"]
                ):
                    case "succeeds" if isinstance(runner.order.goal, ProveOnly):
                        await runner.finish(runner.proof())
                    case "succeeds":
                        await runner.finish(await runner.proven({"cart.py": f"# {job.id}\n"}))
                    case "fails":
                        await runner.finish(RunResult(outcome="failed", reason_code="gates", reason="Red."))
                    case "waits":
                        await runner.finish(Suspension(reason="time_limit"))
                    case "dies":
                        job.finish("failure")

    async def check(self):
        runs = await self.ralph.runs()
        assert sum(run.state != "done" for run in runs) <= 1
        assert len(self.open_pulls) <= 1
        assert len(runs) <= self.writers_requests
        assert {run.terms.sender for run in runs} <= {"maintainer"}

    async def play(self, rounds):
        webhooks = self.ralph.github.webhooks
        webhooks.hold()
        for _ in range(rounds):
            for _ in range(self.random.randint(1, 2)):
                self.someone_acts()
            self.some_webhooks_arrive()
            if self.random.random() < 0.7:
                await self.ralph.settled()
            await self.runners_act()
            await self.check()
        webhooks.release()
        await self.ralph.settled()
        self.issue.comment("/ralph stop")
        await self.ralph.settled()
        for job in self.repo.runs:
            job.finish("cancelled")
        await self.ralph.settled()
        await self.check()


class TheirStory(Story):
    """The same on a colleague's pull request, which they push to and move while Ralph proves and works."""

    def __init__(self, ralph, repo, seed, people):
        super().__init__(ralph, repo, seed, people)
        repo.push("main", {CONFIG_PATH: "prove: all\n"})
        repo.push("next", {"NEWS": "Next.\n"})
        self.issue = their_pull(repo)
        self.bases = {name: repo.head(name) for name in ("main", "next")}
        self.their_commits = [self.issue.head_sha]

    def someone_acts(self):
        choose, pull, repo = self.random.choice, self.issue, self.repo
        by = choose(self.people)
        match choose(
            ["push", "push", "comment", "comment", "comment", "label", "retarget", "close", "re-run"]
        ):
            case "push":
                files = {f"theirs-{len(self.their_commits)}": "Mine.\n"}
                self.their_commits.append(repo.push(pull.head, files, by="colleague"))
            case "label":
                (pull.unlabel if pull.labels else pull.label)("ralph", by=by)
            case "retarget":
                pull.retarget("next" if pull.base == "main" else "main")
            case "close":
                pull.close()
                pull.reopen()
            case "re-run" if repo.check_runs:
                choose(repo.check_runs).rerun(by=by)
            case _:
                pull.comment(f"/ralph {choose(['prove', 'stop', 'retry', *[f'do as {by} says'] * 3])}", by=by)

    async def check(self):
        runs, repo = await self.ralph.runs(), self.repo
        active = [run.job_id for run in runs if run.state != "done"]
        assert len(active) == len(set(active))
        assert {run.terms.sender for run in runs} <= {"maintainer", "colleague"}
        assert {name: repo.head(name) for name in self.bases} == self.bases
        on_branch = {commit.sha for commit in self.issue.commits}
        assert on_branch >= set(self.their_commits)
        for run in (run for run in runs if run.order and run.terms.commit in on_branch):
            assert {remark.author for remark in run.order.brief.instructions} <= {"colleague"}
        assert (self.issue.title, len(self.open_pulls) <= 2) == ("Count every price", True)


async def test_someone_else_s_branch_keeps_their_commits_and_gets_only_their_wishes(ralph, repo):
    story = TheirStory(ralph, repo, 1, ["maintainer", "colleague", "colleague", "outsider"])
    # Timing steers the dice too, so a proof and a piece of work are not left to chance.
    await (await ralph.runner(repo)).prove()
    story.issue.comment("/ralph add a test", by="colleague")
    await ralph.settled()
    await story.play(rounds=16)
    runs = await ralph.runs()
    assert ({run.state for run in runs}, open_checks(repo)) == ({"done"}, [])
    assert {run.terms.their_branch for run in runs} == {None, "fix"}
    vouched_for = {run.terms.commit for run in runs if run.result.outcome == "verified"}
    green = {
        check.head_sha for check in repo.check_runs if (check.name, check.conclusion) == (PROOF, "success")
    }
    assert set() < green <= vouched_for
    pull, bases = story.issue, {run.id: run.terms.base_branch for run in runs}
    on_head = [check for check in repo.check_runs if (check.name, check.head_sha) == (PROOF, pull.head_sha)]
    assert {bases[check.external_id] for check in on_head[-1:] if check.conclusion == "success"} <= {
        pull.base
    }


@pytest.mark.parametrize("seed", range(2))
async def test_there_is_one_run_and_one_pull_request_at_a_time(ralph, repo, seed):
    story = Story(ralph, repo, seed, ["maintainer"] * 4 + ["triager", "outsider"])
    await story.play(rounds=20)
    runs = await ralph.runs()
    assert runs
    assert ({run.state for run in runs}, open_checks(repo)) == ({"done"}, [])
    assert sum("ralph:status" in comment.body for comment in story.issue.app_comments) == 1


async def test_without_a_writer_nothing_ever_runs(ralph, repo):
    story = Story(ralph, repo, 0, ["triager", "outsider"])
    await story.play(rounds=15)
    assert (await ralph.runs(), repo.runs) == ([], [])
    assert sum("write access" in comment.body for comment in story.issue.app_comments) == 1
