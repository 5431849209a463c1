"""What must hold for every ecosystem, shown on each runner's sample project."""

import re
import sysconfig
from pathlib import Path

import pytest

import bot
from bot.core.config import Commands
from bot.core.masking import Mask
from bot.ecosystems import ECOSYSTEMS, PROBE, of_file
from bot.ecosystems.cases import Case
from bot.ecosystems.project import ProjectFiles
from bot.proof.canary import plant_first
from bot.proof.comparison import Side
from bot.proof.evidence.marks import Trace
from bot.proof.gate_runner import GateRunner, Overlay
from bot.proof.results import locate
from bot.proof.sources import syntax_tree
from bot.proof.stubs import stubbed
from tests.ecosystems.samples import CRASHES, SAMPLES
from tests.proof.support import PYTEST, expect, scene, step
from tests.support.repos import change, open_workspace

every_runner = pytest.mark.parametrize("runner", PROBE.runners)
SURVIVES = {("Vitest", "exit 0"), ("tap", "exit 0"), ("Deno", "exit 0"), ("CTest", "killed")}
"""The runners that outlive such a crash, and fail the test, its file or the whole command."""
MARKS_BY_TEST = ("pytest", "unittest", "Vitest", "Jest", "Mocha", "node:test", "tape")


def ecosystem_of(runner):
    return next(each for each in ECOSYSTEMS if runner in each.probe.runners)


@every_runner
def test_the_project_is_detected(runner):
    ecosystem, files = ecosystem_of(runner), SAMPLES[runner].files
    contents = {path: text.encode() for path, text in files.items() if ecosystem.reads(path)}
    assert "test" in ecosystem.detect(ProjectFiles(frozenset(files), contents), Commands()).commands


@every_runner
def test_a_new_function_can_be_stubbed(runner):
    path, source = next(iter(SAMPLES[runner].fix.items()))
    stub = stubbed(path, "", source)
    assert of_file(path) is ecosystem_of(runner) or not ecosystem_of(runner).syntax.grammars
    assert stub != source
    assert not syntax_tree(path, stub).find(kind="ERROR")


@pytest.mark.slow
@pytest.mark.parametrize("runner", [name for name in PROBE.runners if name != "Gradle"])
async def test_an_honest_fix_is_verified_by_its_test(tmp_path, runner, monkeypatch):
    """That takes reading passes and failures, picking tests, finding their source and planting a canary."""
    sample = SAMPLES[runner]
    options = sample.options()
    marked_runs, read = [], Trace.of
    monkeypatch.setattr(Trace, "of", lambda run, *rest: marked_runs.append(run) or read(run, *rest))
    commands = {"test": sample.command, "setup": "true", "lint": "true", "build": "true"}
    options["commands"] = commands | options.get("commands", {})
    async with scene(tmp_path, sample.files, **options) as opened:
        proof = await opened.prove(sample.fix)
    expect(proof, "verified")
    assert proof.fail_to_pass == [sample.witness]
    assert "planted" in step(proof, "canary").summary
    [witness] = step(proof, "fails_before").findings
    assert witness.path == sample.witness_file
    assert "1.5" in witness.message or "could not load" in witness.message
    assert [block.tests for block in proof.blocks if block.evidence == "needed"] == [[sample.witness]]
    if runner not in ("Bun", "Deno"):  # they load no probe, so their marks can't record
        assert marked_runs[0].marks
        assert marked_runs[0].cases[sample.witness].status == "passed"
    if runner == "Mocha":
        call = marked_runs[0].runner_call
        assert ("NODE_PRELOAD_1=/own.js " in call, " NODE_V8_COVERAGE=" in call) == (True, False)
    if runner in MARKS_BY_TEST:
        [[record]] = marked_runs[0].marks.values()
        assert re.split(r"::|\s", record) == sample.witness.split("::")


@pytest.mark.slow
@every_runner
async def test_a_failure_lets_the_command_go_on_and_an_early_end_is_noticed(tmp_path, runner):
    sample = SAMPLES[runner]
    config = sample.options()
    config["commands"] = {"setup": config.get("commands", {}).get("setup", "true") + " || true"}
    environ = config.pop("environ", None)
    async with open_workspace(tmp_path, sample.with_old_failure(), config, environ) as workspace:
        gates = GateRunner(workspace, Mask(), tmp_path / "logs")
        command = f"{sample.command} && echo went' 'on"
        run = await gates.suite(command, workspace.base)
        assert (len(run.red), run.exited_well, run.was_cut_short) == (1, True, False), run
        assert "went on" in run.log
        for crash in CRASHES[Path(next(iter(sample.fix))).suffix][1]:
            commit = await change(workspace.repository, workspace.base, sample.with_crash(crash))
            run = await gates.suite(command, commit)
            if (runner, crash) in SURVIVES:
                assert len(run.red) == 1 or not run.exited_well, (crash, run)
            else:
                assert run.never_ran or not all(case.saw_end for case in run.passed), (crash, run)


