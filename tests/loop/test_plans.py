"""Several tasks, merges, and a branch that moves."""

import pytest

from bot.core.host import CallGrant, Signal
from bot.core.order import Brief, Remark
from bot.core.outcomes import Outcome
from bot.core.plan import Plan, linked
from bot.core.tasks import Task
from bot.loop.answers import PlannedTask
from bot.loop.planner import checked_plan
from bot.workspace import Workspace
from tests.support.agents import FIXED, NEW_TEST, NO_GATES, Bench, agent, paths, unit_test
from tests.support.engines import until
from tests.support.repos import commit, git

pytestmark = pytest.mark.slow

NO_CHECKS = NO_GATES | {"critique": False, "limits": {"max_retries": 0}}
WRITES_WHAT_IT_SEES = "write(task + '.txt', ' '.join(sorted(p.stem for p in pathlib.Path().glob('*.txt'))))"


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def plan(**dependencies):
    return Plan(
        tasks=linked([Task(title=name, depends_on=after.split()) for name, after in dependencies.items()])
    )


def outcomes(result):
    return {task.id: task.outcome for task in result.tasks}


async def test_each_task_starts_from_the_merged_work_of_its_dependencies(bench, tmp_path):
    result = await bench.run(
        agent(tmp_path, WRITES_WHAT_IT_SEES), NO_GATES, plan=plan(a="", b="a", c="a", d="b c")
    )

    assert result.offered
    assert await bench.read(result.change, "d.txt") == "a b c"
    assert result.proof.tree == result.change.tree
    assert len(result.change.parents) == 1


async def test_tasks_that_pass_alone_and_break_together_are_not_verified(bench, tmp_path):
    worker = f"""
    if task == "rename":
        write("calc.py", read("calc.py").replace("def add", "def plus"))
    elif task == "use":
        write("tests/test_0.py", {unit_test("zero", "add(1, 0)", 1)!r})
    """
    config = {"limits": {"max_retries": 0}}
    result = await bench.run(agent(tmp_path, worker), config, plan=plan(rename="", use=""))

    assert (result.outcome, result.reason_code) == (Outcome.FAILED, "merge_failed")
    [left_out] = [task for task in result.tasks if not task.merged]
    assert left_out.change is not None
    assert len(paths(result.change)) == 1


async def test_an_agent_resolves_a_conflict_and_the_result_is_proven(bench, tmp_path):
    worker = "fix(); write('NEWS.md', task + '\\n')"
    resolver = "assert '<<<<<<<' in read('NEWS.md') and 'NEWS.md' in prompt; write('NEWS.md', 'a\\nb\\n')"
    result = await bench.run(agent(tmp_path, worker, resolver=resolver), plan=plan(a="", b=""))

    assert outcomes(result) == {"a": Outcome.VERIFIED, "b": Outcome.VERIFIED}
    assert await bench.read(result.change, "NEWS.md") == "a\nb\n"
    assert result.proof.tree == result.change.tree


async def test_a_failed_task_keeps_its_branch_and_skips_only_its_dependents(bench, tmp_path):
    worker = f"{WRITES_WHAT_IT_SEES}; answer('continue' if task == 'bad' else 'done')"
    config = NO_GATES | {"limits": {"max_retries": 0}}
    result = await bench.run(agent(tmp_path, worker), config, plan=plan(bad="", after="bad", good=""))

    assert (result.outcome, result.offered) == (Outcome.FAILED, True)
    assert paths(result.change) == ["good.txt"]
    bad, after, good = result.tasks
    assert (bad.outcome, paths(bad.change)) == (Outcome.FAILED, ["bad.txt"])
    assert (after.status, after.attempts, after.change) == ("skipped", 0, None)
    assert good.outcome is Outcome.NEEDS_REVIEW
    assert "good" in bench.prompts("critic")[-1].partition("# What to judge")[2]

    bench.host.grant = CallGrant(usd_left_today=0)
    again = await bench.run(agent(tmp_path, worker), config, checkpoint=bench.host.checkpoint, reopen=True)
    assert outcomes(again)["bad"] is Outcome.OUT_OF_BUDGET


async def test_a_branch_per_task_builds_each_on_its_dependencies(bench, tmp_path):
    config = NO_GATES | {"branch_per_task": True}
    result = await bench.run(
        agent(tmp_path, WRITES_WHAT_IT_SEES), config, plan=plan(a="", b="", c="a b", d="a c")
    )

    a, b, c, d = (task.change for task in result.tasks)
    assert result.change is None
    assert (paths(a), paths(b), paths(d)) == (["a.txt"], ["b.txt"], ["d.txt"])
    assert (c.parents, d.parents) == ([a.commit, b.commit], [c.commit])
    assert all(task.proof.tree == task.change.tree for task in result.tasks)
    proven = await bench.repository.changes(result.tasks[2].proof.base, c.commit)
    assert [entry.path for entry in proven] == ["c.txt"]


