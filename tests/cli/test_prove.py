"""`ralph prove`, as a person types it."""

import json
import signal
import subprocess

import pytest

from tests.cli.test_run import RALPH, ralph
from tests.support.agents import BUGGY, COMMANDS, FIXED, NEW_TEST, NO_GATES, agent, environment, project
from tests.support.repos import commit, git, write_files

pytestmark = pytest.mark.slow

NO_ENGINE = {"name": "claude"}
FIX = {"calc.py": FIXED, "tests/test_add.py": NEW_TEST}
BROKEN = FIXED.replace("a * 2", "a * 3")


def prove(folder, *args):
    done = ralph(folder, "prove", "--json", *args)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout), done.stderr


def on_disk(folder):
    return {
        path: path.is_file() and (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*")
    }


def test_a_branch_with_uncommitted_work_is_verified_and_nothing_in_the_checkout_changes(tmp_path):
    checkout = project(tmp_path, NO_ENGINE)
    git(checkout, "switch", "-c", "fix")
    commit(checkout, {"calc.py": FIXED}, "Make add add")
    write_files(checkout, {"tests/test_add.py": NEW_TEST})
    before = on_disk(checkout)

    code, result, said = prove(checkout / "tests")

    assert on_disk(checkout) == before
    assert (code, result["outcome"], result["branch"], result["attempts"]) == (0, "verified", None, 0)
    [block] = result["proof"]["blocks"]
    assert (block["path"], block["start"], block["end"], block["evidence"]) == ("calc.py", 2, 2, "needed")
    assert block["tests"] == result["proof"]["fail_to_pass"] == ["tests/test_add.py::Calc::test_add"]
    git(checkout, "add", "--all")
    assert result["proof"]["tree"] == git(checkout, "write-tree")
    assert "1 commit and uncommitted work" in said
    assert "agent" not in said.lower()
    assert "no work to go on with" in ralph(checkout, "run", "--continue", result["run_id"]).stderr


def test_proving_again_repeats_only_what_has_changed(tmp_path, ralph_home):
    checkout = project(
        tmp_path, NO_ENGINE, commands={"setup": "mktemp -p ~", "test": f"ls ~; {COMMANDS['test']}"}
    )

    def set_ups_seen(*flags):
        """The files that set-up has left in HOME, as the test gate lists them."""
        _, result, said = prove(checkout, *flags)
        assert result["outcome"] == "needs_review"
        logs = [log.read_text() for log in ralph_home.glob(f"runs/{result['run_id']}/gates/*-test-*.log")]
        assert ("Nothing has changed" in said) == (not logs)
        return {word for log in logs for word in log.split() if word.startswith("tmp.")}

    write_files(checkout, {"calc.py": FIXED})
    first = set_ups_seen()
    assert not set_ups_seen()
    write_files(checkout, {"calc.py": f"{FIXED}# edited\n"})
    assert set_ups_seen() & first
    assert set_ups_seen("--fresh").isdisjoint(first)


def test_a_change_cannot_choose_its_own_judge(tmp_path):
    checkout = project(tmp_path, NO_ENGINE)
    write_files(checkout, {"calc.py": BROKEN, ".github/ralph.yml": "commands: {test: 'true'}"})

    code, result, said = prove(checkout)

    assert (code, result["outcome"], result["reason_code"]) == (1, "failed", "tests_failed")
    assert result["proof"]["steps"][0]["status"] == "needs_review"
    assert "test_double" in said
    assert "--continue" not in said


def test_each_commit_is_judged_by_its_parent_and_counted(tmp_path):
    checkout = project(tmp_path, NO_ENGINE)
    commit(checkout, FIX, "Fix")
    commit(checkout, {}, "Nothing")
    commit(checkout, {"calc.py": BROKEN}, "Break")
    commit(checkout, {".github/ralph.yml": "commands: {setup: 'true', test: no-such-runner}"}, "Configure")
    commit(checkout, {"calc.py": FIXED}, "Mend")

    code, result, said = prove(checkout, "--each", "HEAD~5..HEAD")

    assert [(task["title"], task["reason_code"]) for task in result["tasks"]] == [
        ("Fix", "verified"),
        ("Nothing", "no_change"),
        ("Break", "tests_failed"),
        ("Configure", "protected_path"),
        ("Mend", "gate_cannot_run"),
    ]
    assert (code, result["outcome"]) == (1, "failed")
    assert "3 of 5: Break" in said
    assert "  1 failed: 1 tests_failed\n" in said


def test_each_commit_has_its_parents_whole_config(tmp_path):
    checkout = project(tmp_path, NO_ENGINE, commands={"setup": "true", "test": "true"})
    lint = 'grep -q wrong calc.py || exit 0; echo "$GREETING $KEY"; exit 1'
    settings = {"commands": {"setup": "true", "lint": lint}, "env": {"GREETING": "Hello"}, "secrets": ["KEY"]}
    commit(checkout, {".github/ralph.yml": json.dumps(settings | {"quality_gates": {"test": False}})})
    ralph(checkout, "trust")
    commit(checkout, {"calc.py": f"{BUGGY}# wrong\n"})

    done = ralph(checkout, "prove", "--each", "HEAD~2..HEAD", KEY="k3y-v4lu3-x9")

    assert "Hello ***" in done.stdout + done.stderr


def test_a_refactoring_is_verified_only_on_its_authors_word(tmp_path):
    checkout = project(tmp_path, NO_ENGINE)
    commit(checkout, {"calc.py": BUGGY.replace("a * 2", "a + a")})

    code, result, _ = prove(checkout, "HEAD")
    assert (code, result["reason_code"], "--refactor" in result["fix"]) == (3, "nothing_fails_before", True)
    assert prove(checkout, "HEAD", "--refactor")[0] == 0


def test_the_critic_judges_by_the_commit_messages_or_the_request(tmp_path):
    critic = "reply(done='Make add add' in prompt and 'a + b' in prompt, reason='Read it.')"
    checkout = project(tmp_path, agent(tmp_path, "sys.exit(1)", critic), **NO_GATES)
    commit(checkout, FIX, "Make add add")

    assert prove(checkout, "HEAD", "--critic")[1]["critique"]["done"]
    code, result, _ = prove(checkout, "HEAD", "--critic", "--request", "Add a search box")
    assert (code, result["reason_code"]) == (1, "critic")


def test_a_root_commit_has_no_base_whose_commands_could_judge_it(tmp_path):
    code, result, _ = prove(project(tmp_path, NO_ENGINE), "HEAD")

    assert (code, result["outcome"]) == (3, "needs_review")


def test_an_empty_change_is_a_usage_error(tmp_path):
    checkout = project(tmp_path, NO_ENGINE)
    commit(checkout, {})

    done = ralph(checkout, "prove", "HEAD")

    assert (done.returncode, done.stderr.count("\n"), "is empty" in done.stderr) == (2, 1, True)


def test_ctrl_c_ends_a_proof_as_cancelled(tmp_path):
    checkout = project(tmp_path, NO_ENGINE, commands={"setup": "true", "test": "sleep 600"})
    write_files(checkout, FIX)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*RALPH, "prove", "--json"], cwd=checkout, env=environment(), **pipes) as running:
        next(line for line in running.stderr if "against" in line)
        running.send_signal(signal.SIGINT)
        result = json.loads(running.communicate()[0])

    assert (running.returncode, result["outcome"], result["tasks"][0]["outcome"]) == (
        1,
        "cancelled",
        "cancelled",
    )


def test_the_diff_is_printed_with_marks_and_a_failing_test_by_the_critic_needs_review(tmp_path):
    critic = """
    write("tests/test_text.py", read("tests/test_calc.py").replace("(2), 4", "('a'), 'aa'"))
    reply(done=True, counterexamples=["tests/test_text.py"])
    """
    checkout = project(tmp_path, agent(tmp_path, "sys.exit(1)", critic))
    commit(checkout, FIX | {"calc.py": FIXED.replace("a * 2", "int(a) * 2")}, "Make add add")

    done = ralph(checkout, "prove", "HEAD", "--critic")

    assert done.returncode == 3
    assert "✓     2 +     return a + b\n" in done.stdout
    assert "!     6 +     return int(a) * 2\n" in done.stdout
    assert (
        "Needs review: The critic wrote a test that passes on the base and fails on the change" in done.stdout
    )
