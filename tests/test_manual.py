"""The manual's links lead somewhere, and its examples work. The Python API's run with that API's tests."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from bot.cli.main import commands
from bot.core.config import Config
from bot.core.yaml_file import parse_config
from bot.core.yaml_plan import read_yaml_plan
from bot.ecosystems.finding.workflows import pull_request_jobs
from bot.ecosystems.project import ProjectFiles
from bot.local.earlier_tools import SUPER_RALPHY
from bot.server.commands import Command, parse_command
from tests.support.agents import COMMANDS, PROJECT, agent, environment
from tests.support.repos import make_repo
from tests.support.tools import tool

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "cassettes/README.md"])
RALPH = get_command(commands())


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    parsed = tokens(page)
    titles = [parsed[at + 1].content for at, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def resolves(page, link):
    url = urlsplit(link)
    target = page.parent / url.path if url.path else page
    return bool(url.scheme) or (target.exists() and (not url.fragment or url.fragment in anchors(target)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(page):
    parts = [part for token in tokens(page) for part in token.children or []]
    links = filter(None, (part.attrGet("href") or part.attrGet("src") for part in parts))
    assert [link for link in links if not resolves(page, link)] == []


def code(page, *languages):
    """The page's blocks in those languages. Code within a line has the language `inline`."""
    parts = [part for token in tokens(page) for part in [token, *(token.children or [])]]
    found = [(part.info, part.content) for part in parts if part.type == "fence"]
    found += [("inline", part.content) for part in parts if part.type == "code_inline"]
    return [content for language, content in found if language in languages]


def everywhere(*languages):
    return [content for page in PAGES for content in code(page, *languages)]


def command_lines(blocks, program):
    """The arguments, wherever a line calls the program."""
    calls = re.findall(rf"(?m)^(?:cd \S+ && )?(?:\w+=\S+ )*{program} (.+)$", "\n".join(blocks))
    return [shlex.split(call, comments=True) for call in calls]


def options(command):
    return {name for parameter in command.params for name in parameter.opts if name.startswith("-")}


def test_every_yaml_example_is_a_valid_config_plan_or_workflow():
    examples = everywhere("yaml")
    assert len(examples) > 5
    for example in examples:
        if example.startswith("tasks:"):
            assert read_yaml_plan(example, "the example").tasks
        elif example.startswith("on:"):
            files = {".github/workflows/ci.yml": example.encode()}
            assert pull_request_jobs(ProjectFiles(frozenset(files), files))
        else:
            assert parse_config(example, "the example") != Config()


def test_every_command_line_names_a_real_command_and_flags():
    calls = command_lines(everywhere("sh", "inline"), "ralph")
    assert len(calls) > 50
    for name, *arguments in calls:
        flags = {word.partition("=")[0] for word in arguments if word.startswith("--")}
        is_own_option = name in {"--help", *options(RALPH)}
        assert is_own_option or flags - {"--help"} <= options(RALPH.commands[name]), (name, arguments)


def test_every_flag_is_in_the_manual():
    mentioned = set(re.findall(r"--?[\w-]+", " ".join(everywhere("sh", "inline"))))
    missing = {name: options(command) - mentioned for name, command in RALPH.commands.items()}
    assert {name: flags for name, flags in missing.items() if flags} == {}


def test_every_comment_command_is_understood_but_the_examples_of_mistakes():
    examples = [text for text in everywhere("", "inline") if re.match(r"/ralph \w", text)]
    assert len(examples) > 10
    asked_about = {text for text in examples if not isinstance(parse_command(text), Command)}
    assert asked_about == {
        "/ralph retyr",
        "/ralph cancel",
        "/ralph stop logging passwords",
        "/ralph approve, but ...",
    }


def test_every_make_target_exists():
    ours = [*code(ROOT / "README.md", "sh"), *code(ROOT / "docs/contributing.md", "inline")]
    targets = {arguments[0] for arguments in command_lines(ours, "make")}
    assert {"test"} < targets <= set(re.findall(r"(?m)^(\w+):", (ROOT / "Makefile").read_text()))


def test_every_path_into_the_project_exists():
    own = re.compile(r"(bot|benchmarks|cassettes|requirements|tools|tests/support)/[\w/.]*")
    paths = list(filter(own.fullmatch, everywhere("inline")))
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.slow
def test_the_steps_for_users_of_an_earlier_tool_end_verified(tmp_path):
    tool("bwrap")
    earlier = {"commands": COMMANDS, "engine": agent(tmp_path, "fix()")}
    files = {**PROJECT, SUPER_RALPHY: json.dumps(earlier), "PRD.md": "- [ ] Make add() add\n"}
    checkout = make_repo(tmp_path / "checkout", files)
    environ = environment()
    for arguments in command_lines(code(ROOT / "docs/earlier-tools.md", "sh"), "ralph"):
        ran = subprocess.run(
            [sys.executable, "-m", "bot", *arguments],
            cwd=checkout,
            env=environ,
            capture_output=True,
            text=True,
        )
        assert ran.returncode == 0, (arguments, ran.stdout, ran.stderr)
    assert arguments == ["run"]
    assert "Verified" in ran.stdout + ran.stderr