async def test_a_stack_of_branches_follows_a_moved_base_with_no_worker(bench, tmp_path):
    worker = f"{WRITES_WHAT_IT_SEES}; answer('continue' if task == 'bad' else 'done')"
    config = NO_GATES | {"branch_per_task": True, "critique": False, "limits": {"max_retries": 0}}
    await bench.run(agent(tmp_path, worker), config, plan=plan(a="", b="a", bad=""))
    moved = commit(bench.checkout, {".github/workflows/ci.yml": "on: push\n"})

    bench.host.inbox.put_nowait(Signal(kind="stop"))
    stopped = await bench.run(agent(tmp_path, "sys.exit(1)"), config, checkpoint=bench.host.checkpoint)
    kept = [(task.outcome, paths(task.change), task.proof) for task in stopped.tasks[:2]]
    assert kept == [(Outcome.CANCELLED, ["a.txt"], None), (Outcome.CANCELLED, ["b.txt"], None)]

    result = await bench.run(agent(tmp_path, "sys.exit(1)"), config, checkpoint=bench.host.checkpoint)

    a, b, bad = (task.change for task in result.tasks)
    assert (result.change, result.spend.calls) == (None, 0)
    assert (a.parents, b.parents, bad.parents) == ([moved], [a.commit], [moved])
    assert (paths(a), paths(b), paths(bad)) == (["a.txt"], ["b.txt"], ["bad.txt"])
    assert [task.proof.tree for task in result.tasks[:2]] == [a.tree, b.tree]


async def test_a_task_is_told_its_part_whatever_its_title_or_id(bench, tmp_path):
    tasks = linked([Task(title="検索"), Task(title="Sort", id="task")])
    worker = "write(task + '.txt', prompt.partition('# Your part')[2])"
    result = await bench.run(agent(tmp_path, worker), NO_GATES, plan=Plan(tasks=tasks))

    for task in tasks:
        assert task.title in await bench.read(result.change, f"{task.title}.txt")
    assert {event.task for event in bench.host.events if event.step} >= {"task-1", "task"}


async def test_failed_work_is_kept_without_ticks_and_with_its_own_proof(tmp_path):
    bench = Bench(tmp_path, {"PRD.md": "- [ ] a\n"})
    engine = agent(tmp_path, "fix()", "reply(done=False, reason='No')")
    config = NO_GATES | {"notes": True, "limits": {"max_retries": 0}}
    result = await bench.run(engine, config, plan=plan(a="").but(file="PRD.md"))

    assert (result.outcome, paths(result.change)) == (Outcome.FAILED, ["calc.py", "tests/test_add.py"])
    assert (result.proof.tree, result.critique.reason) == (result.change.tree, "No")


async def test_in_pm_mode_the_planner_leads_an_engine_that_takes_no_tools(bench, tmp_path):
    planner = "os.access('calc.py', os.W_OK) or reply(tasks=[dict(id='a', title='a')])"
    result = await bench.run(
        agent(tmp_path, WRITES_WHAT_IT_SEES, planner=planner), NO_GATES | {"pm_mode": True}
    )

    assert paths(result.change) == ["a.txt"]


CYCLE = "reply(tasks=[dict(id='a', title='a', depends_on=['b']), dict(id='b', title='b', depends_on=['a'])])"


async def test_an_edit_of_the_task_list_is_kept_but_not_the_agents_own_ticks(tmp_path):
    bench = Bench(tmp_path, {"PRD.md": "- [ ] a\n- [ ] b\n"})
    worker = "write('PRD.md', 'Usage\\n\\n' + read('PRD.md').replace('[ ]', '[x]'))"
    result = await bench.run(agent(tmp_path, worker), NO_GATES, plan=plan(a="").but(file="PRD.md"))

    assert await bench.read(result.change, "PRD.md") == "Usage\n\n- [x] a\n- [ ] b\n"


async def test_a_bad_plan_goes_back_to_the_planner_once(bench, tmp_path):
    planner = f"""
    if "cycle" not in prompt:
        {CYCLE}
    reply(tasks=[dict(id='b', title='b', depends_on=['a']), dict(id='a', title='a')])
    """
    engine = agent(tmp_path, WRITES_WHAT_IT_SEES, planner=planner)
    result = await bench.run(engine, NO_GATES, plan=Plan(ordering="planner"))

    assert await bench.read(result.change, "b.txt") == "a"


