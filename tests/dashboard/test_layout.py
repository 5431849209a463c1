"""Diffs, graphs and folds."""

from hypothesis import given
from hypothesis import strategies as st

from bot.core.tasks import TaskState
from bot.dashboard import diff, graph
from bot.dashboard.timeline import Entry, Fold, timeline
from tests.dashboard.samples import progress, said, tool_call
from tests.support.repos import commit, git, make_repo


def test_gits_own_diff_is_split_into_files(tmp_path):
    text = "".join(f"line {number}\n" for number in range(9))
    before = {
        "old name.txt": text,
        "gone.txt": "bye\n",
        "query.sql": "a\r\n-- note\r\nb",
        "größe 1.txt": "1\n",
    }
    checkout = make_repo(tmp_path, before)
    after = {"old name.txt": None, "new name.txt": text, "gone.txt": None, "logo.png": b"\0\1"}
    commit(checkout, after | {"query.sql": "a\r\n++ b/x\u202e\r\nb", "größe 1.txt": "2\n"})

    files = {file.path: file for file in diff.parse(git(checkout, "diff", "HEAD^"))}

    assert {path: (file.notes, file.added, file.removed) for path, file in files.items()} == {
        "gone.txt": (["deleted"], 0, 1),
        "größe 1.txt": ([], 1, 1),
        "logo.png": (["added", "binary"], 0, 0),
        "new name.txt": (["was old name.txt"], 0, 0),
        "query.sql": ([], 1, 1),
    }
    assert files["query.sql"].lines[1:5] == [
        ("same", 1, 1, "a"),
        ("removed", 2, None, "-- note"),
        ("added", None, 2, "++ b/x<U+202E>"),
        ("same", 3, 3, "b"),
    ]


def test_a_long_diff_is_counted_whole_and_shown_in_part():
    [file] = diff.parse("diff --git a/a b/a\n@@ -0,0 +1,6000 @@\n" + "+x\n" * 6000)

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


def test_tasks_that_take_turns_each_get_one_fold_and_repeated_progress_no_row():
    calls = [event for task in "abab" for event in tool_call("ls", task=task)]
    events = [
        progress(),
        progress(usd=1),
        *calls,
        said("Done"),
        *tool_call("ls", task="a"),
        progress(attempt=2),
    ]

    items = timeline((Entry(*each) for each in enumerate(events, 1)), None)

    shapes = [(item.task, len(item.calls)) if isinstance(item, Fold) else item.number for item in items]
    assert shapes == [1, ("a", 2), ("b", 2), 11, ("a", 1), 14]


def test_an_answer_is_told_once_in_words():
    answer = '{"status": "done", "summary": "Fixed it."}'
    events = [said('{"port": 80}'), said(answer), said(answer).but(kind="result")]

    other, raw, told = timeline((Entry(*each) for each in enumerate(events, 1)), None)

    assert (other.number, isinstance(raw, Fold), told.answer) == (1, True, "Fixed it.")
