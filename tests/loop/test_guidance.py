"""What the repository tells its agents."""

import pytest

from bot.core.config import Config
from bot.core.errors import InputError
from bot.core.order import Brief
from bot.core.tasks import Task
from bot.loop.guidance import Guidance
from bot.workspace import Repository
from tests.support.agents import NO_GATES, Bench, agent
from tests.support.repos import commit, make_repo

FILES = {
    "AGENTS.md": "Use tabs.",
    ".claude/agents/tester/AGENT.md": "---\nname: tester\n---\nMock nothing.",
    ".claude/skills/sql/SKILL.md": (
        "\ufeff---\r\nName: SQL\r\ndescription: Database migrations\r\n---\r\nIndex keys."
    ),
    ".claude/skills/css/skill.md": "---\ndescription: Use when: styling buttons\n---\nUse rem.",
}


async def guidance(tmp_path, **config):
    checkout = make_repo(tmp_path / "checkout", FILES)
    (checkout / "CLAUDE.md").symlink_to("AGENTS.md")
    head = commit(checkout, {})
    repository = await Repository.from_checkout(checkout, tmp_path / "repository")
    return await Guidance.read(repository, head, Config.model_validate(config))


async def test_whole_words_choose_a_role_and_a_tasks_own_wins(tmp_path):
    roles = await guidance(tmp_path, agents=True)
    titles = ["Add a TEST", "Audit the login", "Update the readme", "Polish the UI", "Build the latest guide"]

    assert [roles.role_of(Task(title=title)) for title in titles] == [
        "tester",
        "reviewer",
        "documenter",
        "browser",
        "coder",
    ]
    assert roles.role_of(Task(title="Add a test", agent="Coder")) == "coder"
    assert [document.text for document in roles.instructions] == ["Use tabs."]


async def test_skills_are_matched_by_name_or_description_or_named(tmp_path):
    skills = await guidance(tmp_path, skills=True)

    async def texts(**task):
        return [skill.text for skill in await skills.skills_for(Task(**task))]

    assert await texts(title="Speed up the sql") == ["Index keys."]
    assert await texts(title="Add database migrations") == ["Index keys."]
    assert await texts(title="Fix the styling of buttons") == ["Use rem."]
    assert await texts(title="Use the database when we start") == []
    assert await texts(title="Speed up the sql", skills=["CSS"]) == ["Use rem."]


@pytest.mark.parametrize(
    ("task", "message"), [({"skills": ["sq"]}, "css, SQL"), ({"agent": "cook"}, "cook.md")]
)
async def test_an_unknown_skill_or_role_is_an_error(tmp_path, task, message):
    with pytest.raises(InputError, match=message):
        await (await guidance(tmp_path)).check([Task(title="Do it", **task)])


async def test_only_a_roles_usual_file_may_be_named_and_missing(tmp_path):
    files = {"enabled": True, "coder": ".claude/agents/coder/AGENT.md", "reviewer": "prompts/review.md"}
    roles = await guidance(tmp_path, agents=files)

    assert await roles.role_instructions(Task(title="Fix it")) is None
    with pytest.raises(InputError, match=r"prompts/review\.md"):
        await roles.check([Task(title="Review it")])


@pytest.mark.slow
async def test_everything_reaches_the_prompts(tmp_path):
    bench = Bench(tmp_path, FILES)
    config = NO_GATES | {
        "agents": True,
        "skills": True,
        "notes": True,
        "rules": ["No SQL in handlers"],
        "prompt": "Be brief",
        "boundaries": {"never_touch": ["vendor/**"]},
    }
    worker = "write('role.txt', role); answer(notes='Keys were slow')"
    result = await bench.run(agent(tmp_path, worker), config, brief=Brief(title="Test the sql"))

    [prompt], [critic] = bench.prompts("tester"), bench.prompts("critic")
    for text in ["test engineer", "Use tabs.", "Mock nothing.", "Index keys.", "Be brief"]:
        assert text in prompt
    for text in ["No SQL in handlers", "vendor/**"]:
        assert text in prompt
        assert text in critic
    assert await bench.read(result.change, "role.txt") == "tester"
    assert "Keys were slow" in await bench.read(result.change, "docs/claude/working-notes/test-the-sql.md")
    assert result.proof.tree == result.change.tree
