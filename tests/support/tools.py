"""Where the programs and data that `make tools` installs are.

Agent programs come only from the project's own pinned installs, never from PATH.
"""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.tiers import require_slow

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"

ENGINES = ("claude", "codex", "opencode", "qwen", "droid", "copilot", "gemini")
JAVASCRIPT = ("vitest", "jest", "vite", "pnpm", "yarn")
OWN = {
    **{name: f"{name}/node_modules/.bin/{name}" for name in (*ENGINES, "mocha", "qunit")},
    **{name: f"javascript/node_modules/.bin/{name}" for name in JAVASCRIPT},
    **{name: f"{name}/bin/{name}" for name in ("node", "act", "actionlint", "go", "bun", "deno", "gradle")},
    **{name: f"tap/node_modules/.bin/{name}" for name in ("tap", "tape", "ava", "uvu", "lab", "jasmine")},
    "npm": "node/bin/npm",
    "emulate": "github/node_modules/emulate/dist/index.js",
    "webhook-examples": "github/node_modules/@octokit/webhooks-examples/api.github.com/index.json",
    "graphql-schema": "graphql/node_modules/@octokit/graphql-schema/index.js",
    "openapi": "openapi/api.github.com.json",
}


def find(name):
    """The tool's path, or None. Names that the project doesn't install itself are looked up on PATH."""
    require_slow(f"use {name}")
    if name in OWN:
        folder = OWN[name].split("/")[0]
        return TOOLS / OWN[name] if (TOOLS / folder / ".installed").exists() else None
    # Debian keeps PostgreSQL's server programs off PATH.
    postgres = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([*postgres, os.environ["PATH"]]))
    return Path(found) if found else None


def tool(name):
    """The tool's path. Without it the test is skipped, or fails when CI=true."""
    return find(name) or unavailable(
        f"{name} is not installed; `make tools` installs it or says why it can't"
    )


def unavailable(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def go_set_up():
    """A set-up command that builds a Go project's tests, starting from the compiled standard library."""
    copy = f"mkdir -p ~/.cache/go-build && cp -Rn {tool('go').parents[1]}/cache/. ~/.cache/go-build"
    return f"{copy}; go test -vet=off -run NONE ./..."


def path_with(*names):
    """A PATH with these tools, the pinned Node and the system's programs, and nothing of the user's."""
    folders = [str(tool(name).parent) for name in (*names, "node")]
    return os.pathsep.join(dict.fromkeys([*folders, "/usr/bin", "/bin"]))
