import json
import os
import subprocess
import sys

import pytest

from bot.core.errors import Halt, InputError
from bot.engines.install import PINS, command_for, install, own_program, pinned
from bot.engines.skills import install_skill
from tests.support.repos import make_repo, write_files

NODE = "#!/bin/sh\necho v22.0.0"
SKILL = {"sql/SKILL.md": "Use joins.", "sql/scripts/check.sh": "#!/bin/sh\n"}


def ralph(*arguments, **options):
    command = [sys.executable, "-m", "bot", "install", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_each_pin_suits_npm_12():
    """It runs only the install scripts that are allowed, and wants every platform's package in the lock."""
    for name in pinned():
        wanted = json.loads((PINS / name / "package.json").read_text())
        locked = json.loads((PINS / name / "package-lock.json").read_text())["packages"]
        scripted = [
            each for each in wanted["dependencies"] if "hasInstallScript" in locked[f"node_modules/{each}"]
        ]
        assert wanted.get("allowScripts", {}) == dict.fromkeys(scripted, True)
        optional = {each for package in locked.values() for each in package.get("optionalDependencies", ())}
        assert [each for each in optional if f"node_modules/{each}" not in locked] == []


@pytest.mark.slow
def test_a_program_whose_install_script_was_skipped_does_not_count_as_installed(tmp_path):
    stub = "node_modules/.bin/agent-browser"
    npm = f"#!/bin/sh\nmkdir -p node_modules/.bin; echo exit 1 > {stub}; chmod +x {stub}"
    write_files(tmp_path, {"npm": npm, "node": NODE})
    done = ralph("browser", env={**os.environ, "PATH": f"{tmp_path}:/usr/bin:/bin"})
    assert "Could not install agent-browser" in done.stderr and "ignore-scripts" in done.stderr
    assert own_program("agent-browser") is None


@pytest.mark.slow
def test_a_failed_install_leaves_nothing_and_npm_gets_no_key(tmp_path, ralph_home):
    write_files(tmp_path, {"npm": "#!/bin/sh\nenv >&2; mkdir node_modules; exit 1", "node": NODE})
    environ = {"PATH": f"{tmp_path}:/usr/bin:/bin", "OPENAI_API_KEY": "model-key", "npm_config_cache": "kept"}
    with pytest.raises(Halt, match="Could not install codex") as caught:
        install("codex", environ)
    assert "kept" in caught.value.ending.log
    assert "model-key" not in caught.value.ending.log
    assert list((ralph_home / "programs").iterdir()) == []


@pytest.mark.slow
def test_ralphs_own_install_is_made_once_with_a_recent_npm_and_wins_over_the_users(tmp_path):
    npm = f"#!/bin/sh\necho >> {tmp_path}/runs; mkdir -p node_modules/.bin; touch node_modules/.bin/codex"
    write_files(tmp_path, {"npm": npm, "node": NODE, "codex": "#!/bin/sh\n"})
    write_files(tmp_path / "old", {"npm": "#!/bin/sh\nexit 1", "node": "#!/bin/sh\necho v14.0.0"})
    environ = {"PATH": f"{tmp_path}/old:{tmp_path}:/usr/bin:/bin"}
    assert command_for("codex", "Codex", 18, environ) == [str(tmp_path / "codex")]
    assert install("codex", environ) == install("codex", environ) == own_program("codex")
    assert command_for("codex", "Codex", 18, environ) == [str(own_program("codex"))]
    assert (tmp_path / "runs").read_text() == "\n"


@pytest.mark.slow
def test_by_default_the_workers_engine_and_the_critics_are_installed(tmp_path):
    npm = '#!/bin/sh\nmkdir -p node_modules/.bin; touch "node_modules/.bin/${PWD##*/}"'
    write_files(tmp_path, {"npm": npm, "node": NODE})
    config = "engine: codex\ncritique: {engine: gemini}"
    checkout = make_repo(tmp_path / "checkout", {".github/ralph.yml": config})
    ralph("--cwd", checkout, env={**os.environ, "PATH": f"{tmp_path}:/usr/bin:/bin"})
    assert [name for name in pinned() if own_program(name)] == ["codex", "gemini"]


@pytest.mark.slow
def test_an_unknown_name_is_a_usage_error():
    done = ralph("../claude")
    assert done.returncode == 2
    assert "browser, claude, codex" in done.stderr


@pytest.mark.slow
def test_a_skill_from_a_git_url_goes_into_the_configured_folder(tmp_path):
    source = make_repo(tmp_path / "skills", {**SKILL, "css/SKILL.md": "Use grids."})
    checkout = make_repo(tmp_path / "checkout", {".github/ralph.yml": "skills: {path: help}"})

    assert "--name: css, sql" in ralph("skill", source.as_uri(), "--cwd", checkout).stderr
    assert ralph("skill", source.as_uri(), "--name", "SQL", "--cwd", checkout).returncode == 0

    assert [path.name for path in (checkout / "help").iterdir()] == ["sql"]
    assert os.access(checkout / "help/sql/scripts/check.sh", os.X_OK)


def test_a_skill_is_replaced_only_on_request_and_only_by_a_sound_one(tmp_path):
    write_files(tmp_path / "new", SKILL)
    write_files(tmp_path / "skills", {"sql/SKILL.md": "Mine."})
    source, skills = str(tmp_path / "new"), tmp_path / "skills"
    with pytest.raises(InputError, match="--force"):
        install_skill(source, skills)
    (tmp_path / "new/sql/link").symlink_to(tmp_path / "skills")
    with pytest.raises(InputError, match="is a link"):
        install_skill(source, skills, replace=True)
    assert (skills / "sql/SKILL.md").read_text() == "Mine."
    (tmp_path / "new/sql/link").unlink()
    assert (install_skill(source, skills, replace=True) / "SKILL.md").read_text() == "Use joins."


@pytest.mark.parametrize(
    ("source", "says"),
    [("{}", "has no SKILL.md"), ("{}/absent", "neither"), ("file://{}", "Could not clone")],
)
def test_sources_that_hold_no_skill(tmp_path, source, says):
    with pytest.raises(InputError, match=says):
        install_skill(source.format(tmp_path), tmp_path / "skills")