def test_a_trivial_task_gets_the_cheap_model_unless_it_names_its_own():
    given = linked([Task(title="a"), Task(title="b", model="mine"), Task(title="c")])
    planned = [PlannedTask(id=name, title=name, trivial=name != "c") for name in "abc"]

    assert [task.model for task in checked_plan(planned, given, "cheap")] == ["cheap", "mine", None]


async def test_a_second_bad_plan_is_reported_and_no_worker_runs(bench, tmp_path):
    result = await bench.run(agent(tmp_path, "fix()", planner=CYCLE), NO_GATES, plan=Plan(ordering="planner"))

    assert (result.outcome, result.reason_code, result.spend.calls) == (Outcome.FAILED, "bad_plan", 2)
    assert "cycle" in result.reason


async def test_an_issues_list_runs_as_written_if_the_planner_drops_a_task(bench, tmp_path):
    brief = Brief(title="Two things", issue=1, body="## Tasks\n- [ ] a\n- [x] old\n- [ ] b\n")
    engine = agent(tmp_path, WRITES_WHAT_IT_SEES, planner="reply(tasks=[dict(id='a', title='a')])")
    result = await bench.run(engine, NO_GATES, brief=brief)

    assert await bench.read(result.change, "b.txt") == "a"
    assert "leaves out b" in bench.host.texts("error")[0]


async def test_work_is_replayed_on_a_persons_push_and_proven_again(bench, tmp_path):
    base = git(bench.checkout, "rev-parse", "HEAD")
    commit(bench.checkout, {"dropped.txt": "later force-pushed away"})
    brief = Brief(title="Fix", instructions=[Remark(author="maintainer", text="Go on")])
    await bench.run(agent(tmp_path, "fix()"), base=base, brief=brief)
    git(bench.checkout, "reset", "--hard", base)
    pushed = commit(bench.checkout, {"README.md": "By a person"})

    result = await bench.run(
        agent(tmp_path, "sys.exit(1)"), base=base, brief=brief, checkpoint=bench.host.checkpoint
    )

    assert (result.outcome, result.change.parents) == (Outcome.VERIFIED, [pushed])
    assert paths(result.change) == ["calc.py", "tests/test_add.py"]
    assert result.proof.tree == result.change.tree


@pytest.mark.parametrize(("worker", "critic"), [("fix(); hang()", ""), ("fix()", "hang()")])
async def test_unfinished_work_follows_a_base_that_moved_during_a_pause(bench, tmp_path, worker, critic):
    host = bench.host
    host.on_event = lambda event: event.text == "hanging" and host.inbox.put_nowait(Signal(kind="pause"))
    await bench.run(agent(tmp_path, worker, critic), NO_GATES)
    moved = commit(bench.checkout, {".github/workflows/ci.yml": "on: push\n"})

    host.inbox.put_nowait(Signal(kind="stop"))
    stopped = await bench.run(agent(tmp_path, "pass"), NO_GATES, checkpoint=host.checkpoint)
    result = await bench.run(agent(tmp_path, "pass"), NO_GATES, checkpoint=host.checkpoint)

    assert (result.offered, result.change.parents, result.attempts) == (True, [moved], 1)
    assert paths(result.change) == paths(stopped.change) == ["calc.py", "tests/test_add.py"]
    assert result.proof.tree == result.change.tree
    assert "ci.yml" not in bench.prompts("critic")[0]


async def test_a_moved_base_is_merged_and_its_workflow_change_is_not_held_against_the_work(bench, tmp_path):
    git(bench.checkout, "switch", "-c", "pull")
    head = commit(bench.checkout, {"calc.py": FIXED, "tests/test_add.py": NEW_TEST, "NEWS.md": "ours\n"})
    git(bench.checkout, "switch", "main")
    base = commit(bench.checkout, {"NEWS.md": "theirs\n", ".github/workflows/ci.yml": "on: push\n"})

    host = bench.host
    host.on_event = lambda event: event.text == "hanging" and host.inbox.put_nowait(Signal(kind="pause"))
    resolver = "write('NEWS.md', 'both\\n'); hang()"
    await bench.run(agent(tmp_path, "sys.exit(1)", resolver=resolver), NO_GATES, base=base, start=head)

    engine = agent(tmp_path, "sys.exit(1)", resolver="assert read('NEWS.md') == 'both\\n'")
    result = await bench.run(engine, base=base, start=head, checkpoint=host.checkpoint)

    assert (result.outcome, result.change.parents, result.change.against) == (
        Outcome.VERIFIED,
        [head, base],
        base,
    )
    assert paths(result.change) == ["NEWS.md", "calc.py", "tests/test_add.py"]


