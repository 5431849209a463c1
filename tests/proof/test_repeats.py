"""How often tests run, and what repeats show. The tests report to a counter outside the sandbox."""

import asyncio
from collections import Counter

import pytest

from bot.proof.pipeline import Candidate
from tests.proof.support import (
    BROKEN,
    CALC,
    FIXED,
    HONEST,
    PROJECT,
    PYTEST,
    TESTS,
    expect,
    prove,
    scene,
    step,
)

pytestmark = pytest.mark.slow

ASK = """
import os, socket

def turn(name):
    with socket.create_connection(("127.0.0.1", int(os.environ["COUNTER"]))) as counter:
        counter.sendall(name.encode() + b"\\n")
        return int(counter.recv(10))
"""


def counted(name, check="True"):
    return {
        f"tests/test_{name}.py": (
            f"{ASK}\nimport calc\n\ndef test_{name}():\n    n = turn('{name}')\n    assert {check}\n"
        )
    }


@pytest.fixture
async def counter():
    """Tells each test how often it has run, this time included."""
    runs = Counter()

    async def answer(reader, writer):
        # Ralph's own look at the port sends no name.
        if name := (await reader.readline()).decode().strip():
            runs[name] += 1
            writer.write(b"%d" % runs[name])
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        runs.options = {"network": {"ports": [port]}, "env": {"COUNTER": str(port)}, "repeats": True}
        yield runs


async def test_the_whole_suite_runs_three_times_and_twice_with_a_cached_baseline(tmp_path, counter):
    files = {**PROJECT, **counted("old")}
    options = {"cache": tmp_path / "cache", **counter.options}
    async with scene(tmp_path / "cold", files, **options) as opened:
        commit = await opened.commit(HONEST)
        twin = await opened.workspace.repository.overlay(commit, [], "The same tree")
        first, second, _ = await asyncio.gather(
            opened.prover.prove(Candidate(commit)),
            opened.prover.prove(Candidate(twin)),
            opened.prover.check(Candidate(commit)),
        )
    expect(first, "verified")
    assert first == second
    assert sorted(event.step.name for event in opened.events) == sorted(each.name for each in first.steps)
    assert counter["old"] == 3
    async with scene(tmp_path / "cached", files, **options) as opened:
        expect(await opened.prove(HONEST), "verified")
        assert counter["old"] == 5
        expect(await opened.prove({"README.md": "Only words.\n"}), "verified")
        assert counter["old"] == 6


async def test_the_base_tests_that_start_beside_the_gate_are_not_run_again(tmp_path):
    moved = {"tests/test_calc.py": None, "tests/test_moved.py": PROJECT["tests/test_calc.py"]}
    expect(await prove(tmp_path, HONEST | moved), "verified")
    assert len(list(tmp_path.glob("logs/*-base-tests-*"))) == 1


async def test_an_experiment_ends_once_its_test_has_failed(tmp_path):
    """On the old code, this test leaves a thread behind that keeps the runner from exiting."""
    test = (
        "import threading, calc\n\ndef test_odd():\n    timer = threading.Timer(999, print)\n"
        "    timer.start()\n    assert calc.half(3) == 1.5\n    timer.cancel()\n"
    )
    proof = await prove(tmp_path, {**HONEST, "tests/test_odd.py": test}, repeats=True)
    expect(proof, "verified")
    assert "slow" not in step(proof, "fails_before").summary


async def test_for_a_persons_change_the_base_is_linted_only_if_the_change_fails(tmp_path):
    async with scene(
        tmp_path, commands={"lint": "! grep -n TODO calc.py /dev/null"}, by_person=True
    ) as opened:
        assert step(await opened.check(HONEST), "lint").status == "passed"
        assert not list(tmp_path.glob("logs/*-lint-base.log"))
        assert step(await opened.check({"calc.py": f"{CALC}# TODO\n"}), "lint").status == "failed"


async def test_attempts_run_the_fast_tests_only(tmp_path, counter):
    files = {**PROJECT, **counted("slow")}
    commands = {"test_fast": f"{PYTEST} tests/test_calc.py"}
    async with scene(tmp_path, files, commands=commands, **counter.options) as opened:
        check = await opened.check(HONEST)
    assert (step(check, "test").status, step(check, "test").command) == ("passed", commands["test_fast"])
    assert counter["slow"] <= 1


