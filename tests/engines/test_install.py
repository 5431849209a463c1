import os
import subprocess
import sys

import pytest

from bot.core.config import EngineConfig, Limits
from bot.core.errors import Halt, InputError
from bot.engines.install import find_program, install, own_program
from bot.engines.registry import open_engine
from bot.engines.skills import install_skill
from tests.support.engines import call
from tests.support.repos import make_repo, open_workspace, write_files
from tests.support.tools import path_with, tool

SKILL = {"sql/SKILL.md": "Use joins.", "sql/scripts/check.sh": "#!/bin/sh\n"}


def ralph(*arguments, **options):
    command = [sys.executable, "-m", "bot", "install", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


async def test_the_browser_tool_installs_and_works_for_an_agent_in_the_sandbox(tmp_path):
    tool("chromium")
    environ = {**os.environ, "PATH": path_with()}
    done = ralph("browser", env=environ)
    assert done.returncode == 0, done.stderr
    script = 'agent-browser open "file://$PWD/page.html" && agent-browser snapshot'
    engine = open_engine(EngineConfig(name="command", command=["sh", "-c", script]), environ, limits=Limits())
    events = []
    async with (
        open_workspace(tmp_path, {"page.html": "<h1>Orders</h1>"}, environ=environ) as workspace,
        workspace.worktree(workspace.base, setup=False) as tree,
    ):
        await engine.call(call(tree, emit=events.append))
    assert any('heading "Orders"' in event.text for event in events)


def test_a_failed_install_leaves_nothing_and_npm_gets_no_key(tmp_path, ralph_home):
    write_files(tmp_path, {"npm": "#!/bin/sh\nenv >&2; mkdir node_modules; exit 1"})
    environ = {"PATH": f"{tmp_path}:/usr/bin:/bin", "OPENAI_API_KEY": "model-key", "npm_config_cache": "kept"}
    with pytest.raises(Halt, match="Could not install codex") as caught:
        install("codex", environ)
    assert "kept" in caught.value.log
    assert "model-key" not in caught.value.log
    assert list((ralph_home / "programs").iterdir()) == []


def test_ralphs_own_install_is_made_once_and_wins_over_the_users(tmp_path):
    npm = f"#!/bin/sh\necho >> {tmp_path}/runs; mkdir -p node_modules/.bin; touch node_modules/.bin/codex"
    write_files(tmp_path, {"npm": npm, "codex": "#!/bin/sh\n"})
    environ = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    assert find_program("codex", environ) == tmp_path / "codex"
    assert install("codex", environ) == install("codex", environ) == own_program("codex")
    assert find_program("codex", environ) != tmp_path / "codex"
    assert (tmp_path / "runs").read_text() == "\n"


def test_an_unknown_name_is_a_usage_error():
    done = ralph("../claude")
    assert done.returncode == 2
    assert "browser, claude, codex" in done.stderr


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
