"""A real server in front of the stand-in GitHub, and a runner that speaks the protocol but has no agent."""

import asyncio
import hashlib
import itertools
import secrets
import time
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

import aiohttp
from sqlalchemy import func, select

from bot.core import wire
from bot.core.changes import Change, Entry
from bot.core.checkpoint import Checkpoint
from bot.core.config import CONFIG_PATH, WORKFLOW_PATH
from bot.core.critique import Critique
from bot.core.events import Event, Progress
from bot.core.goals import FollowUp
from bot.core.proof import Finding, Proof, Step
from bot.core.result import RunResult, Suspension
from bot.core.spend import Spend
from bot.core.tasks import TaskResult
from bot.core.workflow import render_workflow
from bot.demo.github.faults import Disconnect
from bot.loop.goals.follow_up import follow_up_plan
from bot.loop.planner import requested_plan
from bot.server.app import serving
from bot.server.settings import Settings, Timing
from bot.store import runs, tables

FILES = {
    WORKFLOW_PATH: render_workflow("acme/ralph@" + "a" * 40, "https://ralph.example"),
    "cart.py": "def total(prices):\n    return sum(prices[1:])\n",
}
FIX = {"cart.py": "def total(prices):\n    return sum(prices)\n"}

# Timers that a test waits out are short. Those that would end a slow test's runner are never reached.
TIMING = Timing(
    lease=600,
    settle=0.05,
    late_write=0,
    drain=0.2,
    sweep=3600,
    first_label=3600,
    runner_silence=3600,
    actions_look=3600,
    dispatch_lost=3600,
    stop_grace=3600,
    shortest_wait=0,
    status_edits=0,
    first_retry=0.02,
)
SOON = 30


class Refused(Exception):
    def __init__(self, status, text):
        super().__init__(f"{status} {text}")
        self.status = status


class Ralph:
    """The server. `await ralph.settled()` lets it do all that it has to."""

    def __init__(self, github, http):
        self.github, self.http = github, http
        self._stack = AsyncExitStack()
        self._port = 0

    async def start(self, settings=None, **timing):
        """Starts it again, with the same database and address, if it is running."""
        await self.stop()
        given = {name.lower(): value for name, value in self.github.settings().items()} | (settings or {})
        server = serving(Settings(port=self._port, **given), replace(TIMING, **timing))
        self.server = await self._stack.enter_async_context(server)
        self.url, self.database = self.server.url, self.server.services.database
        self._port = int(self.url.rpartition(":")[2])
        self.github.webhooks.url = f"{self.url}/webhook"

    async def stop(self):
        await self._stack.aclose()

    async def settled(self, database=None):
        database = database or self.database
        async with asyncio.timeout(90):
            while True:
                await self.github.webhooks.delivered()
                sent = len(self.github.webhooks.sent)
                if not await database.read(_busy_jobs) and sent == len(self.github.webhooks.sent):
                    return
                await asyncio.sleep(0.025)

    async def runs(self):
        def read(db):
            ids = db.scalars(select(tables.runs.c.id).order_by(tables.runs.c.created_at)).all()
            return [runs.get(db, run_id) for run_id in ids]

        return await self.database.read(read)

    async def outcomes(self):
        await self.settled()
        return [run.result.outcome if run.state == "done" else run.state for run in await self.runs()]

    async def runner(self, repo):
        """The newest Actions job, which must still be waiting for a runner, claims its launch."""
        await self.settled()
        assert repo.runs and repo.runs[-1].status == "queued", "Ralph has dispatched nothing new"
        runner = Runner(self, repo.runs[-1])
        await runner.claim()
        return runner


def _busy_jobs(db):
    jobs = tables.jobs.c
    busy = jobs.leased_until.is_not(None) | (jobs.due_at < time.time() + SOON)
    return db.scalar(select(func.count()).where(busy))


@asynccontextmanager
async def running_ralph(github, settings=None, **timing):
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True)) as http:
        ralph = Ralph(github, http)
        await ralph.start(settings, **timing)
        try:
            yield ralph
        finally:
            await ralph.stop()


@asynccontextmanager
async def stop_after(ralph, issue, write):
    """GitHub takes a write and then fails at everything. The next thing that Ralph hears is a stop."""
    faults = ralph.github.faults
    await ralph.start(first_retry=3600, longest_retry=3600)

    def break_down():
        faults.fail("/repos/", 418, times=None)
        raise Disconnect

    faults.after(f"POST .*/{write}$", break_down)
    yield
    faults.clear()
    issue.comment("/ralph stop")