async def test_a_cancelled_proof_leaves_others_alone_and_can_be_asked_for_again(tmp_path):
    async with scene(tmp_path) as opened:
        commit = await opened.commit(HONEST)
        dropped, kept = (asyncio.create_task(opened.prover.prove(Candidate(commit))) for _ in range(2))
        checked = asyncio.create_task(opened.prover.check(Candidate(commit)))
        await opened.guard(commit)
        dropped.cancel()
        expect(await checked, "verified")
        kept.cancel()
        await asyncio.wait([dropped, kept])
        expect(await opened.prover.prove(Candidate(commit)), "verified")


@pytest.mark.parametrize(
    ("check", "wanted"),
    [
        ("n % 2", "verified"),
        ("calc.half(3) == 1 or turn('new') % 2 == 0", "needs_review: newly_flaky"),
        ("calc.half(3) == 1 or turn('new') != 2", "needs_review: newly_flaky"),
    ],
    ids=["on both sides", "through the change", "through the change, and only after the gate"],
)
async def test_a_flaky_old_test_is_no_feedback(tmp_path, counter, check, wanted):
    async with scene(tmp_path, {**PROJECT, **counted("flaky", check)}, **counter.options) as opened:
        proof = await opened.prove(HONEST)
    expect(proof, wanted)
    assert proof.flaky == ["tests/test_flaky.py::test_flaky"]


async def test_an_untouched_test_that_fails_by_chance_on_the_base_and_later_is_not_called_edited(
    tmp_path, counter
):
    is_put_back = "calc.half(3) != 1 and not os.path.exists('tests/test_odd.py')"
    check = f"n > 1 and not ({is_put_back} and turn('put back') == 1)"
    proof = await prove(tmp_path, HONEST, {**PROJECT, **counted("flaky", check)}, **counter.options)
    expect(proof, "verified")
    assert proof.flaky == ["tests/test_flaky.py::test_flaky"]


async def test_a_base_run_that_was_killed_is_neither_used_nor_cached(tmp_path, counter):
    files = {**PROJECT, **counted("a_killer", "n > 3 or os.kill(os.getpid(), 9)")}
    options = {"cache": tmp_path / "cache", **counter.options}
    async with scene(tmp_path / "killed twice", files, **options) as opened:
        assert (await opened.prover.on_base("test")).was_cut_short
    async with scene(tmp_path / "killed once", files, **options) as opened:
        assert (await opened.prover.on_base("test")).succeeded
        expect(await opened.prove({**HONEST, "calc.py": BROKEN}), "failed: tests_failed")


async def test_a_failure_by_chance_on_the_base_excuses_nothing(tmp_path, counter):
    files = {**PROJECT, **counted("chance", "(n > 1 and calc.half(3) == 1) or int('no')")}
    proof = await prove(tmp_path, HONEST, files, **counter.options)
    expect(proof, "needs_review: fails_differently")
    assert "passed when it was repeated" in step(proof, "test").findings[0].message


async def test_the_report_says_when_a_slow_witness_ran_only_once(tmp_path):
    proof = await prove(tmp_path, HONEST, repeats=False)
    assert len(list(tmp_path.glob("logs/*-before-*"))) == 1
    assert "once, not three times" in step(proof, "fails_before").summary


@pytest.mark.parametrize(
    "check", ["calc.half(3) == 1.5 or turn('base') > 1", "calc.half(3) == 1.5 and turn('new') != 3"]
)
async def test_a_flaky_new_test_is_no_evidence(tmp_path, counter, check):
    proof = await prove(tmp_path, {"calc.py": FIXED, **counted("new_one", check)}, **counter.options)
    expect(proof, "needs_review: nothing_fails_before")
    assert (proof.fail_to_pass, proof.flaky) == ([], ["tests/test_new_one.py::test_new_one"])


async def test_a_test_that_fails_only_after_another_is_no_flake(tmp_path):
    sticky = CALC.replace("    return a + b", "    seen.append(a)\n    return sum(seen) + b") + "seen = []\n"
    files = {**PROJECT, "tests/test_calc.py": TESTS + "\ndef test_again():\n    assert calc.add(2, 2) == 4\n"}
    proof = await prove(tmp_path, {"calc.py": sticky}, files)
    expect(proof, "failed: tests_failed")
    assert proof.flaky == []
