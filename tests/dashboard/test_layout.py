"""Diffs, graphs and folds."""

from hypothesis import given
from hypothesis import strategies as st

from bot.core.events import Event
from bot.core.proof import Step
from bot.core.tasks import TaskState
from bot.dashboard import diff, graph
from bot.dashboard.timeline import Fold, TimelineEntry, timeline
from bot.workspace import Repository
from tests.dashboard.samples import progress, said, tool_call
from tests.support.repos import commit, git, make_repo


async def patch_of(folder, before, after, **options):
    checkout = make_repo(folder / "checkout", before)
    commit(checkout, after)
    repository = await Repository.from_checkout(checkout, folder / "repository")
    return await repository.diff(
        git(checkout, "rev-parse", "HEAD^"), git(checkout, "rev-parse", "HEAD"), **options
    )


async def test_gits_own_diff_is_split_into_files(tmp_path):
    before = {"gone.txt": "bye\n", "query.sql": "a\r\n-- note\r\nb", "größe 1.txt": "1\n"}
    after = {"gone.txt": None, "a b/c": "", "query.sql": "a\r\n++ b/x\u202e\r\nb", "größe 1.txt": "2\n"}

    files = {file.path: file for file in diff.parse(await patch_of(tmp_path, before, after)).files}

    assert {path: (file.notes, file.added, file.removed) for path, file in files.items()} == {
        "a b/c": (["added"], 0, 0),
        "gone.txt": (["deleted"], 0, 1),
        "größe 1.txt": ([], 1, 1),
        "query.sql": ([], 1, 1),
    }
    assert files["query.sql"].lines[1:5] == [
        ("same", 1, 1, "a"),
        ("removed", 2, None, "-- note"),
        ("added", None, 2, "++ b/x<U+202E>"),
        ("same", 3, 3, "b"),
    ]


async def test_a_patch_that_was_cut_is_not_taken_for_the_whole_change(tmp_path):
    patch = await patch_of(tmp_path, {"a": ""}, {"a": "[a line]\n" * 100, "b": "unseen\n"}, limit=500)

    files, omissions = diff.parse(patch)

    assert ([file.path for file in files], omissions) == (["a"], ["the diff is cut at 500 bytes"])


def test_a_long_diff_is_counted_whole_and_shown_in_part():
    [file], _ = diff.parse("diff --git a/a b/a\n@@ -0,0 +1,6000 @@\n" + "+x\n" * 6000)

    assert (file.added, len(file.lines), file.left_out) == (6000, diff.SHOWN_LINES, 1001)


@given(st.lists(st.sets(st.integers(0, 11)), max_size=12), st.randoms())
def test_each_task_is_drawn_to_the_right_of_those_that_it_waits_for(dependencies, random):
    tasks = [
        TaskState(id=str(number), title="", depends_on=[str(other) for other in others if other < number])
        for number, others in enumerate(dependencies)
    ]
    random.shuffle(tasks)

    boxes = {box.task.id: box for box in graph.lay_out(tasks).boxes}

    assert len({(box.x, box.y) for box in boxes.values()}) == len(tasks)
    assert all(boxes[name].x < boxes[task.id].x for task in tasks for name in task.depends_on)


def test_a_cycle_or_an_unknown_task_is_drawn_all_the_same():
    tasks = [
        TaskState(id="a", title="", depends_on=["b", "c"]),
        TaskState(id="b", title="", depends_on=["a"]),
    ]

    assert len(graph.lay_out(tasks).boxes) == 2


def test_tasks_that_take_turns_each_get_one_fold_and_what_says_nothing_new_no_row():
    calls = [event for task in "abab" for event in tool_call("ls", task=task)]
    events = [
        progress(),
        progress(usd=1),
        *calls,
        said("Done"),
        *tool_call("ls", task="a"),
        progress(attempt=2),
        Event(
            kind="step", text="No command.", step=Step(name="lint", status="not_run", summary="No command.")
        ),
        Event(kind="result", role="critic", text='{"done": true}'),
    ]

    items = timeline((TimelineEntry(*each) for each in enumerate(events, 1)), None)

    shapes = [(item.task, len(item.calls)) if isinstance(item, Fold) else item.number for item in items]
    assert shapes == [1, ("a", 2), ("b", 2), 11, ("a", 1), 14]