class Runner:
    def __init__(self, ralph, job):
        self.ralph, self.job, self.git = ralph, job, job.repo.git
        self.launch = job.inputs["launch"]
        self.nonce = secrets.token_hex(20)
        self.token = ""
        self.events_sent = self.inbox_read = 0
        self._numbers = itertools.count()

    async def call(self, method, route, body=None, query=None, **parts):
        data = body.model_dump_json() if hasattr(body, "model_dump_json") else body
        url = self.ralph.url + route.format(launch=self.launch, **parts)
        headers = {"Authorization": f"Bearer {self.token}"}
        async with self.ralph.http.request(method, url, data=data, params=query, headers=headers) as response:
            if not response.ok:
                raise Refused(response.status, await response.text())
            return await response.read()

    async def claim(self, audience=None, **claims):
        oidc_token = self.job.oidc_token(audience or wire.audience(self.launch), **claims)
        request = wire.ClaimRequest(oidc_token=oidc_token, nonce=self.nonce)
        answer = await self.call(
            "POST", wire.CLAIM, request.but(goals=[*request.goals, "prove_only", "propose"])
        )
        self.claimed = wire.Claim.model_validate_json(answer)
        self.token, self.order, self.inbox_read = (
            self.claimed.token,
            self.claimed.order,
            self.claimed.inbox_after,
        )
        self.brief = self.order.brief

    @property
    def instructions(self):
        return [remark.text for remark in self.brief.instructions]

    async def emit(self, *events):
        await self.call("POST", wire.EVENTS, wire.EventBatch(first=self.events_sent, events=events))
        self.events_sent += len(events)

    async def reach(self, phase, attempt=1, **more):
        progress = Progress(phase=phase, attempt=attempt, max_attempts=4, **more)
        await self.emit(Event(kind="progress", progress=progress))

    async def signal(self):
        async with asyncio.timeout(60):
            while True:
                answer = await self.call("GET", wire.INBOX, query={"after": self.inbox_read})
                if items := wire.Inbox.model_validate_json(answer).items:
                    self.inbox_read = items[0].number
                    return items[0].signal

    async def save(self, notes="", bundle=b"a bundle"):
        digest = hashlib.sha256(bundle).hexdigest()
        await self.call("PUT", wire.BUNDLE, bundle, digest=digest)
        checkpoint = Checkpoint(start=self.order.start, notes=notes)
        saved = wire.SavedCheckpoint(number=next(self._numbers), checkpoint=checkpoint, bundle=digest)
        await self.call("PUT", wire.CHECKPOINT, saved)

    async def reserve(self):
        await self.call("POST", wire.RESERVE, wire.Reservation(number=next(self._numbers), spend=Spend()))

    async def change(self, files):
        """Uploads the files. If the base has to be merged in, they settle every difference from it."""
        start, base = self.order.start, self.order.base
        merging = start != base and self.git.merge_base(start, base) != base
        against = base if merging else start
        entries = []
        for path, text in files.items():
            content = text.encode()
            sha = hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
            await self.call("PUT", wire.BLOB, content, sha=sha)
            entries.append(Entry(path=path, sha=sha, size=len(content)))
        return Change(
            commit=secrets.token_hex(20),
            tree=self.git.write_files(against, files),
            parents=[start, base] if merging else [start],
            against=against,
            entries=entries,
            title="Count the first price",
        )

    async def proven(self, files=FIX, **more):
        change = await self.change(files)
        step = Step(name="test", status="passed", summary="3 passed", command="pytest")
        result = RunResult(
            outcome="verified",
            reason_code="proven",
            reason="Every step of the proof passed.",
            attempts=1,
            change=change,
            offered=True,
            proof=Proof(tree=change.tree, base=self.order.base, steps=[step], fail_to_pass=["test_total"]),
            critique=Critique(done=True, reason="It does what was asked."),
        )
        return result.but(**more)

    def proof(self, outcome="verified", **more):
        """The result of proving the order's head as it is."""
        status = {"verified": "passed"}.get(outcome, outcome)
        findings = [] if outcome == "verified" else [Finding(message="Look.", path="cart.py", line=2)]
        step = Step(name="test", status=status, summary="3 ran", command="pytest", findings=findings)
        proof = Proof(tree=self.git.commit(self.order.start).tree, base=self.order.base, steps=[step])
        return RunResult(outcome=outcome, reason_code="some_cause", reason="So it is.", proof=proof).but(
            **more
        )

    async def prove(self, outcome="verified", **more):
        await self.hand_in(self.proof(outcome, **more))

    async def finish(self, ending):
        await self.call("POST", wire.FINISH, wire.Finish(ending=ending, inbox_read=self.inbox_read))
        self.job.finish("success")

    async def hand_in(self, ending):
        await self.finish(ending)
        await self.ralph.settled()

    async def succeed(self, files=FIX, **more):
        await self.hand_in(await self.proven(files, **more))

    async def end(self, outcome, code="some_cause", reason="It did not work out.", **more):
        await self.hand_in(RunResult(outcome=outcome, reason_code=code, reason=reason, **more))

    async def wait(self, reason, until=None):
        await self.hand_in(Suspension(reason=reason, until=until))

    async def obey_stop(self):
        assert (await self.signal()).kind == "stop"
        await self.end("cancelled")


