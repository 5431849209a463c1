"""Whatever a program or a provider sends, reading it never crashes."""

import inspect
import json
import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.config import Limits
from bot.core.loose_json import Loose
from bot.core.masking import Mask
from bot.engines import acp_client, metering
from bot.engines.answers import read_answer, without_answer
from bot.engines.base import Failure
from bot.engines.lines import Lines, head, tail
from bot.engines.monitor import CallMonitor
from bot.engines.program import Transcript
from bot.engines.programs import claude, codex, opencode
from bot.engines.refusals import classify
from tests.support.engines import Work, call

leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8)


class Anything(Loose):
    """Makes up each field as it is asked for, so that random data reaches the depths of a reader."""

    def __init__(self, random, words, oddities):
        self._recipe = (random, words, oddities)
        self.value = random.choice(random.choice([words, words, oddities, [None]]))

    def __getitem__(self, key):
        return Anything(*self._recipe)

    @property
    def items(self):
        return [Anything(*self._recipe) for _ in range(self._recipe[0].randrange(3))]


def words_in(module):
    """The values that the module's code tells apart."""
    tests = re.findall(r'(?:case|==| in) \(?"[^:]*', inspect.getsource(module))
    return sorted(set(re.findall(r'(?<!\[)"([\w./]+)"', " ".join(tests))))


def read_update(event, transcript):
    updates = acp_client.Updates(transcript)
    updates.is_history = False
    updates.read(event)
    updates.flush()


READERS = [(claude, claude.read), (codex, codex.read), (opencode, opencode.read), (acp_client, read_update)]


@pytest.mark.parametrize(("module", "read"), READERS, ids=["claude and qwen", "codex", "opencode", "acp"])
def test_event_readers(module, read):
    events, words = [], words_in(module)

    @given(st.integers().map(Random), st.lists(leaves | st.lists(leaves), min_size=1), st.binary())
    def check(random, oddities, junk):
        transcript = Transcript(CallMonitor(call(None, emit=events.append), Limits(), Mask()))
        for event in (
            Loose.parse(junk),
            *(Anything(random, words, [*oddities, "\ud800"]) for _ in range(500)),
        ):
            read(event, transcript)
        assert isinstance(transcript.answer + transcript.session + transcript.error, str)
        assert transcript.spend.usd >= 0

    check()
    reached = {json.loads(event.model_dump_json())["kind"] for event in events}
    assert reached >= {"message", "thinking", "tool_use", "tool_result"}


COUNTS = (
    *("input_tokens", "output_tokens", "prompt_tokens", "completion_tokens", "cached_tokens"),
    *("cache_read_input_tokens", "prompt_tokens_details", "promptTokenCount", "promptTokensDetails"),
)
usages = st.recursive(leaves, lambda inner: st.dictionaries(st.sampled_from(COUNTS), inner), max_leaves=6)


@given(st.sampled_from(list(metering.SHAPES)), usages, st.binary(), st.integers(200, 599))
def test_meter_and_error_classes(wire, usage, junk, status):
    meter = metering.Meter(wire, "gpt-5", "openai", streamed=True, request_bytes=100)
    meter.feed(b"data: " + junk + b"\ndata: " + json.dumps({"usage": usage}).encode())
    spend = meter.close(is_whole=True)
    assert spend.usd > 0 or spend.unpriced_tokens > 0
    assert classify(status, {"retry-after": str(usage)}, Loose(usage), "Renew it.").message


@given(st.lists(st.binary(min_size=1).map(lambda data: data.replace(b"\0", b"\n"))))
def test_lines_do_not_depend_on_how_the_stream_was_cut(chunks):
    lines = Lines()
    read = [line for chunk in (*chunks, b"") for line in lines.feed(chunk)]
    assert read == [line for line in b"".join(chunks).split(b"\n") if line.strip()]


def test_cutting_leaves_no_part_of_a_secret():
    assert head("key: sk-abcdef123456", 14) == "key: …"
    assert tail("sk-abcdef123456 was bad", 14) == "… was bad"


@pytest.mark.parametrize(
    "text",
    [
        '{"status": "done"}',
        'I did it.\r\n\r\n```json\r\n{\r\n  "status": "done",\r\n  "more": [\r\n{}]\r\n}\r\n```\r\n',
        '{"status": "blocked"}\n{"status": "done"}',
    ],
)
def test_an_answer_is_the_object_that_ends_the_message(text):
    assert read_answer(text, Work) == Work(status="done")
    assert without_answer(text, Work) in ("", "I did it.", '{"status": "blocked"}')


@pytest.mark.parametrize(
    "text",
    [
        "done",
        'The file says {"status": "done"}',
        '{"status": "done"}\nOr not.',
        '{"a":' * 10**5,
        "{\n" * 10**5,
    ],
    ids=range(5),
)
def test_prose_is_never_an_answer(text):
    assert isinstance(read_answer(text, Work), Failure)
    assert without_answer(text, Work) == text
