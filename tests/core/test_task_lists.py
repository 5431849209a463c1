import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.core.errors import InputError
from bot.core.plan import in_order
from bot.core.task_lists import plan_in_document, task_text, ticked
from bot.core.tasks import Task
from bot.core.yaml_plan import read_yaml_plan, write_yaml_plan

YAML = """\
tasks:
  - {title: Add the page, depends_on: [Orders, Old work]}
  - title: Add the table  # first
    id: orders
    parallel_group: 1
  - {title: Old work, completed: true}
  - {title: Add the report, parallel_group: 2, completed: false}
  - Write the docs
"""


def titles(text, **options):
    plan = plan_in_document(task_text(text.encode(), "f"), "f", **options)
    return plan and [task.title for task in plan.tasks]


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] One\n- [x] Done\n- [ ] Two",
        "\ufeff# Plan\r\n\r\n* [ ] One\r\n\r\n* [X] Done\r\n\r\n* [ ]  Two  \r\n",
        "1. [ ] One\n2. [] Two\n\n```\n- [ ] Code\n```\n<!--\n- [ ] Hidden\n-->\n\n> - [ ] Quoted",
        "- Group\n\t- [ ] One\n\t\t- [ ] A step of it\n- [x] Done\n  - [ ] Two\n- [x](link)",
        "-\u00a0[\u00a0] One\n- [ ]\u00a0Two",
    ],
)
def test_a_checklist_as_people_write_it(text):
    assert titles(text) == ["One", "Two"]


@pytest.mark.parametrize("text", ["- [ ] One\n-[ ] Two", "Intro\n\n    - [ ] Indented\n\n[ ] Bare"])
def test_a_box_that_markdown_would_drop_is_reported(text):
    with pytest.raises(InputError, match=r"f, line [23]: "):
        titles(text)


def test_details_go_with_their_item_and_equal_titles_get_their_own_ids():
    first, second = plan_in_document("- [ ] Test\n  - with care\n- [ ] Test\n", "f").tasks

    assert (first.description, first.id, second.id) == ("- with care", "test", "test-2")


def test_in_an_issue_only_a_list_under_a_tasks_heading_counts():
    template = "- [ ] I searched first\n\n## Acceptance criteria\n- [ ] It is fast\n"

    assert titles(template, is_issue=True) is None
    assert titles(f"### TASKS:\n- [ ] One\n#### Later\n- [ ] Two\n## Notes\n{template}", is_issue=True) == [
        "One",
        "Two",
    ]
    assert titles("**To-do**\n- [ ] One\n\n**Checks**\n- [ ] No", is_issue=True) == ["One"]


def test_an_issue_may_hold_a_yaml_plan_but_not_any_yaml_is_one():
    assert len(titles(f"Please:\n\n```yaml\n{YAML}```", is_issue=True)) == 4
    assert titles("```yaml\ntasks:\n  - name: Install\n    apt: git\n```", is_issue=True) is None
    with pytest.raises(InputError, match="line 5: unknown key"):
        titles("Please:\n\n```yaml\ntasks:\n  - {title: a, depends: b}\n```", is_issue=True)


@pytest.mark.parametrize(
    "plan",
    [
        '{"tasks":[{"title":"One"},{"id":"b","title":"Two"}]}',
        json.dumps({"title": "A [big] job", "tasks": [{"title": "One"}, {"title": "Two"}]}, indent="\t"),
        "'tasks':\n  - 'title': One\n  - \"title\": Two",
    ],
)
def test_a_plans_keys_may_be_quoted(plan):
    text = f"Please:\n\n```yaml\n{plan}\n```\n"
    assert titles(text, is_issue=True) == ["One", "Two"]
    assert titles(ticked(text.encode(), "PRD.md", [Task(title="One")]).decode()) == ["Two"]


def test_json_stays_json_when_ticked_and_other_tools_json_is_no_plan():
    after = ticked(b'```yaml\n{"tasks": [{"title": "One"}]}\n```', "PRD.md", [Task(title="One")])
    assert json.loads(after.splitlines()[1]) == {"tasks": [{"title": "One", "completed": True}]}
    for other in ('{"tasks": [{"label": "build"}]}', '{"data": {"tasks": [{"title": "Buy milk"}]}}'):
        assert titles(f"```yaml\n{other}\n```", is_issue=True) is None
    for label in ("json", ""):
        assert titles(f'```{label}\n{{\n"tasks": [{{"title": "Buy milk"}}]}}\n```', is_issue=True) is None