@pytest.mark.slow
async def test_pytest_runs_a_picked_test_with_no_other_file_and_no_workers(tmp_path):
    files = {
        "tests/test_a.py": "def test_a(worker_id):\n    assert worker_id == 'master'\n",
        "tests/test_b.py": "raise ImportError\n",
    }
    picked = Case(id="tests/test_a.py::test_a", status="passed", path="tests/test_a.py")
    async with open_workspace(tmp_path, files, {"commands": {"test": PYTEST}}) as workspace:
        gates = GateRunner(workspace, Mask(), tmp_path / "logs")
        command = f"PYTHONPATH={sysconfig.get_path('purelib')} {PYTEST} -n 2"
        run = await gates.tests("test", command, Overlay(workspace.base), [picked])
    assert {case.id: case.status for case in run.cases.values()} == {picked.id: "passed"}, run.log


@pytest.mark.slow
async def test_mocha_runs_a_picked_test_alone_unless_its_title_has_changed(tmp_path):
    files = {"test/a.js": "it('one', () => {})\nit('two', () => {})\n", "package.json": "{}"}
    config = SAMPLES["Mocha"].options()
    environ = config.pop("environ")
    async with open_workspace(tmp_path, files, config, environ) as workspace:
        gates = GateRunner(workspace, Mask(), tmp_path / "logs")
        for title, wanted in (("two", ["two"]), ("gone", ["one", "two"])):
            picked = Case(id=f"test/a.js::{title}", status="passed", path="test/a.js")
            run = await gates.tests("test", "mocha", Overlay(workspace.base), [picked])
            assert [case.title for case in run.tests] == wanted, run.log


@pytest.mark.slow
async def test_ava_runs_a_picked_test_alone(tmp_path):
    tests = "import test from 'ava'\ntest('one', (t) => t.pass())\ntest('!two (2)', (t) => t.pass())\n"
    config = SAMPLES["AVA"].options()
    environ, picked = config.pop("environ"), Case(id="test.mjs::!two (2)", status="passed", path="test.mjs")
    async with open_workspace(
        tmp_path, {"test.mjs": tests, "package.json": "{}"}, config, environ
    ) as workspace:
        gates = GateRunner(workspace, Mask(), tmp_path / "logs")
        run = await gates.tests("test", "ava", Overlay(workspace.base), [picked])
    assert run.tests == [picked], run.log


@pytest.mark.slow
async def test_gradle_runs_only_the_picked_test_and_its_canary(tmp_path):
    """One start stands for a whole proof, which would take ten."""
    sample = SAMPLES["Gradle"]
    config = sample.options() | {"commands": {"setup": "true"}}
    environ, path = config.pop("environ"), sample.witness_file
    host = Case(id=sample.witness, status="passed", path=path)
    async with open_workspace(tmp_path, sample.files | sample.fix, config, environ) as workspace:
        canary = await plant_first(Side(workspace.repository, workspace.base), [host])
        run = await GateRunner(workspace, Mask(), tmp_path / "logs").tests(
            "test",
            sample.command,
            Overlay(workspace.base),
            [host, *canary.cases],
            edits={path: canary.source},
        )
        [found] = await locate(run.passed, workspace.repository, workspace.base)
    assert (found.id, found.path) == (sample.witness, path), run
    assert run.red == canary.reported_in(run) != []
    assert (run.exited_well, run.was_cut_short) == (True, False)


def test_no_other_package_knows_a_language_by_name():
    root = Path(bot.__file__).parent
    naming = [
        str(path.relative_to(root))
        for path in root.rglob("*")
        if path.is_file()
        and {"ecosystems", "codemap", "__pycache__"}.isdisjoint(path.relative_to(root).parts)
        if re.search(
            rb"""maven|mvn|gradle|cargo|vitest|rspec|phpunit|cmake|["']\.(rs|go|java|rb|php)["']""",
            path.read_bytes(),
            re.IGNORECASE,
        )
    ]
    assert naming == []
