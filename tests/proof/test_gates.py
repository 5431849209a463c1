"""Gates against the baseline: what can't run, what already failed, and what is switched off."""

import pytest

from bot.core.errors import Halt
from bot.core.outcomes import Outcome
from tests.proof.support import CALC, FIXED, HONEST, PROJECT, PYTEST, expect, prove, scene, step

pytestmark = pytest.mark.slow

RUFF = {"lint": "ruff check --no-cache --select F401 .", "setup": "true"}
BROKEN_PLUGIN = (
    "mkdir a-1.dist-info; cd a-1.dist-info; echo 'Name: a' >METADATA; "
    "printf '[pytest11]\\na=gone' >entry_points.txt; cd ..;"
)


@pytest.mark.parametrize(
    ("commands", "said"),
    [
        ({"test": "no-such-runner"}, "no-such-runner: command not found"),
        ({"test": "python -m no_such_runner"}, "No module named no_such_runner"),
        ({"test": f"{PYTEST} --no-such-flag"}, "unrecognized arguments"),
        ({"test": f"{BROKEN_PLUGIN} {PYTEST}"}, "No module named 'gone'"),
        ({"lint": "make lint"}, "No rule to make target"),
        ({"setup": "echo no network; exit 3"}, "no network"),
    ],
)
async def test_what_cannot_run_on_the_base_blocks(tmp_path, commands, said):
    with pytest.raises(Halt) as halt:
        async with scene(tmp_path, commands=commands) as opened:
            await opened.prover.ready()
    [(key, command)] = commands.items()
    assert halt.value.ending.outcome is Outcome.BLOCKED
    assert command in halt.value.ending.reason
    assert said in halt.value.ending.log
    assert f"commands.{key}" in halt.value.ending.fix


async def test_a_suite_that_lacks_a_package_blocks_before_any_work(tmp_path):
    files = {**PROJECT, "calc.py": f"import absent_package\n{CALC}"}
    with pytest.raises(Halt, match="loads no test, for want of `absent_package`") as halt:
        async with scene(tmp_path, files) as opened:
            await opened.prover.on_base("test")
    assert halt.value.ending.outcome is Outcome.BLOCKED
    assert "commit an empty module" in halt.value.ending.fix


async def test_a_package_that_the_project_forgot_to_list_blocks_only_a_change_that_leaves_it_so(tmp_path):
    files = {**PROJECT, "calc.py": f"import absent_package\n{CALC}", "requirements.txt": ""}
    like_pip = "for name in $(cat requirements.txt); do touch $name.py; done"
    async with scene(tmp_path, files, commands={"setup": like_pip}) as opened:
        await opened.prover.on_base("test")
        expect(await opened.prove({"calc.py": CALC}), "verified")
        assert step(await opened.check({"requirements.txt": "absent_package\n"}), "test").status == "passed"
        with pytest.raises(Halt, match="for want of `absent_package`"):
            await opened.prove({"calc.py": f"import absent_package\n{FIXED}"})


async def test_ready_does_not_wait_for_the_suite_to_end(tmp_path):
    files = {"tests/test_long.py": "import time\n\ndef test_long():\n    time.sleep(3600)\n"}
    async with scene(tmp_path, files) as opened:
        await opened.prover.ready()
    assert not list((tmp_path / "logs").glob("*test*"))


async def test_lint_findings_are_compared_with_the_bases(tmp_path):
    files = {**PROJECT, "calc.py": "import os\n" + CALC, "old.py": "import re\n"}
    async with scene(tmp_path, files, commands=RUFF, quality_gates={"test": False}) as opened:
        moved = {"calc.py": "# Sums.\n\nimport os\n" + FIXED, "old.py": None, "new.py": "import re\n"}
        same = step(await opened.prove(moved), "lint")
        worse = step(await opened.prove({"calc.py": "import os\nimport sys\n" + FIXED}), "lint")
    assert (same.status, same.summary) == (
        "passed",
        "Nothing new: it fails on the base too, with 2 findings.",
    )
    assert (worse.status, worse.code) == ("failed", "lint_failed")
    [finding] = worse.findings
    assert (finding.path, finding.line, "`sys`" in finding.message) == ("calc.py", 2, True)


async def test_a_found_linter_that_crashes_on_the_base_is_left_out(tmp_path):
    files = {**PROJECT, "Makefile": "lint:\n\t@python -c \"raise ImportError('calc.py')\"\n"}
    async with scene(tmp_path, files) as opened:
        lint = step(await opened.check(HONEST), "lint")
    assert (lint.status, lint.summary) == (
        "not_applicable",
        "Not run. `make lint` can't run here: on the base it crashed.",
    )