def test_groups_and_dependencies_order_a_yaml_plan():
    plan = read_yaml_plan(YAML, "f")

    assert [(task.id, task.depends_on) for task in in_order(plan.tasks)] == [
        ("orders", []),
        ("add-the-page", ["orders"]),
        ("add-the-report", ["orders"]),
        ("write-the-docs", []),
    ]
    assert read_yaml_plan(write_yaml_plan(plan.tasks), "f") == plan


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ("- {title: a, depends_on: bb}\n- {title: b}", "line 2: 'a' depends on 'bb'.*nearest id is 'b'"),
        ("- {title: a, depends_on: b}\n- {title: b, depends_on: a}", "cycle: a -> b -> a"),
        ("- {title: a, parallel_group: 1, depends_on: b}\n- {title: b, parallel_group: 2}", "cycle"),
        ("- {title: a, id: x}\n- {title: b, id: X}", "line 3: the id 'X' is used twice"),
        (
            "- {title: c d}\n- {title: c d}\n- {title: e, depends_on: c d}",
            "2 tasks",
        ),
        ("- {id: a}", "line 2: 'tasks.title' is missing"),
        ("- a\n" * 501, "limit of 500"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_plan_gets_the_line_and_the_cause(tasks, message):
    with pytest.raises(InputError, match=message):
        read_yaml_plan(f"tasks:\n{tasks}", "f")


def test_limits_and_encoding():
    with pytest.raises(InputError, match="limit of 500"):
        titles("- [ ] a\n" * 501)
    with pytest.raises(InputError, match="1 MB"):
        titles("a" * 1_000_001)
    with pytest.raises(InputError, match="line 2: this is not UTF-8"):
        task_text(b"- [ ] a\n- [ ] caf\xe9", "f")


def test_ticking_changes_only_the_finished_boxes():
    before = "\ufeff# Plan\r\n- [ ] One\r\n  - [ ] Step\r\n- [ ] Two [ ]\r\n".encode()

    after = ticked(before, "PRD.md", [Task(id="one", title="One")])

    assert after == before.replace(b"[ ] One", b"[x] One").replace(b"[ ] S", b"[x] S")


def test_the_right_box_is_ticked_though_the_plan_came_from_a_newer_copy():
    finished = plan_in_document("- [x] 修正 API\n- [ ] 追加 API\n", "PRD.md").tasks

    after = ticked("- [ ] 修正 API\n- [ ] 追加 API\n".encode(), "PRD.md", finished)

    assert after.decode() == "- [ ] 修正 API\n- [x] 追加 API\n"


@pytest.mark.parametrize(("name", "form"), [("plan.yml", "{}"), ("PRD.md", "Shop\n\n```yaml\n{}```\nEnd\n")])
def test_ticking_yaml_keeps_its_comments(name, form):
    after = ticked(form.format(YAML).encode(), name, read_yaml_plan(YAML, "f").tasks[1:]).decode()

    plan = plan_in_document(after, "f") or read_yaml_plan(after, "f")
    assert [task.id for task in plan.tasks] == ["add-the-page"]
    assert "# first" in after


PIECES = [
    "- ",
    "[ ] ",
    "[x] ",
    "\n",
    "\r\n",
    "  ",
    "\t",
    "é",
    "a",
    "# Tasks",
    "```yaml\n",
    "```",
    "tasks:",
    "title: ",
]
PIECES += [
    "{",
    "}",
    "[",
    "]",
    ", ",
    "depends_on: ",
    "&a ",
    "*a",
    "<<: ",
    "\0",
    "> ",
    "id: ",
    "completed: ",
    "1",
    "'",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(["f.md", "f.yml"]))
def test_any_text_gives_a_plan_that_can_be_ticked_or_a_clear_error(text, name):
    def read(content):
        return read_yaml_plan(content, name) if name == "f.yml" else plan_in_document(content, name)

    with suppress(InputError):
        if plan := read(text):
            assert not read(ticked(text.encode(), name, plan.tasks).decode()).tasks


@pytest.mark.parametrize("word", ["caf\xe9", "cafe\N{COMBINING ACUTE ACCENT}"])
def test_an_id_keeps_the_letter_under_an_accent(word):
    [task] = plan_in_document(f"- [ ] Add the {word} page\n", "PRD.md").tasks
    assert task.id == "add-the-cafe-page"
