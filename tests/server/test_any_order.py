"""People act at random; their webhooks come late, shuffled and doubled."""

import random
from contextlib import suppress

import pytest

from bot.core.result import RunResult, Suspension
from tests.support.server import Refused, Runner, open_checks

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
