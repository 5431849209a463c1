"""Which of a repository's own actions its workflows use, and so which paths are forbidden."""

import pytest

from bot.core.paths import forbidden_paths, local_actions

WORKFLOW = ".github/workflows/ci.yml"
FILES = {
    "action.yml": "runs:\n  main: dist/index.js\n",
    "ci/setup/action.yml": "runs:\n  steps:\n    - uses: ./ci/inner\n",
    "ci/inner/action.yaml": "runs: {post: ../shared/clean.js, steps: [{uses: ./ci/setup}]}",
    "linked": "ci",
    "loop": "loop",
    "roles/web/tasks/action.yml": "- name: Restart\n",
    ".github/actions/spare/action.yml": "runs: {}\n",
}
SETUP = ["ci/setup/action.yml", "CI/Setup/run.sh", "ci/inner/action.yaml", "ci/shared/clean.js", "ci"]
ROOT = ["action.yml", "dist/index.js"]
SPARE = [".github/actions/spare/action.yml"]
OTHERS = ["roles/web/tasks/action.yml", "ci/setup.py", "src/index.js", "later/action.yml"]


@pytest.mark.parametrize(
    ("step", "forbidden"),
    [
        ("uses: actions/checkout@v4", []),
        ("uses: ./ci/setup", SETUP),
        ("{'uses': './ci/inner/'}", SETUP),
        ("uses: >-\n    ./ci/setup", SETUP),
        ("uses: ./checked-out/ci/setup", SETUP),
        ("uses: ./linked/setup", SETUP),
        ("uses: ./", ROOT),
        ("uses: ./.github/actions/spare", SPARE),
        ("uses: acme/shop/.github/actions/spare@main", SPARE),
        ("uses: github/codeql-action/later@v3", []),
        ("uses: ./later", [*ROOT, "later/action.yml"]),
        ("uses: ./loop", ROOT),
    ],
)
async def test_only_an_action_that_a_workflow_uses_is_forbidden(step, forbidden):
    files = FILES | {WORKFLOW: f"steps:\n  - {step}\n"}

    async def read(path):
        return files[path].encode() if path in files else None

    actions = await local_actions([WORKFLOW], read)
    assert list(forbidden_paths([*SETUP, *ROOT, *SPARE, *OTHERS], [], actions)) == forbidden
