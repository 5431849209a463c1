from hypothesis import given
from inline_snapshot import snapshot

from bot.core.events import Event
from bot.core.outcomes import Outcome
from bot.core.result import RunResult
from bot.report.answers import read_answer
from bot.report.plain import EventLines, as_text, result_lines
from tests.support import reports


def log_of(*events, verbose=False):
    lines = EventLines(verbose)
    return as_text([line for event in events for line in lines.of(event)])


def phase(name, attempt):
    return Event(kind="progress", progress=reports.running(name, attempt).progress)


def test_each_thing_is_told_once_and_in_words():
    plan = '{"tasks": [{"id": "a", "title": "Add the table"}, {"id": "b", "title": "Add the page"}]}'
    events = [
        phase("setting_up", 1),
        Event(kind="result", role="planner", text=plan),
        phase("working", 1),
        phase("working", 1),
        Event(kind="message", text="Reading\nthe cart.", task="api"),
        Event(kind="thinking", text="Hm."),
        Event(kind="tool_use", tool="Bash", text="pytest -q"),
        Event(kind="usage", spend=reports.SPEND),
        Event(kind="result", role="coder", text='{"status": "done", "summary": "Fixed it."}'),
        phase("proving", 1),
        Event(kind="step", step=reports.STEPS[0]),
        Event(kind="step", step=reports.FAILED_TESTS),
        Event(kind="feedback", text=f"{reports.FAILED_TESTS.summary}\nA traceback"),
        Event(kind="feedback", text="The merge has conflicts.\nResolve them."),
        Event(kind="message", text="Reading the diff.", role="critic"),
        Event(kind="result", role="critic", text=reports.CRITIQUE.model_dump_json()),
        Event(kind="critique", critique=reports.CRITIQUE, task="task"),
        phase("proving", 0),
    ]
    assert log_of(*events) == snapshot("""\
Setting up
  Planner proposes 2 tasks: Add the table; Add the page
Working, attempt 1 of 4
  [api] Agent: Reading the cart.
  Bash: pytest -q
  Agent says it is done: Fixed it.
Proving, attempt 1 of 4
  ✗ Tests: 1 failed, 13 passed.
      `tests/test_cart.py::test_discount_before_tax`: assert 110 == 108
  Sent back: The merge has conflicts.
  Critic: Reading the diff.
  ✓ Critic: The discount is now taken off first.\
""")


def test_a_verbose_log_adds_thoughts_and_routine_steps():
    events = Event(kind="thinking", text="Hm."), Event(kind="step", step=reports.STEPS[0])
    assert log_of(*events, verbose=True) == snapshot("""\
  Thinking: Hm.
  ✓ Guards: No secret, conflict marker or protected path.\
""")


def test_an_answer_that_was_cut_short_is_still_read():
    assert read_answer('{"status": "blocked", "summary": "Which of th') == ("asks", "Which of th")
    assert read_answer("Not JSON") == ("finished", "Not JSON")


@given(reports.hostile_text)
def test_an_event_is_one_line_with_no_control_character(text):
    for kind in ("tool_use", "result"):
        line = log_of(Event(kind=kind, tool=text, text=text, task=text))
        assert len(line.splitlines()) <= 1
        assert not any(character < " " for character in line)


def test_the_summary_of_a_failed_run():
    assert as_text(result_lines(reports.failed().result)) == snapshot("""\
Failed: The tests still fail after 4 attempts.
  ✓ Guards: No secret, conflict marker or protected path.
  ✗ Tests: 1 failed, 13 passed.
      `tests/test_cart.py::test_discount_before_tax`: assert 110 == 108
  4 attempts, 4 engine calls, $0.42\
""")


def test_a_question_keeps_its_lines():
    asked = RunResult(outcome=Outcome.BLOCKED, reason_code="question", reason="Which?\n\n1. This\n2. That")
    assert as_text(result_lines(asked)) == snapshot("""\
Blocked: Which?
  | 1. This
  | 2. That\
""")