class PatientRunner(Runner):
    """Like the real one, it repeats a call until the server is back."""

    async def call(self, *args, **kwargs):
        async with asyncio.timeout(600):
            while True:
                try:
                    return await super().call(*args, **kwargs)
                except Refused as refusal:
                    if refusal.status < 500:
                        raise
                except aiohttp.ClientError:
                    pass
                await asyncio.sleep(0.2)


def status(issue):
    """The text of the one status comment."""
    [comment] = [comment for comment in issue.app_comments if "ralph:status" in comment.body]
    return comment.body


def said(issue):
    """Ralph's other comments."""
    return [comment.body for comment in issue.app_comments if "ralph:status" not in comment.body]


def checks(repo, sha=None):
    """Ralph's newest check run of each name."""
    ours = [check for check in repo.check_runs if check.name.startswith("Ralph / ")]
    return {check.name.removeprefix("Ralph / "): check for check in ours if sha in (None, check.head_sha)}


def their_pull(repo, branch="fix", files=FIX, by="colleague", **more):
    """A pull request that someone with write access, or a bot, has opened from a branch of the repository."""
    if not by.endswith("[bot]"):
        repo.add_person(by, "write")
    repo.push(branch, files, by=by)
    return repo.open_pull(branch, "Count every price", "The first was left out.\n\n- [ ] Docs", by=by, **more)


def proofs(repo, sha):
    """The conclusion of each `Ralph / proof` on a commit, oldest first."""
    return [c.conclusion for c in repo.check_runs if (c.name, c.head_sha) == ("Ralph / proof", sha)]


def open_checks(repo):
    return [check for check in repo.check_runs if check.name.startswith("Ralph") and not check.conclusion]


def leftovers(issue):
    """What one verified run has left too much of on GitHub, and with a negative count, too little of."""
    pulls = [pull for pull in issue.repo.pulls if pull.head == f"ralph/issue-{issue.number}"]
    statuses = [comment.body for comment in issue.app_comments if "ralph:status" in comment.body]
    run_ids = {check.external_id for pull in pulls for check in checks(issue.repo, pull.head_sha).values()}
    ours = [check for check in issue.repo.check_runs if check.external_id in run_ids]
    counts = {
        "pull requests": len(pulls) - 1,
        "commits": sum(len(pull.commits) for pull in pulls) - 1,
        "status comments": len(statuses) - 1,
        "verified status": -(not any("Verified" in body for body in statuses)),
        "final comments": len(said(issue)) - 1,
        "successful checks on the commit": sum(
            check.conclusion == "success"
            for pull in pulls
            for check in ours
            if check.head_sha == pull.head_sha
        )
        - 3,
        "repeated checks": len(ours) - len({(check.name, check.head_sha) for check in ours}),
        "completed checks": -sum(not check.conclusion for check in ours),
    }
    return {what: count for what, count in counts.items() if count}


def plan(runner):
    """The tasks that the real loop would make of the runner's order, each with its dependencies."""
    plan_of = follow_up_plan if runner.order.goal == FollowUp() else requested_plan
    return {task.id: task.depends_on for task in plan_of(runner.order).tasks}


def ended(name, outcome="verified", **more):
    return TaskResult(id=name, title=name.title(), status="ended", outcome=outcome, reason="Why.", **more)


TASK_LIST = "## Tasks\n\n- [ ] Table\n\n  With an index.\n- [ ] Page\n- [ ] Docs\n"


async def start_plan(ralph, repo, max_open_prs=2, by="maintainer"):
    repo.push("main", {CONFIG_PATH: f"branch_per_task: true\nlimits: {{max_open_prs: {max_open_prs}}}\n"})
    issue = repo.open_issue("Orders", TASK_LIST, by=by)
    issue.label("ralph")
    return issue, await ralph.runner(repo)


async def hand_in_stack(runner):
    """Page builds on Table, and Docs fails."""
    table, page = await runner.proven({"table.py": "table\n"}), await runner.proven({"page.py": "page\n"})
    tree = runner.git.write_files(runner.order.start, {"table.py": "table\n", "page.py": "page\n"})
    on_table = page.change.but(tree=tree, parents=[table.change.commit], against=table.change.commit)
    proof = page.proof.but(tree=tree, base="b" * 40)
    tasks = [
        ended("table", change=table.change, proof=table.proof),
        ended("page", change=on_table, proof=proof, depends_on=["table"]),
        ended("docs", "failed", depends_on=["page"]),
    ]
    await runner.hand_in(RunResult(outcome="failed", reason_code="attempts", reason="Docs: no.", tasks=tasks))
