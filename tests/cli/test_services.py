"""From a workflow with a database to a verified change, on Debian's PostgreSQL."""

import pytest
import yaml

from bot.core.config import CONFIG_PATH
from bot.sandbox.bridge import free_port
from tests.cli.test_run import ralph, run_json
from tests.proof.support import PYTEST
from tests.support.agents import BUGGY, COMMANDS, agent
from tests.support.postgres import running_postgres
from tests.support.repos import commit, make_repo
from tests.support.tools import tool

pytestmark = pytest.mark.slow

CI = """\
on: pull_request
jobs:
  test:
    runs-on: ubuntu-24.04
    services:
      db: {image: "postgres:16", ports: ["PORT:5432"]}
    steps:
      - run: pytest
        env:
          DATABASE_URL: postgres://ralph@127.0.0.1:${{ job.services.db.ports[5432] }}/postgres
"""
TEST = """\
import os, subprocess
from calc import double

def test_double():
    query = [PSQL, os.environ["DATABASE_URL"], "-Atc", "SELECT 2 * 2"]
    done = subprocess.run(query, capture_output=True, text=True)
    assert done.stdout == f"{double(2)}\\n", done.stderr
"""


def test_ralph_names_the_service_to_start_and_then_uses_it(tmp_path):
    tool("bwrap")
    port = free_port()
    files = {
        "calc.py": BUGGY,
        "tests/test_calc.py": TEST.replace("PSQL", repr(str(tool("psql")))),
        ".github/workflows/ci.yml": CI.replace("PORT", str(port)),
    }
    checkout = make_repo(tmp_path / "checkout", files)
    assert f"start PostgreSQL on port {port}" in ralph(checkout, "init").stdout
    more = yaml.safe_dump({"engine": agent(tmp_path, "fix()"), "commands": COMMANDS | {"test": PYTEST}})
    commit(checkout, {CONFIG_PATH: (checkout / CONFIG_PATH).read_text() + more})

    assert "ralph trust" in ralph(checkout, "run", "Fix add").stderr
    ralph(checkout, "trust")
    code, result = run_json(checkout, "Fix add")
    assert (code, result["reason_code"], result["attempts"]) == (1, "service_missing", 0)
    assert f"needs PostgreSQL on port {port}, and nothing listens" in result["reason"]

    with running_postgres(port=port):
        code, result = run_json(checkout, "Fix add")
    assert (code, result["outcome"], result["proof"]["failing_on_base"]) == (0, "verified", [])
