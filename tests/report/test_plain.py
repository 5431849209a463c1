from hypothesis import given
from inline_snapshot import snapshot

from bot.core.events import Event
from bot.report.plain import event_line, result_summary
from tests.support import reports


def test_events_as_lines():
    events = [
        Event(kind="progress", progress=reports.running().progress),
        Event(kind="message", text="Reading\nthe cart.", task="api"),
        Event(kind="message", text="Reading the diff.", role="critic"),
        Event(kind="tool_use", tool="Bash", text="pytest -q"),
        Event(kind="step", step=reports.FAILED_TESTS),
        Event(kind="critique", critique=reports.CRITIQUE),
        Event(kind="feedback", text="1 test fails."),
        Event(kind="usage", spend=reports.SPEND),
        Event(kind="thinking", text="Hm."),
    ]
    assert [event_line(event) for event in events] == snapshot(
        [
            "Working, attempt 1 of 4",
            "[api] Agent: Reading the cart.",
            "Critic: Reading the diff.",
            "Bash: pytest -q",
            "Tests (failed): 1 failed, 13 passed.",
            "Critic (approves): The discount is now taken off first.",
            "Sent back: 1 test fails.",
            None,
            None,
        ]
    )
    assert event_line(events[-1], verbose=True) == "Thinking: Hm."


@given(reports.hostile_text)
def test_an_event_is_one_line_with_no_control_character(text):
    line = event_line(Event(kind="tool_use", tool=text, text=text, task=text))
    assert len(line.splitlines()) <= 1
    assert not any(character < " " for character in line)


def test_the_summary_of_a_failed_run():
    assert result_summary(reports.failed().result) == snapshot("""\
Failed: The tests still fail after 4 attempts.
  Guards (passed): No secret, conflict marker or protected path.
  Tests (failed): 1 failed, 13 passed.
    - tests/test_cart.py::test_discount_before_tax: assert 110 == 108
  4 attempts, 4 engine calls, $0.42\
""")