async def test_unfinished_work_never_brings_back_what_a_rewound_base_has_dropped(bench, tmp_path):
    commit(bench.checkout, {"dropped.txt": ""})
    await bench.run(agent(tmp_path, "fix(); answer('continue')"), NO_CHECKS)
    git(bench.checkout, "reset", "--hard", "HEAD~")
    again = {"checkpoint": bench.host.checkpoint, "reopen": True}
    bundle = bench.host.bundle

    bench.host.inbox.put_nowait(Signal(kind="stop"))
    stopped = await bench.run(agent(tmp_path, "pass"), NO_CHECKS, **again)
    bench.host.bundle = bundle
    result = await bench.run(agent(tmp_path, "assert not os.path.exists('dropped.txt')"), NO_CHECKS, **again)

    assert paths(result.change) == paths(stopped.change) == ["calc.py", "tests/test_add.py"]
    assert (result.offered, result.proof.tree) == (True, result.change.tree)


@pytest.mark.parametrize("has_checkpoint", [True, False])
async def test_a_branch_loses_what_its_base_has_dropped(bench, tmp_path, has_checkpoint):
    """With a checkpoint the base is force-pushed. Without, it takes a file by hand and deletes it."""
    engine, fork = agent(tmp_path, "answer('no_change')"), git(bench.checkout, "rev-parse", "HEAD")
    old_base = commit(bench.checkout, {"dropped.txt": "dropped"})
    head = commit(bench.checkout, {"calc.py": FIXED})
    git(bench.checkout, "reset", "--hard", fork)
    if has_checkpoint:
        await bench.run(engine, NO_CHECKS, base=old_base, start=head)
    else:
        commit(bench.checkout, {"dropped.txt": "dropped"}, "Squashed")
        git(bench.checkout, "rm", "dropped.txt")
    base = commit(bench.checkout, {"other.txt": ""})

    result = await bench.run(engine, NO_CHECKS, base=base, start=head, checkpoint=bench.host.checkpoint)

    assert (result.offered, result.change.parents, paths(result.change)) == (True, [head, base], ["calc.py"])


async def test_a_push_from_an_older_base_does_not_make_the_work_undo_the_newer(bench, tmp_path):
    pushed = commit(bench.checkout, {"theirs.txt": ""})
    git(bench.checkout, "reset", "--hard", "HEAD~")
    base = commit(bench.checkout, {"newer.txt": "newer"})
    await bench.run(agent(tmp_path, "fix(with_test=False)"), NO_CHECKS)

    result = await bench.run(
        agent(tmp_path, "sys.exit(1)"), NO_CHECKS, base=base, start=pushed, checkpoint=bench.host.checkpoint
    )

    assert (result.change.parents, paths(result.change)) == ([pushed, base], ["calc.py", "theirs.txt"])


async def test_a_follow_up_that_failed_goes_on_from_its_kept_work_with_new_instructions(bench, tmp_path):
    base = git(bench.checkout, "rev-parse", "HEAD")
    commit(bench.checkout, {"calc.py": FIXED})
    said = [Remark(author="maintainer", text=text) for text in ("Add news", "Sign it")]
    worker = "write('NEWS.md', read('NEWS.md') + ', signed') if 'Sign it' in prompt else "
    engine = agent(tmp_path, worker + "(write('NEWS.md', 'News'), answer('continue'))")
    await bench.run(engine, NO_CHECKS, base=base, brief=Brief(title="Fix", instructions=said[:1]))

    retry = {"base": base, "brief": Brief(title="Fix", instructions=said), "reopen": True}
    result = await bench.run(engine, NO_CHECKS, checkpoint=bench.host.checkpoint, **retry)

    assert (result.offered, await bench.read(result.change, "NEWS.md")) == (True, "News, signed")


async def test_a_message_as_a_branch_per_task_run_closes_is_unread_and_reaches_the_next(
    bench, tmp_path, monkeypatch
):
    close, late = Workspace.__aexit__, [Signal(kind="message", text="Shout")]

    async def close_slowly(workspace, *details):
        if late:
            bench.host.inbox.put_nowait(late.pop())
            await until(bench.host.inbox.empty)
        await close(workspace, *details)

    monkeypatch.setattr(Workspace, "__aexit__", close_slowly)
    engine = agent(tmp_path, "write(task + '.txt', task.upper() if 'Shout' in prompt else task)")
    config = NO_CHECKS | {"branch_per_task": True}
    assert (await bench.run(engine, config, plan=plan(a="", b="a"))).messages_read == []

    result = await bench.run(engine, config, checkpoint=bench.host.checkpoint, reopen=True)

    assert result.messages_read == ["Shout"], result.reason
    assert await bench.read(result.tasks[1].change, "b.txt") == "B"
