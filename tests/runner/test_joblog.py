import io
import re

from hypothesis import given
from hypothesis import strategies as st

from bot.core.events import Event, Progress
from bot.core.outcomes import Outcome
from bot.core.result import RunResult
from bot.runner.joblog import JobLog

PIECES = ["::error::x", "##[group]", "##", "#", "[", "::", "\n", "\r", "\x85", "\u2028", "\0", "\x1b[0m", " "]
hostile_text = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)


def test_commands_are_switched_off_on_a_line_of_its_own_and_no_secret_is_printed(output):
    output.write("\x1b[0m")  # as pip leaves it
    with JobLog(output) as log:
        log.hide(["first-secret"])
        log.hide(["second-secret"])
        log.say("first-\x1b[0msecret second-secret")
    assert re.fullmatch(
        r".*\n::stop-commands::(\w{32})\n +\d+:\d\d \*\*\* \*\*\*\n::\1::\n", output.getvalue()
    )


@given(hostile_text)
def test_no_line_could_be_a_command(text):
    output = io.StringIO()
    log = JobLog(output)
    log.say(text)
    log.event(Event(kind="message", text=text, task=text))
    log.ending(RunResult(outcome=Outcome.FAILED, reason_code="x", reason=text, log=text))
    for line in output.getvalue().splitlines():
        assert not line.lstrip().startswith("::")
        assert "##[" not in line


def test_a_phase_is_announced_once(output):
    log = JobLog(output)
    for attempt in (1, 1, 2):
        log.event(Event(kind="progress", progress=Progress(phase="working", attempt=attempt, max_attempts=4)))
    assert re.findall(r"attempt \d of 4", output.getvalue()) == ["attempt 1 of 4", "attempt 2 of 4"]
