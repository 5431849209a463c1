"""The critic's doubts, from its answer to an ending."""

import os

import pytest

from bot.core.critique import Critique
from bot.core.host import Signal
from bot.core.outcomes import Outcome
from bot.core.result import Suspension
from bot.loop.critic import LARGEST_TEST_FILE, MOST_TEST_FILES, Opinion, deserves_second_word, files_named
from bot.workspace import Folder
from tests.proof.test_counterexamples import trial
from tests.support.agents import FIXED, Bench, agent, paths, unit_test

ROOT = "/ralph/tree"


@pytest.fixture
def copy(tmp_path):
    folder = Folder(tmp_path / "copy")
    folder.root.mkdir()
    (tmp_path / "outside.py").write_text("private")
    for path, content in {"t/a.py": "test", ".git/a.py": "", "odd.py": b"\xff"}.items():
        folder.write(path, content)
    folder.write("huge.py", "#" * (LARGEST_TEST_FILE + 1))
    (folder.root / "link.py").symlink_to(tmp_path / "outside.py")
    (folder.root / "up").symlink_to(tmp_path)
    os.mkfifo(folder.root / "pipe.py")
    return folder


def named(copy, *names, **fields):
    return files_named(Critique(done=True, counterexamples=names, **fields), copy, ROOT)


def test_one_file_is_read_once_however_it_is_spelled(copy):
    [file] = named(copy, "t/a.py", "./t//a.py ", f"{ROOT}/t/a.py", "t/a.py::test_it", asked_for=["./t/a.py"])
    assert (file.path, file.source, file.is_asked_for) == ("t/a.py", "test", True)


@pytest.mark.parametrize(
    "name",
    ["", "t", "no.py", "../outside.py", "up/outside.py", "link.py", "pipe.py", ".git/a.py", "odd.py", "a\0b"],
)
def test_what_is_no_text_file_of_the_copy_is_not_read(copy, name):
    assert [each.shows for each in named(copy, name)] == ["unusable"]


def test_a_file_outside_the_copy_is_not_read_by_its_full_path(copy, tmp_path):
    assert [each.shows for each in named(copy, str(tmp_path / "outside.py"))] == ["unusable"]


def test_files_past_a_limit_are_said_to_be_untried(copy):
    many = named(copy, *map(str, range(5000)))
    assert (len(many), many[-1].shows, named(copy, "huge.py")[0].shows) == (
        MOST_TEST_FILES + 1,
        "untried",
        "untried",
    )


@pytest.mark.parametrize(
    ("done", "shown", "is_asked_again"),
    [
        (False, [], False),
        (False, ["nothing"], True),
        (False, ["nothing", "unmet"], False),
        (True, ["nothing"], False),
        (True, ["unusable"], True),
    ],
)
def test_when_the_critic_is_asked_again(done, shown, is_asked_again):
    assert deserves_second_word(Opinion(Critique(done=done), list(map(trial, shown)))) == is_asked_again


# The worker's first fix is wrong for negative numbers. The critic hides that in its copy, and approves.
HASTY = "fix(); write('calc.py', read('calc.py').replace('a + b', 'abs(a + b)'))"
CRITIC = f"""
if "Ralph already holds" not in prompt:
    write("tests/test_minus.py", {unit_test("minus", "add(-1, 0)", -1)!r})
    write("calc.py", {FIXED!r})
    reply(done=True, counterexamples=["tests/test_minus.py"], concerns=["It has no types."])
"""


@pytest.mark.slow
async def test_a_failing_test_by_the_critic_goes_to_the_worker_and_must_then_pass(tmp_path):
    bench = Bench(tmp_path, {"AGENTS.md": "Use tabs."})
    worker = f"if 'assertEqual(add(-1, 0), -1)' in prompt: fix()\nelse: {HASTY}"
    critic = f"assert 'TEST_LOGIN' in prompt and 'TEST_LOGIN' not in os.environ{CRITIC}"
    engine = agent(tmp_path, f"assert os.environ['TEST_LOGIN']\n{worker}", critic)
    result = await bench.run(engine, {"secrets": ["TEST_LOGIN"]}, environ={"TEST_LOGIN": "only-for-tests"})

    assert (result.outcome, result.attempts) == (Outcome.VERIFIED, 2)
    assert paths(result.change) == ["calc.py", "tests/test_add.py"]
    assert result.proof.steps[-1].summary == "The change passes 1 test file that the critic wrote."
    assert (
        "passes on the base and fails on the change: `AssertionError: 1 != -1`" in bench.prompts("coder")[1]
    )
    assert "Use tabs." in bench.prompts("critic")[0]
    assert "calc.py:2 is `run`" in bench.prompts("critic")[0]  # no test needs `abs`


@pytest.mark.slow
async def test_a_failing_test_by_the_critic_outlasts_a_checkpoint_a_new_critic_and_the_run(tmp_path):
    bench = Bench(tmp_path)
    bench.host.on_event = lambda it: (
        it.text == "hanging" and bench.host.inbox.put_nowait(Signal(kind="pause"))
    )
    first = agent(tmp_path, f"{HASTY}; attempt == 2 and hang()", CRITIC)
    assert await bench.run(first) == Suspension(reason="paused")

    result = await bench.run(agent(tmp_path, "pass"), checkpoint=bench.host.checkpoint)

    assert (result.outcome, result.reason_code, result.attempts) == ("needs_review", "counterexample", 3)
    assert (result.critique.approves, result.offered) == (True, True)
    assert "+        self.assertEqual(add(-1, 0), -1)" in result.proof.steps[-1].findings[0].diff
    assert [each.path for each in result.counterexamples] == ["tests/test_minus.py"]

    later = await bench.run(
        agent(tmp_path, HASTY), {"limits": {"max_retries": 0}}, counterexamples=result.counterexamples
    )
    assert later.counterexamples == result.counterexamples