async def test_a_build_that_fails_on_the_base_and_that_no_workflow_runs_is_left_out(tmp_path):
    files = {**PROJECT, "Makefile": "build:\n\t@echo 'calc.py:1: a warning'; false\n"}
    async with scene(tmp_path, files) as opened:
        build = step(await opened.check(HONEST), "build")
    assert (build.status, build.summary.endswith("no workflow runs it.")) == ("not_applicable", True)


async def test_a_found_linter_holds_a_change_only_to_the_rules_that_the_base_keeps(tmp_path):
    settings = {"ruff.toml": "lint.select = ['E711', 'F401']\n", "old.py": "1 == None\n" * 20 + "import os\n"}
    async with scene(tmp_path, {**PROJECT, **settings}, commands={"setup": "true"}) as opened:
        assert step(await opened.check({"calc.py": f"{CALC}1 == None\n"}), "lint").status == "passed"
        assert step(await opened.check({"calc.py": f"{CALC}import os\n"}), "lint").status == "failed"


async def test_a_gate_that_passes_only_by_its_new_settings_needs_review(tmp_path):
    loose = {"ruff.toml": 'exclude = ["calc.py"]\n'}
    async with scene(tmp_path, commands=RUFF, quality_gates={"test": False}) as opened:
        harmless = step(await opened.prove(loose), "lint")
        hiding = step(await opened.prove({**loose, "calc.py": "import os\n"}), "lint")
    assert harmless.status == "passed"
    assert (hiding.status, hiding.code) == ("needs_review", "gate_config_changed")
    assert "ruff.toml" in hiding.summary


async def test_results_that_cannot_be_told_apart(tmp_path):
    commands = {"test": "python -c 'import calc; assert calc.add(1, 2) == 3'", "build": "exit 1"}
    async with scene(tmp_path, commands=commands) as opened:
        proof = await opened.prove({"calc.py": FIXED})
        expect(await opened.prove({"calc.py": ""}), "failed: tests_failed")
    expect(proof, "needs_review: no_results_by_test")
    assert "quality_gates.junit" in step(proof, "test").fix
    assert step(proof, "build").code == "fails_on_base"
    assert step(proof, "canary").status == "not_run"


async def test_a_command_that_fails_after_its_tests_have_passed(tmp_path):
    commands = {"test": f"{PYTEST} && test ! -e stray"}
    expect(await prove(tmp_path, {**HONEST, "stray": ""}, commands=commands), "failed: tests_failed")


async def test_no_test_command(tmp_path):
    proof = await prove(tmp_path, {"word": "new"}, {"word": "old"}, commands={"test": None})
    expect(proof, "needs_review: no_gate")
    assert "commands.test" in step(proof, "test").fix


async def test_gates_that_are_off_cost_nothing_and_are_never_verified(tmp_path):
    proof = await prove(tmp_path, HONEST, commands={"setup": "exit 1"}, quality_gates=False)
    expect(proof, "needs_review: gate_off")
    assert not (tmp_path / "logs").exists()


async def test_set_up_that_the_change_breaks_is_fed_back(tmp_path):
    proof = await prove(tmp_path, {"calc.py": "def"}, commands={"setup": "python calc.py"})
    expect(proof, "failed: setup_failed")
    assert "SyntaxError" in step(proof, "setup").log


async def test_a_gate_that_hangs_is_ended(tmp_path):
    commands = {"build": "test ! -e hang || sleep 3600", "setup": "true"}
    options = {"commands": commands, "limits": {"gate_timeout": 4}, "quality_gates": {"test": False}}
    expect(await prove(tmp_path, {"hang": ""}, **options), "failed: gate_timeout")


async def test_held_secrets_are_masked_in_all_that_a_gate_shows(tmp_path):
    leak = {"tests/test_leak.py": "import os\n\ndef test_leak():\n    assert not os.environ['KEY']\n"}
    async with scene(tmp_path, environ={"KEY": "a-held-value"}, secrets=["KEY"]) as opened:
        proof = await opened.prove(leak)
    logs = "".join(log.read_text() for log in (tmp_path / "logs").iterdir())
    assert "***" in step(proof, "test").findings[0].message
    assert "a-held-value" not in proof.model_dump_json() + repr(opened.events) + logs
