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


def test_secrets_are_masked_before_commands_are_switched_off(output):
    log = JobLog(output, reads_commands=True)
    log.hide(["first-secret"])
    log.hide(["second-secret"])
    log.close()
    assert re.fullmatch(
        r"::add-mask::first-secret\n::stop-commands::(\w{32})\n::\1::\n"
        r"::add-mask::second-secret\n::stop-commands::(?!\1)(\w{32})\n::\2::\n",
        output.getvalue(),
    )


def test_a_secret_is_not_printed_where_nothing_would_mask_it(output):
    log = JobLog(output, reads_commands=False)
    log.hide(["first-secret"])
    log.say("it is first-\x1b[0msecret")
    assert re.fullmatch(r" +\d+:\d\d it is \*\*\*\n", output.getvalue())


@given(hostile_text)
def test_no_line_could_be_a_command(text):
    output = io.StringIO()
    log = JobLog(output, reads_commands=True)
    log.say(text)
    log.event(Event(kind="message", text=text, task=text))
    log.ending(RunResult(outcome=Outcome.FAILED, reason_code="x", reason=text, log=text))
    for line in output.getvalue().splitlines():
        assert not line.lstrip().startswith("::")
        assert "##[" not in line


def test_a_phase_is_announced_once(output):
    log = JobLog(output, reads_commands=False)
    for attempt in (1, 1, 2):
        log.event(Event(kind="progress", progress=Progress(phase="working", attempt=attempt, max_attempts=4)))
    assert re.findall(r"attempt \d of 4", output.getvalue()) == ["attempt 1 of 4", "attempt 2 of 4"]
